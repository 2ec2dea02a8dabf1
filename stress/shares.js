// One caller tries to take all of a shared limit, at its default. Another, at another address, must still get theirs.
import assert from 'node:assert/strict'
import { inParallel, measure, withBystander, withServer } from './target.js'
import { hangUp, jsonOf, modern, openSession } from './wire.js'

const FLOODER = { 'x-forwarded-for': '198.51.100.1' }
const OTHER = { 'x-forwarded-for': '198.51.100.2' }
const WITH_TASKS = { extensions: { 'io.modelcontextprotocol/tasks': {} } }

const isStream = ({ headers }) => headers['content-type'] === 'text/event-stream'

/** For each limit: how often the flood tries, how one try takes a place, and whether its response shows that it got one. */
export const BOUNDS = {
  calls: {
    tries: 4000,
    async take(url, sender) {
      const session = await openSession(url, '2025-06-18', {}, sender)
      return session.request('tools/call', { name: 'wait', _meta: { progressToken: 1 } })
    },
    isTaken: isStream,
  },
  streams: {
    tries: 12_000,
    take: (url, sender) => modern(url, 'subscriptions/listen', { notifications: {} }, sender),
    isTaken: isStream,
  },
  questions: {
    tries: 4000,
    async take(url, sender) {
      const session = await openSession(url, '2025-06-18', undefined, sender)
      return session.request('tools/call', { name: 'confirm', arguments: { text: 'Sure?' } })
    },
    isTaken: isStream,
  },
  unread: {
    tries: 60,
    take: (url, sender) => modern(url, 'tools/call', { name: 'large' }, sender),
    isTaken: ({ headers }) => Number(headers['content-length']) > 8_000_000,
  },
  tasks: {
    tries: 12_000,
    take: (url, sender) => modern(url, 'tools/call', { name: 'task' }, sender, WITH_TASKS),
    isTaken: async (response) => (await jsonOf(response)).result?.resultType === 'task',
  },
}

export function shares(bound) {
  const { tries, take, isTaken } = BOUNDS[bound]
  return withServer({ trustProxy: true, isShared: true }, ({ url, client }) =>
    withBystander(url, async () => {
      const held = []
      await inParallel(tries, 10, async () => {
        const response = await take(url, FLOODER)
        if (await isTaken(response)) held.push(response)
        else response.resume()
      })
      assert.ok(held.length > 0 && held.length < tries, `The flood got ${held.length} places in ${tries} tries.`)
      for (let count = 0; count < 3; count++)
        assert.ok(await isTaken(await take(url, OTHER)), 'Another caller was refused.')
      const { heapMiB, peakMiB } = await measure(client)
      // A task's response has ended, and its connection may be serving another request by now.
      held.filter(({ complete }) => !complete).forEach(hangUp)
      return { tries, 'places that the flood got': held.length, 'heap, MiB': heapMiB, 'peak resident, MiB': peakMiB }
    }),
  )
}
