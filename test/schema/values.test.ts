// Large integers arrive exactly or are refused, and a null for an optional field is no value.
import { toStandardJsonSchema } from '@valibot/to-json-schema'
import { type } from 'arktype'
import * as v from 'valibot'
import { describe, expect, test } from 'vitest'
import { z } from 'zod'
import { compileForm, compileInput, compileOutput } from '../../src/schema/schema.ts'
import { object } from './support.ts'

const ID = 812345678901234567n
const valibot = (entries) => toStandardJsonSchema(v.object(entries))
const check = async (schema, value) => {
  const { problem, value: valid } = await compileInput(schema, 'tool "t"').validate(value)
  return problem ?? valid
}

describe.for([
  ['zod', z.object({ n: z.number() })],
  ['a zod coercion', z.object({ n: z.coerce.number() })],
  ['a zod fallback', z.object({ n: z.number().catch(0) })],
  ['valibot', valibot({ n: v.number() })],
  ['arktype', type({ n: 'number' })],
  ['plain', object({ n: { type: 'number' } })],
])('a number in %s', ([, schema]) => {
  test.for([ID, `${ID}`, ` +0${ID}`])('is refused if it would be rounded (%s)', async (n) => {
    expect(await check(schema, { n })).toMatch(/^n: 812345678901234567 has more digits than/)
  })

  test('may be large if nothing is lost', async () => {
    expect(await check(schema, { n: -(10n ** 20n) })).toEqual({ n: -1e20 })
    expect(await check(schema, { n: 6.02e23 })).toEqual({ n: 6.02e23 })
  })
})

describe.for([
  ['zod', z.object({ n: z.bigint().positive(), text: z.string().optional() })],
  ['zod, 64 bits', z.object({ n: z.int64().default(1n), text: z.string().optional() })],
  ['valibot', valibot({ n: v.pipe(v.bigint(), v.minValue(1n)), text: v.optional(v.string()) })],
  ['arktype', type({ n: 'bigint', 'text?': 'string' })],
])('a bigint in %s', ([, schema]) => {
  test('is listed as an integer', () => {
    const { n } = compileInput(schema, 'tool "t"').json.properties
    expect([n.type, Object.keys(n).filter((keyword) => keyword.startsWith('x-'))]).toEqual(['integer', []])
  })

  test('is exact, whatever its size, as a number or as text', async () => {
    for (const n of [ID, `${ID}`, 5, '5']) expect(await check(schema, { n })).toEqual({ n: BigInt(n) })
    expect(await check(schema, { n: 1.5 })).toMatch(/^n: /)
  })

  test('has a neighbour that takes the digits as a string', async () => {
    expect(await check(schema, { n: 1, text: ID })).toEqual({ n: 1n, text: `${ID}` })
  })

  test('passes in output', async () => {
    expect((await compileOutput(schema, 'tool "t"').validate({ n: ID })).value).toEqual({ n: ID })
  })
})

test('a plain integer is exact, and so are its bounds', async () => {
  const schema = object({ rows: { type: 'array', items: object({ n: { type: 'integer', maximum: ID } }) } })
  expect(await check(schema, { rows: [{ n: ID }, { n: `${ID}` }, { n: 5 }] })).toEqual({
    rows: [{ n: ID }, { n: ID }, { n: 5 }],
  })
  expect(await check(schema, { rows: [{ n: ID + 1n }] })).toBe(`rows[0].n: must be at most ${ID}`)
  expect(await check(schema, { rows: [{ n: 8.1e17 }] })).toMatch(/may have been rounded/)
})

test('a nested coercion rounds nothing, and a field that takes anything keeps the bigint', async () => {
  const schema = z.object({ rows: z.array(z.object({ n: z.coerce.number() })), any: z.any() })
  expect(await check(schema, { rows: [{ n: `${ID}` }], any: 1 })).toMatch(/^rows\[0\]\.n: 8\d+ has more digits/)
  expect(await check(schema, { rows: [], any: [ID] })).toEqual({ rows: [], any: [ID] })
})

test("a row's bigints pass an output that declares numbers and strings", async () => {
  const row = compileOutput(z.object({ count: z.number(), id: z.string() }), 'tool "t"')
  expect((await row.validate({ count: 3n, id: ID })).value).toEqual({ count: 3, id: `${ID}` })
  const plain = compileOutput(object({ id: { type: 'integer' } }), 'tool "t"')
  expect((await plain.validate({ id: ID, at: undefined })).value).toEqual({ id: ID })
})

describe.for([
  ['zod', z.object({ a: z.coerce.number().optional(), b: z.string().nullish(), c: z.string() })],
  ['valibot', valibot({ a: v.optional(v.number()), b: v.nullish(v.string()), c: v.string() })],
  ['arktype', type({ 'a?': 'number', 'b?': 'string | null', c: 'string' })],
  [
    'plain',
    object(
      { a: { type: 'number' }, b: { type: 'string', nullable: true }, c: { type: 'string' } },
      { required: ['c'] },
    ),
  ],
])('null in %s', ([, schema]) => {
  test('is absent for an optional argument or form field, unless it is valid', async () => {
    const sent = Object.freeze({ a: null, b: null, c: '' })
    expect(await check(schema, sent)).toStrictEqual({ b: null, c: '' })
    expect((await compileForm(schema, 'question "q"').validate(sent)).value).toStrictEqual({ b: null, c: '' })
  })

  test('is refused for a required one', async () => expect(await check(schema, { c: null })).toMatch(/^c: .*string/))
})

test('null is absent at any depth, where a default then applies', async () => {
  const node = z.object({ size: z.number().default(1), children: z.lazy(() => z.array(node)).optional() })
  expect(await check(node, { size: null, children: [{ size: null, children: null }] })).toEqual({
    size: 1,
    children: [{ size: 1 }],
  })
  expect(await check(node, { children: [null] })).toMatch(/^children\[0\]: /)
})

test('null is not absent in output', async () => {
  expect(
    (await compileOutput(z.object({ a: z.number().optional() }), 'tool "t"').validate({ a: null })).problem,
  ).toMatch(/^a: /)
})
