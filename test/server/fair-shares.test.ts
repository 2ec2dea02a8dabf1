// Every bound that callers share: a flood by one is refused, and leaves another's work untouched.
import { connect } from 'node:net'
import { setTimeout as sleep } from 'node:timers/promises'
import { Client, Registry, rateLimit } from 'pipit-mcp'
import { expect, onTestFinished, test } from 'vitest'
import { http, latch, MODERN, modern, modernRequest, served, session } from '../support/raw-http.ts'

const auth = { authenticate: (request) => ({ subject: request.header('x-user') ?? 'nobody', scopes: [] }) }
const as = (user) => ({ headers: { 'x-user': user } })
const times = (count, make) => Promise.all(Array.from({ length: count }, (_, place) => make(place)))

test('a caller gets half of limits.calls, and has them back when the calls end', async () => {
  const finish = latch()
  let started = 0
  const registry = new Registry('test', '1', { limits: { calls: 20 } })
    .tool('wait', {}, () => ++started && finish)
    .tool('quick', {}, () => 'ok')
  const { url } = await served(registry, { auth })
  const call = (name, user) => modern(url, 'tools/call', { name }, as(user))
  const waiting = times(10, () => call('wait', 'flood'))
  await expect.poll(() => started).toBe(10)

  const refused = await call('wait', 'flood')
  expect([refused.status, refused.json.error.message]).toEqual([429, expect.stringContaining('limits.calls (20)')])
  expect((await modern(url, 'tools/list', {}, as('flood'))).status).toBe(200)
  expect((await call('quick', 'other')).status).toBe(200)
  expect(started).toBe(10)

  finish.open('done')
  await waiting
  expect((await call('quick', 'flood')).status).toBe(200)
})

test('a caller gets half of limits.streams', async () => {
  const { url } = await served(new Registry('test', '1', { limits: { streams: 20 } }), { auth })
  const listen = (user) => modern(url, 'subscriptions/listen', { notifications: {} }, as(user))
  const flood = await times(30, () => listen('flood'))
  expect(flood.filter(({ status }) => status === 200)).toHaveLength(10)
  expect((await listen('other')).status).toBe(200)
  expect((await (await session(url, '2025-11-25', as('third').headers)).get()).status).toBe(200)
})

test('a caller gets half of limits.questions, however many batches and sessions they use', async () => {
  let waiting = 0
  const registry = new Registry('test', '1', { limits: { questions: 40 } }).tool('roots', {}, async (_, ex) => {
    waiting++
    ex.defer(() => waiting--)
    return (await ex.ask('sure', { message: 'Sure?' })).action
  })
  const { url } = await served(registry, { auth })
  const ask = async (user) =>
    (await session(url, '2025-06-18', as(user).headers)).request('tools/call', { name: 'roots' })
  await times(60, () => ask('flood'))
  expect(waiting).toBe(20)
  expect((await (await ask('other')).next()).message.method).toBe('elicitation/create')
})

test('a caller who reads nothing is held to half of limits.unreadBytes, and another is served', async () => {
  let calls = 0
  const registry = new Registry('test', '1', { limits: { unreadBytes: 48_000_000 } })
  const { url } = await served(
    registry.tool('large', {}, () => ++calls && 'x'.repeat(12_000_000)),
    { auth },
  )
  const { host, port } = new URL(url)
  const body = JSON.stringify(modernRequest('tools/call', { name: 'large' }))
  const mirrored = `mcp-protocol-version: ${MODERN}\r\nmcp-method: tools/call\r\nmcp-name: large\r\nx-user: flood`
  const request = `POST /mcp HTTP/1.1\r\nhost: ${host}\r\ncontent-type: application/json\r\n${mirrored}\r\ncontent-length: ${body.length}\r\n\r\n${body}`
  const sockets = []
  for (let count = 1; count <= 2; count++) {
    sockets.push(connect(Number(port), '127.0.0.1').pause())
    sockets.at(-1).write(request)
    await expect.poll(() => calls).toBe(count)
  }
  onTestFinished(() => void sockets.map((socket) => socket.destroy()))

  const call = (user) => modern(url, 'tools/call', { name: 'large' }, as(user))
  const refused = await call('flood')
  expect([refused.status, refused.json.error.message]).toEqual([429, expect.stringContaining('limits.unreadBytes')])
  expect(calls).toBe(2)
  expect((await call('other')).json.result.content[0].text).toHaveLength(12_000_000)

  for (const socket of sockets) socket.destroy()
  await expect.poll(async () => (await call('flood')).status).toBe(200)
})

test('sessions do not multiply the allowance of an address', async () => {
  const key = (request, ex) => (request.method === 'tools/call' ? ex.rateKey : undefined)
  const registry = new Registry('test', '1')
    .use(rateLimit({ limit: 10, perMs: 3_600_000, key }))
    .tool('t', {}, () => '')
  const { url } = await served(registry)
  const sessions = await times(10, () => session(url))
  const answers = await times(100, (place) => sessions[place % 10].request('tools/call', { name: 't' }))
  expect(answers.filter(({ status }) => status === 200)).toHaveLength(10)
})

test.each([
  [undefined, '198.51.100.1', '127.0.0.1'],
  [true, 'forged, 198.51.100.1', '198.51.100.1'],
  [2, 'forged, 198.51.100.1:4711, 192.0.2.9', '198.51.100.1'],
  [true, '[2001:DB8:0:1:aaaa::7]:443', '2001:db8:0:1::/64'],
  [true, '2001:db8::7', '2001:db8:0:0::/64'],
  [true, undefined, '127.0.0.1'],
])('with trustProxy %s, X-Forwarded-For %s counts as %s', async (trustProxy, forwarded, expected) => {
  const { url } = await served(
    new Registry('test', '1').tool('who', {}, (_, ex) => ex.rateKey),
    { trustProxy },
  )
  const { json } = await modern(url, 'tools/call', { name: 'who' }, { headers: { 'x-forwarded-for': forwarded } })
  expect(json.result.content[0].text).toBe(expected)
})

test.each([MODERN, '2025-11-25'])('on %s, updates to a connection that is not read merge', async (revision) => {
  const registry = new Registry('test', '1').resource('note://{id}', {}, () => '')
  const received = []
  let behind
  const connection = registry.connect({ message: (text) => received.push(JSON.parse(text)) && behind, closed() {} })
  onTestFinished(() => connection.close())
  const send = (method, params) => connection.send(JSON.stringify({ jsonrpc: '2.0', id: method, method, params }))
  const uris = ['note://a', 'note://b']
  if (revision === MODERN) {
    const listen = modernRequest('subscriptions/listen', { notifications: { resourceSubscriptions: uris } })
    connection.send(JSON.stringify(listen))
  } else {
    send('initialize', { protocolVersion: revision })
    for (const uri of uris) send('resources/subscribe', { uri })
  }
  await expect.poll(() => received.length).toBe(revision === MODERN ? 1 : 3)
  await sleep(10)

  received.length = 0
  const caughtUp = latch()
  behind = caughtUp
  for (let count = 0; count < 20_000; count++) await registry.notify.resourceUpdated(uris[count % 2])
  expect(received).toHaveLength(1)
  behind = undefined
  caughtUp.open()
  await expect.poll(() => received.map(({ params }) => params.uri)).toEqual(['note://a', 'note://a', 'note://b'])
})

test('a 2024-11-05 client gets every awaited log, and then its result', async () => {
  const registry = new Registry('test', '1').tool('chatty', {}, async (_, ex) => {
    for (let count = 0; count < 40_000; count++) await ex.log('info', 'x'.repeat(2000))
    return 'done'
  })
  let logs = 0
  const { url } = await served(registry)
  await using client = new Client(url, { protocolVersion: '2024-11-05', onLog: () => logs++ })
  expect((await client.callTool('chatty')).content[0].text).toBe('done')
  expect(logs).toBe(40_000)
}, 90_000)

test('a caller gets half of the room for uploads in progress', async () => {
  const { url } = await served(new Registry('test', '1', { limits: { messageBytes: 200_000 } }), { auth })
  const { host, port } = new URL(url)
  let refusals = 0
  const head = `POST /mcp HTTP/1.1\r\nhost: ${host}\r\nx-user: flood\r\ncontent-type: application/json\r\ncontent-length: 200000\r\n\r\n`
  for (let count = 0; count < 30; count++) {
    const socket = connect(Number(port), '127.0.0.1').once('data', () => refusals++)
    socket.write(head + ' '.repeat(190_000))
    onTestFinished(() => void socket.destroy())
  }
  await expect.poll(() => refusals).toBeGreaterThanOrEqual(20)
  const body = modernRequest('server/discover', {}, { padding: 'x'.repeat(150_000) })
  const headers = { ...as('other').headers, 'mcp-protocol-version': MODERN, 'mcp-method': 'server/discover' }
  expect((await http(url, { headers, body })).status).toBe(200)
})
