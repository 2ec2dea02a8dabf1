// What reaches a handler, for schemas that take some care.
import { toStandardJsonSchema } from '@valibot/to-json-schema'
import { type } from 'arktype'
import { Registry } from 'pipit-mcp'
import * as v from 'valibot'
import { describe, expect, test } from 'vitest'
import { z } from 'zod'
import { clientOf, object, received } from './support.ts'

const same = (value) => value

describe('a part with an $id', () => {
  const address = object({ city: { type: 'string' } }, { $id: 'Address' })

  test.for([
    ['as it is', { from: address, to: address }],
    ['with its keys in another order', { from: address, to: { $id: 'Address', ...address } }],
    ['and referred to', { from: address, via: { items: address }, to: { $ref: 'Address' } }],
    [
      'as draft-04 spells it',
      { from: { ...address, $id: undefined, id: 'A' }, to: { ...address, $id: undefined, id: 'A' } },
    ],
  ])('may be repeated %s', async ([, properties]) => {
    const trip = { from: { city: 'a' }, to: { city: 'b' } }
    expect(await received(object(properties), trip)).toEqual(trip)
    expect(await received(object(properties), { to: { city: 1 } })).toContain('to.city: expected "string"')
  })

  test('may share a relative one with a part under another base', async () => {
    const under = ($id, type) => object({ n: { $id: 'n', type } }, { $id })
    const args = { a: { n: 1 }, b: { n: 'x' } }
    expect(await received(object({ a: under('a/', 'number'), b: under('b/', 'string') }), args)).toEqual(args)
  })

  test("may be repeated in a library's schema, for an input of any size", async () => {
    const list = z.array(z.number()).meta({ $id: 'List' })
    const { from } = await received(z.object({ from: list, to: list }), { from: Array(200_001).fill(0), to: [] })
    expect(from).toHaveLength(200_001)
  })

  test.for([
    [object({ from: address, to: { ...address, required: ['city'] } }), 'as does a different schema'],
    [object({ to: address }, { $id: 'urn:example:trip' }), 'which does not resolve'],
  ])('is refused when it is declared, if it could not be validated (%#)', ([input, fault]) => {
    expect(() => new Registry('r', '1').tool('ship', { input }, same)).toThrow(
      `The field "to" in the input of tool "ship" has the \`$id\` "Address", ${fault}`,
    )
  })
})

describe('text in a union', () => {
  const note = z.union([z.string(), z.number()])
  const branches = [
    z.object({ by: z.literal('name'), value: z.string().min(2), rank: z.number(), note }),
    z.object({ by: z.literal('id'), value: z.number(), rank: z.string(), note }),
  ]
  const vNote = v.union([v.string(), v.number()])

  describe.for([
    ['zod', z.union(branches)],
    ['zod, discriminated', z.discriminatedUnion('by', branches)],
    ['plain', z.toJSONSchema(z.discriminatedUnion('by', branches))],
    [
      'arktype',
      type({ by: '"name"', value: 'string >= 2', rank: 'number', note: 'string | number' }).or({
        by: '"id"',
        value: 'number',
        rank: 'string',
        note: 'string | number',
      }),
    ],
    [
      'valibot',
      toStandardJsonSchema(
        v.variant('by', [
          v.object({ by: v.literal('name'), value: v.pipe(v.string(), v.minLength(2)), rank: v.number(), note: vNote }),
          v.object({ by: v.literal('id'), value: v.number(), rank: v.string(), note: vNote }),
        ]),
      ),
    ],
  ])('of %s', ([name, schema]) => {
    const input = name === 'plain' ? JSON.parse(JSON.stringify(schema)) : schema

    test('is parsed where its own branch needs that, and nowhere else', async () => {
      const client = clientOf(new Registry('r', '1').prompt('find', { input }, (args) => JSON.stringify(args)))
      const find = async (by) => {
        const { messages } = await client.getPrompt('find', { by, value: '55', rank: '6', note: '7' })
        return JSON.parse(messages[0].content.text)
      }
      expect(await find('id')).toEqual({ by: 'id', value: 55, rank: '6', note: '7' })
      expect(await find('name')).toEqual({ by: 'name', value: '55', rank: 6, note: '7' })
    })

    test('is refused as text by a branch that wants text', async () => {
      expect(await received(input, { by: 'name', value: '5', rank: 6, note: '' })).toMatch(/value: [^;]*2/)
    })
  })

  test('within one field is parsed only if it fails as text', async () => {
    const schema = z.object({ who: z.union([z.email(), z.number()]), note })
    for (const input of [schema, JSON.parse(JSON.stringify(z.toJSONSchema(schema)))]) {
      expect(await received(input, { who: '5', note: '7' })).toEqual({ who: 5, note: '7' })
    }
  })
})

describe('the members of a list', () => {
  async function read(id, query) {
    const registry = new Registry('r', '1').resource('n://x{?id*}', { input: z.object({ id }) }, same)
    return JSON.parse((await clientOf(registry).readResource(`n://x?${query}`)).contents[0].text).id
  }

  test.for([
    [z.array(z.number()), 'id=1&id=2', [1, 2]],
    [z.array(z.number().nullable()).optional(), 'id=null', [null]],
    [z.array(z.coerce.boolean()), 'id=false&id=true', [false, true]],
    [z.array(z.number()).catch([]), 'id=1', [1]],
    [z.tuple([z.string(), z.number()]), 'id=1&id=2', ['1', 2]],
    [z.array(z.union([z.string().min(2), z.number()])), 'id=1&id=22', [1, '22']],
    [z.array(z.preprocess((text) => text.length, z.number())), 'id=77', [2]],
  ])('are parsed as single fields are (%#)', async ([schema, query, expected]) => {
    expect(await read(schema, query)).toEqual(expected)
  })

  test('are refused one by one', async () => {
    await expect(read(z.array(z.number()), 'id=1&id=x&id=3')).rejects.toThrow(/": id\[1\]: [^;]*$/)
  })

  test('are parsed up to 1,000', async () => {
    const input = object({ id: { type: 'array', items: { type: 'number' } } })
    expect(await received(input, { id: Array(1000).fill('1') })).toEqual({ id: Array(1000).fill(1) })
    expect(await received(input, { id: Array(1001).fill('1') })).toContain('id[0]: expected "number"')
  })
})
