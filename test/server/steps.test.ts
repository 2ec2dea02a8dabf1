import { MemorySessionStore, Registry } from 'pipit-mcp'
import { connect } from 'pipit-mcp/testing'
import { expect, test, vi } from 'vitest'
import { modern, served } from '../support/raw-http.ts'

const YES = { action: 'accept' }
const confirm = (ex) => ex.ask('confirm', { message: 'Book?' })

test.each([
  ['asks', (ex, charge) => ex.once('charge', () => charge().then(() => confirm(ex)))],
  [
    'starts another step beside a question',
    (ex, charge) => Promise.all([ex.once('charge', () => charge().then(() => ex.once('mail', () => 1))), confirm(ex)]),
  ],
])('a step that %s is cut short, and is not run again', async (_how, book) => {
  const [charge, onError] = [vi.fn(() => new Promise(setImmediate)), vi.fn()]
  const registry = new Registry('desk', '1', { onError }).tool('book', {}, (_args, ex) => book(ex, charge))
  await using client = await connect(registry, { answers: { ask: [YES] } })
  expect((await client.callTool('book')).isError).toBe(true)
  expect(charge).toHaveBeenCalledOnce()
  expect(onError.mock.calls[0][0].message).toContain('"charge" was cut short by a question')
})

test('a retry whose next question could not be stored can be sent again, and keeps its steps', async () => {
  const [sessionStore, charge] = [new MemorySessionStore(), vi.fn()]
  const registry = new Registry('desk', '1', { sessionStore, onError: vi.fn() }).tool('book', {}, async (_args, ex) => {
    await confirm(ex)
    await ex.once('charge', charge)
    await ex.ask('receipt', { message: 'A receipt?' })
  })
  const { url } = await served(registry)
  const call = (params) => modern(url, 'tools/call', { name: 'book', ...params })
  const retry = { requestState: (await call()).json.result.requestState, inputResponses: { confirm: YES } }
  vi.spyOn(sessionStore, 'create').mockRejectedValueOnce(new Error('down'))
  expect((await call(retry)).status).toBe(503)
  expect((await call(retry)).json.result?.inputRequests).toHaveProperty('receipt')
  expect(charge).toHaveBeenCalledOnce()
})
