// Tells a library's schema from plain JSON Schema, and gives both the same shape.
import type { StandardJSONSchemaV1, StandardSchemaV1 } from '@standard-schema/spec'
import { isObject } from '../protocol/messages.ts'
import { checkedCopy } from './json/declared.ts'
import { referencesOf } from './json/references.ts'
import { plainValidator, STRICT } from './json/validator.ts'
import { type JsonSchema, mistake } from './json-schema.ts'
import type { Validate } from './problem.ts'
import type { Side } from './standard/converters.ts'
import { generate } from './standard/generated.ts'
import { screened } from './standard/screen.ts'
import { simpleZodInput } from './standard/simple-zod.ts'

export interface Source {
  /** The schema in full, as Pipit's own copy. What is listed may say less. */
  json: JsonSchema
  isPlain: boolean
  /** Whether `json` is known to be one object that every host takes as it is. */
  isListable?: boolean
  /** Whether a small integer must become a `bigint` somewhere. */
  hasBigints: boolean
  check: Validate
  /** A library's `check`, for an input with so many values that a list of all its faults could fill the heap. */
  screenedCheck?: Validate
}

const ADD_CONVERTER: Record<string, string> = {
  valibot: 'Wrap it in toStandardJsonSchema() from @valibot/to-json-schema.',
  zod: "Use zod 4.2 or later, and wrap a schema of zod/mini in z.toJSONSchema(schema, { io: 'input' }).",
}

/** Converts one side of a declared schema. Throws for an author's mistake, which `where` places. */
export function sourceOf(schema: unknown, side: Side, where: string): Source {
  const standard = (schema as { '~standard'?: StandardSchemaV1.Props & StandardJSONSchemaV1.Props } | null)?.[
    '~standard'
  ]
  if (standard?.jsonSchema) {
    const simple = side === 'input' ? simpleZodInput(schema) : undefined
    const { json, hasBigints, check } = simple
      ? { json: simple, hasBigints: false, check: (value: unknown) => standard.validate(value) }
      : generate(standard, side, where)
    const screenedCheck = screened(check, json, where)
    return { json, isPlain: false, isListable: simple !== undefined, hasBigints, check, screenedCheck }
  }
  if (standard) {
    const fix =
      ADD_CONVERTER[standard.vendor] ?? 'Use a version that implements Standard JSON Schema, or give plain JSON Schema.'
    throw mistake(where, [], `is a ${standard.vendor} schema with no JSON Schema converter. ${fix}`)
  }
  if (!isObject(schema)) throw mistake(where, [], 'is not a schema. Give a Standard Schema or a JSON Schema object.')
  const json = checkedCopy(schema, where)
  const check = plainValidator(referencesOf(json, where), STRICT)
  return { json, isPlain: true, hasBigints: false, check }
}
