import { MemoryHub, MemorySessionStore } from 'pipit-mcp'
import { Webhook } from 'standardwebhooks'
import { expect, test, vi } from 'vitest'
import { clientAs, clientOf, eventually, incidents, NAME, range, SECRET } from './setting.ts'

const subscribe = (client, url, more = {}, secret = SECRET) =>
  client.request('events/subscribe', { name: NAME, delivery: { mode: 'webhook', url, secret }, ...more })

/** An endpoint of the test's own, which echoes challenges and records all else. */
async function recording(options = {}) {
  const setting = await incidents(options)
  const posts: { text; body; headers }[] = []
  const answer = { status: (_body) => 204 }
  setting.receiver.intercept = async (request) => {
    const text = await request.text()
    const body = JSON.parse(text)
    if (body.type === 'verification') return Response.json(body)
    posts.push({ text, body, headers: Object.fromEntries(request.headers) })
    return new Response(null, { status: answer.status(body) })
  }
  const told = () => posts.map(({ body }) => body.type ?? body.data.n)
  return { ...setting, posts, told, answer, client: clientAs(setting.registry, 'ada'), url: setting.receiver.origin }
}

test('a delivery is signed, by both secrets after a rotation, and stops at unsubscribing', async () => {
  const { feed, client, url, posts, registry } = await recording()
  const { id } = await subscribe(client, url)
  const rotated = `whsec_${Buffer.alloc(24, 9).toString('base64')}`
  expect(await subscribe(client, url, {}, rotated)).toMatchObject({ id, deliveryStatus: { active: true } })
  await feed.emit(NAME, { n: 1 })
  await eventually(() => expect(posts).toHaveLength(1))
  const [{ text, headers }] = posts
  for (const secret of [SECRET, rotated])
    expect(new Webhook(secret).verify(text, headers)).toMatchObject({ name: NAME })
  expect(headers['x-mcp-subscription-id']).toBe(id)
  const unsubscribe = (who) => who.request('events/unsubscribe', { name: NAME, delivery: { url } })
  await expect(unsubscribe(clientAs(registry, 'bob'))).rejects.toMatchObject({ code: -32023 })
  await unsubscribe(client)
  await expect(unsubscribe(client)).rejects.toMatchObject({ code: -32023 })
})

test('a refused event is tried again under one id, and a gap is told before the next; 410 is no loss', async () => {
  const { feed, client, url, posts, told, answer } = await recording()
  answer.status = ({ data }) => ({ 0: 500, 1: 410 })[data?.n] ?? 204
  await subscribe(client, url)
  for (const n of range(3)) await feed.emit(NAME, { n })
  await eventually(() => expect(told()).toEqual([0, 0, 0, 'gap', 1, 2]))
  expect(new Set(posts.map(({ headers }) => headers['webhook-id'])).size).toBe(4)
})

test('a receiver that hangs delays no other', async () => {
  const { feed, follow, receiver } = await incidents({ webhooks: { timeoutMs: 600_000 } })
  const [stuck, quick] = [
    await follow({ arguments: { service: 'stuck' } }),
    await follow({ arguments: { service: 'db' } }),
  ]
  receiver.intercept = async (request) => ((await request.text()).includes('stuck') ? new Promise(() => {}) : undefined)
  await feed.emit(NAME, { n: -1, service: 'stuck' })
  for (const n of range(5)) await feed.emit(NAME, { n, service: 'db' })
  await eventually(() => expect(quick.seen).toEqual(range(5)))
  expect(stuck.seen).toEqual([])
})

test('a name that resolves to a private address is refused, and nothing is sent', async () => {
  const fetch = vi.fn()
  const { registry } = await incidents({ webhooks: { resolve: async () => ['10.0.0.1'], fetch } })
  const refusal = { code: -32027, data: { reason: 'connection_refused' } }
  await expect(subscribe(clientAs(registry, 'ada'), 'https://hooks.example/')).rejects.toMatchObject(refusal)
  expect(fetch).not.toHaveBeenCalled()
})

test('a subscription needs a caller, https, a real secret and an echo', async () => {
  const { registry, client, url, receiver } = await recording()
  await expect(subscribe(clientOf(registry), url)).rejects.toMatchObject({ code: -32024 })
  await expect(subscribe(client, url, {}, 'whsec_c2hvcnQ=')).rejects.toMatchObject({ code: -32602 })
  const untrusting = await incidents({ webhooks: { trustedOrigins: [] } })
  await expect(subscribe(clientAs(untrusting.registry, 'ada'), url)).rejects.toMatchObject({ code: -32602 })
  receiver.intercept = () => Response.json({ challenge: 'another' })
  await expect(subscribe(client, url)).rejects.toMatchObject({ data: { reason: 'challenge_failed' } })
})

test("one caller's subscriptions and failed challenges leave room for another's", async () => {
  const { registry, client, url, receiver } = await recording({ webhooks: { perCaller: 2 } })
  await Promise.all(['a', 'b'].map((path) => subscribe(client, `${url}/${path}`)))
  await expect(subscribe(client, `${url}/c`)).rejects.toMatchObject({ code: -32025, data: { limit: 'subscriptions' } })
  const echo = receiver.intercept
  receiver.intercept = () => new Response(null, { status: 404 })
  const refusals = await Promise.all(range(60).map((n) => subscribe(client, `${url}/${n}`).catch(({ data }) => data)))
  expect(refusals.filter(({ limit }) => limit === 'verification')).toHaveLength(10)
  receiver.intercept = echo
  await subscribe(clientAs(registry, 'bob'), url)
})

test('a grant is finite, and ends with the token', async () => {
  const { registry, client, url } = await recording()
  expect((await subscribe(client, url, { ttlMs: null })).refreshBefore).toEqual(expect.any(String))
  const expiresAt = Date.now() + 600_000
  const { refreshBefore } = await subscribe(clientAs(registry, 'bob', { expiresAt }), url)
  expect(Date.parse(refreshBefore)).toBe(expiresAt)
})

test('the next worker takes over from one that has closed, and leaves a later format alone', async () => {
  const shared = { hub: new MemoryHub(), sessionStore: new MemorySessionStore() }
  const { registry, client, url, told } = await recording({ registry: shared })
  const { id } = await subscribe(client, url)
  await eventually(() => expect(shared.sessionStore.get(`event-webhook:${id}`)?.value).toHaveProperty('sender'))
  await registry.close()
  const next = await incidents({ registry: shared, webhooks: { leaseMs: 300, trustedOrigins: [url] } })
  await next.feed.emit(NAME, { n: 1 })
  await eventually(() => expect(told()).toEqual([1]))

  const key = `event-webhook:${id}`
  const { value, version } = shared.sessionStore.get(key) as { value; version }
  expect(value.format).toBe(1)
  shared.sessionStore.compareAndSet(key, version, { format: 2 }, 60_000)
  await expect(subscribe(clientAs(next.registry, 'ada'), url)).rejects.toMatchObject({ code: -32603 })
  expect(shared.sessionStore.get(key)?.value).toEqual({ format: 2 })
})

test('the receiver refuses what is unsigned, stale, too large or for no subscription', async () => {
  const { receiver } = await incidents()
  const route = receiver.webhook.open()
  route.onMessage(() => true)
  async function statusOf({ url = route.url, secret = route.secret, at = new Date(), body = '{}' }) {
    const headers = {
      'webhook-id': 'msg_1',
      'webhook-timestamp': String(Math.floor(at.getTime() / 1000)),
      'webhook-signature': new Webhook(secret).sign('msg_1', at, body),
    }
    return (await receiver.webhook.handler(new Request(url, { method: 'POST', headers, body }))).status
  }
  const cases = [
    {},
    { secret: SECRET },
    { at: new Date(0) },
    { body: ' '.repeat(300_000) },
    { body: '[' },
    { url: receiver.origin },
  ]
  expect(await Promise.all(cases.map(statusOf))).toEqual([204, 401, 401, 413, 400, 503])
})

test("a refreshed subscription is matched against its caller's latest token", async () => {
  const match = (data, _args, principal) => data.service === principal.claims.team
  const { feed, registry, url, told } = await recording({ type: { match } })
  for (const team of ['db', 'web']) await subscribe(clientAs(registry, 'ada', { claims: { team } }), url)
  await feed.emit(NAME, { n: 1, service: 'db' })
  await feed.emit(NAME, { n: 2, service: 'web' })
  await eventually(() => expect(told()).toEqual([2]))
})
