import { toStandardJsonSchema } from '@valibot/to-json-schema'
import { type } from 'arktype'
import fc from 'fast-check'
import * as v from 'valibot'
import { describe, expect, test } from 'vitest'
import { z } from 'zod'
import { fieldsOf } from '../../src/schema/fields.ts'
import { compileInput, compileOutput } from '../../src/schema/schema.ts'
import { object } from './support.ts'

const input = (schema) => compileInput(schema, 'tool "t"')

const ORDER = {
  zod: z.object({
    count: z.number(),
    note: z.string(),
    tags: z.array(z.string()).optional(),
    rush: z.boolean().optional(),
    size: z.literal([1, 2]).optional(),
    color: z.enum(['green', 'red']).describe('Paint').nullish(),
  }),
  arktype: type({
    count: 'number',
    note: 'string',
    'tags?': 'string[]',
    'rush?': 'boolean',
    'size?': '1 | 2',
    'color?': type('"green" | "red" | null').describe('Paint'),
  }),
  valibot: toStandardJsonSchema(
    v.object({
      count: v.number(),
      note: v.pipe(v.string(), v.trim()),
      tags: v.optional(v.array(v.string())),
      rush: v.optional(v.boolean()),
      size: v.optional(v.picklist([1, 2])),
      color: v.nullish(v.pipe(v.picklist(['green', 'red']), v.description('Paint'))),
    }),
  ),
  plain: object(
    {
      count: { type: 'number' },
      note: { type: 'string' },
      tags: { type: 'array', items: { type: 'string' } },
      rush: { type: 'boolean' },
      size: { enum: [1, 2] },
      color: { $ref: '#/$defs/color' },
    },
    { required: ['count', 'note'], $defs: { color: { enum: ['green', 'red', null], description: 'Paint' } } },
  ),
}

describe.each(Object.entries(ORDER))('%s', (_, schema) => {
  const { json, validate } = input(schema)

  test('gives its fields, with their options', () => {
    const fields = Object.fromEntries(fieldsOf(json).map((field) => [field.name, field]))
    expect(fields.count).toEqual({ name: 'count', required: true })
    expect(fields.rush.options).toEqual(['true', 'false'])
    expect(fields.size.options).toEqual(['1', '2'])
    expect(fields.color).toEqual({ name: 'color', required: false, description: 'Paint', options: ['green', 'red'] })
    expect(json.$schema).toBeUndefined()
  })

  test('validates without a promise once it is ready', async () => {
    await validate({})
    expect(validate({ count: 1, note: 'n' })).toMatchObject({ value: { count: 1, note: 'n' } })
  })

  test('parses text for fields that cannot be strings, and for no others', async () => {
    const sent = Object.freeze({ count: ' 3', note: '4', tags: '["a"]', rush: 'false', size: '2' })
    expect((await validate(sent)).value).toEqual({ count: 3, note: '4', tags: ['a'], rush: false, size: 2 })
  })

  test.each(['"3"', '', 'three', '[3]', 'null'])('does not take %j for a number', async (count) => {
    expect((await validate({ count, note: '' })).problem).toMatch(/^count: .*number/)
  })

  test('names every bad field', async () => {
    const { problem } = await validate({ count: true, tags: ['a', 5], color: 'Redd' })
    expect(problem).toMatch(/count: .*number/)
    expect(problem).toContain('note: ')
    expect(problem).toMatch(/tags\[1\]: .*string/)
    expect(problem).toContain('color: "Redd" is not valid, use one of "red", "green"')
  })

  test('keeps the message short however bad the value', async () => {
    const { problem } = await validate({ count: 'x'.repeat(1e6), color: 'y'.repeat(1e6), tags: Array(2000).fill(0) })
    expect(problem.length).toBeLessThan(2000)
  })

  test('answers any JSON with a value or a problem, and pollutes nothing', async () => {
    const names = fc.constantFrom('count', 'note', 'tags', 'rush', 'size', 'color', '__proto__', 'constructor')
    const values = fc.oneof(fc.jsonValue(), fc.json(), fc.constant('{"polluted":1}'))
    await fc.assert(
      fc.asyncProperty(fc.array(fc.tuple(names, values)), async (entries) => {
        const { value, problem } = await validate(Object.fromEntries(entries))
        if (problem === undefined) expect([typeof value.count, value.polluted]).toEqual(['number', undefined])
        else expect(problem).not.toBe('')
      }),
      { seed: 1, numRuns: 300 },
    )
    expect({}.polluted).toBeUndefined()
  })
})

describe('the listed schema', () => {
  test('of a tool without arguments has empty properties', () => {
    expect(input(undefined).json).toEqual(object({}))
    expect(input(z.object({ a: z.number().default(1) })).validate(undefined).value).toEqual({ a: 1 })
  })

  test('of a union is one object, while the union still validates', async () => {
    const circle = z.object({ id: z.string(), kind: z.literal('circle'), radius: z.number() })
    const square = z.object({ id: z.string(), kind: z.literal('square'), side: z.number() })
    for (const union of [z.union([circle, square]), z.discriminatedUnion('kind', [circle, square])]) {
      const { json, validate } = input(union)
      const kind = { type: 'string', enum: ['circle', 'square'] }
      const fields = { id: { type: 'string' }, kind, radius: { type: 'number' }, side: { type: 'number' } }
      expect(json).toEqual(object(fields, { required: ['id', 'kind'] }))
      expect(validate({ id: '1', kind: 'square', side: '2' }).value).toEqual({ id: '1', kind: 'square', side: 2 })
      expect(validate({ id: '1', kind: 'square', radius: 2 }).problem).toMatch(/^(side|kind): /)
    }
  })

  test('of an intersection or a refinement has the real fields', async () => {
    const named = z.object({ a: z.number() }).meta({ id: 'Named' })
    expect(input(named.and(z.object({ b: z.number() }))).json.required).toEqual(['a', 'b'])
    const isPositive = ({ a }) => a > 0
    for (const refined of [
      named.refine(async (value) => isPositive(value)),
      type({ a: 'number' }).narrow(isPositive),
      toStandardJsonSchema(v.pipe(v.object({ a: v.number() }), v.check(isPositive))),
    ]) {
      const { json, validate } = input(refined)
      expect(json.properties).toEqual({ a: { type: 'number' } })
      expect((await validate({ a: '1' })).value).toEqual({ a: 1 })
      expect((await validate({ a: 0 })).problem).toBeTruthy()
    }
  })

  test('inlines references unless they are recursive, and gives arrays items', () => {
    const point = z.object({ x: z.number() }).meta({ id: 'Point' })
    const tree = z.object({ at: point, children: z.lazy(() => z.array(tree)) }).meta({ id: 'Tree' })
    const { json } = input(z.object({ start: point.describe('Here'), tree }))
    expect(json.properties.start).toMatchObject({ description: 'Here', properties: { x: { type: 'number' } } })
    expect(json.properties.tree).toEqual({ $ref: '#/$defs/Tree' })
    expect(Object.keys(json.$defs)).toEqual(['Tree'])
    expect(json.$defs.Tree.properties.at.type).toBe('object')
    expect(fieldsOf(input(tree).json).map(({ name }) => name)).toEqual(['at', 'children'])
    expect(input(type({ any: 'unknown[]' })).json.properties.any).toEqual({ type: 'array', items: {} })
  })

  test('keeps fields and defaults that are named like keywords', () => {
    const { json } = input(z.object({ $schema: z.string(), $ref: z.any().default({ type: 'array' }) }))
    expect(json.properties).toEqual({ $schema: { type: 'string' }, $ref: { default: { type: 'array' } } })
  })

  test("of plain JSON Schema is the author's, which is never written to", async () => {
    const $defs = Object.freeze({ n: Object.freeze({ $anchor: 'n', type: 'array', items: {} }) })
    const $schema = 'https://json-schema.org/draft/2020-12/schema'
    const schema = Object.freeze(object({ a: { $ref: '#n' } }, { $schema, $defs, oneOf: [{ required: ['a'] }] }))
    const { json, validate } = input(schema)
    expect(await validate({ a: '[]' })).toEqual({ value: { a: [] } })
    expect(JSON.stringify(json)).toBe(JSON.stringify(schema))
  })
})

describe('validation', () => {
  test('leaves alone a field that passed by its own coercion', async () => {
    const list = z.preprocess((text) => String(text).split(','), z.array(z.string()))
    const { validate } = input(z.object({ list, n: z.number(), at: z.coerce.date() }))
    expect((await validate({ list: '[]', n: '1', at: '1970-01-01' })).value).toEqual({
      list: ['[]'],
      n: 1,
      at: new Date(0),
    })
  })

  test('does not let text smuggle in deep nesting', () => {
    const { validate } = input(z.object({ list: z.array(z.any()) }))
    expect(validate({ list: '['.repeat(100_000) + ']'.repeat(100_000) }).problem).toMatch(/^list: /)
  })

  test('names the nearest values of a long enum, at any depth', () => {
    const cities = ['São Paulo', 'New York', ...Array.from({ length: 500 }, (_, index) => `Town ${index}`)]
    const { validate } = input(z.object({ stops: z.array(z.object({ city: z.enum(cities) })) }))
    const problemFor = (city) => validate({ stops: [{ city }] }).problem
    expect(problemFor('sao paolo')).toMatch(/^stops\[0\]\.city: "sao paolo" is not valid, the nearest of 502 .* "São/)
    expect(problemFor('york')).toContain('are "New York"')
  })

  test('follows the dialect that plain JSON Schema declares', async () => {
    const pair = { type: 'array', items: [{ type: 'string' }], additionalItems: false }
    const { validate } = input(object({ pair }, { $schema: 'http://json-schema.org/draft-07/schema#' }))
    expect((await validate({ pair: ['a', 1] })).problem).toBe('pair[1]: not allowed')
  })

  // Comparing every pair would outlast the test's time-out.
  test('checks uniqueItems on a long array', async () => {
    const { validate } = input(object({ ids: { type: 'array', uniqueItems: true }, free: { type: 'array' } }))
    const ids = Array.from({ length: 100_000 }, (_, id) => ({ id, kind: 'a' }))
    expect((await validate({ ids, free: Array(5000).fill(0) })).problem).toBeUndefined()
    expect((await validate({ ids: [...ids, { kind: 'a', id: 99_999 }] })).problem).toBe('ids: must not repeat an item')
    expect((await validate({ ids: [1, 1] })).problem).toBe('ids: must not repeat an item')
  })

  test('lets an array repeat items beside a long unique one, and behind a reference', async () => {
    const $defs = { row: { type: 'array' }, set: { type: 'array', uniqueItems: true } }
    const table = object({
      ids: { anyOf: [{ $ref: '#/$defs/set' }, { type: 'null' }] },
      cells: { $ref: '#/$defs/row' },
    })
    const rows = { type: 'array', uniqueItems: true, items: { $ref: '#/$defs/row' } }
    const { validate } = input(object({ table, rows }, { $defs, patternProperties: { '^x': { items: $defs.set } } }))
    const ids = Array.from({ length: 2000 }, (_, id) => id)
    const valid = { table: { ids, cells: Array(2000).fill(0) }, rows: ids.map((id) => [id, id]) }
    expect((await validate(valid)).problem).toBeUndefined()
    expect((await validate({ table: { ids: [...ids, 0] } })).problem).toBe('table.ids: must not repeat an item')
    expect((await validate({ ...valid, x: [[1], [2, 2]] })).problem).toBe('x[1]: must not repeat an item')
  })

  test('parses text by patternProperties', async () => {
    const { validate } = input({ type: 'object', patternProperties: { '^n': { type: 'number' } } })
    expect((await validate({ n1: '1', other: '1' })).value).toEqual({ n1: 1, other: '1' })
  })

  test('treats __proto__ as an ordinary name', async () => {
    const { json, validate } = input(JSON.parse('{"type":"object","properties":{"__proto__":{"type":"object"}}}'))
    const { value } = await validate(JSON.parse('{"__proto__":"{\\"admin\\":true}"}'))
    expect(fieldsOf(json)).toEqual([{ name: '__proto__', required: false }])
    expect([value.admin, Object.entries(value)]).toEqual([undefined, [['__proto__', { admin: true }]]])
  })

  test('of output takes any root, parses nothing, and judges what JSON will carry', async () => {
    const list = compileOutput(z.array(z.object({ n: z.number().default(1) })), 'tool "t"')
    expect(list.json.items.required).toEqual(['n'])
    expect(list.validate([{ secret: 1 }]).value).toEqual([{ n: 1 }])
    const plain = compileOutput(object({ n: { type: 'number' }, at: { type: 'string' } }), 'tool "t"')
    expect((await plain.validate({ n: '1' })).problem).toBe('n: expected "number", got "string"')
    expect((await plain.validate({ n: undefined, at: new Date(0) })).value).toEqual({ at: new Date(0).toISOString() })
  })
})

test.each([
  [
    'a zod date',
    z.object({ trip: z.object({ at: z.date() }) }),
    /"trip\.at" in the input of tool "t" has no JSON form/,
  ],
  ['an arktype symbol', type({ n: 'symbol' }), /"n" .* no JSON form \(symbol\)/],
  ['a valibot set', toStandardJsonSchema(v.object({ s: v.set(v.string()) })), /"s" .* no JSON form \(set\)/],
  ['a string root', z.string(), /The input of tool "t" must describe an object/],
  ['a union with a string', z.union([z.object({}), z.string()]), /must describe an object/],
  ['a bare shape', { a: z.number() }, /z\.object\(\{ a: /],
  ['a bare JSON shape', { a: { type: 'number' } }, /type: "object", properties/],
  ['a schema without a converter', v.object({}), /toStandardJsonSchema/],
  ['no schema at all', 'a', /is not a schema/],
  ['an unknown dialect', object({}, { $schema: 'https://example.com/mine' }), /unsupported dialect/],
  ['a network reference', object({ a: { $ref: 'https://example.com/a.json' } }), /"a" .* Nothing is fetched/],
  ['a dangling reference', object({ a: { $ref: '#/$defs/b' } }), /"a" .* not in the schema/],
  ['a bad pattern', object({ a: { pattern: '(' } }), /"a" .* bad pattern/],
  ['an unknown type', object({ a: { type: 'int' } }), /"a" .* unknown type "int"/],
  ['a type in place of a schema', object({ a: 'string' }), /"a" .* is not a schema/],
  ['required on the field', object({ a: { required: true } }), /"a" .* on their object/],
])('%s is refused when it is declared', (_, schema, message) => {
  expect(() => input(schema)).toThrow(message)
})
