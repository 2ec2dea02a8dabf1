import { isObject } from '../protocol/messages.ts'

/** A JSON Schema, as plain data. */
export type JsonSchema = Record<string, unknown>

/** The way from a value's root to one of its parts. */
export type Path = readonly (string | number)[]

const HOLDS_NAMED = new Set([
  'properties',
  'patternProperties',
  'dependentSchemas',
  'dependencies',
  '$defs',
  'definitions',
])
const HOLDS_SCHEMAS = new Set(
  `items prefixItems additionalItems unevaluatedItems contains additionalProperties unevaluatedProperties
   propertyNames allOf anyOf oneOf not if then else`.split(/\s+/),
)

/** A keyword's list, or none. */
export function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : []
}

/** A keyword's named entries, or none. */
export function entriesOf(value: unknown): [string, unknown][] {
  return isObject(value) ? Object.entries(value) : []
}

/** Calls `visit` with each direct subschema of `node`, the path of the field that it describes, and where it is held. */
export function eachChild(
  node: JsonSchema,
  path: Path,
  visit: (child: JsonSchema, path: Path, holder: JsonSchema, key: string) => void,
): void {
  for (const keyword in node) {
    const value = node[keyword]
    if (typeof value !== 'object' || value === null) continue
    const isNamed = HOLDS_NAMED.has(keyword)
    if (!isNamed && !HOLDS_SCHEMAS.has(keyword)) continue
    if (!isNamed && isObject(value)) {
      visit(value, path, node, keyword)
      continue
    }
    for (const name of Object.keys(value)) {
      const child = (value as JsonSchema)[name]
      if (isObject(child)) visit(child, keyword === 'properties' ? [...path, name] : path, value as JsonSchema, name)
    }
  }
}

/** Visits `node` and then every schema below it, each with the path of the field that it describes. */
export function eachSchema(node: JsonSchema, visit: (node: JsonSchema, path: Path) => void, path: Path = []): void {
  visit(node, path)
  eachChild(node, path, (child, below) => eachSchema(child, visit, below))
}

/** The keys of a JSON Pointer in a URI fragment, such as `#/a/b`. */
export function pointerKeys(pointer: string): string[] {
  const keys = pointer.split('/').slice(1)
  return keys.map((key) => percentDecoded(key).replaceAll('~1', '/').replaceAll('~0', '~'))
}

// Schema libraries write names into pointers without escaping `%`.
function percentDecoded(key: string): string {
  try {
    return decodeURIComponent(key)
  } catch {
    return key
  }
}

/** The part of `value` at `path`, through own properties only. */
export function valueAt(value: unknown, path: Path): unknown {
  let part = value
  for (const key of path) {
    if (typeof part !== 'object' || part === null || !Object.hasOwn(part, key)) return undefined
    part = (part as Record<string, unknown>)[key]
  }
  return part
}

/** What a `$ref` to a pointer or an anchor within `root` stands for. */
export function resolveRef(ref: unknown, root: JsonSchema): unknown {
  if (typeof ref !== 'string' || !ref.startsWith('#')) return undefined
  if (ref === '#' || ref.startsWith('#/')) return valueAt(root, pointerKeys(ref))
  let target: unknown
  eachSchema(root, (node) => {
    if (node.$id === ref || (node.$anchor ?? node.$dynamicAnchor) === ref.slice(1)) target ??= node
  })
  return target
}

/** `node` and every schema that has a say about the same value, through `$ref`, `allOf`, `anyOf` and `oneOf`. */
export function facetsOf(node: unknown, root: JsonSchema): JsonSchema[] {
  const facets = new Set<JsonSchema>(isObject(node) ? [node] : [])
  for (const { $ref, allOf, anyOf, oneOf } of facets) {
    for (const next of [resolveRef($ref, root), ...listOf(allOf), ...listOf(anyOf), ...listOf(oneOf)]) {
      if (isObject(next)) facets.add(next)
    }
  }
  return [...facets]
}

/** The schemas that describe the part of a value at `path`. */
export function schemasAt(root: JsonSchema, path: Path): unknown[] {
  let nodes: unknown[] = [root]
  for (const key of path)
    nodes = nodes.flatMap((node) => facetsOf(node, root)).flatMap((facet) => partSchemas(facet, key))
  return nodes
}

/** What `node` itself says of one field or item of its value. */
export function partSchemas(node: JsonSchema, key: string | number): JsonSchema[] {
  const { properties, patternProperties, additionalProperties, prefixItems, items, additionalItems } = node
  const patterned = entriesOf(patternProperties).filter(([pattern]) => new RegExp(pattern, 'u').test(String(key)))
  const own = [valueAt(properties, [key]) ?? valueAt(prefixItems, [key]), ...patterned.map(([, schema]) => schema)]
  if (own.some((schema) => schema !== undefined)) return own.filter(isObject)
  return [Array.isArray(items) ? (valueAt(items, [key]) ?? additionalItems) : (items ?? additionalProperties)].filter(
    isObject,
  )
}

/** Whether `node` has room for `value`, going by its type and its listed values alone. */
export function admits(node: unknown, value: unknown, root: JsonSchema, above: unknown[] = []): boolean {
  if (!isObject(node)) return node !== false
  if (above.includes(node)) return false
  const fits = (child: unknown): boolean => admits(child, value, root, [...above, node])
  const type = value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value
  const listed = 'const' in node ? [node.const] : node.enum
  return (
    (node.type === undefined || [node.type].flat().some((name) => (name === 'integer' ? 'number' : name) === type)) &&
    (!Array.isArray(listed) || type === 'object' || type === 'array' || listed.includes(value)) &&
    fits(resolveRef(node.$ref, root)) &&
    listOf(node.allOf).every(fits) &&
    [node.anyOf, node.oneOf].every((branches) => !Array.isArray(branches) || branches.some(fits))
  )
}

/** The single values that `node` lists: its enum, its literals, and `true` and `false` for a boolean. */
export function listedValues(node: unknown, root: JsonSchema): (string | number | boolean)[] {
  const values = facetsOf(node, root).flatMap((facet) => {
    if ('const' in facet) return [facet.const]
    if (Array.isArray(facet.enum)) return facet.enum
    return [facet.type].flat().includes('boolean') ? [true, false] : []
  })
  return [...new Set(values)].filter((value) => typeof value !== 'object')
}

/** A path as it is written in code: `items[2].name`. */
export function pathText(path: Path): string {
  return path.map((key, index) => (typeof key === 'number' ? `[${key}]` : index ? `.${key}` : key)).join('')
}

/** An author's mistake in a schema. `where` names the item and the option, as in `the input of tool "add"`. */
export function mistake(where: string, path: Path, fault: string): TypeError {
  const subject = path.length ? `The field "${pathText(path)}" in ${where}` : where[0]?.toUpperCase() + where.slice(1)
  return new TypeError(`${subject} ${fault}`)
}
