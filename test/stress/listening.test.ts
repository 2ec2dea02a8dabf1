import { Registry } from 'pipit-mcp'
import { expect, test } from 'vitest'
import { http, MODERN, modern, modernRequest, served } from '../support/raw-http.ts'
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
