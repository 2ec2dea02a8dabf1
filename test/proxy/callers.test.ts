import { Client, Registry } from 'pipit-mcp'
import { bearer } from 'pipit-mcp/auth'
import { proxy } from 'pipit-mcp/proxy'
import { describe, expect, test } from 'vitest'
import { desk } from './desk.js'
import { clientOf, deskProgram, ERAS, isRunning, LEGACY, MODERN, namesOf, served, statesOf, textOf } from './support.ts'

const auth = () => bearer({ verify: (token) => ({ subject: token, scopes: [] }) })
const PUBLIC = { allowedHosts: ['gateway.example'] }

describe('who gets a process', () => {
  test('each principal has one, whichever client or revision they use', async () => {
    const { url } = await served(proxy(deskProgram(LEGACY)), { auth: auth() })
    const pid = (token, protocolVersion) => textOf(clientOf(url, { token, protocolVersion }), 'pid')
    const [ada, again, bob] = await Promise.all([pid('ada', MODERN), pid('ada', LEGACY), pid('bob', MODERN)])
    expect(again).toBe(ada)
    expect(bob).not.toBe(ada)
  })

  test('an anonymous session has one until it ends, and anonymous modern callers on loopback share another', async () => {
    const server = await served(proxy(deskProgram()))
    const clients = [LEGACY, LEGACY, MODERN, MODERN].map((protocolVersion) => clientOf(server.url, { protocolVersion }))
    const pids = await Promise.all(clients.map((client) => textOf(client, 'pid')))
    expect(new Set(pids).size).toBe(3)
    expect(pids[2]).toBe(pids[3])
    await clients[0].close()
    await expect.poll(() => pids.map(isRunning)).toEqual([false, true, true, true])
    await server.close()
    expect(pids.some(isRunning)).toBe(false)
  })

  test('on a public endpoint, anonymous modern callers need share, which gives everybody one connection', async () => {
    const errors = []
    const refusing = await served(proxy(desk(), { onError: (error) => errors.push(error.message) }), PUBLIC)
    const anonymous = clientOf(refusing.url)
    await expect(anonymous.callTool('count')).rejects.toThrow(/share: true/)
    expect(await namesOf(anonymous)).toEqual([])
    expect(errors).toEqual([expect.stringContaining('share: true')])

    const { url } = await served(proxy(deskProgram(), { share: true }), PUBLIC)
    const counts = []
    for (const protocolVersion of [...ERAS, LEGACY])
      counts.push(await textOf(clientOf(url, { protocolVersion }), 'count'))
    expect(counts).toEqual(['1', '2', '3'])
  })

  test('closing a client in process ends its process, and the proxy goes on serving', async () => {
    const registry = proxy(deskProgram())
    for (const _ of [1, 2]) {
      const client = new Client(registry)
      const pid = await textOf(client, 'pid')
      await client.close()
      expect(isRunning(pid)).toBe(false)
    }
  })

  test('an idle one is ended, but not while it is at work or watched', async () => {
    const client = clientOf(proxy(deskProgram(), { idleMs: 150 }))
    const listening = client.listen({ resourceSubscriptions: ['desk://status'] })
    await listening.ready
    const pid = await textOf(client, 'pid')
    await new Promise((wake) => setTimeout(wake, 400))
    expect(await textOf(client, 'pid')).toBe(pid)
    listening.close()
    await expect.poll(() => isRunning(pid)).toBe(false)
    expect(await statesOf(client)).toEqual([{ name: 'upstream', state: 'idle' }])
    expect(await textOf(client, 'count')).toBe('1')
  })

  test('at the cap an unused connection gives way, and a busy one does not', async () => {
    const { url } = await served(proxy(deskProgram(), { maxConnections: 1 }), { auth: auth() })
    const [ada, bob] = ['ada', 'bob'].map((token) => clientOf(url, { token }))
    const first = await textOf(ada, 'pid')
    await new Promise((onProgress) => bob.callTool('wait', {}, { onProgress }).catch(() => {}))
    expect(isRunning(first)).toBe(false)
    await expect(ada.callTool('pid')).rejects.toMatchObject({ status: 429, message: /maxConnections/ })
  })

  test('a caller who comes back is told of a list that changed while their connection was ended', async () => {
    const upstream = desk()
    const client = clientOf(proxy(upstream, { idleMs: 50 }))
    const listening = client.listen({ toolsListChanged: true })
    await listening.ready
    await client.listTools()
    await expect.poll(async () => (await statesOf(client))[0].state).toBe('idle')
    upstream.tool('later', {}, () => 'later')
    await client.callTool('count')
    expect((await listening.next()).value.method).toBe('notifications/tools/list_changed')
  })
})

describe.each(ERAS)('with a %s upstream', (protocolVersion) => {
  test("no header of the caller's goes upstream, and each caller's token gets its own list", async () => {
    const upstream = desk()
      .tool('me', {}, (_, ex) => ex.principal.subject)
      .tool('admin', { visible: (principal) => principal?.subject === 'for-ada' }, () => 'secret')
    const sent = []
    const spying = (url, init) => sent.push([...new Headers(init.headers)].join()) && fetch(url, init)
    const token = async (ex) => `for-${ex.principal.subject.slice(7)}`
    const far = await served(upstream, { auth: auth() })
    const gateway = new Registry('g', '1').mount(proxy(far.url, { protocolVersion, token, fetch: spying }), {
      prefix: 'd',
    })
    const { url } = await served(gateway, { auth: auth() })
    const [ada, bob] = ['ada', 'bob'].map((name) =>
      clientOf(url, { token: `secret-${name}`, headers: { cookie: 'secret', 'mcp-param-x': 'secret' } }),
    )
    expect(await namesOf(ada)).toContain('d_admin')
    expect(await namesOf(bob)).not.toContain('d_admin')
    await expect(bob.callTool('d_admin')).rejects.toThrow('Unknown tool "d_admin".')
    expect(await Promise.all([textOf(ada, 'd_me'), textOf(bob, 'd_me')])).toEqual(['for-ada', 'for-bob'])
    expect((await ada.listTools()).cacheScope).toBe('private')
    expect(sent.filter((headers) => /secret|d_me/.test(headers))).toEqual([])
  })

  test("a change in one session's process reaches no other, and its subscription ends upstream with the caller's", async () => {
    const methods = []
    const onTraffic = ({ message }) => methods.push(message.method)
    const { url } = await served(proxy(deskProgram(protocolVersion), { onTraffic }))
    const heard = [[], []]
    const clients = heard.map((own) =>
      clientOf(url, { protocolVersion: LEGACY, onTraffic: ({ message }) => own.push(message.method) }),
    )
    const streams = clients.map((client) => client.listen({ resourceSubscriptions: ['desk://status'] }))
    await Promise.all(streams.map(({ ready }) => ready))
    await clients[0].callTool('change')
    await streams[0].next()
    streams[0].close()
    await expect
      .poll(() => methods)
      .toContain(protocolVersion === LEGACY ? 'resources/unsubscribe' : 'notifications/cancelled')
    expect(await namesOf(clients[1])).not.toContain('new1')
    expect(heard[1].filter((method) => /updated|list_changed/.test(method))).toEqual([])
  })
})

test('only those who may see an upstream learn its state, which names no URL', async () => {
  const gateway = new Registry('g', '1', { onError: () => {} })
    .mount(proxy(desk(), { name: 'open' }), { prefix: 'open' })
    .mount(proxy(desk(), { name: 'hidden' }), { prefix: 'hidden', visible: () => false })
  const gone = await served(desk(), { path: '/secret-path' })
  await gone.close()
  const client = clientOf(gateway.mount(proxy(gone.url, { name: 'dead' }), { prefix: 'dead' }))
  expect((await statesOf(client)).map(({ state }) => state)).toEqual(['idle', 'idle'])
  await client.listTools()
  expect(await statesOf(client)).toEqual([
    { name: 'open', state: 'connected', revision: MODERN, server: { name: 'desk', version: '2.0' } },
    {
      name: 'dead',
      state: 'failed',
      problem: expect.stringMatching(/^The server "dead" could not be reached or started \(error \w+\)\.$/),
    },
  ])
})

test('what a filter leaves out is reached by no other spelling', async () => {
  const filter = ({ name }) => !['count', 'desk://status'].includes(name)
  const client = clientOf(new Registry('g', '1').mount(proxy(desk()), { prefix: 'd', filter }))
  for (const name of ['d_count', 'count', 'd_COUNT', 'd_d_count'])
    await expect(client.callTool(name)).rejects.toThrow('Unknown')
  for (const uri of ['desk://d/status', 'desk://status', 'DESK://d/status', 'desk://d/st%61tus']) {
    await expect(client.readResource(uri)).rejects.toThrow('Unknown')
  }
  expect((await client.readResource('desk://notes/7')).contents[0].text).toBe('note 7')
})

test('options are checked at once', () => {
  expect(() => proxy('http://127.0.0.1/mcp', { shared: true })).toThrow('Did you mean "share"?')
  expect(() => proxy('npx a-server')).toThrow('stdio({ command })')
  expect(() => proxy(desk(), { token: 'a' })).toThrow('for a URL')
  expect(() => proxy('http://127.0.0.1/mcp', { share: true, token: () => 'a' })).toThrow('Leave "share" out')
  expect(() => proxy(desk(), { idleMs: 0 })).toThrow('"idleMs"')
  proxy(desk(), { idleMs: undefined, share: undefined, token: undefined })
})
