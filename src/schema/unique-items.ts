import { canonical } from '../protocol/json.ts'
import { isObject } from '../protocol/messages.ts'
import { eachSchema, entriesOf, type JsonSchema, listOf, type Path, partSchemas, resolveRef } from './json-schema.ts'

/** The validator compares every pair of items for `uniqueItems`. It is left to do so for this many pairs in one value. */
const MOST_PAIRS = 1_000_000

/** `few`: cheap enough for the validator. `distinct`: long, but no array repeats an item. Else the first array that does. */
export type Arrays = 'few' | 'distinct' | Path

/** For a schema that uses `uniqueItems`, a function that sizes up the arrays under it without comparing pairs. */
export function arrayScanner(json: JsonSchema): ((value: unknown) => Arrays) | undefined {
  if (!JSON.stringify(json).includes('"uniqueItems":true')) return undefined
  const withBranches = branchFinder(json)

  return (value) => {
    const asked: { items: unknown[]; path: Path }[] = []
    const path: (string | number)[] = []
    const visit = (part: object, schemas: JsonSchema[]): void => {
      const nodes = [...new Set(schemas.flatMap(withBranches))]
      if (nodes.length === 0) return
      const isArray = Array.isArray(part)
      if (isArray && nodes.some((node) => node.uniqueItems)) asked.push({ items: part, path: [...path] })
      for (const [key, child] of isArray ? part.entries() : Object.entries(part)) {
        if (typeof child !== 'object' || child === null) continue
        path.push(key)
        visit(
          child,
          nodes.flatMap((node) => childSchemas(node, key)),
        )
        path.pop()
      }
    }
    visit(Object(value), [json])
    if (asked.reduce((pairs, { items }) => pairs + items.length ** 2, 0) <= MOST_PAIRS) return 'few'
    return asked.find(({ items }) => new Set(items.map(canonical)).size < items.length)?.path ?? 'distinct'
  }
}

/** A copy of `json` that gives the same verdict on any value whose arrays are all distinct. */
export function withoutUniqueItems(json: JsonSchema): JsonSchema {
  const copy = structuredClone(json)
  eachSchema(copy, (node) => delete node.uniqueItems)
  return copy
}

/** Gives a function that lists a schema and all that the validator may apply to the same value because of it. */
function branchFinder(root: JsonSchema): (node: JsonSchema) => JsonSchema[] {
  const all: JsonSchema[] = []
  eachSchema(root, (node) => all.push(node))
  const isOneResource = all.every((node) => node === root || node.$id === undefined)
  const found = new Map<JsonSchema, JsonSchema[]>()

  function next(node: JsonSchema): unknown[] {
    const target = isOneResource ? resolveRef(node.$ref, root) : undefined
    // A reference that depends on where it stands may lead anywhere.
    if (node.$dynamicRef || node.$recursiveRef || (node.$ref && target === undefined)) return all
    const dependent = [...entriesOf(node.dependentSchemas), ...entriesOf(node.dependencies)].map(([, schema]) => schema)
    return [
      target,
      node.not,
      node.if,
      node.then,
      node.else,
      ...dependent,
      ...[node.allOf, node.anyOf, node.oneOf].flatMap(listOf),
    ]
  }

  return (start) => {
    if (!found.has(start)) {
      const nodes = new Set([start])
      for (const node of nodes) for (const branch of next(node).filter(isObject)) nodes.add(branch)
      found.set(start, [...nodes])
    }
    return found.get(start) as JsonSchema[]
  }
}

function childSchemas(node: JsonSchema, key: string | number): JsonSchema[] {
  const own = partSchemas(node, key)
  const unevaluated = typeof key === 'number' ? node.unevaluatedItems : node.unevaluatedProperties
  return [...(own.length ? own : [unevaluated]), typeof key === 'number' && node.contains].filter(isObject)
}
