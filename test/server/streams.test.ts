import { once } from 'node:events'
import { connect } from 'node:net'
import { setTimeout as sleep } from 'node:timers/promises'
import { Client, fetchHandler, MemoryHub, MemorySessionStore, Registry } from 'pipit-mcp'
import { describe, expect, test, vi } from 'vitest'
import { http, initializeRequest, latch, MODERN, modern, modernRequest, served, session } from '../support/raw-http.ts'

const library = (options) =>
  new Registry('library', '1', options).resource('book://{id}', {}, ({ id }) => id).tool('a', {}, () => 'a')
const listen = (url, notifications = { resourceSubscriptions: ['book://1'] }) =>
  modern(url, 'subscriptions/listen', { notifications })
const headersFor = (method) => ({
  'content-type': 'application/json',
  'mcp-protocol-version': MODERN,
  'mcp-method': method,
})

async function twoWorkers(hub = new MemoryHub()) {
  const state = { hub, sessionStore: new MemorySessionStore() }
  const registry = library(state)
  return { registry, first: (await served(registry)).url, second: (await served(library(state))).url }
}

describe('subscriptions/listen', () => {
  test('acknowledges what it grants, then sends only that, from any worker', async () => {
    const { registry, second } = await twoWorkers()
    const stream = await listen(second, {
      toolsListChanged: true,
      resourceSubscriptions: ['book://1', 'no://such'],
      other: true,
    })
    const _meta = { 'io.modelcontextprotocol/subscriptionId': 1 }
    expect(stream.headers['x-accel-buffering']).toBe('no')
    expect((await stream.next()).message.params).toEqual({
      notifications: { toolsListChanged: true, resourceSubscriptions: ['book://1'] },
      _meta,
    })
    await registry.notify.promptsListChanged()
    await registry.notify.resourceUpdated('book://2')
    registry.tool('b', {}, () => 'b').tool('c', {}, () => 'c')
    expect((await stream.next()).message.method).toBe('notifications/tools/list_changed')
    await registry.notify.resourceUpdated('book://1')
    expect((await stream.next()).message.params).toEqual({ uri: 'book://1', _meta })
  })

  test('a quiet stream gets a comment at once, and then regularly', async () => {
    const server = await served(library(), { keepAliveMs: 5 })
    const stream = await listen(server.url)
    await stream.next()
    expect(stream.comments.length).toBeGreaterThan(0)
    const rest = stream.rest()
    await expect.poll(() => stream.comments.length).toBeGreaterThan(3)
    await server.close()
    await rest
  })

  test('streams are capped, and one that ends frees its place', async () => {
    const { url } = await served(library({ limits: { streams: 1, subscriptions: 1 } }))
    expect((await listen(url, { resourceSubscriptions: ['book://1', 'book://2'] })).json.error.message).toContain(
      'limits.subscriptions',
    )
    const stream = await listen(url)
    for (const refused of [await listen(url), await (await session(url)).get(), await http(url, { method: 'GET' })]) {
      expect([refused.status, refused.json.error.message]).toEqual([503, expect.stringContaining('limits.streams')])
    }
    stream.hangUp()
    await expect.poll(async () => (await listen(url)).status).toBe(200)
  })

  test('streams can be given a maximum life', async () => {
    const { url } = await served(library({ limits: { streamMs: 20 } }))
    expect((await (await listen(url)).rest()).at(-1).result.resultType).toBe('complete')
    expect(await (await (await session(url)).get()).rest()).toEqual([])
  })

  test('notifications can be switched off', async () => {
    const { url } = await served(library({ notifications: false }))
    expect((await modern(url, 'server/discover')).json.result.capabilities.resources).toEqual({
      listChanged: false,
      subscribe: false,
    })
    expect((await (await listen(url)).rest())[0].params.notifications).toEqual({})
    expect((await (await session(url)).get()).status).toBe(405)
  })

  test('a change that the hub could not take is sent when it can', async () => {
    const hub = new MemoryHub()
    const registry = library({ hub, onError: () => undefined })
    const stream = await listen((await served(registry)).url)
    await stream.next()
    vi.spyOn(hub, 'publish').mockRejectedValueOnce(new Error('down'))
    await expect(registry.notify.resourceUpdated('book://1')).rejects.toMatchObject({ status: 503 })
    expect((await stream.next()).message.params.uri).toBe('book://1')
  })
})

describe('the legacy GET stream', () => {
  test('follows subscriptions made at another worker, and is replaced by a newer stream', async () => {
    const { registry, first, second } = await twoWorkers()
    const client = await session(first, '2025-06-18')
    const stale = await client.get()
    await client.request('resources/subscribe', { uri: 'book://1' }, second)
    await registry.notify.resourceUpdated('book://1')
    expect((await stale.next()).message.params).toEqual({ uri: 'book://1' })

    const fresh = await client.get(undefined, second)
    expect(await stale.rest()).toEqual([])
    await client.request('resources/unsubscribe', { uri: 'book://1' })
    await registry.notify.resourceUpdated('book://1')
    await registry.notify.toolsListChanged()
    await client.end()
    expect((await fresh.rest()).map(({ method }) => method)).toEqual(['notifications/tools/list_changed'])
  })

  test("replays what was missed, and nothing for another session's event id", async () => {
    const { registry, first, second } = await twoWorkers()
    const [client, other] = [await session(first), await session(first)]
    for (const uri of ['book://1', 'book://2'])
      for (const one of [client, other]) await one.request('resources/subscribe', { uri })
    const stream = await client.get()
    await registry.notify.toolsListChanged()
    const last = await stream.next()
    stream.hangUp()
    for (const id of [1, 3, 2]) await registry.notify.resourceUpdated(`book://${id}`)

    const [resumed, foreign] = [await client.get(last.id, second), await other.get(last.id)]
    await Promise.all([client.end(), other.end()])
    expect((await resumed.rest()).map(({ params }) => params.uri)).toEqual(['book://1', 'book://2'])
    expect(await foreign.rest()).toEqual([])
  })

  test('tells a client that fell behind retention that everything it watches has changed', async () => {
    const { registry, first } = await twoWorkers(new MemoryHub({ maxEvents: 2 }))
    const client = await session(first)
    await client.request('resources/subscribe', { uri: 'book://1' })
    const stream = await client.get()
    await registry.notify.resourceUpdated('book://1')
    const { id } = await stream.next()
    for (let count = 0; count < 5; count++) await registry.notify.resourceUpdated('book://9')
    const resumed = await client.get(id)
    await client.end()
    const told = await resumed.rest()
    expect(told.map(({ method }) => method)).toContain('notifications/tools/list_changed')
    expect(told.at(-1).params).toEqual({ uri: 'book://1' })
  })
})

test('HTTP+SSE takes its POSTs at any worker, and its session ends with its stream', async () => {
  const { first, second } = await twoWorkers()
  const stream = await http(`${first}?key=1`, { method: 'GET' })
  const endpoint = await stream.next()
  expect(endpoint).toMatchObject({ event: 'endpoint', data: expect.stringMatching(/^\/mcp\?key=1&mcpSessionId=/) })
  const post = () => http(new URL(endpoint.data, second), { body: initializeRequest('2024-11-05') })
  expect((await post()).status).toBe(202)
  expect((await stream.next()).message.result.protocolVersion).toBe('2024-11-05')
  stream.hangUp()
  await expect.poll(async () => (await post()).status).toBe(404)
})

test.for([MODERN, '2025-11-25', '2024-11-05'])(
  "an endpoint's URL may have a sessionId of its own on %s",
  async (protocolVersion) => {
    await using client = new Client(`${(await served(library())).url}?sessionId=${crypto.randomUUID()}`, {
      protocolVersion,
    })
    expect((await client.callTool('a')).content).toEqual([{ type: 'text', text: 'a' }])
  },
)

describe('a reader that does not keep up', () => {
  const LINE = 'x'.repeat(100_000)
  const chatty = modernRequest('tools/call', { name: 'chatty' }, { 'io.modelcontextprotocol/logLevel': 'info' })
  const headers = { ...headersFor('tools/call'), 'mcp-name': 'chatty' }

  const neverRead = {
    async serve(registry) {
      const socket = connect(Number(new URL((await served(registry)).url).port), '127.0.0.1').pause()
      const body = JSON.stringify(chatty)
      const lines = Object.entries({ ...headers, host: 'localhost', 'content-length': body.length }).map((pair) =>
        pair.join(': '),
      )
      socket.write(`POST /mcp HTTP/1.1\r\n${lines.join('\r\n')}\r\n\r\n${body}`)
      return () => socket.resume()
    },
    async fetchHandler(registry) {
      const response = await fetchHandler(registry)(
        new Request('http://localhost/', { method: 'POST', headers, body: JSON.stringify(chatty) }),
      )
      return () => response.text()
    },
  }

  test.each(Object.keys(neverRead))('holds back a handler that awaits, through %s', async (shell) => {
    let sent = 0
    const done = latch()
    const read = await neverRead[shell](
      library().tool('chatty', {}, async (_, ex) => {
        for (; sent < 1000; sent++) await ex.log('info', LINE)
        done.open(ex.signal.aborted)
      }),
    )
    await sleep(200)
    expect(sent).toBeLessThan(300)
    read()
    expect(await done).toBe(false)
  })

  test('cannot hold a handler back for ever', async () => {
    const done = latch()
    const registry = library().tool('chatty', {}, async (_, ex) => {
      while (!ex.signal.aborted) await Promise.all([ex.log('info', LINE), sleep(1)])
      done.open(ex.signal.reason.name)
    })
    vi.useFakeTimers({ toFake: ['Date', 'setInterval', 'clearInterval'] })
    await neverRead.fetchHandler(registry)
    await sleep(20)
    vi.advanceTimersByTime(60_000)
    vi.useRealTimers()
    expect(await done).toBe('AbortError')
  })

  test.each(Object.keys(neverRead))('is disconnected from one that does not, through %s', async (shell) => {
    const done = latch()
    await neverRead[shell](
      library().tool('chatty', {}, async (_, ex) => {
        const timer = setInterval(() => ex.log('info', LINE), 5)
        await once(ex.signal, 'abort')
        clearInterval(timer)
        done.open(ex.signal.reason.name)
      }),
    )
    expect(await done).toBe('AbortError')
  })
})

test('a client that accepts only JSON gets its result without the progress', async () => {
  const { url } = await served(library().tool('work', {}, (_, ex) => ex.progress(1) ?? 'done'))
  const { json } = await modern(
    url,
    'tools/call',
    { name: 'work' },
    { headers: { accept: 'application/json' }, meta: { progressToken: 1 } },
  )
  expect(json.result.content[0].text).toBe('done')
})
