import { fetchHandler, Registry } from 'pipit-mcp'
import { afterEach, beforeEach, expect, test, vi } from 'vitest'
import { initializeRequest, latch } from '../support/raw-http.ts'

beforeEach(() => void vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] }))
afterEach(() => void vi.useRealTimers())

/** Calls a tool that reports progress and then does `rest`, in a legacy session. Resolves once it has reported. */
async function call(rest) {
  const reported = latch()
  const registry = new Registry('desk', '1').tool('work', {}, async (_, ex) => {
    await ex.progress(1)
    reported.open()
    await rest(ex)
    return 'Done.'
  })
  const handler = fetchHandler(registry)
  const post = (body, session = {}) => {
    const headers = { 'content-type': 'application/json', ...session }
    return handler(new Request('http://localhost/mcp', { method: 'POST', headers, body: JSON.stringify(body) }))
  }
  const { headers } = await post(initializeRequest('2025-11-25'))
  const params = { name: 'work', _meta: { progressToken: 7 } }
  const session = { 'mcp-session-id': headers.get('mcp-session-id') }
  const response = post({ jsonrpc: '2.0', id: 1, method: 'tools/call', params }, session)
  await reported
  return { response }
}

async function textUntil(response, end) {
  let text = ''
  for await (const chunk of response.body) {
    text += Buffer.from(chunk)
    if (text.includes(end)) break
  }
  return text
}

test('a call that ends at once gets its progress and its result in one body, with nothing to resume', async () => {
  const { response } = await call(() => new Promise(setImmediate))
  const text = await (await response).text()
  expect(text).toMatch(/notifications\/progress.*Done\./s)
  expect(text).not.toMatch(/^id:/m)
})

test('a call that goes on has its progress sent after 10 ms, on a stream that can be resumed', async () => {
  const { response } = await call(latch)
  vi.advanceTimersByTime(10)
  expect(await textUntil(await response, 'notifications/progress')).toMatch(/^id: .+\.1$/m)
})

test('a question does not wait, and the progress before it goes first', async () => {
  const { response } = await call((ex) => ex.ask('confirm', { message: 'Go on?' }))
  expect(await textUntil(await response, 'Go on?')).toMatch(/notifications\/progress.*elicitation\/create/s)
})
