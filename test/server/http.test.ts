import { once } from 'node:events'
import { createServer } from 'node:http'
import { connect } from 'node:net'
import { fetchHandler, MemorySessionStore, Registry, rateLimit } from 'pipit-mcp'
import { nodeHandler } from 'pipit-mcp/node'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { z } from 'zod'
import { http, initializeRequest, latch, MODERN, modern, modernRequest, served, session } from '../support/raw-http.ts'

const calculator = (options) =>
  new Registry('calculator', '1', options)
    .tool('add', { input: z.object({ a: z.number(), b: z.number() }) }, ({ a, b }) => a + b)
    .tool('echo', { input: { type: 'object' } }, (args) => args)
    .tool('large', { input: z.object({ size: z.number() }) }, ({ size }) => 'x'.repeat(size))

const ADD = { name: 'add', arguments: { a: 1, b: 2 } }
const verdict = ({ status, json }) => [status, json?.error?.code]
const expectAlive = async (url) => expect((await modern(url, 'tools/call', ADD)).json.result.content[0].text).toBe('3')

describe('bad input gets its error, and the next request its answer', () => {
  const deep = `{"jsonrpc":"2.0","id":7,"method":"ping","params":{"a":${'['.repeat(100_000)}${']'.repeat(100_000)}}}`
  test.each([
    ['broken JSON', '{"jsonrpc":', 400, -32700, undefined, 'not JSON'],
    ['no body', '', 400, -32700, undefined, 'not JSON'],
    ['a number', '5', 400, -32600, undefined, 'object'],
    ['null', 'null', 400, -32600, undefined, 'object'],
    ['no version', '{"id":7,"method":"ping"}', 400, -32600, 7, 'jsonrpc'],
    ['a null id', '{"jsonrpc":"2.0","id":null,"method":"ping"}', 400, -32600, undefined, '"id"'],
    ['a method that is no string', '{"jsonrpc":"2.0","id":7,"method":{}}', 400, -32600, 7, '"method"'],
    ['params in a list', '{"jsonrpc":"2.0","id":7,"method":"ping","params":[]}', 400, -32602, 7, '"params"'],
    ['100,000 levels of nesting', deep, 400, -32600, 7, 'limits.depth'],
    ['no session', '{"jsonrpc":"2.0","id":7,"method":"tools/list"}', 400, -32600, 7, 'initialize'],
  ])('%s', async (_name, body, status, code, id, cause) => {
    const { url } = await served(calculator())
    const response = await http(url, { body })
    expect([...verdict(response), response.json.id]).toEqual([status, code, id])
    expect(response.json.error.message).toContain(cause)
    await expectAlive(url)
  })

  test.each([{}, { 'transfer-encoding': 'chunked' }])('a 64 MiB body, sent with %o', async (headers) => {
    const { url } = await served(calculator())
    const response = await http(url, {
      headers: { ...headers, connection: 'keep-alive' },
      body: Buffer.alloc(64 * 2 ** 20, 32),
    })
    expect(response.status).toBe(413)
    expect(response.json.error.message).toContain('limits.messageBytes')
    response.hangUp()
    await expectAlive(url)
  })

  test('uploads that never finish are capped, and give their room back when they hang up', async () => {
    const { url } = await served(calculator({ limits: { messageBytes: 100_000 } }))
    const upload = () => modern(url, 'tools/call', { name: 'echo', arguments: { text: 'x'.repeat(90_000) } })
    const sockets = Array.from({ length: 16 }, () => connect(Number(new URL(url).port), '127.0.0.1'))
    for (const socket of sockets) {
      socket.write(
        'POST /mcp HTTP/1.1\r\nhost: localhost\r\ncontent-type: application/json\r\ncontent-length: 100000\r\n\r\n',
      )
      socket.write(' '.repeat(99_000))
    }
    await expect.poll(async () => (await upload()).status, { interval: 200 }).toBe(503)
    await expectAlive(url)
    for (const socket of sockets) socket.destroy()
    await expect.poll(async () => (await upload()).status).toBe(200)
  })

  test('brackets inside strings are not nesting, and a byte order mark is no error', async () => {
    const { url } = await served(calculator())
    const text = `\\"${'[{'.repeat(500)}`
    const body = `\uFEFF${JSON.stringify(modernRequest('tools/call', { name: 'echo', arguments: { text } }))}`
    const headers = { 'mcp-protocol-version': MODERN, 'mcp-method': 'tools/call', 'mcp-name': 'echo' }
    const { json } = await http(url, {
      body,
      headers: { ...headers, 'content-type': 'Application/JSON; charset=utf-8' },
    })
    expect(JSON.parse(json.result.content[0].text)).toEqual({ text })
  })

  test('an argument named __proto__ pollutes nothing', async () => {
    const { url } = await served(calculator())
    const { json } = await modern(url, 'tools/call', {
      name: 'add',
      arguments: JSON.parse('{"__proto__":{"a":1,"b":2}}'),
    })
    expect(json.result.isError).toBe(true)
    expect({}.a).toBeUndefined()
  })

  test('the wrong path, method or content type is named', async () => {
    const { url } = await served(calculator())
    expect((await http(`${url}x`, { body: {} })).json.error.message).toContain('/mcp')
    expect((await http(url, { method: 'PUT' })).status).toBe(405)
    expect((await http(url, { headers: { 'content-type': 'text/plain' }, body: {} })).status).toBe(415)
    await expectAlive(`${url}/?key=1`)
  })
})

describe('Host and Origin', () => {
  const remote = { publicUrl: 'https://mcp.example/mcp' }
  test.each([
    [{}, { host: 'localhost:1' }, 200],
    [{}, { host: '[::1]:80', origin: 'http://localhost:5173' }, 200],
    [{}, { host: 'evil.example' }, 'allowedHosts'],
    [{}, { host: 'localhost.evil.example' }, 'allowedHosts'],
    [{}, { host: '127.0.0.1.evil.example' }, 'allowedHosts'],
    [{}, { origin: 'https://evil.example' }, 'allowedOrigins'],
    [{}, { origin: 'http://localhost@evil.example' }, 'allowedOrigins'],
    [{}, { origin: 'null' }, 'allowedOrigins'],
    [remote, { host: 'MCP.example', origin: 'https://mcp.example' }, 200],
    [remote, { origin: 'http://mcp.example' }, 'allowedOrigins'],
    [remote, { origin: 'http://localhost:5173' }, 'allowedOrigins'],
    [{ allowedHosts: ['Inner'] }, { host: 'inner:8080' }, 200],
    [{ allowedHosts: ['inner:1'] }, { host: 'inner:2' }, 'allowedHosts'],
    [{ allowedOrigins: ['https://App.example/'] }, { origin: 'https://app.example' }, 200],
  ])('with %o, %o gives %s', async (options, headers, expected) => {
    const { url } = await served(calculator(), options)
    const { status, json } = await modern(url, 'tools/list', {}, { headers })
    expect(status).toBe(expected === 200 ? 200 : 403)
    if (expected !== 200) expect(json.error.message).toContain(expected)
  })

  test("an allowed page's preflight passes without credentials, and it can read the session id", async () => {
    const auth = { authenticate: () => undefined }
    const { url } = await served(calculator(), { allowedOrigins: ['https://app.example'], auth })
    const headers = { origin: 'https://app.example', 'access-control-request-headers': 'mcp-method, mcp-param-region' }
    const preflight = await http(url, { method: 'OPTIONS', headers })
    expect(preflight.status).toBe(204)
    expect(preflight.headers['access-control-allow-headers']).toContain('mcp-param-region')
    const refused = await http(url, { headers, body: {} })
    expect(refused.status).toBe(401)
    expect(refused.headers['access-control-allow-origin']).toBe('https://app.example')
    expect(refused.headers['access-control-expose-headers']).toContain('mcp-session-id')
  })
})

describe('a modern request', () => {
  const version = (value) => ({ 'io.modelcontextprotocol/protocolVersion': value })
  test.each([
    [
      'without capabilities',
      'tools/list',
      { meta: { 'io.modelcontextprotocol/clientCapabilities': undefined } },
      400,
      -32602,
    ],
    ['with the version only in its header', 'tools/list', { meta: version(undefined) }, 400, -32602],
    [
      'with the version only in its body',
      'tools/list',
      { headers: { 'mcp-protocol-version': undefined } },
      400,
      -32020,
    ],
    ['with two versions', 'tools/list', { meta: version('2099-01-01') }, 400, -32020],
    [
      'from the future',
      'tools/list',
      { meta: version('2099-01-01'), headers: { 'mcp-protocol-version': '2099-01-01' } },
      400,
      -32022,
    ],
    ['with another method in its header', 'tools/list', { headers: { 'mcp-method': 'tools/call' } }, 400, -32020],
    ['with no name in its header', 'tools/call', { headers: { 'mcp-name': undefined } }, 400, -32020],
    ['with its name in Base64', 'tools/call', { headers: { 'mcp-name': '=?base64?YWRk?=' } }, 200, undefined],
    ['with its name in bad Base64', 'tools/call', { headers: { 'mcp-name': '=?base64?YW Rk?=' } }, 400, -32020],
    ['with an unknown log level', 'tools/list', { meta: { 'io.modelcontextprotocol/logLevel': 'loud' } }, 200, -32602],
    ['to initialize', 'initialize', {}, 404, -32601],
    ['to ping', 'ping', {}, 404, -32601],
    ['for a capability that is not advertised', 'prompts/list', {}, 404, -32601],
  ])('%s', async (_name, method, options, status, code) => {
    const { url } = await served(calculator())
    const response = await modern(url, method, method === 'tools/call' ? ADD : {}, options)
    expect([...verdict(response), response.json.id]).toEqual([status, code, 1])
    expect(response.headers['mcp-session-id']).toBeUndefined()
  })

  test('mirrors marked arguments, integers by their value', async () => {
    const input = z.object({ shard: z.int().meta({ 'x-mcp-header': 'Shard' }).optional() })
    const { url } = await served(calculator().tool('route', { input }, () => 'ok'))
    const status = async (shard, header) =>
      (
        await modern(
          url,
          'tools/call',
          { name: 'route', arguments: { shard } },
          { headers: { 'mcp-param-shard': header } },
        )
      ).status
    expect([await status(42, '42'), await status(42, '42.0'), await status()]).toEqual([200, 200, 200])
    expect([await status(42, '43'), await status(42), await status(undefined, '1'), await status(0, '')]).toEqual([
      400, 400, 400, 400,
    ])
  })

  test('touches no store and no hub', async () => {
    const untouchable = new Proxy({}, { get: (_target, name) => expect.unreachable(String(name)) })
    await expectAlive((await served(calculator({ sessionStore: untouchable, hub: untouchable }))).url)
  })

  test('is all that a modern-only server takes', async () => {
    const { url } = await served(calculator({ protocolVersions: [MODERN] }))
    expect((await http(url, { body: initializeRequest('2025-11-25') })).json.error.data.supported).toEqual([MODERN])
    expect((await http(url, { method: 'GET' })).status).toBe(405)
    const legacy = {
      headers: { 'mcp-session-id': crypto.randomUUID() },
      body: { jsonrpc: '2.0', id: 1, method: 'ping' },
    }
    expect(verdict(await http(url, legacy))).toEqual([400, -32602])
  })
})

describe('a legacy session', () => {
  test.each([
    ['2024-11-05', '2024-11-05'],
    ['2025-06-18', '2025-06-18'],
    [MODERN, '2025-11-25'],
    ['1999-01-01', '2025-11-25'],
  ])('that proposes %s gets %s', async (proposed, agreed) => {
    const { url } = await served(calculator())
    expect((await http(url, { body: initializeRequest(proposed) })).json.result.protocolVersion).toBe(agreed)
  })

  test('gets errors with 200, acknowledgements with 202, and 404 once it has ended', async () => {
    const { url } = await served(calculator())
    const client = await session(url)
    expect(verdict(await client.request('nothing'))).toEqual([200, -32601])
    expect(verdict(await client.request('tools/call', { name: 'echo', arguments: 5 }))).toEqual([200, -32602])
    expect((await client.request('tools/call', { name: 'echo' })).json.result.content[0].text).toBe('{}')
    expect((await client.post({ jsonrpc: '2.0', method: 'notifications/initialized' })).status).toBe(202)
    const headers = { ...client.headers, 'mcp-protocol-version': '1999-01-01' }
    expect((await http(url, { headers, body: { jsonrpc: '2.0', id: 1, method: 'ping' } })).status).toBe(400)
    expect((await client.end()).status).toBe(200)
    expect((await client.request('ping')).status).toBe(404)
  })

  test('expires when idle', async () => {
    const client = await session((await served(calculator({ limits: { idleMs: 1 } }))).url)
    await new Promise((resolve) => setTimeout(resolve, 10))
    expect((await client.request('ping')).status).toBe(404)
  })

  test('that is in use survives 5,000 abandoned handshakes, which do not all survive', async () => {
    const handler = fetchHandler(calculator({ sessionStore: new MemorySessionStore({ maxRecords: 100 }) }))
    const post = (body, id) =>
      handler(
        new Request('http://localhost/', {
          method: 'POST',
          headers: { 'content-type': 'application/json', ...(id && { 'mcp-session-id': id }) },
          body: JSON.stringify(body),
        }),
      )
    const open = async () => {
      const id = (await post(initializeRequest('2025-11-25'))).headers.get('mcp-session-id')
      await post({ jsonrpc: '2.0', method: 'notifications/initialized' }, id)
      return id
    }
    const ping = async (id) => (await post({ jsonrpc: '2.0', id: 1, method: 'ping' }, id)).status
    const [working, abandoned] = [await open(), await open()]
    await ping(working)
    for (let count = 0; count < 5000; count++) await open()
    expect([await ping(working), await ping(abandoned)]).toEqual([200, 404])
  })

  test('is not made for a handshake that is refused', async () => {
    const sessionStore = new MemorySessionStore()
    const create = vi.spyOn(sessionStore, 'create')
    const { url } = await served(calculator({ sessionStore }).use(rateLimit({ limit: 1, perMs: 60_000 })))
    const malformed = await http(url, { body: initializeRequest(5) })
    const bloated = await http(url, {
      body: initializeRequest('2025-11-25', { experimental: { a: 'x'.repeat(70_000) } }),
    })
    await session(url)
    const limited = await http(url, { body: initializeRequest('2025-11-25') })
    expect([malformed, bloated, limited].map(verdict)).toEqual([
      [200, -32602],
      [200, -32602],
      [429, 429],
    ])
    expect(limited.headers).not.toHaveProperty('mcp-session-id')
    expect(limited.headers['retry-after']).toBe('60')
    expect(create).toHaveBeenCalledOnce()
  })

  test('gets a 503, never a 404, while the store is down', async () => {
    const sessionStore = new MemorySessionStore()
    const { url } = await served(calculator({ sessionStore, onError: () => undefined }))
    const client = await session(url)
    vi.spyOn(sessionStore, 'touch').mockRejectedValueOnce(new Error('redis://:hunter2@db'))
    const { status, json } = await client.request('ping')
    expect([status, json.id]).toEqual([503, 1])
    expect(json.error.message).not.toContain('hunter2')
    expect((await client.request('ping')).status).toBe(200)
  })

  test('gets its own reply while another client uses the same id', async () => {
    const both = latch()
    let started = 0
    const registry = calculator().tool('slow', { input: { type: 'object' } }, async ({ word }) => {
      if (++started === 2) both.open()
      await both
      return word
    })
    const { url } = await served(registry)
    const say = async (word) =>
      (await (await session(url)).request('tools/call', { name: 'slow', arguments: { word } })).json
    expect((await Promise.all([say('a'), say('b')])).map(({ result }) => result.content[0].text)).toEqual(['a', 'b'])
  })
})

describe('a batch', () => {
  const request = (id, method, params) => ({ jsonrpc: '2.0', id, method, params })
  const notification = { jsonrpc: '2.0', method: 'notifications/initialized' }

  test('is answered entry by entry on 2025-03-26', async () => {
    const client = await session((await served(calculator())).url, '2025-03-26')
    const { json } = await client.post([
      request(1, 'tools/call', ADD),
      notification,
      5,
      request(2, 'nothing'),
      initializeRequest('2025-03-26'),
    ])
    expect(json.map(({ id, error }) => [id, error?.code])).toEqual([
      [1, undefined],
      [undefined, -32600],
      [2, -32601],
      [0, -32600],
    ])
    expect((await client.post([notification])).status).toBe(202)
    expect(verdict(await client.post([]))).toEqual([400, -32600])
  })

  test('is bounded in entries and in the size of its results', async () => {
    const client = await session(
      (await served(calculator({ limits: { batch: 2, messageBytes: 1000 } }))).url,
      '2025-03-26',
    )
    expect((await client.post([notification, notification, notification])).json.error.message).toContain('limits.batch')
    const { json } = await client.post(
      [1, 2].map((id) => request(id, 'tools/call', { name: 'large', arguments: { size: 600 } })),
    )
    expect(json[0].result.content[0].text).toHaveLength(600)
    expect(json[1].error.message).toContain('limits.messageBytes')
  })

  test('is refused on every other revision', async () => {
    const { url } = await served(calculator())
    for (const version of ['2024-11-05', '2025-06-18', '2025-11-25']) {
      expect(verdict(await (await session(url, version)).post([request(1, 'ping')]))).toEqual([400, -32600])
    }
    const headers = { 'mcp-protocol-version': MODERN }
    expect(verdict(await http(url, { headers, body: [modernRequest('tools/list')] }))).toEqual([400, -32600])
  })
})

describe('close()', () => {
  function slow() {
    const [started, finish] = [latch(), latch()]
    const registry = calculator().tool('slow', {}, async (_, ex) => {
      started.open(ex.signal)
      await finish
      return 'finished'
    })
    return { registry, started, finish }
  }

  test('lets calls in flight finish, ends streams, and takes nothing new', async () => {
    const { registry, started, finish } = slow()
    const server = await served(registry, { drainMs: 20_000 })
    const listening = await modern(server.url, 'subscriptions/listen', { notifications: { toolsListChanged: true } })
    const call = modern(server.url, 'tools/call', { name: 'slow' })
    await started
    const closed = server.close()
    await expect(modern(server.url, 'tools/list')).rejects.toThrow('ECONNREFUSED')
    finish.open()
    expect((await call).json.result.content[0].text).toBe('finished')
    expect((await listening.rest()).at(-1).result.resultType).toBe('complete')
    await closed
  })

  test('aborts what outlasts drainMs, and tells the caller', async () => {
    const { registry, started } = slow()
    const server = await served(registry, { drainMs: 10 })
    const call = modern(server.url, 'tools/call', { name: 'slow' })
    const signal = await started
    await server.close()
    expect([(await call).status, signal.aborted]).toEqual([503, true])
  })

  test('still takes the answer that a legacy call is waiting for', async () => {
    const registry = calculator().tool('ask', {}, async (_, ex) => (await ex.ask('go', { message: 'Go?' })).action)
    const server = await served(registry, { drainMs: 20_000 })
    const client = await session(server.url, '2025-06-18')
    const call = await client.request('tools/call', { name: 'ask' })
    const { message } = await call.next()
    const closed = server.close()
    expect((await client.request('ping')).status).toBe(503)
    await client.post({ jsonrpc: '2.0', id: message.id, result: { action: 'accept' } })
    expect((await call.rest())[0].result.content[0].text).toBe('accept')
    await closed
  })
})

test('nodeHandler takes a body that was parsed already, and passes on other paths', async () => {
  const handler = nodeHandler(calculator(), { path: '/mcp' })
  const server = createServer(async (request, response) => {
    request.body = JSON.parse(Buffer.concat(await request.toArray()).toString())
    handler(request, response, () => response.writeHead(418).end())
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void server.close())
  const origin = `http://127.0.0.1:${server.address().port}`
  await expectAlive(`${origin}/mcp`)
  expect((await http(`${origin}/tea`, { body: {} })).status).toBe(418)
})
