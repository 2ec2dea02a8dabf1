// Rewrites the parts of a schema that make some host or model API refuse the tool, or all of a server's tools.
// The result may accept more values than the schema does, and never fewer. The schema itself still validates.
import { canonical } from '../protocol/json.ts'
import { isObject } from '../protocol/messages.ts'
import { modernized } from './json/dialects.ts'
import { nativePattern } from './json/pattern/native.ts'
import { entriesOf, type JsonSchema, listOf, mapChildren, NOTES } from './json-schema.ts'

/** OpenAI refuses lookarounds and backreferences. Python refuses `\p{…}`, `\u{…}`, `\c`, named groups and `[^]`. */
const UNPORTABLE_SYNTAX = /\(\?(?!:)|\\[1-9kpPc]|\\u\{|\[\^?\]/

const REWRITES = [withoutNotes, modernized, withNullType, withoutBooleanFields, withItems, withPortablePatterns]

/** `schema` in a form that every host takes. Parts that need no change are shared with it, and it is not changed. */
export function listingOf(schema: JsonSchema): JsonSchema {
  // Draft-04 has no other way to write an exclusive bound.
  const rewrites = String(schema.$schema).includes('draft-04') ? REWRITES.filter((one) => one !== modernized) : REWRITES
  let loosened = 0

  function rewrite(node: JsonSchema): JsonSchema {
    const before = loosened
    let result = mapChildren(node, rewrite)
    if (loosened > before) result = withoutExactness(result, node)
    for (const step of rewrites) {
      const next = step(result)
      if (next !== result && step === withPortablePatterns) loosened++
      result = next
    }
    return result
  }
  return rewrite(schema)
}

/** Under `not`, `if` and `oneOf`, a part that now accepts more would make the whole accept less. */
function withoutExactness(node: JsonSchema, original: JsonSchema): JsonSchema {
  const isChanged = (keyword: string): boolean => node[keyword] !== original[keyword]
  let result = node
  if (isChanged('not')) result = without(result, ['not'])
  if (isChanged('if')) result = without(result, ['if', 'then', 'else'])
  if (isChanged('oneOf')) result = { anyOf: result.oneOf, ...without(result, ['oneOf']) }
  return result
}

function without(node: JsonSchema, keywords: string[]): JsonSchema {
  return Object.fromEntries(Object.entries(node).filter(([keyword]) => !keywords.includes(keyword)))
}

function withoutNotes(node: JsonSchema): JsonSchema {
  return NOTES.some((note) => note in node) ? without(node, NOTES) : node
}

/** `nullable` is OpenAPI's word. Validators ignore it, or refuse it where there is no `type`. */
function withNullType(node: JsonSchema): JsonSchema {
  if (node.nullable === undefined) return node
  const { nullable, ...rest } = node
  if (nullable !== true) return rest
  if (['$ref', 'allOf', 'anyOf', 'oneOf', 'const', 'not'].some((keyword) => keyword in rest)) {
    const outer = ['$schema', '$id', '$defs', 'definitions', 'title', 'description', 'default']
    const inner = without(rest, outer)
    return { ...without(rest, Object.keys(inner)), anyOf: [inner, { type: 'null' }] }
  }
  if (rest.type !== undefined) rest.type = [...new Set([rest.type, 'null'].flat())]
  if (Array.isArray(rest.enum)) rest.enum = [...new Set([...rest.enum, null])]
  return rest
}

/** Hosts that turn each field into a form control or a typed model expect an object for it. */
function withoutBooleanFields(node: JsonSchema): JsonSchema {
  if (!isObject(node.properties) || Object.values(node.properties).every(isObject)) return node
  const asObject = (field: unknown): unknown => (field === true ? {} : field === false ? { not: {} } : field)
  return {
    ...node,
    properties: Object.fromEntries(entriesOf(node.properties).map(([name, one]) => [name, asObject(one)])),
  }
}

/**
 * VS Code and OpenAI want one schema object under the `items` of every array. A host that knows no `prefixItems` applies
 * it to a tuple's leading members too, so it has room for those.
 */
function withItems(node: JsonSchema): JsonSchema {
  const isArray = node.type === 'array' || listOf(node.type).includes('array')
  if (!isArray || (isObject(node.items) && node.prefixItems === undefined)) return node
  const { items, prefixItems, additionalItems, ...rest } = node
  const leading = listOf(Array.isArray(items) ? items : prefixItems)
  const declared = Array.isArray(items) ? additionalItems : items
  const isClosed = declared === false || (typeof rest.maxItems === 'number' && rest.maxItems <= leading.length)
  if (isClosed) rest.maxItems = Math.min(leading.length, Number(rest.maxItems ?? leading.length))
  const members = isClosed ? leading : [...leading, declared]
  const distinct = [...new Map(members.map((member) => [canonical(member), member])).values()]
  const isAnything = distinct.length === 0 || distinct.some((one) => !isObject(one) || Object.keys(one).length === 0)
  const any = isAnything ? {} : distinct.length === 1 ? distinct[0] : { anyOf: distinct }
  return { ...rest, ...(leading.length > 0 && { prefixItems: leading }), items: any }
}

function withPortablePatterns(node: JsonSchema): JsonSchema {
  let result = node
  if (typeof node.pattern === 'string' && !isPortable(node.pattern)) result = without(result, ['pattern'])
  if (entriesOf(node.patternProperties).some(([pattern]) => !isPortable(pattern))) {
    result = without(result, ['patternProperties', 'additionalProperties', 'unevaluatedProperties'])
  }
  return result
}

/** JavaScript clients compile a pattern with the `u` flag, under which everyday ones such as `[\w-.]` are errors. */
function isPortable(pattern: string): boolean {
  try {
    return !UNPORTABLE_SYNTAX.test(pattern.replace(/\\[\\([]/g, '_')) && nativePattern(pattern).unicode
  } catch {
    return false
  }
}
