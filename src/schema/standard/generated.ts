import type { StandardJSONSchemaV1, StandardSchemaV1 } from '@standard-schema/spec'
import { BIGINT, eachSchema, type JsonSchema, mistake } from '../json-schema.ts'
import { CONVERTERS, checkOf, NO_JSON_FORM, type Notes, type Side } from './converters.ts'
import { inlined } from './inline.ts'

export interface Generated {
  json: JsonSchema
  check: StandardSchemaV1.Props['validate']
  /** Whether a `bigint` is declared anywhere in it. */
  hasBigints: boolean
}

/** One side of a library's schema, as JSON Schema with its references inlined. */
export function generate(
  standard: StandardSchemaV1.Props & StandardJSONSchemaV1.Props,
  side: Side,
  where: string,
): Generated {
  const notes: Notes = { mayAwait: false, roots: [] }
  let hasBigints = false
  let json: JsonSchema
  try {
    const libraryOptions = CONVERTERS[standard.vendor]?.(side, notes)
    json = inlined(standard.jsonSchema[side]({ target: 'draft-2020-12', libraryOptions }))
  } catch (cause) {
    const fault = `has no JSON Schema form (${(cause as Error).message}). Use only types that JSON can carry.`
    throw Object.assign(mistake(where, [], fault), { cause })
  }
  eachSchema(json, (node, path) => {
    hasBigints ||= BIGINT in node
    if (side === 'input' && Array.isArray(node.anyOf)) {
      const sendable = node.anyOf.filter((branch) => !branch[NO_JSON_FORM])
      if (sendable.length) node.anyOf = sendable
    }
    if (!(NO_JSON_FORM in node)) return
    const fix = 'Declare what JSON carries, such as an ISO string for a date or an array for a set, and convert it.'
    throw mistake(where, path, `has no JSON form (${node[NO_JSON_FORM]}). ${fix}`)
  })
  return { json, hasBigints, check: checkOf(standard, notes) }
}
