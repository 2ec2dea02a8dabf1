import { Client, ClientError, ServerError } from 'pipit-mcp'
import { describe, expect, test } from 'vitest'
import { clientOf, failure, LEGACY, MODERN, mockServer, sleep, text } from './mock-server.ts'

const onDiscover = (answer) => ({ before: (exchange) => exchange.name === 'server/discover' && answer(exchange) })

/** An HTTP+SSE server. `answer` gives the text of the event that answers a tool call. */
async function sseServer({ endpoint = '/messages?session=1', answer } = {}) {
  let stream = null
  const mock = await mockServer(LEGACY, {
    before(exchange) {
      const { verb, url, id, method, params } = exchange
      if (verb === 'GET') {
        stream = exchange
        return exchange.stream().write(`event: endpoint\ndata: ${endpoint}\n\n`)
      }
      if (url === '/mcp') return exchange.plain(405)
      exchange.plain(202, 'Accepted')
      if (method === 'initialize') stream.push({ id, result: { protocolVersion: '2024-11-05', capabilities: {} } })
      else if (method === 'tools/call') {
        if (answer) answer(exchange, stream)
        else stream.push({ id, result: text(params.name) })
      }
    },
  })
  return mock
}

describe('negotiation over HTTP', () => {
  test('settles on the modern revision with one request, shared by all who wait', async () => {
    const mock = await mockServer(MODERN)
    const client = clientOf(mock.url)
    await Promise.all([client.callTool('a'), client.callTool('b'), client.initialize()])
    expect(client.revision).toBe(MODERN)
    expect(mock.names()).toEqual(['server/discover', 'tools/call', 'tools/call'])
  })

  test.for([
    ['400 and an error of its own', (exchange) => exchange.refuse(-32000, 400)],
    ['200 and -32601', (exchange) => exchange.refuse(-32601, 200)],
    ['a plain 404', (exchange) => exchange.plain(404, 'Not found')],
    ['an empty result', (exchange) => exchange.send({ result: {} })],
    ['an empty 202', (exchange) => exchange.plain(202)],
    ['a list of older versions', (exchange) => exchange.refuse(-32022, 400, { supported: ['2025-06-18'] })],
  ])('falls back to initialize when discovery gets %s', async ([, answer]) => {
    const mock = await mockServer('2025-06-18', onDiscover(answer))
    const client = clientOf(mock.url)
    await client.callTool('a')
    expect(client.revision).toBe('2025-06-18')
    expect(client.serverInfo).toEqual({ name: 'mock', version: '1' })
    expect(mock.all('initialize')[0].headers).not.toHaveProperty('mcp-protocol-version')
    expect(mock.all('tools/call')[0].headers['mcp-protocol-version']).toBe('2025-06-18')
  })

  test.for([401, 403, 429, 500, 503])('takes %i for no sign of the era, and tries anew later', async (status) => {
    let isDown = true
    const mock = await mockServer(MODERN, { before: ({ plain }) => isDown && plain(status) })
    const client = clientOf(mock.url)
    expect(await failure(client.initialize())).toMatchObject({ name: 'ClientError', status })
    isDown = false
    await client.initialize()
    expect(client.revision).toBe(MODERN)
  })

  test('does not fall back from a modern server that shares no version', async () => {
    const mock = await mockServer(
      MODERN,
      onDiscover(({ refuse }) => refuse(-32022, 400, { supported: ['2030-01-01'] })),
    )
    const error = await failure(clientOf(mock.url).initialize())
    expect(error).toBeInstanceOf(ServerError)
    expect(error.data.supported).toEqual(['2030-01-01'])
    expect(mock.names()).toEqual(['server/discover'])
  })

  test('refuses another revision than the pinned one, and ends that session', async () => {
    const mock = await mockServer('2025-03-26')
    expect((await failure(mock.client({ protocolVersion: LEGACY }).initialize())).code).toBe('unsupported-version')
    expect(mock.names()).toEqual(['initialize', 'DELETE'])
  })

  test('probes again when a modern server is rolled back', async () => {
    let isModern = true
    const mock = await mockServer(LEGACY, {
      before: ({ send }) => isModern && send({ result: { supportedVersions: [MODERN], ...text('new') } }),
    })
    const client = clientOf(mock.url)
    await client.callTool('a')
    isModern = false
    expect((await client.callTool('old')).content[0].text).toBe('old')
    expect(client.revision).toBe(LEGACY)
  })

  test('blames the path when nothing answers there', async () => {
    const mock = await mockServer(MODERN, { before: ({ plain }) => plain(404) })
    await expect(clientOf(mock.url).initialize()).rejects.toThrow(/HTTP 404.*path/)
  })

  test('lets one caller leave a handshake that others wait for', async () => {
    const mock = await mockServer(MODERN, { before: () => sleep(50) })
    const client = clientOf(mock.url)
    const leaving = failure(client.callTool('a', {}, { timeoutMs: 1 }))
    await client.callTool('b')
    expect((await leaving).code).toBe('timeout')
    expect(mock.names()).toEqual(['server/discover', 'tools/call'])
  })

  test.for([
    ['localhost:3000/mcp', {}, /http:\/\//],
    [{}, {}, /needs a target/],
    ['http://127.0.0.1/', { protocolVersion: '2025-01-01' }, /must be one of/],
    ['http://127.0.0.1/', { timeoutMs: Number.NaN }, /above 0/],
  ])('refuses the target %j with %j at once', ([target, options, message]) => {
    expect(() => new Client(target, options)).toThrow(message)
  })
})

describe('a legacy session', () => {
  test('that is gone costs one shared handshake, and each call one retry', async () => {
    let runs = 0
    const mock = await mockServer(LEGACY, { 'tools/call': () => text(++runs) })
    const client = clientOf(mock.url)
    await client.initialize()
    mock.sessions.clear()
    await Promise.all(Array.from({ length: 8 }, () => client.callTool('a')))
    expect(runs).toBe(8)
    expect(mock.all('initialize')).toHaveLength(2)
    expect(mock.all('server/discover')).toHaveLength(1)
  })

  test('that is lost again at once is not chased for ever', async () => {
    const mock = await mockServer(LEGACY, { 'tools/call': ({ plain }) => plain(404) })
    expect((await failure(mock.client().callTool('a'))).code).toBe('session-lost')
    expect(mock.all('tools/call')).toHaveLength(2)
  })

  test.for([403, 429, 503])('outlives a %i, whose JSON-RPC error reaches the caller', async (status) => {
    const mock = await mockServer(LEGACY, {
      'tools/call': ({ params, refuse }) => (params.name === 'bad' ? refuse(status, status, { why: 1 }) : text('ok')),
    })
    const client = mock.client()
    const error = await failure(client.callTool('bad'))
    expect(error).toBeInstanceOf(ServerError)
    expect(error).toMatchObject({ code: status, status, data: { why: 1 } })
    await client.callTool('good')
    expect(mock.all('initialize')).toHaveLength(1)
    expect(mock.all('tools/call')).toHaveLength(2)
  })

  test('is ended on close, which rejects the calls in flight and all later ones', async () => {
    const mock = await mockServer(LEGACY, { 'tools/call': () => {}, DELETE: () => {} })
    const client = mock.client()
    const hanging = failure(client.callTool('a'))
    await expect.poll(mock.names).toContain('tools/call')
    await client[Symbol.asyncDispose]()
    expect(mock.all('DELETE')[0].headers['mcp-session-id']).toBe([...mock.sessions][0])
    for (const error of [await hanging, await failure(client.listTools())]) {
      expect(error).toBeInstanceOf(ClientError)
      expect(error.code).toBe('closed')
    }
  })
})

describe('HTTP+SSE', () => {
  test('is the last fallback, and the first choice when its revision is pinned', async () => {
    const mock = await sseServer()
    const client = clientOf(mock.url)
    expect((await client.callTool('a')).content[0].text).toBe('a')
    expect(client.revision).toBe('2024-11-05')
    expect(mock.names().slice(0, 4)).toEqual(['server/discover', 'initialize', 'GET', 'initialize'])
    const pinned = await sseServer()
    await pinned.client({ protocolVersion: '2024-11-05' }).initialize()
    expect(pinned.names()).toEqual(['GET', 'initialize', 'notifications/initialized'])
  })

  test('refuses an endpoint at another origin', async () => {
    const other = await mockServer(LEGACY)
    const mock = await sseServer({ endpoint: other.url })
    await expect(clientOf(mock.url, { token: 'secret-token' }).initialize()).rejects.toThrow('outside its origin')
    expect(other.names()).toEqual([])
  })

  test.for([
    ['first', (id, result) => ({ id, result })],
    ['last', (id, result) => ({ result, id })],
  ])('fails only the call whose event is too large, with the id %s', async ([, shape]) => {
    const mock = await sseServer({
      answer: ({ id, params }, stream) => stream.push(shape(id, text('x'.repeat(params.arguments.size)))),
    })
    const client = mock.client({ protocolVersion: '2024-11-05', messageBytes: 10_000 })
    const calls = [2_000_000, 9000, 10_500, 5].map((size) => client.callTool('a', { size }))
    const outcomes = (await Promise.allSettled(calls)).map(
      ({ value, reason }) => reason?.code ?? value.content[0].text.length,
    )
    expect(outcomes).toEqual(['too-large', 9000, 'too-large', 5])
    expect(mock.all('GET')).toHaveLength(1)
  })

  test('rejects the calls in flight when the stream ends, and connects again for the next', async () => {
    const mock = await sseServer({
      answer: ({ id, params }, stream) =>
        params.name === 'cut' ? stream.response.end() : stream.push({ id, result: text('ok') }),
    })
    const client = mock.client({ protocolVersion: '2024-11-05' })
    expect((await failure(client.callTool('cut'))).code).toBe('closed')
    await client.callTool('next')
    expect(mock.all('tools/call').map(({ params }) => params.name)).toEqual(['cut', 'next'])
  })
})
