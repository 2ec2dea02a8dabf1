import { Registry } from 'pipit-mcp'
import { expect, test } from 'vitest'
import { latch, served, session } from '../support/raw-http.ts'

// A client that is given an empty stream comes back with no event id, and so displaces its own notification stream.
test.each(['answered', 'cancelled'])('resuming a call that was %s, with nothing missed, gets a 204', async (how) => {
  const finish = latch()
  const registry = new Registry('importer', '1').tool('import', {}, async (_args, ex) => {
    await ex.log('info', 'started')
    await ex.log('info', 'half way')
    return finish
  })
  const client = await session((await served(registry)).url)
  const stream = await client.request('tools/call', { name: 'import' })
  if (how === 'answered') finish.open('done')
  else await client.post({ jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId: 1 } })
  const ids = []
  for (let event = await stream.next(); event; event = await stream.next()) ids.push(event.id)

  expect((await client.get(ids.at(-1))).status).toBe(204)
  expect(await (await client.get(ids.at(-2))).rest()).toHaveLength(1)
})
