import { toStandardJsonSchema } from '@valibot/to-json-schema'
import Ajv from 'ajv/dist/2020.js'
import { type } from 'arktype'
import * as v from 'valibot'
import { expect, test } from 'vitest'
import { z } from 'zod'
import { compileForm } from '../../src/schema/schema.ts'
import { hasSharedData, readSharedData } from '../support/shared-data.ts'

const form = (schema) => compileForm(schema, 'question "q"')

const PROFILE = z.object({
  email: z.email().meta({ title: 'Email' }),
  code: z.uuid().nullish(),
  age: z.int().min(18).max(120).multipleOf(2).default(20),
  plan: z.union([z.literal('free').meta({ title: 'Free' }), z.literal('pro')]),
  topics: z.array(z.enum(['a', 'b'])).max(2),
  agree: z.literal(true),
})

test('a generated form has only what the protocol defines', () => {
  expect(form(PROFILE).json).toEqual({
    type: 'object',
    properties: {
      email: { type: 'string', title: 'Email', format: 'email' },
      code: { type: 'string' },
      age: { type: 'integer', minimum: 18, maximum: 120, default: 20 },
      plan: {
        type: 'string',
        oneOf: [
          { const: 'free', title: 'Free' },
          { const: 'pro', title: 'pro' },
        ],
      },
      topics: { type: 'array', maxItems: 2, items: { type: 'string', enum: ['a', 'b'] } },
      agree: { type: 'boolean' },
    },
    required: ['email', 'plan', 'topics', 'agree'],
  })
})

test.skipIf(!hasSharedData)('forms from every library pass the published schema', () => {
  const { $defs } = readSharedData('schema/2026-07-28.json')
  const $ref = '#/$defs/ElicitRequestFormParams/properties/requestedSchema'
  const isValid = new Ajv({ strict: false, validateFormats: false }).compile({ $defs, $ref })
  for (const schema of [
    undefined,
    PROFILE,
    type({ size: '"s" | "m" | null', 'ok?': 'boolean', n: '1 | 2' }),
    toStandardJsonSchema(v.object({ size: v.nullable(v.picklist(['s']), null), url: v.pipe(v.string(), v.url()) })),
    { properties: { size: { enum: ['s', 'm'] } } },
  ]) {
    expect(isValid(form(schema).json), JSON.stringify(isValid.errors)).toBe(true)
  }
})

test('what was dropped is still validated, and text is never taken for consent', () => {
  const answer = { email: 'a@example.com', plan: 'pro', topics: [], agree: true }
  expect(form(PROFILE).validate(answer).value).toEqual({ ...answer, age: 20 })
  expect(form(PROFILE).validate({ ...answer, age: 21, agree: 'true' }).problem).toMatch(/^age: .*; agree: /)
})

test('plain JSON Schema goes out as written', () => {
  const schema = { type: 'object', properties: { size: { type: 'string', enum: ['s'], enumNames: ['Small'] } } }
  expect(form(schema).json).toEqual(schema)
})

test('a schema is compiled once', () => {
  expect(form(PROFILE)).toBe(form(PROFILE))
})

test.each([
  z.object({ bad: z.object({ a: z.string() }) }),
  z.object({ bad: z.array(z.string()) }),
  z.object({ bad: z.union([z.string(), z.number()]) }),
  { type: 'object', properties: { bad: { type: 'object' } } },
])('a field that no form can show is refused (%#)', (schema) => {
  expect(() => form(schema)).toThrow('The field "bad" in the form of question "q" cannot be shown')
})
