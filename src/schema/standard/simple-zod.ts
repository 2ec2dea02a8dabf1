// Zod's converter takes most of the time in which a server starts. Most arguments are only text, numbers, flags, enums,
// lists and objects, and their JSON Schema is written here, ten times sooner. A schema with anything else goes to zod.
import type { JsonSchema } from '../json-schema.ts'

/** A schema of zod 4, as its guide for library authors describes it. */
interface Zod {
  readonly _zod: { readonly def: Definition; readonly optin?: string; readonly toJSONSchema?: unknown }
  meta?(): JsonSchema | undefined
}

interface Check {
  readonly check?: string
  readonly format?: string
  readonly minimum?: number
  readonly maximum?: number
  readonly value?: number
  readonly inclusive?: boolean
}

/** Each `type` has only some of these fields. A schema such as `z.int()` is its own first check. */
interface Definition extends Check {
  readonly type: string
  readonly checks?: readonly { readonly _zod: { readonly def: Check } }[]
  readonly shape: Record<string, Zod>
  readonly catchall?: Zod
  readonly element: Zod
  readonly innerType: Zod
  readonly entries: Record<string, unknown>
  readonly defaultValue: unknown
}

/** A recursive schema passes any depth, and so goes to zod. */
const MOST_DEPTH = 12

/** The input side of a simple object schema, in a form that every host takes. For any other schema, it gives `undefined`. */
export function simpleZodInput(schema: unknown): JsonSchema | undefined {
  return (schema as Partial<Zod>)._zod?.def?.type === 'object' ? convert(schema as Zod, 0) : undefined
}

function convert(schema: Zod, depth: number): JsonSchema | undefined {
  const { def, toJSONSchema } = schema._zod
  const json = schema.meta && !toJSONSchema && depth < MOST_DEPTH ? keywordsOf(def, depth + 1) : undefined
  if (!json) return undefined
  if (def.check && !addCheck(json, def.type, def)) return undefined
  if (def.checks?.some((check) => !addCheck(json, def.type, check._zod.def))) return undefined
  if (def.type === 'number') dropLooserBounds(json as Record<string, number>)
  const meta = schema.meta?.()
  for (const name in meta) {
    if ((name !== 'description' && name !== 'title') || typeof meta[name] !== 'string') return undefined
    json[name] = meta[name]
  }
  return json
}

function keywordsOf(def: Definition, depth: number): JsonSchema | undefined {
  switch (def.type) {
    case 'string':
    case 'number':
    case 'boolean':
      return { type: def.type }
    case 'enum': {
      const values = Object.values(def.entries)
      const isText = values.length > 0 && values.every((value) => typeof value === 'string')
      return isText ? { type: 'string', enum: values } : undefined
    }
    case 'array': {
      const items = convert(def.element, depth)
      return items && { type: 'array', items }
    }
    case 'object':
      return def.catchall ? undefined : objectOf(def.shape, depth)
    case 'optional':
      return convert(def.innerType, depth)
    case 'default': {
      const value = def.defaultValue
      const isScalar = typeof value === 'string' || typeof value === 'boolean' || Number.isFinite(value)
      const inner = isScalar ? convert(def.innerType, depth) : undefined
      return inner && { ...inner, default: value }
    }
    default:
      return undefined
  }
}

function objectOf(shape: Record<string, Zod>, depth: number): JsonSchema | undefined {
  const properties: JsonSchema = {}
  const required: string[] = []
  for (const name of Reflect.ownKeys(shape)) {
    if (typeof name !== 'string' || name === '__proto__') return undefined
    const field = shape[name] as Zod
    properties[name] = convert(field, depth)
    if (!properties[name]) return undefined
    if (field._zod.optin === undefined) required.push(name)
  }
  return required.length > 0 ? { type: 'object', properties, required } : { type: 'object', properties }
}

/** Adds the keywords of a check, and says whether it is one of those that are known here. */
function addCheck(
  json: JsonSchema,
  type: string,
  { check, format, minimum, maximum, value, inclusive }: Check,
): boolean {
  switch (`${type} ${check}`) {
    case 'string min_length':
      return addBound(json, 'minLength', minimum, Math.max)
    case 'string max_length':
      return addBound(json, 'maxLength', maximum, Math.min)
    case 'array min_length':
      return addBound(json, 'minItems', minimum, Math.max)
    case 'array max_length':
      return addBound(json, 'maxItems', maximum, Math.min)
    case 'number greater_than':
      return addBound(json, inclusive ? 'minimum' : 'exclusiveMinimum', value, Math.max)
    case 'number less_than':
      return addBound(json, inclusive ? 'maximum' : 'exclusiveMaximum', value, Math.min)
    case 'number number_format':
      json.type = 'integer'
      addBound(json, 'minimum', Number.MIN_SAFE_INTEGER, Math.max)
      addBound(json, 'maximum', Number.MAX_SAFE_INTEGER, Math.min)
      return format === 'safeint'
    default:
      return false
  }
}

function addBound(json: JsonSchema, keyword: string, bound: number | undefined, tighter: typeof Math.max): boolean {
  json[keyword] = tighter(bound as number, (json[keyword] ?? bound) as number)
  return Number.isFinite(bound)
}

function dropLooserBounds(json: Record<string, number>): void {
  const { minimum, maximum, exclusiveMinimum: above, exclusiveMaximum: below } = json
  if (minimum !== undefined && above !== undefined) delete json[above >= minimum ? 'minimum' : 'exclusiveMinimum']
  if (maximum !== undefined && below !== undefined) delete json[below <= maximum ? 'maximum' : 'exclusiveMaximum']
}
