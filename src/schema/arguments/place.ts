// What a schema has room for at one place in a value, worked out once for each place.
import { isObject } from '../../protocol/messages.ts'
import {
  admits,
  BIGINT,
  entriesOf,
  facetsOf,
  type JsonSchema,
  listOf,
  PREPROCESSED,
  partSchemas,
  takesText,
  valueAt,
} from '../json-schema.ts'

export interface Place {
  /** Whether the schema says nothing of the value here or below, or hands it to a function of the author's. */
  readonly isFree: boolean
  readonly takesNull: boolean
  readonly takesText: boolean
  /** Whether the type is a string, and any text will do, not only a listed one. */
  readonly takesAnyText: boolean
  readonly takesNumber: boolean
  readonly takesBigint: boolean
  readonly takesOnlyIntegers: boolean
  /** The fields that are declared, and that may be left out. */
  readonly optional: ReadonlySet<string>
  /** The keys of an object whose places may not be free. */
  keysOf(object: object): readonly string[]
  /** The place of a field or an item. */
  part(key: string | number): Place
}

/**
 * The place of a whole value. A plain schema's `integer` takes a `bigint`, since it has no other word for one. A library's
 * schema takes one only where it says so.
 */
export function rootPlace(root: JsonSchema, isPlain: boolean): Place {
  const ids = new Map<unknown, number>()
  const places = new Map<string, Place>()

  /** Equal lists of schemas share a place, so a recursive schema has only so many. */
  function placeOf(schemas: JsonSchema[]): Place {
    const nodes = [...new Set(schemas)]
    for (const node of nodes) if (!ids.has(node)) ids.set(node, ids.size)
    const key = nodes.map((node) => ids.get(node)).join()
    const place = places.get(key) ?? describe(nodes)
    places.set(key, place)
    return place
  }

  function describe(nodes: JsonSchema[]): Place {
    const facets = nodes.flatMap((node) => facetsOf(node, root))
    const takes = (value: unknown): boolean => nodes.some((node) => admits(node, value, root))
    const typed = (name: string): JsonSchema[] => facets.filter(({ type }) => [type].flat().includes(name))
    const numeric = [...typed('number'), ...typed('integer')]
    const fields = new Set(facets.flatMap((facet) => entriesOf(facet.properties).map(([name]) => name)))
    const isOptional = (name: string): boolean =>
      facets.some((facet) => valueAt(facet.properties, [name]) !== undefined && !listOf(facet.required).includes(name))
    const leading = Math.max(
      0,
      ...facets.flatMap(({ prefixItems, items }) => [listOf(prefixItems).length, listOf(items).length]),
    )
    const parts = new Map<string | number | undefined, Place>()
    const declared = [...fields]
    const describesOthers = facets.some(
      (facet) => isObject(facet.additionalProperties) || facet.patternProperties !== undefined,
    )
    return {
      isFree: nodes.length === 0 || facets.some((facet) => PREPROCESSED in facet),
      takesNull: takes(null),
      takesText: nodes.some((node) => takesText(node, root)),
      takesAnyText: typed('string').length > 0 && takes(''),
      takesNumber: numeric.some((facet) => !(BIGINT in facet)),
      takesBigint: isPlain ? typed('integer').length > 0 : numeric.some((facet) => BIGINT in facet),
      takesOnlyIntegers: numeric.length > 0 && typed('number').length === 0,
      optional: new Set([...fields].filter(isOptional)),
      // Listing the keys of a very large object takes as long as parsing it did.
      keysOf: (object) =>
        describesOthers ? Object.keys(object) : declared.filter((name) => Object.hasOwn(object, name)),
      part(key) {
        // All undeclared fields are alike, and so are all items after a tuple's own.
        const kind = typeof key === 'number' ? Math.min(key, leading) : fields.has(key) ? key : undefined
        const known = parts.get(kind)
        if (known) return known
        const place = placeOf(facets.flatMap((facet) => partSchemas(facet, key)))
        parts.set(kind, place)
        return place
      },
    }
  }

  return placeOf([root])
}
