import { Registry } from 'pipit-mcp'
import { expect, test } from 'vitest'
import { http, initializeRequest, MODERN, modern, modernRequest, served, session } from '../support/raw-http.ts'
import { heapMiB } from './heap.ts'

test('an open stream does not keep the request that opened it', async () => {
  const { url } = await served(new Registry('test', '1'))
  const meta = { padding: 'x'.repeat(2 ** 20) }
  const before = heapMiB()
  for (let count = 0; count < 30; count++) {
    await (await modern(url, 'subscriptions/listen', { notifications: {} }, { meta })).next()
  }
  expect(heapMiB() - before).toBeLessThan(15)
})

test('the id that it does keep is bounded', async () => {
  const { url } = await served(new Registry('test', '1'))
  const headers = { 'mcp-protocol-version': MODERN, 'mcp-method': 'subscriptions/listen' }
  const body = { ...modernRequest('subscriptions/listen', { notifications: {} }), id: 'x'.repeat(2049) }
  expect((await http(url, { headers, body })).json?.error.message).toMatch(/within 2048 characters/)
})

test("a legacy stream does not keep its session's record", async () => {
  const { url } = await served(new Registry('test', '1'))
  const body = initializeRequest('2025-11-25')
  // 60 KiB of text, and over a megabyte once parsed.
  body.params.capabilities = { experimental: { list: Array(20_000).fill({}) } }
  const before = heapMiB()
  for (let count = 0; count < 100; count++) {
    const headers = { 'mcp-session-id': (await http(url, { body })).headers['mcp-session-id'] }
    expect((await http(url, { method: 'GET', headers })).status).toBe(200)
  }
  expect(heapMiB() - before).toBeLessThan(60)
})

test('what one caller watches is bounded, and one that watches little is still taken', async () => {
  const limits = { messageBytes: 20_000 }
  const { url } = await served(new Registry('test', '1', { limits }).resource('book://{id}', {}, () => ''))
  const uris = Array.from({ length: 100 }, (_, id) => `book://${id}`.padEnd(144, '-'))
  const listen = (resourceSubscriptions) =>
    modern(url, 'subscriptions/listen', { notifications: { resourceSubscriptions } })
  const legacy = await session(url)
  const outgrowing = await legacy.get()

  const streams = []
  for (let count = 0; count < 10; count++) streams.push(await listen(uris))
  expect(streams.map(({ status }) => status)).toEqual([...Array(4).fill(200), ...Array(6).fill(503)])
  expect(streams[9].json.error.message).toMatch(/16 times limits.messageBytes/)
  expect((await listen(uris.slice(0, 10))).status).toBe(200)

  for (const uri of uris) await legacy.request('resources/subscribe', { uri })
  await outgrowing.rest()
  expect((await legacy.get()).status).toBe(503)

  for (const stream of streams.slice(0, 4)) stream.hangUp()
  await expect.poll(async () => (await legacy.get()).status).toBe(200)
})
