import { isObject } from '../protocol/messages.ts'
import { facetsOf, type JsonSchema, listedValues, mistake } from './json-schema.ts'
import type { ObjectSchema } from './object-root.ts'

const FORMATS: unknown[] = ['date', 'date-time', 'email', 'uri']
const BOUNDS = new Map<unknown, string[]>([
  ['string', ['minLength', 'maxLength']],
  ['number', ['minimum', 'maximum']],
  ['integer', ['minimum', 'maximum']],
  ['boolean', []],
  ['array', ['minItems', 'maxItems']],
])

/** An object schema cut down to the keywords that an elicitation form has. Throws for a field that no form can show. */
export function formOf(object: ObjectSchema, where: string): JsonSchema {
  const fields = Object.entries(object.properties).map(([name, node]) => {
    const field = formField(node, object)
    if (field) return [name, field]
    const fix = 'A form holds only strings, numbers, booleans, enums and arrays of enums: ask for each part by itself.'
    throw mistake(where, [name], `cannot be shown to a person. ${fix}`)
  })
  return {
    type: 'object',
    properties: Object.fromEntries(fields),
    ...(object.required?.length && { required: object.required }),
  }
}

function formField(node: unknown, root: JsonSchema): JsonSchema | undefined {
  const facets = facetsOf(node, root)
  const types = new Set(facets.flatMap(typesOf).filter((type) => type !== 'null'))
  if (types.has('number')) types.delete('integer')
  const [type] = types
  const bounds = BOUNDS.get(type)
  if (types.size !== 1 || !bounds) return undefined

  // With several typed alternatives, no one's keywords hold for the whole field.
  const typed = facets.filter((facet) => typesOf(facet).includes(type))
  const keywords: JsonSchema = { ...(typed.length === 1 && typed[0]), ...(node as JsonSchema) }
  const field: JsonSchema = { type }
  for (const keyword of ['title', 'description', 'default', ...bounds]) {
    if (keywords[keyword] !== undefined && keywords[keyword] !== null) field[keyword] = keywords[keyword]
  }
  if (type === 'string') {
    if (FORMATS.includes(keywords.format)) field.format = keywords.format
    return { ...field, ...choicesOf(node, root, 'oneOf') }
  }
  if (type !== 'array') return field
  const items = choicesOf(keywords.items, root, 'anyOf')
  return items && { ...field, items: items.enum ? { type: 'string', ...items } : items }
}

function typesOf(facet: JsonSchema): unknown[] {
  if (facet.type !== undefined) return [facet.type].flat()
  return listedValues({ enum: facet.enum ?? ('const' in facet ? [facet.const] : []) }, {}).map((value) => typeof value)
}

/** A closed set of strings as `enum`, or as titled literals under `keyword` if any has a title. */
function choicesOf(node: unknown, root: JsonSchema, keyword: 'oneOf' | 'anyOf'): JsonSchema | undefined {
  const facets = facetsOf(node, root)
  const values = listedValues(node, root)
  const isOpen = (facet: JsonSchema): boolean =>
    typesOf(facet).includes('string') && !['const', 'enum', 'anyOf', 'oneOf'].some((name) => name in facet)
  if (!values.length || values.some((value) => typeof value !== 'string')) return undefined
  if (isObject(node) && !node.allOf && facets.some(isOpen)) return undefined
  const titled = facets.filter((facet) => facet !== node && 'const' in facet && facet.title !== undefined)
  if (titled.length === 0) return { enum: values }
  const titles = new Map(titled.map((facet) => [facet.const, facet.title]))
  return { [keyword]: values.map((value) => ({ const: value, title: titles.get(value) ?? value })) }
}
