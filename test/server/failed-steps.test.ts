import { Registry, ToolError } from 'pipit-mcp'
import { everyRevision } from 'pipit-mcp/testing'
import { expect, test, vi } from 'vitest'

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
