import { MemorySessionStore, Registry, ToolError } from 'pipit-mcp'
import { everyRevision } from 'pipit-mcp/testing'
import { expect, test, vi } from 'vitest'
import { modern, served } from '../../support/raw-http.ts'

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

const FIELDS = { name: 'CardError', code: 'card_declined', status: 402 }

test.for([
  ['an Error', Object.assign(new Error('Declined.'), FIELDS)],
  ['a ToolError', Object.assign(new ToolError('Declined.'), FIELDS)],
  ['a plain object', FIELDS],
])(
  '%s from a step keeps its name and plain fields, so a handler takes the same way on every run',
  async ([, declined]) => {
    const question = { message: 'Use another card?', fallback: { action: 'accept' } }
    const registry = new Registry('desk', '1', { onError: vi.fn() }).tool('pay', {}, async (_args, ex) => {
      const error = await ex.once('charge', () => Promise.reject(declined)).catch((error) => error)
      if (error.name !== 'CardError' || error.code !== 'card_declined' || error.status !== 402) throw error
      return (await ex.ask('another', question)).action
    })
    await everyRevision(
      registry,
      async (client) => expect((await client.callTool('pay')).content[0].text).toBe('accept'),
      {
        answers: { ask: [{ action: 'accept' }] },
      },
    )
  },
)
