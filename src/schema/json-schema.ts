import { isObject } from '../protocol/messages.ts'

/** A JSON Schema, as plain data. */
export type JsonSchema = Record<string, unknown>

/** The way from a value's root to one of its parts. */
export type Path = readonly (string | number)[]

/** A note on a library's schema: the author's own function sees the value first, and may expect something else. */
export const PREPROCESSED = 'x-preprocessed'
/** A note on a library's schema: this integer is a `bigint`, however small. */
export const BIGINT = 'x-bigint'
/** The keywords that Pipit adds for its own use, and does not list. */
export const NOTES = [PREPROCESSED, BIGINT]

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

const ANYTHING: JsonSchema = {}

/** A keyword's list, or none. */
export function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : []
}

/** A keyword's named entries, or none. */
export function entriesOf(value: unknown): [string, unknown][] {
  return isObject(value) ? Object.entries(value) : []
}

/** Calls `visit` with each direct subschema of `node`, and the path of the field that it describes. */
export function eachChild(node: JsonSchema, path: Path, visit: (child: JsonSchema, path: Path) => void): void {
  for (const keyword in node) {
    const value = node[keyword]
    if (typeof value !== 'object' || value === null) continue
    const isNamed = HOLDS_NAMED.has(keyword)
    if (!isNamed && !HOLDS_SCHEMAS.has(keyword)) continue
    if (!isNamed && isObject(value)) {
      visit(value, path)
      continue
    }
    for (const name of Object.keys(value)) {
      const child = (value as JsonSchema)[name]
      if (isObject(child)) visit(child, keyword === 'properties' ? [...path, name] : path)
    }
  }
}

/** `node` with `change` applied to each direct subschema. It is copied if one changes, and is otherwise given back. */
export function mapChildren(node: JsonSchema, change: (child: JsonSchema) => JsonSchema): JsonSchema {
  const changeOne = (child: unknown): unknown => (isObject(child) ? change(child) : child)
  return mapMembers(node, (value, keyword) => {
    if (typeof value !== 'object' || value === null) return value
    if (HOLDS_NAMED.has(keyword)) return mapMembers(value, changeOne)
    if (!HOLDS_SCHEMAS.has(keyword)) return value
    return Array.isArray(value) ? mapMembers(value, changeOne) : changeOne(value)
  })
}

function mapMembers<Holder extends object>(holder: Holder, change: (member: unknown, key: string) => unknown): Holder {
  let copy: Holder | undefined
  for (const key in holder) {
    const changed = change(holder[key], key)
    if (changed === holder[key]) continue
    copy ??= (Array.isArray(holder) ? [...holder] : { ...holder }) as Holder
    copy[key] = changed as Holder[typeof key]
  }
  return copy ?? holder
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
  for (const key of path) {
    // The branches of a recursive union lead to the same schemas, which would multiply at each level.
    const facets = new Set(nodes.flatMap((node) => facetsOf(node, root)))
    nodes = [...facets].flatMap((facet) => partSchemas(facet, key))
  }
  return nodes
}

/**
 * The schemas that `node` itself may apply to one field or item of its value. No pattern is run on a caller's key here, so
 * an undeclared field may have the schema of any pattern, or of none.
 */
export function partSchemas(node: JsonSchema, key: string | number): JsonSchema[] {
  const { properties, patternProperties, additionalProperties, prefixItems, items, additionalItems } = node
  if (typeof key === 'number') {
    const [leading, rest] = Array.isArray(items) ? [items, additionalItems] : [prefixItems, items]
    return [valueAt(leading, [key]) ?? rest].filter(isObject)
  }
  const declared = valueAt(properties, [key])
  if (declared !== undefined) return [declared].filter(isObject)
  const patterned = entriesOf(patternProperties).map(([, schema]) => schema)
  return [...patterned, additionalProperties ?? (patterned.length > 0 && ANYTHING)].filter(isObject)
}

/** The name that JSON Schema has for the type of a value, with `number` for integers too. */
export function jsonTypeOf(value: unknown): string {
  if (typeof value !== 'object') return typeof value === 'bigint' ? 'number' : typeof value
  return value === null ? 'null' : Array.isArray(value) ? 'array' : 'object'
}

/** Whether `node` has room for `value`, going by its type and its listed values alone. */
export function admits(node: unknown, value: unknown, root: JsonSchema): boolean {
  const type = jsonTypeOf(value)
  const verdicts = new Map<JsonSchema, boolean>()

  function fits(schema: unknown): boolean {
    if (!isObject(schema)) return schema !== false
    if (value === null && schema.nullable === true) return true
    const known = verdicts.get(schema)
    if (known !== undefined) return known
    // A schema that leads back to itself has no room by that way.
    verdicts.set(schema, false)
    const listed = 'const' in schema ? [schema.const] : schema.enum
    const verdict =
      (schema.type === undefined ||
        [schema.type].flat().some((name) => (name === 'integer' ? 'number' : name) === type)) &&
      (!Array.isArray(listed) || type === 'object' || type === 'array' || listed.includes(value)) &&
      fits(resolveRef(schema.$ref, root)) &&
      listOf(schema.allOf).every(fits) &&
      [schema.anyOf, schema.oneOf].every((branches) => !Array.isArray(branches) || branches.some(fits))
    verdicts.set(schema, verdict)
    return verdict
  }
  return fits(node)
}

/** Whether `node` has room for some string. */
export function takesText(node: unknown, root: JsonSchema): boolean {
  return admits(node, '', root) || listedValues(node, root).some((listed) => typeof listed === 'string')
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
