import type { StandardJSONSchemaV1, StandardSchemaV1 } from '@standard-schema/spec'
import { isObject } from '../protocol/messages.ts'
import { type Awaitable, andThen } from '../runtime/awaitable.ts'
import type { Side } from './converters.ts'
import { formOf } from './form.ts'
import { generate } from './generated.ts'
import { type JsonSchema, mistake } from './json-schema.ts'
import { failedTextParser, textParser } from './lenient.ts'
import { type ObjectSchema, objectRoot } from './object-root.ts'
import { checkedCopy } from './plain.ts'
import { plainValidator } from './plain-validator.ts'
import { type Issue, problemOf, type Verdict } from './problem.ts'
import { screened } from './screen.ts'

export type { JsonSchema }

/** A schema from a library that both validates and writes JSON Schema: zod 4, arktype, or valibot through its converter. */
export interface LibrarySchema {
  readonly '~standard': StandardSchemaV1.Props & StandardJSONSchemaV1.Props
}

/** What `input`, `output` and a form's `schema` take. */
export type Schema = LibrarySchema | (JsonSchema & { '~standard'?: undefined })

// biome-ignore lint/suspicious/noExplicitAny: plain JSON Schema has no static type, and its handler needs no casts
type Untyped = Record<string, any>
type TypeOf<S, Which extends Side> = S extends { readonly '~standard': { readonly types?: infer Types } }
  ? NonNullable<Types>[Which & keyof NonNullable<Types>]
  : Untyped

/** The type that a schema accepts. */
export type InputOf<S> = TypeOf<S, 'input'>
/** The type that a schema gives after validation, with defaults and transforms applied. */
export type OutputOf<S> = TypeOf<S, 'output'>

/** The validated value, or one message that names each bad field. */
export type Validation = { value: unknown; problem?: undefined } | { problem: string }

/** A schema, converted once. */
export interface Compiled {
  /** What goes on the wire. */
  json: JsonSchema
  validate(value: unknown): Awaitable<Validation>
}

interface Source {
  json: JsonSchema
  isPlain: boolean
  preprocessed?: Set<unknown>
  check(value: unknown): Awaitable<Verdict>
}

const ADD_CONVERTER: Record<string, string> = {
  valibot: 'Wrap it in toStandardJsonSchema() from @valibot/to-json-schema.',
  zod: "Use zod 4.2 or later, and wrap a schema of zod/mini in z.toJSONSchema(schema, { io: 'input' }).",
}

const NO_FIELDS: Compiled = { json: { type: 'object', properties: {} }, validate: () => ({ value: {} }) }

/** Compiles the arguments of a tool or prompt. `item` names it in errors, as in `tool "add"`. */
export function compileInput(schema: Schema | undefined, item: string): Compiled {
  if (schema === undefined) return NO_FIELDS
  const where = `the input of ${item}`
  const { json: declared, isPlain, preprocessed, check } = sourceOf(schema, 'input', where)
  const object = objectOf(declared, isPlain, where)
  const json = isPlain ? asAuthored(declared) : object
  let parseText: ((value: unknown) => unknown) | undefined
  const parseFailed = failedTextParser(declared, json, isPlain)
  const strictly = validator(check, json)

  const validate = validator(check, json, (issues, value) => {
    const parsed = parseFailed(issues, value)
    return parsed && strictly(parsed)
  })
  return {
    json,
    validate(value): Awaitable<Validation> {
      // Made at the first call, which most tools of a large catalog never get.
      parseText ??= textParser(json, preprocessed)
      return validate(parseText(value ?? {}))
    },
  }
}

/** Compiles a tool's structured output, which may have any root. */
export function compileOutput(schema: Schema, item: string): Compiled {
  const { json, check } = sourceOf(schema, 'output', `the output of ${item}`)
  return { json, validate: validator(check, json) }
}

const forms = new WeakMap<Schema, Compiled>()

/** Compiles the form of a question, once for each schema object. */
export function compileForm(schema: Schema | undefined, item: string): Compiled {
  if (schema === undefined) return NO_FIELDS
  const known = forms.get(schema)
  if (known) return known
  const where = `the form of ${item}`
  const { json, isPlain, check } = sourceOf(schema, 'input', where)
  const form = formOf(objectOf(json, isPlain, where), where)
  const validate = validator(check, json)
  const compiled: Compiled = {
    json: isPlain && isFlat(json) ? asAuthored(json) : form,
    validate: (value) => validate(value ?? {}),
  }
  forms.set(schema, compiled)
  return compiled
}

function sourceOf(schema: Schema, side: Side, where: string): Source {
  const standard = (schema as Partial<LibrarySchema> | null)?.['~standard']
  if (standard?.jsonSchema) {
    const { json, preprocessed, check } = generate(standard, side, where)
    return { json, preprocessed, check: side === 'input' ? screened(check, json) : check, isPlain: false }
  }
  if (standard) {
    const fix =
      ADD_CONVERTER[standard.vendor] ?? 'Use a version that implements Standard JSON Schema, or give plain JSON Schema.'
    throw mistake(where, [], `is a ${standard.vendor} schema with no JSON Schema converter. ${fix}`)
  }
  if (!isObject(schema)) throw mistake(where, [], 'is not a schema. Give a Standard Schema or a JSON Schema object.')
  const json = checkedCopy(schema, where)
  return { json, isPlain: true, check: plainValidator(json) }
}

function objectOf(json: JsonSchema, isPlain: boolean, where: string): ObjectSchema {
  const object = objectRoot(isPlain && Object.keys(json).length === 0 ? NO_FIELDS.json : json, json)
  if (object) return object
  const example = isPlain ? '{ type: "object", properties: { value: … } }' : 'z.object({ value: … })'
  throw mistake(where, [], `must describe an object, because fields travel by name. Wrap it, as in ${example}.`)
}

/** The protocol requires `type: "object"` at the root. A schema that has it goes out as written. */
function asAuthored(json: JsonSchema): JsonSchema {
  return json.type === 'object' ? json : { properties: {}, ...json, type: 'object' }
}

function isFlat({ properties, $ref, allOf, anyOf, oneOf }: JsonSchema): boolean {
  const isTyped = (field: unknown): boolean => isObject(field) && typeof field.type === 'string'
  return !($ref ?? allOf ?? anyOf ?? oneOf) && isObject(properties) && Object.values(properties).every(isTyped)
}

function validator(
  check: Source['check'],
  json: JsonSchema,
  secondTry?: (issues: readonly Issue[], value: unknown) => Awaitable<Validation> | undefined,
): Compiled['validate'] {
  const settle = (verdict: Verdict, value: unknown): Awaitable<Validation> =>
    verdict.issues
      ? (secondTry?.(verdict.issues, value) ?? { problem: problemOf(verdict.issues, value, json) })
      : verdict
  const settleLater = (verdict: Promise<Verdict>, value: unknown): Awaitable<Validation> =>
    andThen(verdict, (settled) => settle(settled, value))

  return (value) => {
    const verdict = check(value)
    return verdict instanceof Promise ? settleLater(verdict, value) : settle(verdict, value)
  }
}
