import { createClient } from 'redis'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { KINDS } from '../support/databases.ts'
import { describeOn, heard, newPrefix, opened } from './backends.ts'
import { relayTo } from './relay.ts'

const HOUR = 3_600_000

const writes = ({ hub, sessionStore }) => [
  hub.publish('other', 0),
  sessionStore.create('new', 0, HOUR),
  sessionStore.compareAndSet('key', 1, 0, HOUR),
  sessionStore.touch('key', 2 * HOUR),
  sessionStore.delete('key'),
]
const reads = ({ hub, sessionStore }) => [hub.head(), hub.read('topic'), heard(hub, 'topic'), sessionStore.get('key')]

async function expectAllRejected(calls) {
  for (const { reason } of await Promise.allSettled(calls)) expect(reason?.message).toMatch(/could not be used/)
}

for (const kind of KINDS) {
  describeOn(kind, (database) => {
    test('rejects while the database is down, then recovers with nothing lost', async () => {
      const options = { prefix: newPrefix(), timeoutMs: 1000 }
      const [a, b] = [await opened(kind, database().target, options), await opened(kind, database().target, options)]
      const list = await heard(b.hub, 'topic')
      await a.sessionStore.create('key', 'kept', HOUR)
      await a.hub.publish('topic', 1)

      await database().stop()
      await expectAllRejected([...writes(a), ...(kind === 'sqlite' ? [] : reads(a))])
      await database().start()

      await a.hub.publish('topic', 2)
      await expect.poll(() => list).toEqual([1, 2])
      expect(await b.sessionStore.get('key')).toEqual({ value: 'kept', version: 1 })
      expect(await b.sessionStore.get('new')).toBeUndefined()
    })

    test("refuses to hold more than 256 MiB of events that wait, but still takes a quiet topic's", async () => {
      const { hub } = await opened(kind, database().target, { prefix: newPrefix(), timeoutMs: 1000 })
      await database().stop()
      onTestFinished(() => database().start())
      const data = 'x'.repeat(16 * 2 ** 20)
      const flood = Array.from({ length: 17 }, () => hub.publish('topic', data))
      const results = await Promise.allSettled([...flood, hub.publish('quiet', 1)])
      expect(results.at(-2).reason.message).toMatch(/already waiting/)
      expect(results.at(-1).reason.message).toMatch(/could not be used/)
    })

    if (kind === 'sqlite') return

    async function behindRelay(options = {}) {
      const shared = { prefix: newPrefix(), ...options }
      const relay = await relayTo(database().target)
      const onError = vi.fn()
      const far = await opened(kind, relay.target, { ...shared, timeoutMs: 1000, onError })
      const near = await opened(kind, database().target, shared)
      const list = await heard(far.hub, 'topic')
      await near.hub.publish('topic', 1)
      await expect.poll(() => list).toEqual([1])
      return { relay, far, near, list, onError }
    }

    test.each(['cut', 'silence'])('after a %s of the line a listener catches up', async (fault) => {
      const { relay, far, near, list, onError } = await behindRelay()
      await near.sessionStore.create('key', 'kept', HOUR)
      relay[fault]()
      await near.hub.publish('topic', 2)
      await expectAllRejected([...reads(far), ...writes(far)])
      await expect.poll(() => onError.mock.calls.length).toBe(1)
      relay.mend()
      await expect.poll(() => list).toEqual([1, 2])
      await expect.poll(() => far.sessionStore.get('key')).toEqual({ value: 'kept', version: 1 })
    })

    describe('a listener cut off past retention is told of the gap', () => {
      test('before the events that remain', async () => {
        const { relay, near, list } = await behindRelay({ maxEvents: 2 })
        relay.cut()
        for (const n of [2, 3, 4]) await near.hub.publish('topic', n)
        relay.mend()
        await expect.poll(() => list).toEqual([1, 'gap', 3, 4])
      })

      test('when none remain', async () => {
        const { relay, near, list } = await behindRelay({ maxAgeMs: 1000, sweepMs: 100 })
        relay.cut()
        await near.hub.publish('topic', 2)
        await expect.poll(async () => (await near.hub.read('topic')).events).toEqual([])
        relay.mend()
        await expect.poll(() => list).toEqual([1, 'gap'])
      })
    })

    test('a thousand listeners share one reader, and a thousand touches a few round trips', async () => {
      const { relay, far, near } = await behindRelay()
      const keys = Array.from({ length: 1000 }, (_, n) => `key${n}`)
      const before = relay.packets
      const lists = await Promise.all(keys.map((key) => heard(far.hub, key)))
      await Promise.all(keys.map((key) => far.sessionStore.touch(key, HOUR)))
      await near.hub.publish('key999', 1)
      await expect.poll(() => lists[999]).toEqual([1])
      expect(relay.connections()).toBeLessThanOrEqual(kind === 'redis' ? 2 : 6)
      expect(relay.packets - before).toBeLessThan(100)
    })

    if (kind !== 'redis') return

    test('a Redis that has lost its data tells listeners and old cursors of the gap', async () => {
      const { far, near, list } = await behindRelay()
      const cursor = await near.hub.head()
      const client = await createClient({ url: database().target }).connect()
      await client.flushAll()
      await client.scriptFlush()
      client.destroy()
      await near.hub.publish('topic', 2)
      await expect.poll(() => list).toEqual([1, 'gap', 2])
      expect((await far.hub.read('topic', cursor)).gap).toBe(true)
    })
  })
}
