import type { StandardJSONSchemaV1, StandardSchemaV1 } from '@standard-schema/spec'
import { isObject } from '../protocol/messages.ts'
import { type Awaitable, andThen } from '../runtime/awaitable.ts'
import { fit, survey } from './arguments/fit.ts'
import { type Place, rootPlace } from './arguments/place.ts'
import { failedTextParser, textParser } from './arguments/text.ts'
import { formOf } from './form.ts'
import { referencesOf } from './json/references.ts'
import { ADVISORY, asCarried, plainValidator } from './json/validator.ts'
import { facetsOf, type JsonSchema, mistake } from './json-schema.ts'
import { listingOf } from './listing.ts'
import { type ObjectSchema, objectRoot } from './object-root.ts'
import { type Issue, problemOf, type Validate, type Verdict } from './problem.ts'
import { type Source, sourceOf } from './source.ts'
import type { Side } from './standard/converters.ts'
import { MANY_VALUES } from './standard/screen.ts'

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
  /** What goes on the wire. It shares nothing with the author's object, and is never changed, so it may be frozen. */
  json: JsonSchema
  /** If `json` has merged the branches of a union at the root, the schema with them still apart. */
  union?: JsonSchema | undefined
  validate(value: unknown): Awaitable<Validation>
}

/** The arguments of a tool, prompt or template. */
export interface CompiledInput extends Compiled {
  /** The first step of `validate`: parses the JSON text in fields that take no string. */
  parseText(args: Record<string, unknown>): Record<string, unknown>
}

function noFields(): CompiledInput {
  return { json: { type: 'object', properties: {} }, validate: () => ({ value: {} }), parseText: (args) => args }
}

/** Compiles the arguments of a tool or prompt. `item` names it in errors, as in `tool "add"`. */
export function compileInput(schema: Schema | undefined, item: string): CompiledInput {
  if (schema === undefined) return noFields()
  const where = `the input of ${item}`
  const source = sourceOf(schema, 'input', where)
  const { shape, json, union } = shapeOf(source, where)
  let validate: Compiled['validate'] | undefined
  let parseText: ((value: unknown) => unknown) | undefined
  return {
    json,
    union,
    validate(value): Awaitable<Validation> {
      // Made at the first call, which most tools of a large catalog never get.
      validate ??= argumentValidator(source, shape)
      return validate(value ?? {})
    },
    parseText(args): typeof args {
      parseText ??= textParser(shape)
      return parseText(args) as typeof args
    },
  }
}

/** The arguments as one object schema, in full and as they are listed. */
function shapeOf(source: Source, where: string): Pick<Compiled, 'json' | 'union'> & { shape: JsonSchema } {
  if (source.isListable) return { shape: source.json, json: source.json }
  const object = objectOf(source, where)
  // A plain schema with fields of its own keeps its root, which the protocol lets it have.
  const keepsRoot = source.isPlain && source.json.properties
  const shape = withObjectRoot(keepsRoot ? source.json : object)
  const mergesUnion = !keepsRoot && facetsOf(source.json, source.json).some(({ anyOf, oneOf }) => anyOf ?? oneOf)
  return {
    shape,
    json: listed(shape, source) ?? withObjectRoot(source.json),
    union: mergesUnion ? listed(source.json, source) : undefined,
  }
}

/** Compiles a tool's structured output, which may have any root. */
export function compileOutput(schema: Schema, item: string): Compiled {
  const source = sourceOf(schema, 'output', `the output of ${item}`)
  return { json: listed(source.json, source) ?? source.json, validate: validator(outputCheck(source), source.json) }
}

/**
 * Compiles the `outputSchema` that a server has listed, for a client to check results by. The call has already run, so a
 * result is faulted only where it plainly breaks the schema: formats are ignored, and what cannot be checked in time passes.
 * Throws for an unknown dialect or a reference that leads nowhere.
 */
export function compileRemoteOutput(json: JsonSchema, item: string): Compiled {
  const check = plainValidator(referencesOf(json, `the output of ${item}`), ADVISORY)
  // The search for an enum's nearest values has no budget, so it gets no sight of another party's schema.
  return { json, validate: validator(check, {}) }
}

const forms = new WeakMap<Schema, Compiled>()

/** Compiles the form of a question, once for each schema object. */
export function compileForm(schema: Schema | undefined, item: string): Compiled {
  if (schema === undefined) return noFields()
  const known = forms.get(schema)
  if (known) return known
  const where = `the form of ${item}`
  const source = sourceOf(schema, 'input', where)
  const form = formOf(objectOf(source, where), where)
  const validate = validator(inputCheck(source), source.json)
  const compiled: Compiled = {
    json: source.isPlain && isFlat(source.json) ? withObjectRoot(source.json) : form,
    validate: (value) => validate(value ?? {}),
  }
  forms.set(schema, compiled)
  return compiled
}

function argumentValidator(source: Source, shape: JsonSchema): Compiled['validate'] {
  const check = inputCheck(source)
  const parseText = textParser(shape)
  const parseFailed = failedTextParser(source.json, shape, source.isPlain)
  const strictly = validator(check, shape)
  const validate = validator(check, shape, (issues, value) => {
    const parsed = parseFailed(issues, value)
    return parsed && strictly(parsed)
  })
  return (value) => validate(parseText(value))
}

function inputCheck({ json, isPlain, hasBigints, check, screenedCheck }: Source): Validate {
  let root: Place | undefined
  const fitThen = (value: unknown, next: Validate): Awaitable<Verdict> => {
    root ??= rootPlace(json, isPlain)
    const fitted = fit(value, root, true)
    return fitted.issues ? fitted : next(fitted.value)
  }
  if (!screenedCheck) return (value) => fitThen(value, check)
  return (value) => {
    const { count, hasDoubts } = survey(value)
    const chosen = count > MANY_VALUES ? screenedCheck : check
    return hasDoubts || hasBigints ? fitThen(value, chosen) : chosen(value)
  }
}

/** A database's row may hold a `bigint` where a number or a string is declared, or the reverse. It gets a second try. */
function outputCheck({ json, isPlain, check }: Source): Validate {
  const strictly = isPlain ? asCarried(check) : check
  let root: Place | undefined
  return (value) =>
    andThen(strictly(value), (verdict) => {
      if (!verdict.issues) return verdict
      root ??= rootPlace(json, isPlain)
      const fitted = fit(value, root, false)
      if (fitted.issues) return fitted
      return fitted.value === value ? verdict : strictly(fitted.value)
    })
}

/** The listing for `shape`, or `undefined` if making it has moved the target of one of a plain schema's references. */
function listed(shape: JsonSchema, { json, isPlain }: Source): JsonSchema | undefined {
  const listing = listingOf(shape)
  try {
    if (isPlain && listing !== json) referencesOf(listing, 'the listing')
    return listing
  } catch {
    return undefined
  }
}

function objectOf({ json, isPlain }: Source, where: string): ObjectSchema {
  const object = objectRoot(isPlain && Object.keys(json).length === 0 ? { type: 'object' } : json, json)
  if (object) return object
  const example = isPlain ? '{ type: "object", properties: { value: … } }' : 'z.object({ value: … })'
  throw mistake(where, [], `must describe an object, because fields travel by name. Wrap it, as in ${example}.`)
}

/** The protocol requires `type: "object"` at the root, with no room for null, and OpenAI requires `properties`. */
function withObjectRoot(json: JsonSchema): JsonSchema {
  if (json.type === 'object' && json.properties && json.nullable === undefined) return json
  const { nullable, ...rest } = json
  return { ...rest, type: 'object', properties: json.properties ?? {} }
}

function isFlat({ properties, $ref, allOf, anyOf, oneOf }: JsonSchema): boolean {
  const isTyped = (field: unknown): boolean => isObject(field) && typeof field.type === 'string'
  return !($ref ?? allOf ?? anyOf ?? oneOf) && isObject(properties) && Object.values(properties).every(isTyped)
}

function validator(
  check: Validate,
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
