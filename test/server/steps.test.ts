import { MemorySessionStore, Registry } from 'pipit-mcp'
import { expect, test, vi } from 'vitest'
import { modern, served } from '../support/raw-http.ts'

const YES = { action: 'accept' }
const confirm = (ex) => ex.ask('confirm', { message: 'Book?' })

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
