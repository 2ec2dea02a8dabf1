import { fetchHandler, Registry } from 'pipit-mcp'
import { basic, bearer } from 'pipit-mcp/auth'
import { afterEach, beforeEach, expect, test, vi } from 'vitest'
import { modernRequest } from './guarded.ts'

beforeEach(() => vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] }))
afterEach(() => vi.useRealTimers())

test.each([
  ['a key that is withdrawn', bearer, 'Bearer key', undefined],
  ['a password that has changed', basic, `Basic ${btoa('ada:password')}`, undefined],
  ['a key that has lost a scope', bearer, 'Bearer key', { subject: 'ada', scopes: [] }],
])('the stream of %s ends within a minute, but not for an outage', async (_name, policy, authorization, later) => {
  const verify = vi.fn(() => ({ subject: 'ada', scopes: ['read'] }))
  const handle = fetchHandler(
    new Registry('notes', '1').tool('read', {}, () => ''),
    { auth: policy({ verify }) },
  )
  const params = { notifications: { toolsListChanged: true } }
  const response = await handle(
    modernRequest('http://localhost/mcp', 'subscriptions/listen', params, { authorization }),
  )
  const ended = vi.fn()
  const reading = response.text().then(ended)

  await vi.advanceTimersByTimeAsync(60_000)
  verify.mockRejectedValue(new Error('The database is down.'))
  await vi.advanceTimersByTimeAsync(60_000)
  expect([verify.mock.calls.length, ended.mock.calls.length]).toEqual([3, 0])

  verify.mockReturnValue(later)
  await vi.advanceTimersByTimeAsync(60_000)
  await reading
})
