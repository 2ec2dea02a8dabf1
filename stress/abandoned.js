// Clients that begin something and never come back. Memory must level off, at the server's caps.
import assert from 'node:assert/strict'
import { inParallel, measure, withBystander, withServer } from './target.js'
import { hangUp, jsonOf, modern, openSession } from './wire.js'

const CONFIRM = { name: 'confirm', arguments: { text: 'Sure?' } }

/** About 60 kB of JSON that takes twenty times as much once parsed. */
const DENSE = { experimental: { list: Array(20_000).fill({}) } }

const ABANDON = {
  sessions: (url) => openSession(url),
  'sessions with large handshakes': (url) => openSession(url, undefined, DENSE),
  async 'modern questions'(url) {
    assert.equal((await jsonOf(await modern(url, 'tools/call', CONFIRM))).result.resultType, 'input_required')
  },
  async 'legacy questions'(url) {
    // These sessions are used, so a store that is full of them refuses the next.
    const session = await openSession(url).catch((error) => assert.equal(error.code, 429, error.message))
    if (!session) return
    const response = await session.request('tools/call', CONFIRM)
    assert.equal(response.headers['content-type'], 'text/event-stream')
    hangUp(response)
  },
}

/** `count` must be large enough to reach the caps within its first three quarters. */
export function abandoned({ what, count, settings = {} }) {
  return withServer(settings, ({ url, client }) =>
    withBystander(url, async () => {
      const heaps = [await measure(client)]
      for (const share of [0.75, 0.25]) {
        await inParallel(count * share, 32, () => ABANDON[what](url))
        heaps.push(await measure(client))
      }
      const [before, full, end] = heaps.map(({ heapMiB }) => heapMiB)
      // A full store holds between 80% and 90% of its cap.
      assert.ok(end - full < 2 + (full - before) / 7, `The heap went on growing: ${before}, ${full}, ${end} MiB.`)
      return {
        [what]: count,
        'heap before, at three quarters, and at the end, MiB': [before, full, end],
        'peak resident, MiB': heaps[2].peakMiB,
      }
    }),
  )
}
