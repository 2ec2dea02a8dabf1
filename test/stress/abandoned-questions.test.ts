import { Registry } from 'pipit-mcp'
import { expect, test } from 'vitest'
import { served, session } from '../support/raw-http.ts'

async function desk(limits) {
  let waiting = 0
  const registry = new Registry('test', '1', { limits }).tool('confirm', {}, async (_, ex) => {
    waiting++
    ex.defer(() => waiting--)
    return (await ex.ask('sure', { message: 'Sure?' })).action
  })
  const { url } = await served(registry)
  async function ask(padding) {
    const { request, post } = await session(url, '2025-06-18')
    const response = await request('tools/call', { name: 'confirm', _meta: { padding } })
    const question = (await response.next?.())?.message
    const answer = () => post({ jsonrpc: '2.0', id: question.id, result: { action: 'accept' } })
    return { ...response, accept: async () => (await answer()) && (await response.rest())[0].result.content[0].text }
  }
  return { ask, waiting: () => waiting }
}

test('legacy questions whose clients have gone make room for others, and push out nobody who is waiting', async () => {
  const { ask, waiting } = await desk({ questions: 5 })
  const patient = await ask()
  for (let count = 0; count < 30; count++) (await ask()).hangUp()
  expect(waiting()).toBeLessThanOrEqual(5)
  expect(await (await ask()).accept()).toBe('accept')
  expect(await patient.accept()).toBe('accept')
})

test('a large request counts for several questions', async () => {
  const { ask, waiting } = await desk({ questions: 100 })
  for (let count = 0; count < 30; count++) (await ask('x'.repeat(150_000))).hangUp()
  expect(waiting()).toBeLessThanOrEqual(5)
})

test('while every place is held by somebody who is waiting, the next call alone fails', async () => {
  const { ask } = await desk({ questions: 1 })
  const patient = await ask()
  expect((await ask()).json.error.message).toMatch(/limits\.questions \(1\)/)
  expect(await patient.accept()).toBe('accept')
})
