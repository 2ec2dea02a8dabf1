// A flood of events, with streams that nobody reads beside subscribers who check every event.
import assert from 'node:assert/strict'
import { Client } from 'pipit-mcp'
import { eventsClient, followEvents } from 'pipit-mcp/events'
import { atRest, inParallel, measure, withBystander, withServer } from './target.js'
import { hangUp, modern } from './wire.js'

const BATCH = 500

export function events({ count, unread }) {
  return withServer({ hasEvents: true, kept: 4 * BATCH }, async ({ url, client }) => {
    const before = await measure(client)
    const figures = await withBystander(url, async () => {
      const subscriber = new Client(url, { extensions: [eventsClient()] })
      const subscriptions = ['push', 'poll'].map((delivery) =>
        followEvents(subscriber, 'counted', { delivery, minPollMs: 10 }),
      )
      await Promise.all(subscriptions.map(({ ready }) => ready))
      const streams = []
      await inParallel(unread, 32, async () => streams.push(await modern(url, 'events/stream', { name: 'counted' })))

      for (let first = 0; first < count; first += BATCH) {
        await client.callTool('emit', { first, count: BATCH })
        for (const subscription of subscriptions) {
          for (let n = first; n < first + BATCH; n++) assert.equal((await subscription.next()).value.data.n, n)
        }
      }
      const { heapMiB } = await measure(client)
      assert.ok(heapMiB - before.heapMiB < 16 + unread / 2, `Unread streams hold too much: the heap is ${heapMiB} MiB.`)
      streams.forEach(hangUp)
      await subscriber.close()
      return {
        'events checked': count * subscriptions.length,
        'unread streams': unread,
        'heap with them, MiB': heapMiB,
      }
    })
    const after = await atRest(client)
    return { ...figures, 'heap before and after, MiB': [before.heapMiB, after.heapMiB] }
  })
}
