import type { StandardJSONSchemaV1, StandardSchemaV1 } from '@standard-schema/spec'
import { CONVERTERS, checkOf, NO_JSON_FORM, type Notes, PREPROCESSED, type Side } from './converters.ts'
import { eachSchema, type JsonSchema, mistake } from './json-schema.ts'
import { portable } from './portable.ts'

export interface Generated {
  json: JsonSchema
  check: StandardSchemaV1.Props['validate']
  /** The top-level fields that the author's own function sees first. `undefined` stands for the whole value. */
  preprocessed: Set<unknown>
}

/** One side of a library's schema, as JSON Schema in the plain form that every host reads. */
export function generate(
  standard: StandardSchemaV1.Props & StandardJSONSchemaV1.Props,
  side: Side,
  where: string,
): Generated {
  const notes: Notes = { mayAwait: false, roots: [] }
  const preprocessed = new Set<unknown>()
  let json: JsonSchema
  try {
    const libraryOptions = CONVERTERS[standard.vendor]?.(side, notes)
    json = portable(standard.jsonSchema[side]({ target: 'draft-2020-12', libraryOptions }))
  } catch (cause) {
    const fault = `has no JSON Schema form (${(cause as Error).message}). Use only types that JSON can carry.`
    throw Object.assign(mistake(where, [], fault), { cause })
  }
  eachSchema(json, (node, path) => {
    if (node[PREPROCESSED]) preprocessed.add(path[0])
    delete node[PREPROCESSED]
    if (node.type === 'array') node.items ??= {}
    if (!isPortablePattern(node.pattern)) delete node.pattern
    if (side === 'input' && Array.isArray(node.anyOf)) {
      const sendable = node.anyOf.filter((branch) => !branch[NO_JSON_FORM])
      if (sendable.length) node.anyOf = sendable
    }
    if (!(NO_JSON_FORM in node)) return
    const fix = 'Declare what JSON carries, such as an ISO string for a date or an array for a set, and convert it.'
    throw mistake(where, path, `has no JSON form (${node[NO_JSON_FORM]}). ${fix}`)
  })
  return { json, preprocessed, check: checkOf(standard, notes) }
}

/** Clients compile patterns with the `u` flag, under which everyday ones such as `[\w-.]` are syntax errors. */
function isPortablePattern(pattern: unknown): boolean {
  try {
    if (typeof pattern === 'string') new RegExp(pattern, 'u')
    return true
  } catch {
    return false
  }
}
