import { toStandardJsonSchema } from '@valibot/to-json-schema'
import Ajv from 'ajv'
import Ajv2020 from 'ajv/dist/2020.js'
import { type } from 'arktype'
import * as v from 'valibot'
import { expect, test } from 'vitest'
import { z } from 'zod'
import { compileInput, compileOutput } from '../../src/schema/schema.ts'
import { object } from './support.ts'

const input = (schema) => compileInput(schema, 'tool "t"')
const listed = (field) => input(object({ field })).json.properties.field
const [TEXT, NUMBER] = [{ type: 'string' }, { type: 'number' }]

test.for([
  ['zod', z.object({ pair: z.tuple([z.string(), z.number()]) })],
  ['valibot', toStandardJsonSchema(v.object({ pair: v.strictTuple([v.string(), v.number()]) }))],
  ['arktype', type({ pair: ['string', 'number'] })],
  ['plain', object({ pair: { type: 'array', prefixItems: [TEXT, NUMBER], items: false } })],
  ['draft-07', object({ pair: { type: 'array', items: [TEXT, NUMBER], additionalItems: false } })],
])('a tuple of %s is listed so that readers of any draft take it', async ([, schema]) => {
  const { json, validate } = input(schema)
  expect(json.properties.pair).toMatchObject({
    prefixItems: [TEXT, NUMBER],
    items: { anyOf: [TEXT, NUMBER] },
    maxItems: 2,
  })
  for (const Reader of [Ajv, Ajv2020])
    expect(new Reader({ strict: false }).validate(json, { pair: ['a', 1] })).toBe(true)
  expect((await validate({ pair: [true, 1] })).problem).toMatch(/^pair\[0\]/)
})

test.for(['^\\p{L}+$', '^(?!x)\\w+$', '^(?<name>a)$', '^(a)\\1?$', '^\\u{61}$', '^[\\w-.]$'])(
  'the pattern %s is not listed, and still validates',
  async (pattern) => {
    const { json, validate } = input(object({ a: { type: 'string', pattern } }))
    expect(json.properties.a).toEqual(TEXT)
    expect([(await validate({ a: 'a' })).problem, (await validate({ a: '!' })).problem]).toEqual([
      undefined,
      expect.any(String),
    ])
  },
)

test("zod's email keeps its format and loses its lookaheads", () => {
  expect(input(z.object({ to: z.email() })).json.properties.to.pattern ?? '').not.toContain('(?!')
  expect(input(z.object({ to: z.email() })).json.properties.to.format).toBe('email')
})

test.for([
  [
    { type: 'string', pattern: '^(?:\\(?\\d|\\\\p)+$' },
    { type: 'string', pattern: '^(?:\\(?\\d|\\\\p)+$' },
  ],
  [{ type: ['array', 'null'] }, { type: ['array', 'null'], items: {} }],
  [true, {}],
  [
    { type: 'string', enum: ['a'], nullable: true },
    { type: ['string', 'null'], enum: ['a', null] },
  ],
  [
    { title: 'T', allOf: [TEXT], nullable: true },
    { title: 'T', anyOf: [{ allOf: [TEXT] }, { type: 'null' }] },
  ],
  [
    { minimum: 0, exclusiveMinimum: true, maximum: 9, exclusiveMaximum: false },
    { exclusiveMinimum: 0, maximum: 9 },
  ],
  [{ oneOf: [{ pattern: '\\p{L}' }, { pattern: '\\p{N}' }], not: { pattern: '\\p{Lu}' } }, { anyOf: [{}, {}] }],
  [{ patternProperties: { '\\p{L}': TEXT }, additionalProperties: false }, {}],
])('%j is listed as %j', ([declared, expected]) => expect(listed(declared)).toEqual(expected))

test('a schema is listed as written if a reference points into what would be rewritten', () => {
  const schema = object({ pair: { type: 'array', items: [TEXT, { $ref: '#/properties/pair/items/0' }] } })
  expect(input(schema).json).toEqual(schema)
})

test("a listing is no part of the author's object or of another listing, and may be frozen", async () => {
  const freeze = (value) => void (Object(value) === value && Object.values(Object.freeze(value)).forEach(freeze))
  const examples = [['a']]
  const plain = object({ a: { type: 'array', uniqueItems: true, examples, $id: 'a' } })
  for (const schema of [plain, z.object({ a: z.array(z.string()).meta({ examples }) })]) {
    for (const { json, validate } of [input(schema), compileOutput(schema, 'tool "t"')]) {
      freeze(json)
      expect((await validate({ a: ['b'] })).value).toEqual({ a: ['b'] })
    }
  }
  expect([plain, plain.properties, examples].some(Object.isFrozen)).toBe(false)
  expect(input(undefined).json).not.toBe(input(undefined).json)
})

test('a plain union at the root is listed as one object, and still validates as a union', async () => {
  const $defs = { byId: object({ id: NUMBER }, { required: ['id'] }) }
  const { json, validate } = input({
    $defs,
    oneOf: [{ $ref: '#/$defs/byId' }, object({ name: TEXT }, { required: ['name'] })],
  })
  expect([json.oneOf, json.type, json.properties]).toEqual([undefined, 'object', { id: NUMBER, name: TEXT }])
  expect((await validate({})).problem).toBe('id: required')
})
