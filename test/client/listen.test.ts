import { describe, expect, test } from 'vitest'
import { ERAS, failure, LEGACY, MODERN, mockServer } from './mock-server.ts'

const TOOLS = { method: 'notifications/tools/list_changed', params: {} }
const PROMPTS = { method: 'notifications/prompts/list_changed', params: {} }
const updated = (uri) => ({ method: 'notifications/resources/updated', params: { uri } })
const FILTER = { toolsListChanged: true, resourceSubscriptions: ['a://x'] }

async function take(subscription, count) {
  const taken = []
  while (taken.length < count) taken.push((await subscription.next()).value)
  return taken
}

async function notifying(version, handlers) {
  const streams = []
  const mock = await mockServer(version, {
    GET: (exchange) => void streams.push(exchange.stream() && exchange),
    'subscriptions/listen': (exchange) => {
      streams.push(exchange)
      notify({
        method: 'notifications/subscriptions/acknowledged',
        params: { notifications: exchange.params.notifications },
      })
    },
    ...handlers,
  })
  function notify({ method, params }) {
    const { id, push } = streams.at(-1)
    push({ method, params: { ...params, _meta: id && { 'io.modelcontextprotocol/subscriptionId': id } } })
  }
  return { ...mock, streams, notify }
}

describe.for(ERAS)('listening on %s', (version) => {
  test('yields the same notifications, and keeps those that come before the loop starts', async () => {
    const mock = await notifying(version)
    const changes = mock.client().listen(FILTER)
    expect(await changes.ready).toEqual(FILTER)
    mock.notify(TOOLS)
    mock.notify(updated('a://x'))
    expect(await take(changes, 2)).toEqual([TOOLS, updated('a://x')])
  })

  test.for([
    ['ends', ({ response }) => response.end()],
    ['is cut', ({ socket }) => socket.destroy()],
  ])('reconnects when the stream %s, and tells of the gap', async ([, drop]) => {
    const mock = await notifying(version)
    const changes = mock.client().listen(FILTER)
    await changes.ready
    drop(mock.streams[0])
    expect(await take(changes, 2)).toEqual([TOOLS, updated('a://x')])
    mock.notify(updated('a://x/part'))
    expect(await take(changes, 1)).toEqual([updated('a://x/part')])
  })

  test('outlasts a restart of the server', async () => {
    let refusals = 0
    const mock = await notifying(version, { before: ({ refuse }) => refusals-- > 0 && refuse(-32603, 503) })
    const changes = mock.client().listen(FILTER)
    await changes.ready
    refusals = 2
    mock.sessions.clear()
    mock.server.closeAllConnections()
    expect(await take(changes, 2)).toEqual([TOOLS, updated('a://x')])
    expect(mock.all(version === MODERN ? 'subscriptions/listen' : 'resources/subscribe').length).toBeGreaterThan(1)
  })

  test('throws once the server refuses for good', async () => {
    let isRevoked = false
    const mock = await notifying(version, { before: ({ plain }) => isRevoked && plain(401) })
    const changes = mock.client().listen(FILTER)
    await changes.ready
    isRevoked = true
    mock.streams[0].response.end()
    expect((await failure(changes.next())).code).toBe('unauthorized')
  })

  test('throws where the server cannot be reached at the start', async () => {
    const mock = await notifying(version)
    mock.close()
    const changes = mock.client().listen(FILTER)
    expect((await failure(changes.ready)).code).toBe('unreachable')
    expect((await failure(changes.next())).code).toBe('unreachable')
  })

  test.for(['signal', 'break', 'client'])('ends quietly by %s, and lets go at the server', async (how) => {
    const mock = await notifying(version)
    const controller = new AbortController()
    const client = mock.client()
    const changes = client.listen(FILTER, { signal: controller.signal })
    await changes.ready
    mock.notify(TOOLS)
    for await (const _ of changes) {
      if (how === 'break') break
      if (how === 'signal') controller.abort()
      else await client.close()
    }
    const isReleased = () => mock.streams[0].isClosed || mock.names().includes('resources/unsubscribe')
    await expect.poll(isReleased).toBe(true)
  })

  test('holds a repeated change once for a slow reader', async () => {
    const mock = await notifying(version)
    let received = 0
    const changes = mock
      .client({ onTraffic: ({ message }) => message.method === TOOLS.method && received++ })
      .listen(FILTER)
    await changes.ready
    for (let count = 0; count < 500; count++) mock.notify(TOOLS)
    await expect.poll(() => received).toBe(500)
    mock.notify(updated('a://x'))
    expect(await take(changes, 2)).toEqual([TOOLS, updated('a://x')])
  })

  test("passes an extension's field and its notifications through", async () => {
    const mock = await notifying(version)
    const changes = mock.client().listen({ jobIds: ['j1'] })
    expect(await changes.ready).toEqual({ jobIds: ['j1'] })
    const steps = [1, 2].map((step) => ({ method: 'notifications/jobs', params: { step } }))
    for (const step of steps) mock.notify(step)
    expect(await take(changes, 2)).toEqual(steps)
  })
})

describe('listening on a legacy session', () => {
  test('gives each listener its own, over one stream, and unsubscribes with the last', async () => {
    const mock = await notifying(LEGACY)
    const client = mock.client()
    const first = client.listen(FILTER)
    const second = client.listen({ promptsListChanged: true, resourceSubscriptions: ['a://x'] })
    await Promise.all([first.ready, second.ready])
    for (const notification of [updated('a://x2'), TOOLS, PROMPTS]) mock.notify(notification)
    expect([await take(first, 1), await take(second, 1)]).toEqual([[TOOLS], [PROMPTS]])
    first.close()
    await client.listTools()
    expect(mock.all('resources/unsubscribe')).toEqual([])
    second.close()
    await expect.poll(() => mock.all('resources/unsubscribe')).toHaveLength(1)
    expect(mock.all('GET')).toHaveLength(1)
  })

  test.for([405, 404])('is granted nothing where GET gets %i, and keeps its session', async (status) => {
    const mock = await mockServer(LEGACY, { GET: ({ plain }) => plain(status) })
    const client = mock.client()
    expect(await client.listen(FILTER).ready).toEqual({})
    await client.callTool('a')
    expect(mock.all('initialize')).toHaveLength(1)
  })

  test('starts over when the session was already gone', async () => {
    const mock = await notifying(LEGACY)
    const client = mock.client()
    await client.initialize()
    mock.sessions.clear()
    expect(await client.listen(FILTER).ready).toEqual(FILTER)
  })

  test("answers the server's ping", async () => {
    const mock = await notifying(LEGACY)
    await mock.client().listen(FILTER).ready
    mock.streams[0].push({ id: 'p', method: 'ping' })
    await expect.poll(() => mock.all('response')[0]).toMatchObject({ id: 'p', result: {} })
  })
})
