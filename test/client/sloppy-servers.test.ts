import { once } from 'node:events'
import { brotliCompressSync, deflateSync, gzipSync } from 'node:zlib'
import { describe, expect, test } from 'vitest'
import { clientOf, ERAS, failure, LEGACY, MODERN, mockServer, sleep, text } from './mock-server.ts'

const said = async (call) => (await call).content[0].text
const JSON_TYPE = { 'content-type': 'application/json' }

describe('a failure of discovery', () => {
  const onDiscover = (answer) => ({ before: (exchange) => exchange.name === 'server/discover' && answer(exchange) })

  test.for([401, 403, 429, 500, 502, 503])('with %i leads on to a legacy server', async (status) => {
    const mock = await mockServer(
      LEGACY,
      onDiscover(({ plain }) => plain(status)),
    )
    const client = clientOf(mock.url, { token: 'a-good-token' })
    expect(await said(client.callTool('a'))).toBe('a')
    expect(mock.all('initialize')).toHaveLength(1)
  })

  test('with 401 costs no new sign-in, when the token is not blamed', async () => {
    const mock = await mockServer(
      LEGACY,
      onDiscover(({ plain }) => plain(401, '', { 'www-authenticate': 'Bearer' })),
    )
    let challenges = 0
    const auth = { headers: () => ({ authorization: 'Bearer good' }), challenged: async () => ++challenges > 0 }
    await clientOf(mock.url, { auth }).callTool('a')
    expect(challenges).toBe(0)
  })

  test('that passes does not leave a server of both eras on the old one', async () => {
    let probes = 0
    const modern = { result: { supportedVersions: [MODERN], capabilities: {} } }
    const mock = await mockServer(
      LEGACY,
      onDiscover(({ plain, send }) => (probes++ ? send(modern) : plain(503))),
    )
    const client = clientOf(mock.url)
    await client.initialize()
    expect(client.revision).toBe(MODERN)
    expect(mock.all('DELETE')).toHaveLength(1)
  })

  test('for an expired token ends on the modern revision, once the token is renewed', async () => {
    let token = 'old'
    const mock = await mockServer(MODERN, {
      before: ({ headers, plain }) => headers.authorization === 'old' && plain(401),
      initialize: ({ refuse }) => refuse(-32022, 400, { supported: [MODERN] }),
    })
    const challenged = async () => {
      token = 'new'
      return true
    }
    const client = clientOf(mock.url, { auth: { headers: () => ({ authorization: token }), challenged } })
    await client.initialize()
    expect(client.revision).toBe(MODERN)
  })

  test('by slowness still ends on the modern revision', async () => {
    const mock = await mockServer(MODERN, {
      ...onDiscover(() => expect.poll(mock.names).toContain('initialize')),
      initialize: ({ refuse }) => refuse(-32022, 400, { supported: [MODERN] }),
    })
    const client = clientOf(mock.url)
    await client.initialize()
    expect(client.revision).toBe(MODERN)
  })
})

describe('a restarted server', () => {
  const rpc = (message, status) => (exchange) => exchange.send({ error: { code: -32000, message } }, status)

  test.for([
    ['400 and an error', rpc('Bad Request: No valid session ID provided', 400)],
    ['400 and no body', ({ plain }) => plain(400)],
    ['400 and a time', ({ plain }) => plain(400, `{"timestamp":${performance.now()},"error":"Bad Request"}`)],
    ['401 that names the session', ({ plain }) => plain(401, 'Unauthorized: Session not found')],
    ['410', ({ plain }) => plain(410)],
    ['200 and an error', rpc('Server not initialized', 200)],
  ])('that refuses the old session with %s gets a new one', async ([, refuse]) => {
    let runs = 0
    const mock = await mockServer(LEGACY, {
      before(exchange) {
        const session = exchange.headers['mcp-session-id']
        if (session && !mock.sessions.has(session)) refuse(exchange)
      },
      'tools/call': () => text(++runs),
    })
    const client = mock.client()
    await client.initialize()
    mock.sessions.clear()
    await Promise.all([client.callTool('a'), client.callTool('b'), client.callTool('c')])
    expect(runs).toBe(3)
    expect(mock.all('initialize')).toHaveLength(2)
  })

  test('that refuses the old stream with 400 is listened to again', async () => {
    const mock = await mockServer(LEGACY, {
      before: ({ headers, name, plain }) =>
        name !== 'initialize' && !mock.sessions.has(headers['mcp-session-id']) && plain(400),
      GET: ({ stream }) => void stream(),
    })
    const changes = mock.client().listen({ toolsListChanged: true })
    await changes.ready
    mock.sessions.clear()
    mock.all('GET')[0].response.end()
    expect((await changes.next()).value.method).toBe('notifications/tools/list_changed')
    expect(mock.all('initialize')).toHaveLength(2)
  })

  test.for([
    ['answers', () => ({})],
    ['does not know', ({ refuse }) => refuse(-32601, 400)],
  ])('is told from a tool that fails with 400, when the server %s ping', async ([, ping]) => {
    const mock = await mockServer(LEGACY, { ping, 'tools/call': rpc('No such session of the conference', 400) })
    await expect(mock.client().callTool('a')).rejects.toThrow('conference')
    expect(mock.all('tools/call')).toHaveLength(1)
    expect(mock.all('initialize')).toHaveLength(1)
  })
})

describe('an empty cursor on the last page', () => {
  const page = { tools: [{ name: 'a', inputSchema: {} }], nextCursor: '' }

  test.for([
    ['starts over', () => page],
    ['refuses it', ({ refuse }) => refuse(-32602, 200)],
    ['crashes on it', ({ plain }) => plain(500)],
    ['has nothing more', () => ({ tools: null, nextCursor: '' })],
  ])('ends the list when the server then %s', async ([, next]) => {
    const mock = await mockServer(LEGACY, { 'tools/list': (each) => (each.params.cursor === '' ? next(each) : page) })
    expect((await mock.client().listTools()).tools).toEqual(page.tools)
  })

  test('does not hide an outage', async () => {
    const mock = await mockServer(LEGACY, {
      'tools/list': ({ params, plain }) => (params.cursor === '' ? plain(503) : page),
    })
    expect((await failure(mock.client().listTools())).status).toBe(503)
  })
})

describe('a compressed response', () => {
  const serving = (encoding, encode) =>
    mockServer(MODERN, {
      'tools/call': ({ id, params, plain }) => {
        const body = JSON.stringify({ jsonrpc: '2.0', id, result: text('x'.repeat(params.arguments.size)) })
        plain(200, encode(body), { ...JSON_TYPE, 'content-encoding': encoding })
      },
    })

  test.for([
    ['gzip', gzipSync],
    ['deflate', deflateSync],
    ['br', brotliCompressSync],
  ])('in %s is decoded, within messageBytes', async ([encoding, encode]) => {
    const client = (await serving(encoding, encode)).client({ messageBytes: 10_000 })
    expect((await failure(client.callTool('a', { size: 200_000 }))).code).toBe('too-large')
    expect(await said(client.callTool('a', { size: 3 }))).toBe('xxx')
  })

  test('that is not what it claims is named as such', async () => {
    const client = (await serving('gzip', (body) => body)).client()
    await expect(client.callTool('a', { size: 1 })).rejects.toThrow('Content-Encoding')
  })
})

describe('an answer that meets a passing failure', () => {
  test('is sent to a legacy server again, and the person is asked once', async () => {
    let asked = 0
    const mock = await mockServer(LEGACY, {
      'tools/call': ({ push }) => push({ id: 'q', method: 'roots/list' }),
      response({ plain, socket }) {
        const { length } = mock.all('response')
        if (length === 1) plain(503)
        else if (length === 2) socket.destroy()
        else mock.all('tools/call')[0].send({ result: text('done') })
      },
    })
    expect(await said(mock.client({ roots: () => [{ uri: `file:///${++asked}` }] }).callTool('a'))).toBe('done')
    expect(asked).toBe(1)
  })

  test('is sent to a modern server again, unchanged, where it invites that', async () => {
    const outcomes = [
      () => ({ resultType: 'input_required', requestState: 's', inputRequests: { r: { method: 'roots/list' } } }),
      ({ refuse }) => refuse(-32603, 503, { repeatable: true }),
      ({ refuse }) => refuse(409, 409),
      ({ refuse }) => refuse(-32603, 503),
    ]
    const mock = await mockServer(MODERN, { 'tools/call': (exchange) => outcomes.shift()(exchange) })
    expect((await failure(mock.client({ roots: [] }).callTool('a'))).status).toBe(503)
    expect(mock.all('tools/call').map(({ params }) => params.requestState)).toEqual([undefined, 's', 's', 's'])
  })
})

describe('a flood', () => {
  async function flooded(method, options) {
    const mock = await mockServer(LEGACY, {
      'tools/call'({ push }) {
        for (let id = 0; id < 5000; id++) push({ id, method })
        return text('done')
      },
      response: ({ response }) => once(response, 'close'),
    })
    await mock.client({ onError() {}, ...options }).callTool('a')
    await expect.poll(mock.names).toContain('response')
    await sleep(200)
    return mock.all('response').filter(({ isClosed }) => !isClosed).length
  }

  test.for(['ping', 'example/unknown'])('of %s requests is answered over one socket', async (method) => {
    expect(await flooded(method)).toBe(1)
  })

  test('of questions reaches the handler only so far', async () => {
    expect(await flooded('roots/list', { roots: [] })).toBeLessThanOrEqual(102)
  })

  test('of large pages is refused', async () => {
    const tools = [{ name: 'a', description: 'x'.repeat(4_000_000), inputSchema: {} }]
    let pages = 0
    const mock = await mockServer(MODERN, { 'tools/list': () => ({ tools, nextCursor: String(++pages) }) })
    expect((await failure(mock.client().listTools())).code).toBe('too-large')
    expect(pages).toBeLessThan(20)
  })

  test('of streams that end with retry: 0 is paced', async () => {
    let id = 0
    const cut = ({ stream }) => void stream().end(`id: ${++id}\nretry: 0\ndata:\n\n`)
    const mock = await mockServer(LEGACY, { 'tools/call': cut, GET: cut })
    expect((await failure(mock.client().callTool('a', {}, { timeoutMs: 500 }))).code).toBe('timeout')
    expect(mock.all('GET').length).toBeLessThanOrEqual(10)
  })
})

describe('an integer beyond 2^53', () => {
  const ID = 812345678901234567n

  test.for(ERAS)('keeps its digits in both directions, and in the cache (%s)', async (version) => {
    const mock = await mockServer(version, {
      before({ name, id, plain }) {
        if (!['tools/call', 'resources/read'].includes(name)) return
        const result = `{"content":[],"contents":[],"ttlMs":60000,"structuredContent":{"id":${ID}}}`
        plain(200, `{"jsonrpc":"2.0","id":${id},"result":${result}}`, JSON_TYPE)
      },
    })
    const sent = []
    const client = mock.client({ onTraffic: ({ message }) => sent.push(message.params?.arguments?.id) })
    expect((await client.callTool('a', { id: ID })).structuredContent).toEqual({ id: ID })
    expect(sent).toContain(ID)
    await client.readResource('x://a')
    expect((await client.readResource('x://a')).structuredContent).toEqual({ id: ID })
    expect(mock.all('resources/read')).toHaveLength(1)
  })

  test("keeps its digits as the id of the server's request, and in an error's data", async () => {
    const mock = await mockServer(LEGACY, {
      'tools/call': ({ stream }) => void stream().write(`data: {"jsonrpc":"2.0","id":${ID},"method":"ping"}\n\n`),
      'prompts/get': ({ plain }) => plain(403, `{"jsonrpc":"2.0","error":{"code":1,"message":"No","data":${ID}}}`),
    })
    const bodies = []
    const client = mock.client({ fetch: (url, init) => bodies.push(init.body) && fetch(url, init) })
    client.callTool('a').catch(() => {})
    await expect.poll(() => bodies).toContain(`{"jsonrpc":"2.0","id":${ID},"result":{}}`)
    expect((await failure(client.getPrompt('a'))).data).toBe(ID)
  })
})
