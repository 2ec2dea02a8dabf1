import fc from 'fast-check'
import { MemoryHub, ServerError } from 'pipit-mcp'
import { expect, test } from 'vitest'
import { clientAs, incidents, NAME, range, SECRET } from '../extensions/events/setting.ts'
import { editJson, jsonEdits } from './mutations.ts'
import { runs } from './runs.ts'

test('a damaged request for events is served or refused, and never an internal error', async () => {
  // No webhook leaves this process, whatever becomes of its URL.
  const webhooks = { fetch: async (_url, { body }) => new Response(body) }
  const { feed, registry, errors } = await incidents({ webhooks })
  const client = clientAs(registry, 'ada')
  const { cursor } = await client.request('events/poll', { name: NAME })
  await feed.emit(NAME, { n: 1, service: 'db' })
  const delivery = { mode: 'webhook', url: 'https://hooks.example/', secret: SECRET }
  const counts = { maxAgeMs: 60_000, maxEvents: 5, heartbeatMs: 5000, ttlMs: 60_000 }
  const valid = { name: NAME, arguments: { service: 'db' }, cursor, delivery, ...counts }
  const methods = fc.constantFrom('list', 'poll', 'stream', 'subscribe', 'unsubscribe')
  await fc.assert(
    fc.asyncProperty(methods, jsonEdits, async (method, edits) => {
      const stream = new AbortController()
      const options = { signal: stream.signal, onNotification: () => stream.abort() }
      await client.request(`events/${method}`, editJson(valid, edits), options).catch((error) => {
        if (!stream.signal.aborted)
          expect(error instanceof ServerError && error.code !== -32603, error.message).toBe(true)
      })
    }),
    runs(400),
  )
  expect(errors).toEqual([])
})

test('however polls and emits interleave over a small hub, an event is given once and in order, or a gap is told', async () => {
  const steps = fc.array(fc.record({ emits: fc.nat(12), maxEvents: fc.integer({ min: 1, max: 6 }) }), { maxLength: 12 })
  const { feed, registry } = await incidents({ registry: { hub: new MemoryHub({ maxEvents: 10 }) } })
  const client = clientAs(registry, 'ada')
  await fc.assert(
    fc.asyncProperty(steps, async (steps) => {
      const poll = (more) => client.request('events/poll', { name: NAME, arguments: { service: 'db' }, ...more })
      let { cursor } = await poll({})
      let [emitted, expected, mayJump] = [0, 0, false]
      for (const { emits, maxEvents } of [...steps, { emits: 0, maxEvents: 100 }]) {
        for (const place of range(emits)) await feed.emit(NAME, place % 3 ? { n: emitted++, service: 'db' } : { n: -1 })
        const page = await poll({ cursor, maxEvents })
        cursor = page.cursor
        mayJump ||= page.truncated === true
        for (const { data } of page.events as { data }[]) {
          expect(mayJump ? data.n >= expected : data.n === expected).toBe(true)
          expected = data.n + 1
          mayJump = false
        }
      }
      expect(mayJump || expected === emitted).toBe(true)
    }),
    runs(100),
  )
})
