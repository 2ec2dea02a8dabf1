import { NotFound, Registry, result, ToolError } from 'pipit-mcp'
import { connect, everyRevision } from 'pipit-mcp/testing'
import { describe, expect, test, vi } from 'vitest'
import { z } from 'zod'

const nothing = () => undefined
const fresh = (options) => new Registry('test', '1', options)
const textOf = async (calling) => (await calling).content[0].text

test.each([
  ['tool "a" is declared already', () => fresh().tool('a', {}, nothing).tool('a', {}, nothing)],
  ['tool("a", options, handler)', () => fresh().tool('a', nothing)],
  ['"input" and "output"', () => fresh().tool('a', { inputSchema: {} }, nothing)],
  ['"when" in the input of tool "a"', () => fresh().tool('a', { input: z.object({ when: z.date() }) }, nothing)],
  [
    /tool "a".*x-mcp-header/,
    () => fresh().tool('a', { input: z.object({ n: z.number().meta({ 'x-mcp-header': 'N' }) }) }, nothing),
  ],
  ['Did you mean "scopes"?', () => fresh().tool('a', { scope: ['admin'] }, nothing)],
  ['"scopes" must be an array', () => fresh().tool('a', { scopes: 'admin' }, nothing)],
  ['"visible" must be a function', () => fresh().tool('a', { visible: false }, nothing)],
  [
    'prompt "p": complete.cty is not one of its arguments (city)',
    () => fresh().prompt('p', { input: z.object({ city: z.string() }), complete: { cty: [] } }, nothing),
  ],
  ['complete.x: a source must be', () => fresh().resource('a://{x}', { complete: { x: 'abc' } }, nothing)],
  ['resource "a://{x"', () => fresh().resource('a://{x', {}, nothing)],
  ['needs a URI with a scheme', () => fresh().resource('readme', {}, nothing)],
  ['limits: there is no option "size"', () => fresh({ limits: { size: 1 } })],
  ['limits.depth must be a number', () => fresh({ limits: { depth: Number.NaN } })],
  ['"cache" takes', () => fresh({ cache: { ttlMs: -1 } })],
  ['completion handler already', () => fresh().completions(nothing).completions(nothing)],
])('a mistake throws when it is made: %s', (message, declare) => {
  expect(declare).toThrow(message)
})

describe('middleware', () => {
  test('runs outermost first, and can change the request, the result and the list', async () => {
    const registry = fresh()
      .tool('say', { input: z.object({ word: z.string() }) }, ({ word }) => word)
      .tool('beta', {}, nothing)
      .use(async ({ method, params }, _ex, next) => {
        if (method === 'tools/call')
          return next({ params: { ...params, arguments: { word: `${params.arguments.word} outer` } } })
        const listed = await next()
        if (method === 'tools/list') listed.tools = listed.tools.filter(({ name }) => name !== 'beta')
        return listed
      })
      .use(async ({ method }, _ex, next) => {
        const inner = await next()
        return method === 'tools/call' ? { content: [{ type: 'text', text: `${inner.content[0].text} inner` }] } : inner
      })
    await everyRevision(registry, async (client) => {
      expect(await textOf(client.callTool('say', { word: 'hi' }))).toBe('hi outer inner')
      expect((await client.listTools()).tools.map(({ name }) => name)).toEqual(['say'])
    })
  })

  test("sees a handler's exception, and is masked like a handler", async () => {
    const onError = vi.fn()
    const registry = fresh({ onError })
      .tool('fail', {}, () => Promise.reject(new RangeError('secret')))
      .tool('forgotten', {}, nothing)
      .use(async ({ params }, _ex, next) => {
        if (params.name === 'forgotten') return undefined
        try {
          return await next()
        } catch (error) {
          throw new ToolError(error.name)
        }
      })
    await using client = await connect(registry)
    expect(await textOf(client.callTool('fail'))).toBe('RangeError')
    expect(await textOf(client.callTool('forgotten'))).toMatch(/^Internal error/)
    expect(onError.mock.calls[0][0].message).toContain('Middleware must return')
  })
})

test('context is made for each request that runs a handler, and cleaned up whatever happens', async () => {
  const log = []
  const context = async (ex) => {
    ex.defer(() => log.push('released'))
    ex.defer(() => Promise.reject(new Error('clean-up failed')))
    return { user: ex.principal.subject }
  }
  const registry = fresh({ context, onError: (error) => log.push(error.message) })
    .tool('who', {}, (_, ex) => ex.context.user)
    .tool('fail', {}, () => expect.unreachable('failed'))
  await using client = await connect(registry, { principal: { subject: 'ada', scopes: [] } })
  await client.listTools()
  expect(await textOf(client.callTool('who'))).toBe('ada')
  expect(log.splice(0)).toEqual(['clean-up failed', 'released'])
  await client.callTool('fail')
  expect(log.at(-1)).toBe('released')
})

test('a value with no JSON form, a thenable, a throwing onError and a promised visible are all handled', async () => {
  const printed = vi.spyOn(console, 'error').mockImplementation(nothing)
  const circle = {}
  circle.self = circle
  const registry = fresh({ onError: () => expect.unreachable() })
    .tool('map', {}, () => new Map([['a', 1]]))
    .tool('nested', {}, () => ({ empty: {}, tags: new Set(['a']) }))
    .tool('whole', {}, () => result({ content: [], _meta: { circle } }))
    // biome-ignore lint/suspicious/noThenProperty: stands for a query builder
    .tool('query', {}, () => ({ then: (resolve) => resolve('rows') }))
    .tool('secret', { visible: async () => false }, nothing)
  await using client = await connect(registry)
  for (const name of ['whole', 'map', 'nested']) expect(await textOf(client.callTool(name))).toMatch(/^Internal error/)
  expect(await textOf(client.callTool('query'))).toBe('rows')
  await expect(client.callTool('secret')).rejects.toThrow('Unknown tool')
  expect(printed).toHaveBeenCalled()
  printed.mockRestore()
})

describe('paging', () => {
  const lettered = (options) =>
    [...'abcdef'].reduce((registry, name) => registry.tool(name, {}, nothing), fresh(options))
  const names = ({ tools }) => tools.map(({ name }) => name).join('')

  test('is off by default, and a foreign cursor is refused', async () => {
    await using client = await connect(lettered())
    expect(await client.request('tools/list')).not.toHaveProperty('nextCursor')
    await expect(client.request('tools/list', { cursor: 'x' })).rejects.toMatchObject({ code: -32602 })
  })

  test.each([['a'], ['c'], ['a', 'c'], ['a', 'b', 'c']])(
    'skips nothing when %s %s goes between two pages',
    async (...gone) => {
      const registry = lettered({ pageSize: 3 })
      await using client = await connect(registry)
      const { nextCursor: cursor } = await client.request('tools/list')
      for (const name of gone) registry.remove('tool', name)
      const next = await client.request('tools/list', { cursor }).then(names, (error) => error.message)
      expect(next).toMatch(gone.includes('c') ? 'List again' : 'def')
    },
  )
})

test.each([undefined, 30])(
  'a list that is too large for one message comes in pages, with pageSize %s',
  async (pageSize) => {
    const registry = fresh({ pageSize, limits: { messageBytes: 8000 } })
    const all = Array.from({ length: 40 }, (_, place) => `tool${place}`)
    for (const name of all) registry.tool(name, { description: 'é'.repeat(400) }, nothing)
    await everyRevision(registry, async (client) => {
      expect((await client.listTools()).tools.map(({ name }) => name)).toEqual(all)
    })
  },
)

test('cache hints default to nothing, and are public only for what cannot vary by caller', async () => {
  const cache = { ttlMs: 5000, scope: 'public' }
  const hints = ({ ttlMs, cacheScope }) => `${ttlMs} ${cacheScope}`
  await using plain = await connect(fresh().tool('a', {}, nothing))
  expect(hints(await plain.request('tools/list'))).toBe('0 private')

  const registry = fresh({ cache })
    .tool('a', {}, nothing)
    .prompt('p', { visible: () => true }, nothing)
    .resource('r://shared', { cache: { ...cache, ttlMs: 9 } }, () => 'same')
    .resource('r://mine', {}, (_, ex) =>
      result({ contents: [{ uri: 'r://mine', text: `${ex.principal}` }], cacheScope: 'public' }),
    )
  await using client = await connect(registry)
  expect(hints(await client.request('tools/list'))).toBe('5000 public')
  expect(hints(await client.request('prompts/list'))).toBe('5000 private')
  expect(hints(await client.readResource('r://shared'))).toBe('9 public')
  expect(hints(await client.readResource('r://mine'))).toBe('5000 private')
})

test("a template's input schema converts its variables", async () => {
  const input = z.object({ page: z.number().default(1) })
  await using client = await connect(fresh().resource('a://p{?page,limit}', { input }, (variables) => variables))
  const read = async (uri) => (await client.readResource(uri)).contents[0].text
  expect([await read('a://p'), await read('a://p?page=2')]).toEqual(['{"page":1}', '{"page":2}'])
  await expect(read('a://p?page=x')).rejects.toMatchObject({ code: -32602 })
})

test('NotFound from middleware is the unknown-resource error of each revision', async () => {
  const registry = fresh()
    .resource('r://a', {}, () => 'a')
    .use(({ method }, _ex, next) => (method === 'resources/read' ? Promise.reject(new NotFound()) : next()))
  await everyRevision(registry, (client, revision) =>
    expect(client.readResource('r://a')).rejects.toMatchObject({
      code: revision === '2026-07-28' ? -32602 : -32002,
      data: { uri: 'r://a' },
    }),
  )
})

test("a whole result of another method's shape is reported, and a logged Error is its text", async () => {
  const [onError, onLog] = [vi.fn(), vi.fn()]
  const registry = fresh({ onError }).prompt('p', {}, (_, ex) => {
    ex.log('error', new RangeError('too far'))
    return result({ content: [] })
  })
  await using client = await connect(registry, { onLog })
  await expect(client.getPrompt('p')).rejects.toMatchObject({ code: -32603 })
  expect(onError.mock.calls[0][0].message).toContain('"messages"')
  expect(onLog.mock.calls[0][0].data).toBe('RangeError: too far')
})
