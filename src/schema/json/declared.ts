// Takes in an author's plain JSON Schema, and throws for whatever would otherwise fail, or check nothing, at the first call.
import { writeJson } from '../../protocol/json.ts'
import { isObject } from '../../protocol/messages.ts'
import { eachSchema, entriesOf, type JsonSchema, mistake, type Path } from '../json-schema.ts'
import { nativePattern } from './pattern/native.ts'

const TYPES: unknown[] = ['object', 'array', 'string', 'number', 'integer', 'boolean', 'null']
const LISTS = ['required', 'enum', 'allOf', 'anyOf', 'oneOf', 'prefixItems']
const DEEPEST = 1000

/** A copy of `schema` that holds only what JSON carries, and shares nothing with it. */
export function checkedCopy(schema: JsonSchema, where: string): JsonSchema {
  const copy = (given: unknown, key: string, depth: number): unknown => {
    if (typeof given === 'number') return Number.isFinite(given) ? given : null
    if (typeof given === 'symbol') return undefined
    if ((typeof given !== 'object' && typeof given !== 'function') || given === null) return given
    if ('~standard' in given) {
      const fix = `Wrap the fields in its object type, as in z.object({ ${key}: … }).`
      throw mistake(where, [], `is not plain JSON Schema: "${key}" holds a library's schema. ${fix}`)
    }
    if (depth > DEEPEST) throw mistake(where, [], 'is not plain JSON Schema: it contains itself. Use `$ref` for that.')
    if (typeof given === 'function') return undefined
    if ('toJSON' in given && typeof given.toJSON === 'function') return copy(given.toJSON(), key, depth + 1)
    if (Array.isArray(given)) return given.map((item) => copy(item, key, depth + 1) ?? null)
    // Spreading makes a key named __proto__ an own field, which can then be assigned like any other.
    const fields: JsonSchema = { ...given }
    for (const name in fields) {
      fields[name] = copy(fields[name], name, depth + 1)
      if (fields[name] === undefined) delete fields[name]
    }
    return fields
  }
  const json = copy(schema, '', 0) as JsonSchema
  eachSchema(json, (node, path) => checkKeywords(node, path, where))
  return json
}

function checkKeywords(node: JsonSchema, path: Path, where: string): void {
  const { type } = node
  if (
    type !== undefined &&
    !(Array.isArray(type) ? type.every((name) => TYPES.includes(name)) : TYPES.includes(type))
  ) {
    throw mistake(where, path, `has the unknown type ${writeJson(type)}. Use ${TYPES.join(', ')}.`)
  }
  for (const keyword of LISTS) {
    if (node[keyword] === undefined || Array.isArray(node[keyword])) continue
    const fix = keyword === 'required' ? 'List the names of required fields on their object.' : 'Make it an array.'
    throw mistake(where, path, `has a \`${keyword}\` that is not a list. ${fix}`)
  }
  for (const [name, field] of entriesOf(node.properties)) {
    if (isObject(field) || typeof field === 'boolean') continue
    throw mistake(where, [...path, name], 'is not a schema. Write it like { "type": "string" }.')
  }
  if (node.pattern !== undefined) checkPattern(String(node.pattern), path, where)
  for (const [pattern] of entriesOf(node.patternProperties)) checkPattern(pattern, path, where)
}

function checkPattern(pattern: string, path: Path, where: string): void {
  try {
    nativePattern(pattern)
  } catch (cause) {
    throw mistake(where, path, `has a bad pattern (${(cause as Error).message}). Write it as JavaScript does.`)
  }
}
