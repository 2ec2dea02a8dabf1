import { isObject } from '../../../protocol/messages.ts'
import { entriesOf, type JsonSchema, listOf, resolveRef } from '../../../schema/json-schema.ts'

/** A schema with more alternatives than this is taken to allow anything, and is edited as JSON. */
const MAX_ALTERNATIVES = 1000

/** The kinds of value that `node` allows, each as one schema with one type and no `$ref`, `allOf`, `anyOf` or `oneOf`. */
export function alternativesOf(
  node: unknown,
  root: JsonSchema,
  known = new Map<unknown, JsonSchema[]>(),
): JsonSchema[] {
  if (!isObject(node)) return node === false ? [] : [{}]
  const found = known.get(node)
  if (found) return found
  // A schema that is one of its own alternatives adds nothing there.
  known.set(node, [])

  const { $ref, allOf, anyOf, oneOf, title, ...own } = node
  const expand = (child: unknown): JsonSchema[] => alternativesOf(child, root, known)
  const unions = [anyOf, oneOf].filter(Array.isArray)
  const requirements = [
    ...($ref === undefined ? [] : [expand(resolveRef($ref, root))]),
    ...listOf(allOf).map(expand),
    ...unions.map((branches) => branches.flatMap(expand)),
  ]
  // The title of a union names none of its alternatives.
  let alternatives = byType(unions.length > 0 ? own : { ...own, title })
  for (const choices of requirements) {
    if (alternatives.length * choices.length > MAX_ALTERNATIVES) alternatives = [{}]
    else alternatives = alternatives.flatMap((outer) => choices.map((inner) => merged(outer, inner)))
  }
  known.set(node, alternatives)
  return alternatives
}

function byType(schema: JsonSchema): JsonSchema[] {
  const { type, nullable } = schema
  const isListed = 'const' in schema || 'enum' in schema
  const typed = Array.isArray(type) && !isListed ? type.map((one) => ({ ...schema, type: one })) : [schema]
  return nullable === true ? [...typed, { type: 'null' }] : typed
}

function merged(outer: JsonSchema, inner: JsonSchema): JsonSchema {
  const both = { ...outer, ...inner }
  if (!both.properties) return both
  const properties = new Map(entriesOf(outer.properties))
  for (const [name, field] of entriesOf(inner.properties)) {
    properties.set(name, properties.has(name) ? { allOf: [properties.get(name), field] } : field)
  }
  const required = [...listOf(outer.required), ...listOf(inner.required)]
  return { ...both, properties: Object.fromEntries(properties), required }
}
