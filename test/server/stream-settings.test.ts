import { setTimeout as sleep } from 'node:timers/promises'
import { fetchHandler, Registry } from 'pipit-mcp'
import { expect, test } from 'vitest'
import { served, session } from '../support/raw-http.ts'

test.each([0, -1, Number.NaN])('a keepAliveMs of %d is refused, since a timer would take it for 1', (keepAliveMs) => {
  expect(() => fetchHandler(new Registry('desk', '1'), { keepAliveMs })).toThrow('keepAliveMs must be above zero')
})

test('a keepAliveMs of Infinity sends only the first comment', async () => {
  const server = await served(new Registry('desk', '1'), { keepAliveMs: Number.POSITIVE_INFINITY })
  const stream = await (await session(server.url)).get()
  await Promise.all([stream.rest(), sleep(50).then(server.close)])
  expect(stream.comments).toHaveLength(1)
})

test('a session replaces its stale stream even when limits.streams is reached', async () => {
  const client = await session((await served(new Registry('desk', '1', { limits: { streams: 1 } }))).url)
  const stale = await client.get()
  expect((await client.get()).status).toBe(200)
  expect(await stale.rest()).toEqual([])
})
