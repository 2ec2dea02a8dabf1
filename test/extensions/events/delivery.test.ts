import { MemoryHub, Registry, ServerError } from 'pipit-mcp'
import { EventsErrorCode, EventsMissed, events, followEvents, listEvents } from 'pipit-mcp/events'
import { serve } from 'pipit-mcp/node'
import { describe, expect, onTestFinished, test } from 'vitest'
import { z } from 'zod'
import { clientAs, clientOf, collect, eventually, incidents, MODES, NAME, range, serveFetch } from './setting.ts'

const now = async (registry) => (await clientAs(registry, 'ada').request('events/poll', { name: NAME })).cursor

describe.each(MODES)('by %s', (delivery) => {
  test('matching events arrive in order, without those from before and without duplicates', async () => {
    const { feed, follow, errors } = await incidents()
    await feed.emit(NAME, { n: -1, service: 'db' })
    const { seen } = await follow({ delivery, arguments: { service: 'db' } })
    for (const n of [0, ...range(220)]) feed.emit(NAME, { n, service: n % 2 ? 'web' : 'db' }, { id: `incident-${n}` })
    await eventually(() => expect(seen).toEqual(range(110).map((n) => n * 2)))
    expect(errors).toEqual([])
  })

  test('a cursor resumes at another worker', async () => {
    const registry = { hub: new MemoryHub() }
    const [one, other] = [await incidents({ registry }), await incidents({ registry })]
    const first = await one.follow({ delivery })
    await other.feed.emit(NAME, { n: 0 })
    await eventually(() => expect(first.seen).toEqual([0]))
    await first.subscription.close()
    for (const n of [1, 2]) await one.feed.emit(NAME, { n })
    const { seen } = await other.follow({ delivery, cursor: first.subscription.cursor })
    await eventually(() => expect(seen).toEqual([1, 2]))
  })

  test('a cursor past retention gives one gap, and then what is left', async () => {
    const { feed, registry, follow } = await incidents({ registry: { hub: new MemoryHub({ maxEvents: 3 }) } })
    const cursor = await now(registry)
    for (const n of range(6)) await feed.emit(NAME, { n })
    const { seen } = await follow({ delivery, cursor })
    await eventually(() => expect(seen.filter((n) => n !== 'gap')).toEqual([3, 4, 5]))
    expect(seen).toEqual(['gap', 3, 4, 5])
  })

  test('events stay within their tenant', async () => {
    const { feed, registry, follow } = await incidents({
      registry: { namespace: ({ subject }) => subject.split('/')[0] },
    })
    const acme = await follow({ delivery }, clientAs(registry, 'acme/ada'))
    const globex = await follow({ delivery }, clientAs(registry, 'globex/bob'))
    expect(() => feed.emit(NAME, { n: 0 })).toThrow('has tenants')
    await feed.emit(NAME, { n: 1 }, { namespace: 'acme' })
    await feed.emit(NAME, { n: 2 }, { namespace: undefined })
    await feed.emit(NAME, { n: 3 }, { everyTenant: true })
    await eventually(() => expect([acme.seen, globex.seen]).toEqual([[1, 3], [3]]))
  })

  test('a subscription ends when access does', async () => {
    const members = new Set(['ada'])
    const { feed, follow } = await incidents({ type: { authorize: async (_, { subject }) => members.has(subject) } })
    const { ended } = await follow({ delivery })
    members.clear()
    await feed.recheck()
    expect(await ended).toMatchObject({ code: EventsErrorCode.Forbidden })
    await expect(follow({ delivery })).rejects.toMatchObject({ code: EventsErrorCode.Forbidden })
  })

  test('a subscription outlives a change of its type, and ends with the type', async () => {
    const { feed, follow, declaration } = await incidents()
    const { seen, ended } = await follow({ delivery })
    feed.replace(NAME, { ...declaration, payload: z.object({ n: z.string() }) })
    await feed.emit(NAME, { n: 'one' })
    await eventually(() => expect(seen).toEqual(['one']))
    feed.remove(NAME)
    expect(await ended).toMatchObject({ code: EventsErrorCode.NotFound })
  })

  test("a type reads the author's own source, through a failure of it", async () => {
    const rows = range(150)
    let isDown = false
    function read(cursor, _args, { limit }) {
      if (isDown) throw new Error('The table is locked.')
      const page = cursor === null ? [] : rows.slice(Number(cursor), Number(cursor) + limit)
      const events = page.map((n) => ({ id: String(n), data: { n } }))
      return { events, cursor: String(cursor === null ? rows.length : Number(cursor) + page.length) }
    }
    const { feed, follow, errors } = await incidents({ type: { read } })
    const { seen } = await follow({ delivery, cursor: '20' })
    await eventually(() => expect(seen).toEqual(range(130, 20)))
    isDown = true
    await eventually(() => expect(errors).not.toEqual([]))
    rows.push(150)
    isDown = false
    await feed.wake(NAME)
    await eventually(() => expect(seen).toEqual(range(131, 20)))
    expect(() => feed.emit(NAME, { n: 1 })).toThrow('wake')
  })

  test('mounted registries each serve their own types, behind the rules of their mount', async () => {
    const { feed, registry, receiver } = await incidents()
    const billing = events({ pollMs: 10 }).type('invoice.paid')
    const outer = new Registry('all', '1.0')
      .mount(new Registry('billing', '1.0').extension(billing), { visible: (who) => who?.subject === 'ada' })
      .mount(registry, { prefix: 'ops' })
    const names = async (subject) => (await listEvents(clientAs(outer, subject))).map(({ name }) => name)
    expect([await names('ada'), await names('bob')]).toEqual([['invoice.paid', NAME], [NAME]])
    await expect(clientAs(outer, 'bob').request('events/poll', { name: 'invoice.paid' })).rejects.toThrow(
      'no event type',
    )
    expect(() => feed.type('invoice.paid')).toThrow('another mounted registry')
    const { seen } = await collect(clientAs(outer, 'ada'), { delivery, webhook: receiver.webhook })
    await feed.emit(NAME, { n: 1 })
    await eventually(() => expect(seen).toEqual([1]))
  })

  test('a subscription ends when a mount, at any depth, no longer lets its caller through', async () => {
    const { feed, registry, receiver } = await incidents()
    const staff = new Set(['ada', 'bob'])
    const outer = new Registry('all', '1.0').mount(new Registry('department', '1.0').mount(registry), {
      visible: (who) => staff.has(who?.subject),
    })
    const follow = (subject) => collect(clientAs(outer, subject), { delivery, webhook: receiver.webhook })
    const [ada, bob] = [await follow('ada'), await follow('bob')]
    staff.delete('bob')
    await feed.recheck()
    expect(await bob.ended).toBeInstanceOf(ServerError)
    await feed.emit(NAME, { n: 1 })
    await eventually(() => expect([ada.seen, bob.seen]).toEqual([[1], []]))
  })
})

test('without onGap, a gap ends the loop with an error, and the cursor stays before it', async () => {
  const { registry } = await incidents()
  const subscription = followEvents(clientAs(registry, 'ada'), NAME, { cursor: 'of-another-process' })
  await expect(subscription.next()).rejects.toBeInstanceOf(EventsMissed)
  expect(subscription.cursor).toBe('of-another-process')
})

test('maxAgeMs skips older events, and says so', async () => {
  const { feed, registry } = await incidents()
  const cursor = await now(registry)
  await feed.emit(NAME, { n: 0 })
  const poll = (maxAgeMs) => clientAs(registry, 'ada').request('events/poll', { name: NAME, cursor, maxAgeMs })
  expect(await poll(600_000)).toMatchObject({ events: [{ data: { n: 0 } }], truncated: false })
  await eventually(async () => expect(await poll(0)).toMatchObject({ events: [], truncated: true }))
})

test('large events come in pages that fit in a message', async () => {
  const { feed, registry, follow } = await incidents({ registry: { limits: { messageBytes: 500_000 } } })
  const cursor = await now(registry)
  for (const n of range(12)) await feed.emit(NAME, { n, service: 'x'.repeat(100_000) })
  const { seen } = await follow({ delivery: 'poll', cursor })
  await eventually(() => expect(seen).toEqual(range(12)))
})

test('a reader that falls far behind a stream loses nothing', async () => {
  const { feed, registry } = await incidents()
  const server = await serve(registry, { port: 0 })
  onTestFinished(() => server.close())
  const subscription = followEvents(clientOf(server.url), NAME)
  await subscription.ready
  for (const n of range(300)) feed.emit(NAME, { n, service: 'x'.repeat(50_000) })
  await new Promise((resolve) => setTimeout(resolve, 500))
  for (const n of range(300)) expect((await subscription.next()).value?.data.n).toBe(n)
})

test('the cursor of a quiet stream moves on', async () => {
  const { follow } = await incidents({ feed: { heartbeatMs: 20 } })
  const { subscription } = await follow({ delivery: 'push' })
  const { cursor } = subscription
  await eventually(() => expect(subscription.cursor).not.toBe(cursor))
})

test('the client picks push, and polls where streams do not get through', async () => {
  const { registry } = await incidents()
  const server = await serve(registry, { port: 0 })
  onTestFinished(() => server.close())
  expect((await collect(clientOf(server.url))).subscription.delivery).toBe('push')
  const gateway = await serveFetch(async (request) =>
    request.headers.get('mcp-method') === 'events/stream'
      ? new Response(null, { status: 504 })
      : fetch(server.url, { method: 'POST', headers: request.headers, body: await request.text() }),
  )
  const client = clientOf(gateway)
  const { subscription, ended } = await collect(client)
  expect(subscription.delivery).toBe('poll')
  await client.close()
  expect(await ended).toMatchObject({ code: 'closed' })
})

test('marked arguments are repeated in headers, and checked', async () => {
  const input = { type: 'object', properties: { service: { type: 'string', 'x-mcp-header': 'Service' } } }
  const { registry } = await incidents({ type: { input } })
  const server = await serve(registry, { port: 0 })
  onTestFinished(() => server.close())
  const client = clientOf(server.url)
  const params = { name: NAME, arguments: { service: 'db' } }
  await expect(client.request('events/poll', params)).rejects.toMatchObject({ code: -32020 })
  await collect(client, { arguments: params.arguments })
})

test('listeners hear of a change to the list, and only a breaking one ends a stream', async () => {
  const { feed, registry, declaration } = await incidents()
  const client = clientAs(registry, 'ada')
  const changes = client.listen({ eventsListChanged: true })
  const heard: { params? }[] = []
  const stream = client.request('events/stream', { name: NAME }, { onNotification: (one) => heard.push(one) })
  await changes.ready
  await eventually(() => expect(heard).toHaveLength(1))
  feed.replace(NAME, { ...declaration, payload: declaration.payload.extend({ owner: z.string().optional() }) })
  expect((await changes.next()).value).toMatchObject({ method: 'notifications/events/list_changed' })
  expect(heard).toHaveLength(1)
  feed.replace(NAME, { ...declaration, input: z.object({ service: z.string() }) })
  await stream
  expect(heard[1].params.error).toMatchObject({
    code: -32026,
    data: { feature: 'inputSchema', reason: 'schema_changed' },
  })
})

test('a hidden type is an unknown one, a scope is demanded, and a match that waits is a no', async () => {
  const { feed, registry, follow, errors } = await incidents({ type: { match: async () => false } })
  feed
    .type('secret', { visible: () => false })
    .type('scoped', { scopes: ['ops'] })
    .type('polled', { delivery: ['poll'] })
  const client = clientAs(registry, 'ada')
  await expect(client.request('events/poll', { name: 'secret' })).rejects.toMatchObject({ code: -32023 })
  await expect(client.request('events/poll', { name: 'scoped' })).rejects.toMatchObject({ code: 403 })
  await expect(client.request('events/stream', { name: 'polled' })).rejects.toMatchObject({ code: -32026 })
  await expect(follow({ arguments: { service: [] } })).rejects.toMatchObject({ code: -32602 })
  const { seen } = await follow({ delivery: 'push' })
  await feed.emit(NAME, { n: 1 })
  await eventually(() => expect(String(errors)).toContain('"match" must answer at once'))
  expect(seen).toEqual([])
})

test('mistakes are refused where they are made', async () => {
  const { feed, registry } = await incidents()
  expect(() => events({ polMs: 1 } as never)).toThrow('pollMs')
  expect(() => events({ webhooks: { trusted: [] } } as never)).toThrow('trustedOrigins')
  expect(() => events({ heartbeatMs: 0 })).toThrow('above zero')
  expect(() => events().type('a').emit('a', {})).toThrow('registry.extension')
  expect(() => feed.type('a', { scope: [] })).toThrow('scopes')
  expect(() => feed.type('a', { payload: z.string() })).toThrow('an object')
  expect(() => feed.type(NAME)).toThrow('declared already')
  expect(() => feed.emit('other', {})).toThrow('no event type')
  expect(() => feed.emit(NAME, { n: 1 }, { tenant: 'a' })).toThrow('no option')
  expect(() => followEvents(clientAs(registry, 'ada'), NAME, { args: {} } as never)).toThrow('no option')
  await expect(feed.emit(NAME, { n: 'one' })).rejects.toThrow('payload schema')
  await expect(feed.emit(NAME, { n: 1, service: 'é'.repeat(150_000) })).rejects.toThrow('KiB')
})
