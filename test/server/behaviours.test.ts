import { fileURLToPath } from 'node:url'
import { Client, fetchHandler, PROTOCOL_VERSIONS } from 'pipit-mcp'
import { serve, stdio } from 'pipit-mcp/node'
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest'
import { hasSharedData } from '../support/shared-data.ts'
import { wireProblems } from '../support/wire-check.ts'
import { LAYOUTS } from './layouts.js'
import { shop } from './shop.js'

const TRANSPORTS = {
  async serve(layout) {
    const server = await serve(shop(layout), { port: 0 })
    return { target: server.url, close: server.close }
  },
  fetchHandler(layout) {
    const handler = fetchHandler(shop(layout))
    return { target: 'http://localhost/mcp', fetch: (...args) => handler(new Request(...args)), close: handler.close }
  },
  stdio: (layout) => ({
    target: stdio({
      command: process.execPath,
      args: [fileURLToPath(new URL('shop-stdio.js', import.meta.url)), layout],
    }),
  }),
  'in process': (layout) => ({ target: shop(layout) }),
}

const MODERN = '2026-07-28'
const table = Object.keys(LAYOUTS).flatMap((layout) =>
  (LAYOUTS[layout].upstream ? ['serve'] : Object.keys(TRANSPORTS)).flatMap((transport) =>
    PROTOCOL_VERSIONS.map((revision) => [layout, transport, revision]),
  ),
)

describe.each(table)('%s, %s, %s', (layout, transport, revision) => {
  const { name: named, uri: uriOf, upstream = revision } = LAYOUTS[layout]
  const order = { type: 'ref/prompt', name: named('order') }
  const repository = { type: 'ref/resource', uri: uriOf('gh://{owner}/{repo}') }
  // Through a proxy, a feature needs both ends to have it.
  const since = (first) => revision >= first && upstream >= first
  const traffic = []
  const logs = []
  let client
  let served
  let onAsk

  const failure = (promise) =>
    promise.then(
      (value) => expect.unreachable(JSON.stringify(value)),
      (error) => error,
    )
  const callTool = (name, ...rest) => client.callTool(named(name), ...rest)
  const getPrompt = (name, ...rest) => client.getPrompt(named(name), ...rest)
  const call = async (...args) => (await callTool(...args)).content[0].text
  const json = async (...args) => JSON.parse(await call(...args))
  const read = async (uri) => (await client.readResource(uriOf(uri))).contents[0]
  const complete = async (ref, name, value, filled) =>
    (await client.complete(ref, { name, value }, { arguments: filled })).completion

  beforeAll(async () => {
    served = await TRANSPORTS[transport](layout)
    client = new Client(served.target, {
      protocolVersion: revision,
      fetch: served.fetch,
      onTraffic: (entry) => traffic.push(structuredClone(entry)),
      onLog: (message) => logs.push(message),
      onAsk: (params) => onAsk(params),
      onSample: () => ({ role: 'assistant', model: 'm', content: { type: 'text', text: 'Hello' } }),
      roots: [{ uri: 'file:///project' }],
    })
    await client.initialize()
  })

  afterAll(async () => {
    await client.close()
    await served.close?.()
  })

  test('the server describes itself', () => {
    expect(client.revision).toBe(revision)
    expect(client.instructions).toBe('Be brief.')
    expect(client.serverInfo).toMatchObject({ name: 'shop', version: '1.0' })
    expect('title' in client.serverInfo).toBe(revision >= '2025-06-18')
    expect('completions' in client.capabilities).toBe(revision >= '2025-03-26')
  })

  test('lists come whole, in order, with the fields that the revision has', async () => {
    const { tools } = await client.listTools()
    expect(tools).toHaveLength(20)
    expect(tools[1]).toEqual({ name: named('events'), inputSchema: { type: 'object', properties: {} } })
    const [add] = tools
    expect(['annotations' in add, 'title' in add, 'icons' in add]).toEqual(
      ['2025-03-26', '2025-06-18', '2025-11-25'].map(since),
    )
    expect((await client.listPrompts()).prompts[0].arguments[0]).toMatchObject({ name: 'item', required: true })
    expect((await client.listResources()).resources.map(({ name }) => name)).toEqual([
      'about',
      uriOf('shop://logo'),
      uriOf('shop://roots'),
    ])
    expect((await client.listResourceTemplates()).resourceTemplates).toHaveLength(3)
  })

  test('a plain value is text or JSON, however much it looks like a result', async () => {
    expect(await call('add', { a: 20, b: 22 })).toBe('42')
    expect(await call('route', { region: ' São Paulo\n' })).toBe(' São Paulo\n')
    const lookalike = await callTool('lookalike')
    expect(lookalike.isError).toBeUndefined()
    expect(JSON.parse(lookalike.content[0].text).isError).toBe(true)
    expect((await callTool('whole')).isError).toBe(true)
  })

  test('content that the revision lacks is replaced, not lost', async () => {
    const { content } = await callTool('media')
    expect(content[1]).toEqual({ type: 'image', data: 'AQIDBA==', mimeType: 'image/png' })
    expect(since('2025-03-26') ? content[2].data : content[2].resource.blob).toBe('BQY=')
    // A link that an upstream has spelt out as text keeps no prefix, and is read without one.
    const linked = upstream < '2025-06-18' && LAYOUTS[layout].upstream ? 'shop://about' : uriOf('shop://about')
    expect(since('2025-06-18') ? content[3].uri : content[3].text).toContain(linked)
    expect((await client.readResource(linked)).contents[0].text).toBe('Hi.')
    expect(content[4].resource.text).toBe('A note.')
    expect(content[5].resource.blob).toBe('Bw==')
  })

  test('arguments sent as JSON text are parsed once, and strings stay strings', async () => {
    expect(await json('echo', { tags: '["a"]', count: '3', note: '7' })).toEqual({ tags: ['a'], count: 3, note: '7' })
  })

  test('bad arguments are refused by name, in the way of the revision', async () => {
    const calling = callTool('add', { a: 'x', b: 1 })
    if (upstream >= '2025-11-25')
      expect(await calling).toMatchObject({
        isError: true,
        content: [{ text: expect.stringMatching(/\ba\b.*number/) }],
      })
    else expect((await failure(calling)).code).toBe(-32602)
  })

  test('the validated output goes out as text, and as structured content where it can', async () => {
    const stock = await callTool('stock')
    expect(stock.content).toEqual([{ type: 'text', text: '{"count":3}' }])
    expect(stock.structuredContent).toEqual(since('2025-06-18') ? { count: 3 } : undefined)
    const sizes = await callTool('sizes')
    expect(sizes.content[0].text).toBe('[38,40]')
    expect(sizes.structuredContent).toEqual(since(MODERN) ? [38, 40] : undefined)
  })

  test('a ToolError reaches the caller', async () => {
    expect(await callTool('stock', { fail: 'openly' })).toMatchObject({
      isError: true,
      content: [{ text: 'Out of stock.' }],
    })
    expect(await failure(getPrompt('refuse', { how: 'openly' }))).toMatchObject({
      code: -32602,
      message: 'Closed today.',
    })
  })

  test('any other exception reaches the caller as an id, and onError whole', async () => {
    const errors = [
      await failure(getPrompt('refuse', { how: 'badly' })),
      await failure(read('gh://a/leak')),
      await failure(complete(order, 'count', '')),
    ]
    expect(errors.map(({ code }) => code)).toEqual([-32603, -32603, -32603])
    const told = [...errors.map(({ message }) => message), await call('leak'), await call('stock', { fail: 'badly' })]
    const ids = told.map((message) => /^Internal error (\w{8})\.$/.exec(message)[1])
    const reported = await json('events')
    expect(reported.map((line) => line.slice(0, 8))).toEqual(ids)
    expect(reported[0]).toContain('hunter2')
  })

  test('hidden, unknown and inherited names are alike; a scoped tool is listed and refused', async () => {
    for (const name of ['hidden', 'nothing', '__proto__', 'constructor']) {
      expect(await failure(callTool(name))).toMatchObject({ code: -32602, message: `Unknown tool "${named(name)}".` })
    }
    expect((await failure(client.request('toString'))).code).toBe(-32601)
    expect((await failure(callTool('scoped'))).message).toContain('insufficient_scope')
  })

  test('a result or a request past the size limit fails alone', async () => {
    expect((await failure(callTool('large', { size: 200_001 }))).message).toContain('limits.messageBytes')
    const refused = await failure(callTool('echo', { tags: [], count: 1, note: 'é'.repeat(100_001) }))
    expect(refused.message).toContain('limits.messageBytes')
    expect(await call('large', { size: 150_000 })).toHaveLength(150_000)
  })

  test("a prompt's arguments arrive as their declared types, and blank optional ones not at all", async () => {
    const { messages } = await getPrompt('order', { item: '5', limit: '5', gift: 'false', count: '', size: '' })
    expect(JSON.parse(messages[0].content.text)).toEqual({ item: '5', limit: 5, gift: false })
    expect(messages[1]).toEqual({ role: 'assistant', content: { type: 'text', text: 'Anything else?' } })
    expect((await failure(getPrompt('order', { item: 'Tea', size: 'medum' }))).message).toContain('"medium"')
    expect((await failure(getPrompt('order'))).code).toBe(-32602)
  })

  test('resources and templates are read', async () => {
    expect(await read('shop://logo')).toEqual({ uri: uriOf('shop://logo'), mimeType: 'image/png', blob: 'AQID' })
    expect((await read('docs://a/b%20c.md?rev=2')).text).toBe('{"path":"a/b c.md","rev":"2"}')
    expect((await read('gh://a+b/%2525')).text).toBe('a+b %25')
    for (const uri of ['gh://a/%zz', 'gh://a/..%2Fb']) expect((await failure(read(uri))).code).toBe(-32602)
    for (const uri of ['gh://a/gone', 'gh://a/b/c']) {
      expect(await failure(read(uri))).toMatchObject({
        code: revision === MODERN ? -32602 : -32002,
        data: { uri: uriOf(uri) },
      })
    }
  })

  test('arguments complete from their source, their schema, or not at all', async () => {
    expect((await complete(order, 'item', 'cafe c')).values).toEqual(['Café crème'])
    expect((await complete(order, 'size', 'm')).values).toEqual(['medium'])
    expect((await complete(order, 'gift', '')).values).toEqual(['true', 'false'])
    expect((await complete(order, 'limit', '')).values).toEqual([])
    expect(await complete(repository, 'owner', '')).toEqual({
      values: Array(100).fill('o'),
      total: 1000,
      hasMore: true,
    })
    const { values } = await complete(repository, 'repo', 'p', { owner: 'me', repo: 'x', other: 'y' })
    expect(JSON.parse(values[0])).toEqual({ typed: 'p', filled: since('2025-06-18') ? { owner: 'me' } : {} })
  })

  test('progress rises, logs keep to their level, and nothing follows the result', async () => {
    const progress = []
    expect(await call('work', {}, { onProgress: (update) => progress.push(update) })).toBe('done')
    expect(progress).toEqual([
      { progress: 1, total: 3, message: since('2025-03-26') ? 'one' : undefined },
      { progress: 3, total: 3 },
    ])
    expect(logs).toEqual([{ level: 'warning', logger: 'worker', data: { loud: true } }])
    await new Promise((resolve) => setTimeout(resolve, 10))
    await call('add', { a: 1, b: 1 })
    expect(traffic.filter(({ message }) => message.params?.progress === 4)).toEqual([])
  })

  test('cancelling aborts the handler', async () => {
    const controller = new AbortController()
    const { signal } = controller
    expect((await failure(callTool('wait', {}, { signal, onProgress: () => controller.abort() }))).name).toBe(
      'AbortError',
    )
    await expect.poll(() => json('events')).toEqual(['aborted'])
  })

  if (since('2025-06-18')) {
    test('a confirmed booking asks each question once and runs each step once', async () => {
      onAsk = vi.fn(() => ({ action: 'accept', content: { seats: 2 } }))
      expect(await json('book', { city: 'Lima' })).toEqual({ seats: 2, seat: 'aisle', at: '1970-01-01T00:00:00.000Z' })
      expect(onAsk.mock.calls.map(([{ message }]) => message)).toEqual(['Book Lima?', 'A receipt?'])
      expect(await json('events')).toEqual(['quoted', 'charged'])
    })

    test('neither a refusal nor an answer that breaks the schema is consent', async () => {
      onAsk = vi.fn(() => ({ action: 'decline' }))
      expect(await call('book', { city: 'Lima' })).toBe('decline')
      expect(onAsk).toHaveBeenCalledOnce()
      onAsk = () => ({ action: 'accept', content: { seats: 0 } })
      expect(await failure(callTool('book', { city: 'Lima' }))).toMatchObject({
        code: -32602,
        message: expect.stringContaining('seats'),
      })
      expect(await json('events')).toEqual(['quoted', 'quoted'])
    })
  } else {
    test('a question that cannot be asked, and has no fallback, names what is missing', async () => {
      expect(await callTool('book', { city: 'Lima' })).toMatchObject({
        isError: true,
        content: [{ text: expect.stringMatching(/ask the user.*elicitation/) }],
      })
      expect(await json('events')).toEqual(['quoted'])
    })
  }

  test('questions of every kind go out together, from tools, prompts and resources', async () => {
    onAsk = () => ({ action: 'accept' })
    const asked = since('2025-06-18')
    expect(await json('survey')).toEqual(['Hello', 'file:///project', asked ? 'accept' : 'decline', asked])
    expect(await json('pay')).toEqual(
      since('2025-11-25') ? { action: 'accept', asked: true } : { action: 'cancel', asked: false },
    )
    expect((await getPrompt('greet')).messages[0].content.text).toBe('Hello')
    expect((await read('shop://roots')).text).toBe('[{"uri":"file:///project"}]')
  })

  test('a handle keeps values on every revision, and a session on the legacy ones', async () => {
    const { id } = await json('cart')
    await Promise.all([1, 2, 3].map(() => call('cart', { id })))
    expect(await json('cart', { id })).toEqual({ id, items: 5 })
    expect(await call('cart', { id: 'made-up' })).toContain('unknown or has expired')
    expect([await call('visits'), await call('visits')]).toEqual(
      upstream === MODERN ? ['no session', 'no session'] : ['1', '2'],
    )
  })

  test('a listener hears what it asked for, and a removed template is gone everywhere', async () => {
    const listening = client.listen({ toolsListChanged: true, resourceSubscriptions: [uriOf('shop://about')] })
    await listening.ready
    await callTool('change')
    const heard = [(await listening.next()).value, (await listening.next()).value]
    listening.close()
    expect(heard).toContainEqual({ method: 'notifications/tools/list_changed', params: {} })
    expect(heard).toContainEqual({ method: 'notifications/resources/updated', params: { uri: uriOf('shop://about') } })
    expect(await call('new')).toBe('new')
    expect((await client.listResourceTemplates()).resourceTemplates).toHaveLength(2)
    await failure(read('shop://old/a'))
    expect((await failure(complete({ type: 'ref/resource', uri: uriOf('shop://old/{name}') }, 'name', ''))).code).toBe(
      -32602,
    )
  })

  test.skipIf(!hasSharedData)("every message fits the revision's schema, with no field that it lacks", () => {
    expect(traffic.length).toBeGreaterThan(100)
    // Two requests were malformed on purpose, and one that was refused unread has an error with no id.
    const meant = traffic.filter(
      ({ message }) =>
        message.method !== 'toString' &&
        message.params?.uri !== uriOf('gh://a/%zz') &&
        (!message.error || 'id' in message),
    )
    expect(wireProblems(revision, meant)).toEqual([])
  })
})

test.skipIf(!hasSharedData)('the schema check finds a field from a later revision', () => {
  const tools = [{ name: 'a', title: 'A', inputSchema: { type: 'object' } }]
  const traffic = [
    { direction: 'sent', message: { jsonrpc: '2.0', id: 1, method: 'tools/list' } },
    { direction: 'received', message: { jsonrpc: '2.0', id: 1, result: { tools } } },
  ]
  expect(wireProblems('2025-06-18', traffic)).toEqual([])
  expect(wireProblems('2025-03-26', traffic)).toHaveLength(1)
})
