// The keywords of a document's schema that hold no other schema. Those that help a model to write a value are kept.
// One that is malformed is dropped, since the API has the last word on a request.
import type { JsonSchema } from '../../../index.ts'
import { type Data, listOf, textOf } from '../document/values.ts'

const TYPES: unknown[] = ['object', 'array', 'string', 'number', 'integer', 'boolean', 'null']
/** Formats that say nothing which the type does not. */
const IDLE_FORMATS: unknown[] = ['int32', 'int64', 'float', 'double', 'password', 'string']

const isNumber = (value: unknown): boolean => Number.isFinite(value) || typeof value === 'bigint'
const isCount = (value: unknown): boolean => Number.isSafeInteger(value) && (value as number) > 0
const isTrue = (value: unknown): boolean => value === true
const isScalar = (value: unknown): boolean =>
  value === null || typeof value === 'string' || typeof value === 'boolean' || isNumber(value)
const isScalars = (value: unknown): boolean => Array.isArray(value) && value.length > 0 && value.every(isScalar)

const KEPT = new Map<string, (value: unknown) => boolean>([
  ['type', (value) => typeof value === 'string' || isScalars(value)],
  ['description', (value) => textOf(value) !== undefined],
  ['format', (value) => typeof value === 'string' && !IDLE_FORMATS.includes(value)],
  ['enum', isScalars],
  ['const', isScalar],
  ['default', (value) => value !== null && (isScalar(value) || isScalars(value))],
  ['pattern', isJavaScriptPattern],
  ['contentMediaType', (value) => typeof value === 'string'],
  ['contentEncoding', (value) => typeof value === 'string'],
  ['multipleOf', isCount],
  ...['minimum', 'maximum'].map((keyword) => [keyword, isNumber] as const),
  ...['exclusiveMinimum', 'exclusiveMaximum'].map(
    (key) => [key, (is: unknown) => isNumber(is) || is === true] as const,
  ),
  ...['minLength', 'maxLength', 'minItems', 'maxItems'].map((keyword) => [keyword, isCount] as const),
  ...['nullable', 'x-nullable', 'uniqueItems', 'deprecated'].map((keyword) => [keyword, isTrue] as const),
])

/** The keywords of schemas that all describe one value. Where several have the same keyword, the last wins. */
export function keywordsOf(parts: readonly Data[]): JsonSchema {
  const schema: JsonSchema = {}
  for (const part of parts) {
    for (const keyword in part) {
      if (KEPT.get(keyword)?.(part[keyword])) schema[keyword === 'x-nullable' ? 'nullable' : keyword] = part[keyword]
    }
  }
  if (schema.type !== undefined) mendType(schema)
  if (schema.enum !== undefined) mendEnum(schema)
  return schema
}

function mendType(schema: JsonSchema): void {
  if (schema.type === 'file') Object.assign(schema, { type: 'string', format: 'binary' })
  else if (schema.format === 'int-or-string') Object.assign(schema, { type: ['string', 'integer'], format: undefined })
  else if (!TYPES.includes(schema.type) && !listOf(schema.type).some((type) => TYPES.includes(type))) {
    schema.type = undefined
  } else if (Array.isArray(schema.type)) schema.type = schema.type.filter((type) => TYPES.includes(type))
}

/** An enum whose members lack the declared type would let no value through. YAML makes `1.0` and `true` such members. */
function mendEnum(schema: JsonSchema): void {
  const members = schema.enum as unknown[]
  if (schema.type === 'string') schema.enum = members.map((member) => (member === null ? null : String(member)))
  else if (schema.type === 'array' || schema.type === 'object') schema.enum = undefined
  else if (typeof schema.type === 'string' && members.some((member) => typeof member === 'string')) {
    schema.type = undefined
  }
}

/** Documents hold the patterns of Java, Python and Ruby, which would mean something else here or nothing at all. */
function isJavaScriptPattern(pattern: unknown): boolean {
  try {
    return typeof pattern === 'string' && !/^\/.*\/[a-z]*$/.test(pattern) && new RegExp(pattern, 'u').unicode
  } catch {
    return false
  }
}
