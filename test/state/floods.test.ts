// The floods of `npm run stress`, small. Each throws if the other caller loses a session, handle, task or question.
import { fetchHandler, MemorySessionStore, Registry } from 'pipit-mcp'
import { expect, test } from 'vitest'
import { flood } from '../../stress/flood.js'
import { MODERN, modernRequest } from '../support/raw-http.ts'
import { describeOnEveryBackend } from './backends.ts'

describeOnEveryBackend((open) => {
  test.each(
    [
      { what: 'sessions', count: 40, isRefused: true },
      { what: 'handles', count: 110, isRefused: true },
      { what: 'handshakes', count: 40, isRefused: false },
      { what: 'questions', count: 110, isRefused: false },
    ].flatMap((run) => [false, true].map((isAnonymous) => ({ ...run, isAnonymous }))),
  )("a flood of $what leaves another's work untouched (anonymous: $isAnonymous)", async ({ isRefused, ...run }) => {
    const backends = await open({ maxRecords: 100, maxStoreBytes: 2_000_000 })
    expect((await flood({ backends, lanes: 1, ...run })) > 0).toBe(isRefused)
  })
})

test('anonymous callers are told apart by their addresses, and only the one that floods gets a 429', async () => {
  const registry = new Registry('shop', '1.0', { sessionStore: new MemorySessionStore({ maxRecords: 20 }) })
  const handler = fetchHandler(
    registry.tool('new_cart', {}, async (_, ex) => (await ex.handles.create()).id),
    {
      allowedHosts: ['localhost'],
    },
  )
  const headers = {
    'content-type': 'application/json',
    accept: 'application/json, text/event-stream',
    'mcp-protocol-version': MODERN,
    'mcp-method': 'tools/call',
    'mcp-name': 'new_cart',
  }
  const body = JSON.stringify(modernRequest('tools/call', { name: 'new_cart' }))
  const newCart = (remoteAddress) =>
    handler(new Request('http://localhost/mcp', { method: 'POST', headers, body }), { remoteAddress })

  for (let count = 0; count < 20; count++) await newCart('192.0.2.1')
  const refused = await newCart('192.0.2.1')
  expect([refused.status, (await refused.json()).error.message]).toEqual([
    429,
    expect.stringContaining('maxRecords (20)'),
  ])
  expect((await (await newCart('192.0.2.2')).json()).result.content[0].text).toHaveLength(36)
})
