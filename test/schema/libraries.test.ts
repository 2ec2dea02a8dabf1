import { toStandardJsonSchema } from '@valibot/to-json-schema'
import { Client, Registry } from 'pipit-mcp'
import * as v from 'valibot'
import { expect, test } from 'vitest'
import { z } from 'zod'
import * as mini from 'zod/mini'

const valibot = (entries) => toStandardJsonSchema(v.object(entries))

/** Calls a tool that returns its arguments, or `returned`, from a client that has seen the listing. */
async function call(options, args, returned?) {
  const errors: Error[] = []
  const registry = new Registry('t', '1', { onError: (error) => errors.push(error) })
  await using client = new Client(registry.tool('t', options, (given) => returned ?? given))
  const [tool] = (await client.listTools()).tools
  const { content, isError } = await client.callTool('t', args)
  return { tool, errors, value: isError ? content[0].text : JSON.parse(content[0].text) }
}

test.each([
  ['a zod fallback', z.object({ n: z.number().catch(7), on: z.boolean().catch(true) })],
  ['a zod coercion', z.object({ n: z.coerce.number(), on: z.coerce.boolean().optional() })],
  ['a preprocessor', z.object({ n: z.preprocess((n) => n.length + 4, z.number()), on: z.coerce.boolean() })],
  [
    'a root preprocessor',
    z.preprocess(({ n }) => ({ n: n.length + 4, on: false }), z.object({ n: z.number(), on: z.boolean() })),
  ],
  [
    'a valibot fallback',
    valibot({ n: v.fallback(v.pipe(v.number(), v.minValue(1)), 7), on: v.fallback(v.boolean(), true) }),
  ],
  ['zod/mini', mini.toJSONSchema(mini.object({ n: mini.number(), on: mini.boolean() }), { io: 'input' })],
])('text keeps its meaning under %s', async (_, input) => {
  const { value, tool } = await call({ input }, { n: '5', on: 'false' })
  expect(value).toEqual({ n: 5, on: false })
  expect(JSON.stringify(tool)).not.toContain('"x-')
})

test('a bare zod/mini schema is told how to be wrapped', async () => {
  await expect(call({ input: mini.object({}) }, {})).rejects.toThrow('z.toJSONSchema(')
})

// Vitest also fails the run on an unhandled rejection.
test.each(['refine', 'superRefine', 'transform'])(
  'an async %s runs once, and its failure is handled',
  async (method) => {
    let runs = 0
    const lookUp = () => Promise.reject(new Error(`database down ${++runs}`))
    const { value, errors } = await call(
      { input: z.object({ id: z.string()[method](lookUp).optional() }) },
      { id: 'a' },
    )
    expect(value).toMatch(/^Internal error/)
    expect([runs, errors.map(({ message }) => message)]).toEqual([1, ['database down 1']])
  },
)

test.each([
  ['zod/mini', (check) => mini.toJSONSchema(mini.object({ id: mini.string().check(mini.refine(check)) }))],
  ['a named root', (check) => z.object({ id: z.string() }).refine(check).meta({ id: 'Root' })],
  ['a reused part', (check) => z.object({ id: z.lazy(() => z.string().refine(check).describe('Id')) }).readonly()],
])('an async refinement runs once in %s', async (_, schemaWith) => {
  let runs = 0
  const { value } = await call({ input: schemaWith(async () => ++runs < 0) }, { id: 'a' })
  expect([runs, value]).toEqual([1, expect.stringMatching(/^Invalid arguments/)])
})

test.each([
  [
    'zod',
    z.object({ a: z.string().regex(/^a$/i).optional(), b: z.string().regex(/^[\w-.]+$/), c: z.string().regex(/^c/) }),
  ],
  [
    'valibot',
    valibot({
      a: v.pipe(v.string(), v.regex(/^a$/i)),
      b: v.pipe(v.string(), v.regex(/^[\w-.]+$/)),
      c: v.pipe(v.string(), v.regex(/^c/)),
    }),
  ],
])('a %s pattern is listed only if it means the same to clients', async (_, schema) => {
  const valid = { a: 'A', b: 'x.y', c: 'c' }
  const { value, tool } = await call({ input: schema, output: schema }, valid)
  expect(value).toEqual(valid)
  expect(Object.values(tool.outputSchema.properties).map(({ pattern }) => pattern)).toEqual([
    undefined,
    undefined,
    '^c',
  ])
  expect((await call({ input: schema }, { ...valid, a: 'b' })).value).toMatch(/^Invalid arguments.* a: /)
})

test('valibot takes a record with listed keys, and refuses a transform of unknown type in output', async () => {
  const input = valibot({ sizes: v.record(v.picklist(['s', 'm']), v.number()) })
  expect((await call({ input }, { sizes: { s: 1 } })).value).toEqual({ sizes: { s: 1 } })
  const toNumber = v.pipe(v.string(), v.transform(Number))
  await expect(call({ output: valibot({ n: toNumber }) }, {})).rejects.toThrow('The field "n" in the output')
  expect((await call({ output: valibot({ n: v.pipe(toNumber, v.number()) }) }, {}, { n: '1' })).value).toEqual({ n: 1 })
})

test.each([
  ['number', Number.NaN],
  ['object', new Date(0)],
])('a plain output that JSON would not carry as %s is the fault of the server', async (type, a) => {
  const { value, errors } = await call({ output: { type: 'object', properties: { a: { type } } } }, {}, { a })
  expect(value).toMatch(/^Internal error/)
  expect(errors[0].message).toContain(`a: expected "${type}"`)
})
