// Which control suits each field of a JSON Schema.
import { fieldsOf } from '../../../schema/fields.ts'
import { facetsOf, type JsonSchema, listedValues, listOf } from '../../../schema/json-schema.ts'
import { objectRoot } from '../../../schema/object-root.ts'
import { textOf } from '../text.ts'

/** Objects below this depth are edited as JSON, which also ends a recursive schema. */
const MAX_DEPTH = 2

export interface Option {
  /** The value, as JSON. */
  json: string
  label: string
}

export interface Control {
  type: 'text' | 'number' | 'choice' | 'choices' | 'lines' | 'group' | 'json'
  name: string
  /** Its key in a draft. */
  path: string
  title?: string
  description?: string
  required: boolean
  /** Its type, in a word or two. */
  hint: string
  /** Its default, format and bounds. */
  keywords: JsonSchema
  options: Option[]
  members: Control[]
}

export function controlsOf(schema: JsonSchema, root = schema, above: string[] = []): Control[] {
  const object = objectRoot(schema, root)
  if (!object) return []
  return fieldsOf({ $defs: root.$defs, definitions: root.definitions, ...object }).map((field) => {
    const node = object.properties[field.name] as JsonSchema
    const path = [...above, field.name]
    const typed = facetsOf(node, root).filter((facet) => typesOf(facet).length > 0)
    // With several alternatives, no one's keywords hold for the whole field.
    const keywords: JsonSchema = { ...(typed.length === 1 && typed[0]), ...node }
    const plain = { ...field, path: JSON.stringify(path), keywords, options: [], members: [] }
    const types = typeNames(node, root)
    const hint = textOf(keywords.format) || types.join(' or ')
    const options = optionsOf(node, root)
    if (options.length > 0) return { ...plain, type: 'choice', hint, options }
    if (types.length === 1 && types[0] === 'string') return { ...plain, type: 'text', hint }
    if (types.length === 1 && /^(number|integer)$/.test(types[0] ?? '')) return { ...plain, type: 'number', hint }
    if (types.join() === 'array' && !keywords.prefixItems) {
      const listed = optionsOf(keywords.items, root)
      if (listed.length > 0) return { ...plain, type: 'choices', hint: 'any of', options: listed }
      if (typeNames(keywords.items, root).join() === 'string') return { ...plain, type: 'lines', hint: 'one a line' }
    }
    const members = types.join() === 'object' && above.length < MAX_DEPTH ? controlsOf(node, root, path) : []
    if (members.length > 0) return { ...plain, type: 'group', hint, members }
    return { ...plain, type: 'json', hint: hint ? `${hint}, as JSON` : 'JSON' }
  })
}

function typesOf({ type }: JsonSchema): string[] {
  return [type].flat().filter((name): name is string => typeof name === 'string' && name !== 'null')
}

function typeNames(node: unknown, root: JsonSchema): string[] {
  return [...new Set(facetsOf(node, root).flatMap(typesOf))]
}

/** The values of a closed set, or none if other values are allowed too. */
function optionsOf(node: unknown, root: JsonSchema): Option[] {
  const facets = facetsOf(node, root)
  const isOpen = (facet: JsonSchema): boolean =>
    typesOf(facet).some((type) => type !== 'boolean') &&
    !['const', 'enum', 'anyOf', 'oneOf'].some((name) => name in facet)
  if (facets.some(isOpen)) return []
  const titles = new Map<unknown, unknown>()
  for (const facet of facets) {
    if ('const' in facet && facet !== node) titles.set(facet.const, facet.title)
    for (const [index, title] of listOf(facet.enumNames).entries()) titles.set(listOf(facet.enum)[index], title)
  }
  return listedValues(node, root).map((value) => ({
    json: JSON.stringify(value),
    label: textOf(titles.get(value) ?? value),
  }))
}
