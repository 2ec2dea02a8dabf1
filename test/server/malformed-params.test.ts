import { Registry } from 'pipit-mcp'
import { expect, test } from 'vitest'
import { http, MODERN, served } from '../support/raw-http.ts'

test.each([
  ['a modern request, which so has no _meta', { id: 1, method: 'tools/list' }, { 'mcp-protocol-version': MODERN }],
  ['a notification, whose sender reads only the status', { method: 'notifications/cancelled' }, {}],
])('params that are not an object get a 400 for %s', async (_what, message, headers) => {
  const { url } = await served(new Registry('desk', '1'))
  const { status, json } = await http(url, { headers, body: { jsonrpc: '2.0', ...message, params: [] } })
  expect([status, json.error.code]).toEqual([400, -32602])
})
