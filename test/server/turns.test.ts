import { AsyncLocalStorage } from 'node:async_hooks'
import { Client, fetchHandler, Registry } from 'pipit-mcp'
import { expect, onTestFinished, test, vi } from 'vitest'

const URL = 'http://127.0.0.1/mcp'

/** Sends each request with its length stated, as a server's requests have it. */
const through = (handler) => (url, init) => {
  const headers = { ...Object.fromEntries(new Headers(init.headers)), 'content-length': `${init.body.length}` }
  return handler(new Request(url, { ...init, headers }))
}

test('requests that are handled together each keep the async context that they came in', async () => {
  const user = new AsyncLocalStorage()
  await using handler = fetchHandler(new Registry('t', '1').tool('whoami', {}, () => user.getStore()))
  const names = Array.from({ length: 40 }, (_, index) => `user ${index}`)
  const clients = names.map(
    (name) => new Client(URL, { fetch: through((request) => user.run(name, handler, request)) }),
  )
  onTestFinished(() => Promise.all(clients.map((client) => client.close())))

  const results = await Promise.all(clients.map((client) => client.callTool('whoami')))
  expect(results.map(({ content }) => content[0].text)).toEqual(names)
})

test('a fetch handler answers while a test has faked the timers', async () => {
  await using handler = fetchHandler(new Registry('t', '1').tool('one', {}, () => 1))
  await using client = new Client(URL, { fetch: through(handler) })
  vi.useFakeTimers()
  onTestFinished(() => void vi.useRealTimers())
  expect((await client.callTool('one')).content).toEqual([{ type: 'text', text: '1' }])
})
