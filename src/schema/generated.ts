import type { StandardJSONSchemaV1 } from '@standard-schema/spec'
import { eachSchema, entriesOf, isObject, type JsonSchema, mistake, resolveRef } from './json-schema.ts'

export type Side = 'input' | 'output'

/** Left by a converter where a type has no JSON form, so that the error can name the field. */
const NO_JSON_FORM = 'x-no-json-form'

type ZodSite = { zodSchema: { _zod: { def: { type: string; coerce?: boolean } } } }
type ArkSite = { code: string; base: JsonSchema; domain?: string }
type ValibotSite = { valibotSchema: { type: string }; jsonSchema: JsonSchema; errors?: string[] }

/** Each library's way to mark such types, and to pass over refinements, which only validation can apply. */
const LIBRARY_OPTIONS: Record<string, (side: Side) => Record<string, unknown>> = {
  zod: (side) => ({
    unrepresentable({ zodSchema }: ZodSite): JsonSchema | 'any' {
      const { type, coerce } = zodSchema._zod.def
      if (type === 'date' && coerce && side === 'input') return { type: 'string', format: 'date-time' }
      return type === 'catch' ? 'any' : { [NO_JSON_FORM]: type }
    },
  }),
  arktype: () => {
    const mark = ({ code, domain }: ArkSite): JsonSchema => ({ [NO_JSON_FORM]: domain ?? code })
    return { fallback: { date: mark, domain: mark, proto: mark } }
  },
  valibot: () => ({
    overrideAction: ({ jsonSchema }: ValibotSite) => jsonSchema,
    overrideSchema: ({ valibotSchema, errors }: ValibotSite) => errors && { [NO_JSON_FORM]: valibotSchema.type },
  }),
}

/** One side of a library's schema, as JSON Schema in the plain form that every host reads. */
export function generate(standard: StandardJSONSchemaV1.Props, side: Side, where: string): JsonSchema {
  let json: JsonSchema
  try {
    const libraryOptions = LIBRARY_OPTIONS[standard.vendor]?.(side)
    json = portable(standard.jsonSchema[side]({ target: 'draft-2020-12', libraryOptions }))
  } catch (cause) {
    const fault = `has no JSON Schema form (${(cause as Error).message}). Use only types that JSON can carry.`
    throw Object.assign(mistake(where, [], fault), { cause })
  }
  eachSchema(json, (node, path) => {
    if (node.type === 'array') node.items ??= {}
    if (side === 'input' && Array.isArray(node.anyOf)) {
      const sendable = node.anyOf.filter((branch) => !branch[NO_JSON_FORM])
      if (sendable.length) node.anyOf = sendable
    }
    if (!(NO_JSON_FORM in node)) return
    const fix = 'Declare what JSON carries, such as an ISO string for a date or an array for a set, and convert it.'
    throw mistake(where, path, `has no JSON form (${node[NO_JSON_FORM]}). ${fix}`)
  })
  return json
}

/** A copy without `$schema`, in which every `$ref` that is not recursive is inlined. */
function portable(raw: JsonSchema): JsonSchema {
  const { $schema, $defs, definitions, ...json } = copyOf(raw)
  const kept = new Set<JsonSchema>()
  const inline = (node: JsonSchema): void => {
    for (let target = resolveRef(node.$ref, raw); isObject(target); target = resolveRef(node.$ref, raw)) {
      if (isRecursive(target, raw)) return void kept.add(target)
      delete node.$ref
      Object.assign(node, { ...copyOf(target), ...node })
    }
  }
  eachSchema(json, inline)
  if (kept.size === 0) return json

  const copies = new Map<unknown, JsonSchema>()
  for (const target of kept) {
    if (target === raw) continue
    const copy = copyOf(target)
    eachSchema(copy, inline)
    copies.set(target, copy)
  }
  for (const keyword of ['$defs', 'definitions']) {
    const used = entriesOf(raw[keyword]).filter(([, target]) => copies.has(target))
    if (used.length) json[keyword] = Object.fromEntries(used.map(([name, target]) => [name, copies.get(target)]))
  }
  return json
}

function copyOf(schema: JsonSchema): JsonSchema {
  return JSON.parse(JSON.stringify(schema))
}

function isRecursive(start: JsonSchema, root: JsonSchema): boolean {
  const reached = new Set<JsonSchema>()
  const follow = ({ $defs, definitions, ...own }: JsonSchema): void =>
    eachSchema(own, ({ $ref }) => {
      const target = resolveRef($ref, root)
      if (isObject(target)) reached.add(target)
    })
  follow(start)
  for (const target of reached) follow(target)
  return reached.has(start)
}
