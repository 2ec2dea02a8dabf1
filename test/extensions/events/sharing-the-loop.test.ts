// Much work for subscribers is spread over turns of the event loop, in which other callers are served.
import { MemoryHub } from 'pipit-mcp'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { clientAs, eventually, incidents, NAME, range, SECRET } from './setting.ts'

/** About 200 KB, and slow to parse. */
const rows = range(15_000).map((id) => ({ id }))
const ANY_PAYLOAD = { payload: undefined }

/** Gives a function that tells the present turn of the event loop from earlier ones. */
function countTurns() {
  let turns = 0
  const timer = setInterval(() => turns++)
  onTestFinished(() => clearInterval(timer))
  return () => turns
}

test('a poll for many large events reads little more than fits in its page', async () => {
  const hub = new MemoryHub()
  const [emitter, reader] = [0, 1].map(() => incidents({ type: ANY_PAYLOAD, registry: { hub } }))
  const cursor = hub.head()
  for (const n of range(200)) await (await emitter).feed.emit(NAME, { n, text: 'x'.repeat(200_000) })
  const read = vi.spyOn(hub, 'read')
  const client = clientAs((await reader).registry, 'ada')
  const { events } = await client.request('events/poll', { name: NAME, cursor, maxEvents: 1000 })
  expect(events.map(({ data }) => data.n)).toEqual(range(20))
  expect(read.mock.results.flatMap(({ value }) => value.events).length).toBeLessThan(40)
})

describe.each(['emit', 'read'])('with events from %s', (source) => {
  test('a poll that matches few of them takes turns', async () => {
    const turn = countTurns()
    const turns = new Set()
    const all = range(100).map((n) => ({ id: `${n}`, data: { n, rows } }))
    const match = ({ n }) => turns.add(turn()) && n === 99
    const read = source === 'read' ? (cursor) => ({ events: cursor ? all : [], cursor: `${cursor}+` }) : undefined
    const { feed, registry } = await incidents({ type: { ...ANY_PAYLOAD, match, read } })
    const client = clientAs(registry, 'ada')
    const { cursor } = await client.request('events/poll', { name: NAME })
    if (!read) for (const { data } of all) await feed.emit(NAME, data)
    const { events } = await client.request('events/poll', { name: NAME, cursor })
    expect(events.map(({ data }) => data.n)).toEqual([99])
    expect(turns.size).toBeGreaterThan(1)
  })
})

test('many streams take turns, and each gets every event in order', async () => {
  const { feed, registry } = await incidents({ type: ANY_PAYLOAD })
  const client = clientAs(registry, 'ada')
  const turn = countTurns()
  const turns = new Set()
  const streams = range(100).map(() => {
    const seen: unknown[] = []
    function onNotification({ params }) {
      seen.push(params.data?.n ?? 'active')
      if (params.data?.n === 0) turns.add(turn())
    }
    client.request('events/stream', { name: NAME }, { onNotification }).catch(() => {})
    return seen
  })
  await eventually(() => expect(streams.flat()).toHaveLength(100))
  for (const n of range(3)) await feed.emit(NAME, n === 0 ? { n, rows } : { n })
  await eventually(() => expect(streams).toEqual(range(100).map(() => ['active', 0, 1, 2])))
  expect(turns.size).toBeGreaterThan(1)
})

test('many webhooks take turns', async () => {
  const turn = countTurns()
  const sentIn: number[] = []
  async function fetch(_url, { body }) {
    if (body.includes('eventId')) sentIn.push(turn())
    return new Response(body)
  }
  const { feed, registry, receiver } = await incidents({ webhooks: { fetch } })
  const client = clientAs(registry, 'ada')
  for (const n of range(100)) {
    const delivery = { mode: 'webhook', url: `${receiver.origin}/${n}`, secret: SECRET }
    await client.request('events/subscribe', { name: NAME, delivery })
  }
  await feed.emit(NAME, { n: 0 })
  await eventually(() => expect(sentIn).toHaveLength(100))
  sentIn.length = 0
  await feed.emit(NAME, { n: 1 })
  await eventually(() => expect(sentIn).toHaveLength(100))
  expect(new Set(sentIn).size).toBeGreaterThan(3)
})

test.each(['poll', 'stream', 'subscribe', 'unsubscribe'])('events/%s refuses long arguments', async (method) => {
  const { registry, receiver } = await incidents()
  const delivery = { mode: 'webhook', url: receiver.origin, secret: SECRET }
  const params = { name: NAME, arguments: { service: 'x'.repeat(16_384) }, delivery }
  await expect(clientAs(registry, 'ada').request(`events/${method}`, params)).rejects.toThrow('over 16384 characters')
})
