// Which input suits each part of a JSON Schema.
import { writeJson } from '../../../index.ts'
import { isObject } from '../../../protocol/messages.ts'
import { entriesOf, facetsOf, type JsonSchema, listOf, valueAt } from '../../../schema/json-schema.ts'
import { textOf } from '../text.ts'
import { alternativesOf } from './alternatives.ts'

/** Objects below this depth are edited as JSON, which also ends a recursive schema. */
const MAX_DEPTH = 3
/** Objects that refer to one another multiply at each level. A form with more fields than this has fewer levels. */
const MAX_FIELDS = 300

export interface Option {
  value: unknown
  label: string
}

interface Base {
  /** Its type, in a word or two. */
  hint: string
  /** Its format and bounds. */
  keywords: JsonSchema
  /** The schema's default. */
  fallback?: unknown
  isNullable?: boolean
}

/** A value that is typed: as it is, as a number, as one item a line, or as JSON. */
export interface TypedShape extends Base {
  kind: 'text' | 'number' | 'lines' | 'json'
}

/** A list of any of the options. */
export interface TicksShape extends Base {
  kind: 'ticks'
  options: Option[]
}

/** A list of objects. */
export interface RowsShape extends Base {
  kind: 'rows'
  item: Shape
}

export interface ObjectShape extends Base {
  kind: 'object'
  members: Member[]
  /** The field, with its value, that tells this branch of a union from the others. It has no input of its own. */
  tag: Record<string, unknown>
  /** The shape of the fields that the person may add, as in a record. */
  rest: Shape | undefined
}

/** One of the options, or a value of one of the branches. */
export interface UnionShape extends Base {
  kind: 'union'
  options: Option[]
  branches: { label: string; shape: Shape }[]
  /** The name of the field that tells the branches apart, if one does. */
  discriminator: string | undefined
}

export type Shape = TypedShape | TicksShape | RowsShape | ObjectShape | UnionShape

export interface Member {
  name: string
  title?: string
  description?: string
  required?: boolean
  shape: Shape
}

export const ANY_JSON: TypedShape = { kind: 'json', hint: 'JSON', keywords: {} }
export const TEXT: TypedShape = { kind: 'text', hint: '', keywords: {} }

/** The shape of a form that has no schema, such as a prompt's. */
export function objectOf(members: Member[]): ObjectShape {
  return { kind: 'object', hint: '', keywords: {}, members, tag: {}, rest: undefined }
}

/** The schema of a whole form, while its shape is being worked out. */
interface FormSchema {
  readonly root: JsonSchema
  readonly maxDepth: number
  fieldsSoFar: number
}

/** The shape of a whole form, whose value is always an object. */
export function formShapeOf(root: JsonSchema, maxDepth = MAX_DEPTH): ObjectShape | UnionShape {
  const form = { root, maxDepth, fieldsSoFar: 0 }
  const shape = shapeOf(root, form, 0)
  if (form.fieldsSoFar > MAX_FIELDS && maxDepth > 1) return formShapeOf(root, maxDepth - 1)
  const isUnion = shape.kind === 'union' && shape.branches.length > 0
  return shape.kind === 'object' || isUnion ? shape : objectShapeOf({ additionalProperties: true }, form, 0)
}

function shapeOf(node: unknown, form: FormSchema, depth: number): Shape {
  const { root } = form
  const alternatives = alternativesOf(node, root)
  const fallback = keywordOf(node, root, 'default')
  const options = optionsOf(alternatives)
  const open = alternatives.filter((alternative) => !valuesOf(alternative))
  const [only] = open
  if (only && open.length === 1 && options.every(({ value }) => value === null)) {
    return { ...branchShapeOf(only, form, depth), fallback, isNullable: options.length > 0 }
  }
  const discriminator = entriesOf(only?.properties)
    .map(([name]) => name)
    .find((name) => new Set([undefined, ...open.map((branch) => tagOf(branch, name, root))]).size > open.length)
  const branches = open.map((branch) => {
    const tag = discriminator === undefined ? {} : { [discriminator]: tagOf(branch, discriminator, root) }
    const shape = branchShapeOf(branch, form, depth, tag)
    const fields = shape.kind === 'object' ? shape.members.map(({ name }) => name).join(', ') : ''
    return { label: textOf(Object.values(tag)[0] ?? branch.title) || fields || shape.hint, shape }
  })
  const hint = open.length === 0 ? textOf(alternatives[0]?.type) : 'one of'
  return { kind: 'union', hint, keywords: {}, fallback, options, branches, discriminator }
}

function branchShapeOf(keywords: JsonSchema, form: FormSchema, depth: number, tag = {}): Shape {
  const type = textOf(keywords.type) || (keywords.properties ? 'object' : '')
  const hint = textOf(keywords.format) || type
  if (type === 'string') return { kind: 'text', hint, keywords }
  if (type === 'number' || type === 'integer') return { kind: 'number', hint, keywords }
  if (type === 'array' && !keywords.prefixItems) {
    const items = alternativesOf(keywords.items, form.root)
    if (items.every(valuesOf)) return { kind: 'ticks', hint: 'any of', keywords, options: optionsOf(items) }
    if (items.every((item) => item.type === 'string')) return { kind: 'lines', hint: 'one a line', keywords }
    const item = items.every(({ type }) => type === 'object') ? shapeOf(keywords.items, form, depth) : ANY_JSON
    if (item.kind !== 'json') return { kind: 'rows', hint: 'a list', keywords, item }
  }
  const hasRoom = depth === 0 || (depth < form.maxDepth && form.fieldsSoFar <= MAX_FIELDS)
  if (type === 'object' && hasRoom) {
    const shape = objectShapeOf(keywords, form, depth, tag)
    if (depth === 0 || entriesOf(keywords.properties).length > 0 || (shape.rest && shape.rest.kind !== 'json'))
      return shape
  }
  return { kind: 'json', hint: hint ? `${hint}, as JSON` : 'JSON', keywords }
}

function objectShapeOf(keywords: JsonSchema, form: FormSchema, depth: number, tag = {}): ObjectShape {
  const properties = entriesOf(keywords.properties)
  const required = new Set(listOf(keywords.required))
  form.fieldsSoFar += properties.length
  const members = properties
    .filter(([name]) => !Object.hasOwn(tag, name))
    .map(([name, node]) => ({
      name,
      title: textOf(isObject(node) ? node.title : undefined),
      description: textOf(keywordOf(node, form.root, 'description')),
      required: required.has(name),
      shape: shapeOf(node, form, depth + 1),
    }))
  const others = keywords.additionalProperties || entriesOf(keywords.patternProperties)[0]?.[1]
  const rest = others ? shapeOf(others, form, depth + 1) : undefined
  return { kind: 'object', hint: 'object', keywords, members, tag, rest }
}

/** What a field says of itself. A literal among its alternatives speaks only for that literal. */
function keywordOf(node: unknown, root: JsonSchema, keyword: string): unknown {
  return facetsOf(node, root).find((facet) => keyword in facet && (facet === node || !('const' in facet)))?.[keyword]
}

/** The one value that a branch allows its field `name`, if there is just one. */
function tagOf(branch: JsonSchema, name: string, root: JsonSchema): unknown {
  const field = valueAt(branch, ['properties', name])
  const [only, another] = alternativesOf(field, root).flatMap((alternative) => valuesOf(alternative) ?? [undefined])
  return another === undefined ? only : undefined
}

/** All the values of an alternative, if they can be listed. */
function valuesOf(alternative: JsonSchema): unknown[] | undefined {
  if ('const' in alternative) return [alternative.const]
  if (Array.isArray(alternative.enum)) return alternative.enum
  if (alternative.type === 'boolean') return [true, false]
  return alternative.type === 'null' ? [null] : undefined
}

function optionsOf(alternatives: JsonSchema[]): Option[] {
  return alternatives.flatMap((alternative) => {
    const isTitled = 'const' in alternative && alternatives.length > 1
    const titles = isTitled ? [alternative.title] : listOf(alternative.enumNames)
    return (valuesOf(alternative) ?? []).map((value, index) => ({
      value,
      label: textOf(titles[index] ?? value) || writeJson(value),
    }))
  })
}
