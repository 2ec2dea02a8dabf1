// Many open streams of both eras, a tenth of them never read, with notifications flowing.
import assert from 'node:assert/strict'
import { createParser } from 'eventsource-parser'
import { atRest, eventually, inParallel, measure, withBystander, withServer } from './target.js'
import { hangUp, jsonOf, modern, openSession } from './wire.js'

const NEWS = 'note://news'
/** Some of the unread streams also watch this. It changes until long after the system's buffers are full. */
const FLOOD = `note://${'x'.repeat(2000)}`
const ROUNDS = 20

async function open(url, isModern, uris) {
  if (isModern) return modern(url, 'subscriptions/listen', { notifications: { resourceSubscriptions: uris } })
  const session = await openSession(url)
  for (const uri of uris)
    assert.deepEqual((await jsonOf(await session.request('resources/subscribe', { uri }))).result, {})
  return session.listen()
}

export function streams({ count, flooded }) {
  return withServer({}, ({ url, client }) =>
    withBystander(url, async () => {
      const before = await measure(client)
      const responses = []
      const heard = new Map()
      await inParallel(count, 50, async (n) => {
        const isRead = n % 10 > 0
        const response = await open(url, n % 3 > 0, !isRead && n < flooded * 10 ? [NEWS, FLOOD] : [NEWS])
        assert.equal(response.headers['content-type'], 'text/event-stream')
        responses.push(response)
        if (!isRead) return
        heard.set(n, 0)
        const onEvent = ({ data }) => data.includes(`"uri":"${NEWS}"`) && heard.set(n, heard.get(n) + 1)
        response.setEncoding('utf8').on('data', createParser({ onEvent }).feed)
      })
      const opened = await measure(client)

      for (let round = 0; round < ROUNDS; round++) await client.callTool('change', { uri: NEWS, times: 1 })
      await eventually(() => assert.deepEqual(new Set(heard.values()), new Set([ROUNDS])))

      // What waits for a stream that is not read is merged, so the flood adds only what the hub retains of it.
      const sent = 5000
      for (let burst = 0; burst < sent / 50; burst++) await client.callTool('change', { uri: FLOOD, times: 50 })
      const flood = await measure(client)
      assert.ok(flood.heapMiB - opened.heapMiB < 10 + flooded / 4 + (sent * 2 * FLOOD.length) / 2 ** 20)

      responses.forEach(hangUp)
      const after = await atRest(client)
      assert.ok(after.heapMiB - before.heapMiB < 10 + count / 1000 + (sent * 2 * FLOOD.length) / 2 ** 20)
      return {
        streams: count,
        'notifications checked': heard.size * ROUNDS,
        'heap for each stream, KiB': ((opened.heapMiB - before.heapMiB) * 1024) / count,
        'unread streams flooded': flooded,
        'heap before, when open, and after, MiB': [before.heapMiB, opened.heapMiB, after.heapMiB],
        'peak resident, MiB': after.peakMiB,
      }
    }),
  )
}
