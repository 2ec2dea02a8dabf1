import { Registry } from 'pipit-mcp'
import { expect, test } from 'vitest'
import { latch, served, session } from '../support/raw-http.ts'

test('a legacy call that first asks after close() has begun still gets its answer', async () => {
  const [started, closing] = [latch(), latch()]
  const registry = new Registry('desk', '1').tool('book', {}, async (_args, ex) => {
    started.open()
    await closing
    return (await ex.ask('confirm', { message: 'Book?' })).action
  })
  const server = await served(registry, { drainMs: 2000 })
  const client = await session(server.url, '2025-06-18')
  const calling = client.request('tools/call', { name: 'book' })
  await started
  const closed = server.close()
  closing.open()
  const call = await calling
  await client.post({ jsonrpc: '2.0', id: (await call.next()).message.id, result: { action: 'accept' } })
  expect((await call.rest())[0].result.content[0].text).toBe('accept')
  await closed
})
