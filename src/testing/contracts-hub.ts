import assert from 'node:assert/strict'
import { checkOptions } from '../runtime/options.ts'
import { pause } from '../runtime/timers.ts'
import type { Hub, HubEvent } from '../state/hub.ts'
import { awkwardNames, awkwardValues, type ContractCase, casesOf, type OpenWorker, type Rule } from './contracts.ts'

const PATIENCE_MS = 20_000

async function until(what: string, holds: () => unknown): Promise<void> {
  const deadline = Date.now() + PATIENCE_MS
  while (!(await holds())) {
    assert.ok(Date.now() < deadline, `Waited in vain for ${what}.`)
    await pause(5)
  }
}

function dataOf(events: readonly HubEvent[]): unknown[] {
  return events.map((event) => event.data)
}

function numbers(length: number): number[] {
  return Array.from({ length }, (_, n) => n)
}

interface Follower {
  readonly events: readonly HubEvent[]
  stop(): void
  /** Waits for so many events, and stops. */
  take(count: number): Promise<HubEvent[]>
}

async function follow(hub: Hub, topic: string): Promise<Follower> {
  const events: HubEvent[] = []
  let gaps = 0
  const stop = await hub.subscribe(topic, { event: (event) => events.push(event), gap: () => gaps++ })
  return {
    events,
    stop,
    async take(count) {
      await until(`${count} events`, () => events.length >= count || gaps).finally(stop)
      assert.equal(gaps, 0, 'A listener that kept up was told of a gap.')
      return events
    },
  }
}

const RULES: Record<string, Rule<Hub>> = {
  async 'a new topic is empty'(a, b, topic) {
    for (const page of [await b.read(topic), await b.read(topic, await a.head())]) {
      assert.deepEqual([page.events, page.gap], [[], false])
    }
  },

  async "one worker's events keep the order of the calls, awaited or not"(a, b, topic) {
    const follower = await follow(b, topic)
    await Promise.all(numbers(600).map((n) => a.publish(topic, n)))
    assert.deepEqual(dataOf(await follower.take(600)), numbers(600))
    assert.deepEqual(dataOf((await b.read(topic)).events), numbers(600))
  },

  async 'a read with a limit gives the oldest events, and at least that many'(a, b, topic) {
    const head = await a.head()
    for (const n of numbers(5)) await a.publish(topic, n)
    assert.deepEqual(dataOf((await b.read(topic, head, 3)).events).slice(0, 3), numbers(3))
  },

  async 'a cursor is plain text, and resumes on any worker'(a, b, topic) {
    for (const n of numbers(3)) await a.publish(topic, n)
    const { events } = await a.read(topic)
    assert.equal(events.length, 3)
    for (const [n, { cursor }] of events.entries()) {
      assert.match(cursor, /^[!-~]+$/)
      const page = await b.read(topic, cursor)
      assert.deepEqual([page.events, page.gap], [events.slice(n + 1), false])
    }
  },

  async 'the head parts earlier events from later ones, in every topic'(a, b, topic) {
    const topics = [`${topic}1`, `${topic}2`]
    for (const topic of topics) await a.publish(topic, 'earlier')
    const head = await b.head()
    for (const topic of topics) await a.publish(topic, 'later')
    assert.match(head, /^[!-~]+$/)
    for (const topic of topics) {
      const page = await a.read(topic, head)
      assert.deepEqual([dataOf(page.events), page.gap], [['later'], false])
    }
  },

  async 'a cursor that the hub never gave is a gap'(a, _b, topic) {
    await a.publish(topic, 1)
    for (const cursor of ['', 'nonsense', '-1', '1e99', '\u0000', '9'.repeat(40), '1234567890123456']) {
      assert.equal((await a.read(topic, cursor)).gap, true, `No gap for the cursor ${JSON.stringify(cursor)}.`)
    }
  },

  async 'a listener hears its own topic, from when it subscribes until it stops'(a, b, topic) {
    const first = await follow(b, topic)
    await a.publish(topic, 1)
    const second = await follow(b, topic)
    await a.publish(`${topic}other`, 'other')
    await b.publish(topic, 2)
    await first.take(2)
    first.stop()
    await a.publish(topic, 3)
    assert.deepEqual(dataOf(await second.take(2)), [2, 3])
    assert.deepEqual(dataOf(first.events), [1, 2])
  },

  async 'what a listener publishes reaches every listener in order'(a, _b, topic) {
    const stop = await a.subscribe(topic, { event: ({ data }) => data === 1 && a.publish(topic, 2), gap() {} })
    const follower = await follow(a, topic)
    await a.publish(topic, 1)
    assert.deepEqual(dataOf(await follower.take(2).finally(stop)), [1, 2])
  },

  async 'with workers publishing at once, all see one order, and no event appears behind a cursor'(a, b, topic) {
    const followers = [await follow(a, topic), await follow(b, topic)]
    const paged: HubEvent[] = []
    const start = await a.head()
    const publishing = [a, b, a, b].map(async (hub, worker) => {
      for (const n of numbers(50)) await hub.publish(topic, [worker, n])
    })
    const paging = until('200 events, page by page', async () => {
      return paged.push(...(await b.read(topic, paged.at(-1)?.cursor ?? start)).events) >= 200
    })
    await Promise.all([...publishing, paging])
    assert.deepEqual(paged, (await a.read(topic)).events)
    for (const follower of followers) assert.deepEqual(await follower.take(200), paged)
  },

  async 'data comes back as JSON gives it, copied when it is published'(a, b, topic) {
    const follower = await follow(b, topic)
    const changing = { n: 1 }
    const values = [...awkwardValues(), [changing, { n: 1 }]]
    const published = values.map(([given]) => a.publish(topic, given))
    changing.n = 2
    await Promise.all(published)
    const expected = values.map(([, value]) => value)
    assert.deepEqual(dataOf(await follower.take(values.length)), expected)
    assert.deepEqual(dataOf((await b.read(topic)).events), expected)
  },

  async 'an event of 16 MiB keeps its place'(a, b, topic) {
    const follower = await follow(b, topic)
    const sent = ['before', 'x'.repeat(16 * 2 ** 20), 'after']
    await Promise.all(sent.map((data) => a.publish(topic, data)))
    for (const events of [await follower.take(3), (await b.read(topic)).events]) {
      assert.deepEqual(
        events.map(({ data }, n) => data === sent[n]),
        [true, true, true],
      )
    }
  },

  async 'any string is a topic of its own'(a, b, topic) {
    const topics = awkwardNames(topic)
    const followers = await Promise.all(topics.map((topic) => follow(b, topic)))
    await Promise.all(topics.map((topic, n) => a.publish(topic, n)))
    for (const [n, topic] of topics.entries()) assert.deepEqual(dataOf((await b.read(topic)).events), [n])
    for (const [n, follower] of followers.entries()) assert.deepEqual(dataOf(await follower.take(1)), [n])
  },
}

function overflowRule(maxEvents: number): Rule<Hub> {
  return async (a, b, topic) => {
    const start = await a.head()
    const sent = numbers(2 * maxEvents)
    await Promise.all(sent.map((n) => a.publish(topic, n)))
    await until('old events to go', async () => (await b.read(topic)).events[0]?.data !== 0)
    assert.equal((await b.read(topic, start)).gap, true)
    const { events, gap } = await b.read(topic)
    assert.deepEqual([dataOf(events), gap], [sent.slice(-events.length), false])
    assert.equal((await b.read(topic, events.at(-1)?.cursor)).gap, false)
  }
}

/**
 * The rules that every `Hub` keeps, as cases for any test runner. The hub must retain 1,000 events and 20 MiB.
 * Give `maxEvents`, its cap on events, to check also what a reader is told past retention.
 */
export function hubContract(
  open: OpenWorker<{ hub: Hub }>,
  options: { maxEvents?: number | undefined } = {},
): ContractCase[] {
  checkOptions('hubContract', options, { maxEvents: true })
  const { maxEvents } = options
  const overflow = maxEvents && { 'a cursor older than retention is a gap': overflowRule(maxEvents) }
  return casesOf(open, 'hub', { ...RULES, ...(overflow || {}) })
}
