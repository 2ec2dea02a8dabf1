import { inspect } from 'node:util'
import { Client } from 'pipit-mcp'
import { describe, expect, test } from 'vitest'
import { clientOf, ERAS, failure, LEGACY, MODERN, mockServer, sleep, text } from './mock-server.ts'

const progress = ({ params }, value) => ({
  method: 'notifications/progress',
  params: { progressToken: params._meta.progressToken, progress: value },
})

describe.for([
  ['node:http', {}],
  ['fetch', { fetch }],
])('over %s', ([, sending]) => {
  test.for(ERAS)('a stream that ends with no result rejects, and is not sent again (%s)', async (version) => {
    const mock = await mockServer(version, { 'tools/call': ({ stream }) => void stream().end(':\n\n') })
    expect((await failure(mock.client(sending).callTool('pay'))).code).toBe('closed')
    expect(mock.all('tools/call')).toHaveLength(1)
    expect(mock.all('GET')).toEqual([])
  })

  test('a legacy stream is resumed, past cuts and a 503, from its last event', async () => {
    let call = null
    const resumptions = [
      ({ refuse }) => refuse(-32603, 503),
      (get) => {
        get.push(progress(call, 2), 'e2')
        get.response.end()
      },
      (get) => get.push({ id: call.id, result: text('paid') }, 'e3'),
    ]
    const mock = await mockServer(LEGACY, {
      'tools/call': (exchange) => {
        call = exchange
        call.stream().write('id: e0\nretry: 5\ndata: \n\n')
        call.push(progress(call, 1), 'e1')
        call.response.write('id: torn\ndata: {"jsonrpc"', () => call.socket.end())
      },
      GET: (get) => resumptions.shift()(get),
    })
    const steps = []
    const result = await mock.client(sending).callTool('pay', {}, { onProgress: (step) => steps.push(step) })
    expect(result.content[0].text).toBe('paid')
    expect(steps).toEqual([{ progress: 1 }, { progress: 2 }])
    expect(mock.all('GET').map(({ headers }) => headers['last-event-id'])).toEqual(['e1', 'e1', 'e2'])
    expect(mock.all('tools/call')).toHaveLength(1)
    await expect.poll(() => mock.all('GET')[2].isClosed, { timeout: 10_000 }).toBe(true)
  })

  test('a session that is lost while resuming does not run the tool again', async () => {
    const mock = await mockServer(LEGACY, {
      'tools/call': ({ stream }) => {
        mock.sessions.clear()
        stream().end('id: e0\nretry: 1\ndata: \n\n')
      },
    })
    expect(await failure(mock.client(sending).callTool('pay'))).toMatchObject({
      code: 'closed',
      cause: { status: 404 },
    })
    expect(mock.all('tools/call')).toHaveLength(1)
  })

  test('a server that dies in a call on a kept-alive socket does not get it twice', async () => {
    const mock = await mockServer(MODERN, { 'tools/call': ({ socket }) => void socket.destroy() })
    const client = mock.client(sending)
    await client.listTools()
    expect((await failure(client.callTool('pay'))).code).toBe('closed')
    expect(mock.all('tools/call')).toHaveLength(1)
  })

  test.for(['json', 'stream', 'endless'])('a result over the limit fails that call alone (%s)', async (form) => {
    const mock = await mockServer(MODERN, {
      'tools/call': ({ params, stream }) => {
        if (params.name === 'small') return text('ok')
        if (form === 'endless') return void stream().write(`data: "${'x'.repeat(200_000)}`)
        if (form === 'stream') stream()
        return text('é'.repeat(30_000))
      },
    })
    const client = mock.client({ ...sending, messageBytes: 50_000 })
    expect((await failure(client.callTool('big'))).code).toBe('too-large')
    expect((await client.callTool('small')).content[0].text).toBe('ok')
  })

  test('text survives being cut anywhere, with any line ending', async () => {
    const mock = await mockServer(MODERN, {
      'tools/call': async ({ id, stream }) => {
        const event = `: hi\r\nevent: message\r\ndata: {"jsonrpc":"2.0",\r\ndata: "id":${id},"result":${JSON.stringify(text('São 🐦'))}}\r\n\r\n`
        for (const byte of Buffer.from(event)) await new Promise((sent) => stream().write(Buffer.of(byte), sent))
      },
    })
    expect((await mock.client(sending).callTool('a')).content[0].text).toBe('São 🐦')
  })

  test.for([
    ['a web page', ({ plain }) => plain(200, '<html>')],
    ['nothing', ({ plain }) => plain(200)],
    ['another id', ({ send }) => send({ id: 'other', result: {} })],
    ['a null result', ({ send }) => send({ result: null })],
    ['content that is no list', () => ({ content: 'text' })],
    ['an unknown resultType', () => ({ resultType: 'task', content: [] })],
  ])('an answer of %s is an invalid response', async ([, answer]) => {
    const mock = await mockServer(MODERN, { 'tools/call': answer })
    expect((await failure(mock.client(sending).callTool('a'))).code).toBe('invalid-response')
  })

  test('a server that is down is unreachable, and its URL is named without the query', async () => {
    const mock = await mockServer(MODERN)
    mock.close()
    const error = await failure(clientOf(`${mock.url}?key=secret-key`, sending).initialize())
    expect(error.code).toBe('unreachable')
    expect(error.message).toContain(mock.url)
    expect(inspect(error, { depth: 9 })).not.toContain('secret-key')
  })

  test('a redirect within the origin is followed, with the credentials', async () => {
    const mock = await mockServer(MODERN, {
      before: ({ url, plain }) => url === '/mcp' && plain(307, '', { location: '/mcp/' }),
    })
    await mock.client({ ...sending, token: 'secret-token\n', headers: { 'X-Team': 'a' } }).callTool('a')
    expect(mock.all().at(-1)).toMatchObject({
      url: '/mcp/',
      headers: { authorization: 'Bearer secret-token', 'x-team': 'a' },
    })
  })

  test.for([
    [307, 'elsewhere'],
    [302, '/other'],
    [308, '/mcp'],
  ])('a %i to %s is refused', async ([status, to]) => {
    const other = await mockServer(MODERN)
    const location = to === 'elsewhere' ? other.url : to
    const mock = await mockServer(MODERN, { before: ({ plain }) => plain(status, '', { location }) })
    expect(await failure(clientOf(mock.url, sending).initialize())).toMatchObject({ code: 'http', status })
    expect(other.names()).toEqual([])
    expect(new Set(mock.all().map(({ name, url }) => name + url))).toEqual(new Set(['server/discover/mcp']))
  })

  test('an aborted modern call is hung up on', async () => {
    const mock = await mockServer(MODERN, { 'tools/call': ({ stream }) => void stream() })
    const controller = new AbortController()
    const call = failure(mock.client(sending).callTool('a', {}, { signal: controller.signal }))
    await expect.poll(mock.names).toContain('tools/call')
    controller.abort('enough')
    expect(await call).toBe('enough')
    await expect.poll(() => mock.all('tools/call')[0].isClosed).toBe(true)
    expect(mock.names()).not.toContain('notifications/cancelled')
  })
})

test('after a redirect to the same URL on HTTPS, nothing more is sent in plain text', async () => {
  const mock = await mockServer(MODERN)
  const asked = []
  // The mock stands in for the server behind TLS.
  const fetching = async (url, init) => {
    asked.push(new URL(url).protocol)
    if (url.startsWith('https:')) return fetch(mock.url, init)
    return new Response(null, { status: 301, headers: { location: url.replace('http:', 'https:') } })
  }
  expect(await mock.client({ fetch: fetching }).callTool('a')).toEqual(text('a'))
  expect(asked).toEqual(['http:', 'https:', 'https:'])
})

describe('kept-alive sockets', () => {
  test('serve one call after another', async () => {
    const mock = await mockServer(MODERN, {
      'tools/call': ({ id, stream }) => (id % 2 && stream() ? text('streamed') : text('plain')),
    })
    const client = mock.client()
    for (let count = 0; count < 20; count++) await client.callTool('a')
    expect(new Set(mock.all().map(({ socket }) => socket)).size).toBeLessThan(3)
  })

  test('that the server has just closed are not written to', async () => {
    const mock = await mockServer(MODERN)
    const client = mock.client()
    for (let round = 0; round < 25; round++) {
      await Promise.all([client.callTool('a'), client.callTool('b')])
      if (round % 2) await sleep(1)
      mock.server.closeIdleConnections()
    }
    expect(mock.all('tools/call')).toHaveLength(50)
  })

  test('are not used past the time that the server announces', async () => {
    const mock = await mockServer(MODERN, { before: ({ response }) => response.setHeader('keep-alive', 'timeout=1') })
    const client = mock.client()
    for (const name of ['a', 'b']) await client.callTool(name)
    expect(new Set(mock.all().map(({ socket }) => socket)).size).toBe(3)
  })

  test('on which the server has spoken unasked are given up', async () => {
    const mock = await mockServer(MODERN)
    const client = mock.client()
    await client.callTool('a')
    const [{ socket }] = mock.all('tools/call')
    await new Promise((written) => socket.write('HTTP/1.1 408 Request Timeout\r\n', written))
    expect(await client.callTool('b')).toEqual(text('b'))
    expect(mock.all('tools/call')[1].socket).not.toBe(socket)
  })

  test('that die under a listing have it sent again', async () => {
    let isFirst = true
    const mock = await mockServer(MODERN, {
      'tools/list': ({ socket }) => {
        if (!isFirst) return { tools: [] }
        isFirst = false
        socket.destroy()
      },
    })
    expect((await mock.client().listTools()).tools).toEqual([])
  })
})

describe('credentials', () => {
  const guarded = (version) =>
    mockServer(version, {
      before: ({ headers, plain }) =>
        headers.authorization !== 'Bearer good' && plain(401, '', { 'www-authenticate': 'Bearer realm="x"' }),
    })

  test.for(ERAS)('are renewed on a challenge, however long signing in takes (%s)', async (version) => {
    const mock = await guarded(version)
    const failures = []
    let token = 'stale'
    const auth = {
      headers: () => ({ Authorization: `Bearer ${token}` }),
      async challenged({ status, attempt, sent, header, endpoint }) {
        failures.push([status, attempt, sent, header('WWW-Authenticate'), endpoint.href])
        await sleep(1200)
        token = 'good'
        return true
      },
    }
    await clientOf(mock.url, { auth, timeoutMs: 1000, totalTimeoutMs: 1000 }).callTool('a')
    expect(failures).toEqual([[401, 1, { Authorization: 'Bearer stale' }, 'Bearer realm="x"', mock.url]])
  })

  test('that never satisfy the server are given up on', async () => {
    const mock = await guarded(MODERN)
    const auth = { headers: () => ({}), challenged: async () => true }
    expect(await failure(mock.client({ auth }).initialize())).toMatchObject({ code: 'unauthorized', status: 401 })
    expect(mock.names()).toHaveLength(11)
  })

  test('that cannot be had fail the call with their own error, and with no fallback', async () => {
    const mock = await guarded(MODERN)
    const refusal = new Error('The person said no')
    const auth = { headers: () => ({}), challenged: () => Promise.reject(refusal) }
    expect(await failure(clientOf(mock.url, { auth }).initialize())).toBe(refusal)
    expect(mock.names()).toEqual(['server/discover'])
  })

  test.for(['plain', 'json-rpc'])('stay out of an error, though a %s refusal repeats them', async (form) => {
    const mock = await mockServer(MODERN, {
      before({ headers, plain, send }) {
        const message = `Bad ${headers.authorization.slice(7)} and ${headers['x-api-key']}`
        return form === 'plain' ? plain(401, message) : send({ error: { code: 401, message } }, 401)
      },
    })
    const client = mock.client({ token: async () => 'secret-token', headers: { 'x-api-key': 'secret-key' } })
    const error = await failure(client.initialize())
    expect(error.message).toContain('Bad [redacted] and [redacted]')
    expect(inspect(error, { depth: 9 })).not.toContain('secret-')
  })

  test('stay out of an error when the URL only echoes the request', async () => {
    const mock = await mockServer(MODERN, { before: ({ headers, plain }) => plain(200, headers.authorization) })
    const error = await failure(mock.client({ token: 'secret-token' }).initialize())
    expect(error.code).toBe('invalid-response')
    expect(inspect(error, { depth: 9 })).not.toContain('secret-')
  })

  test.for([
    ['http://127.0.0.1/', { token: 'secret\nx: y' }],
    ['http://127.0.0.1/', { headers: { 'Authorization: secret': '' } }],
    ['http://me:secret@127.0.0.1/', {}],
  ])('that are malformed are refused without being shown (%#)', ([url, options]) => {
    expect(() => new Client(url, options)).toThrow(
      expect.objectContaining({ message: expect.not.stringContaining('secret') }),
    )
  })
})
