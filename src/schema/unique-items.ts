import { eachSchema, entriesOf, isObject, type JsonSchema, type Path } from './json-schema.ts'

/** The validator compares every pair of items for `uniqueItems`. It is left to do so for this many pairs in one value. */
const MOST_PAIRS = 1_000_000

const MAY_ASK = /"(uniqueItems|\$ref|\$dynamicRef|\$recursiveRef)":/

/** `few`: cheap enough for the validator. `distinct`: long, but no array repeats an item. Else the first array that does. */
export type Arrays = 'few' | 'distinct' | Path

/** For a schema that uses `uniqueItems`, a function that sizes up a value's arrays without comparing pairs. */
export function arrayScanner(json: JsonSchema): ((value: unknown) => Arrays) | undefined {
  if (!JSON.stringify(json).includes('"uniqueItems":true')) return undefined
  const { properties, $defs, definitions, ...root } = json
  const fields = MAY_ASK.test(JSON.stringify(root)) ? [] : entriesOf(properties)
  const exempt = new Set(fields.filter(([, field]) => !MAY_ASK.test(JSON.stringify(field))).map(([name]) => name))

  return (value) => {
    const scanned = isObject(value)
      ? Object.fromEntries(Object.entries(value).filter(([name]) => !exempt.has(name)))
      : value
    return pairsIn(scanned) <= MOST_PAIRS ? 'few' : (firstRepeating(scanned) ?? 'distinct')
  }
}

/** A copy of `json` that gives the same verdict on any value whose arrays are all distinct. */
export function withoutUniqueItems(json: JsonSchema): JsonSchema {
  const copy = structuredClone(json)
  eachSchema(copy, (node) => delete node.uniqueItems)
  return copy
}

function pairsIn(value: unknown): number {
  if (typeof value !== 'object' || value === null) return 0
  const own = Array.isArray(value) ? value.length ** 2 : 0
  return Object.values(value).reduce((sum: number, part) => sum + pairsIn(part), own)
}

function firstRepeating(value: unknown): Path | undefined {
  if (typeof value !== 'object' || value === null) return undefined
  if (Array.isArray(value) && new Set(value.map(canonical)).size < value.length) return []
  for (const [key, part] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
    const path = firstRepeating(part)
    if (path) return [key, ...path]
  }
  return undefined
}

function canonical(item: unknown): string {
  return JSON.stringify(item, (_, part) =>
    isObject(part) ? Object.fromEntries(Object.entries(part).sort(([a], [b]) => (a < b ? -1 : 1))) : part,
  )
}
