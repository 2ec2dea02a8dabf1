import { PROTOCOL_VERSIONS, Registry } from 'pipit-mcp'
import { connect, everyRevision } from 'pipit-mcp/testing'
import { describe, expect, test } from 'vitest'
import { z } from 'zod'
import { ERAS, failure } from './mock-server.ts'

const registry = new Registry('desk', '1')
  .tool('whoami', { scopes: ['read'] }, (_, ex) => ex.principal.subject)
  .tool('book', { input: z.object({ city: z.string() }) }, async ({ city }, ex) => {
    return (await ex.ask('confirm', { message: `Book ${city}?` })).action
  })
  .tool('survey', {}, async (_, ex) => {
    const messages = [{ role: 'user', content: { type: 'text', text: 'Hello' } }]
    const [{ content }, { roots }] = await Promise.all([ex.sample('s', { messages, maxTokens: 5 }), ex.roots('r')])
    return `${content.text} ${roots[0].uri}`
  })
const said = async (client, ...call) => (await client.callTool(...call)).content[0].text

describe.for(ERAS)('canned answers on %s', (protocolVersion) => {
  test('are given in order, and one question too many fails by name', async () => {
    const ask = [{ action: 'accept' }, { action: 'decline' }]
    await using client = await connect(registry, { protocolVersion, answers: { ask } })
    expect(await said(client, 'book', { city: 'Lima' })).toBe('accept')
    expect(await said(client, 'book', { city: 'Lima' })).toBe('decline')
    await expect(client.callTool('book', { city: 'Oslo' })).rejects.toThrow('unexpected question "Book Oslo?"')
  })

  test('are found by a part of the message', async () => {
    const ask = { Lima: { action: 'accept' }, Tokyo: { action: 'cancel' } }
    await using client = await connect(registry, { protocolVersion, answers: { ask } })
    const actions = await Promise.all(['Tokyo', 'Lima'].map((city) => said(client, 'book', { city })))
    expect(actions).toEqual(['cancel', 'accept'])
  })
})

describe('everyRevision', () => {
  test('gives each revision its own client, principal and answers, and closes it', async () => {
    const clients = []
    const options = {
      principal: { subject: 'ada', scopes: ['read'] },
      answers: { sample: ['Hi'], roots: [{ uri: 'file:///a' }] },
    }
    await everyRevision(
      registry,
      async (client, revision) => {
        clients.push(client)
        expect(client.revision).toBe(revision)
        expect([await said(client, 'whoami'), await said(client, 'survey')]).toEqual(['ada', 'Hi file:///a'])
      },
      options,
    )
    expect(clients.map(({ revision }) => revision)).toEqual(PROTOCOL_VERSIONS)
    for (const client of clients) expect((await failure(client.listTools())).code).toBe('closed')
  })

  test('names the revision of a failure, and keeps its diff', async () => {
    const error = await failure(everyRevision(registry, (_, revision) => expect(revision).not.toBe('2025-03-26')))
    expect(error.message).toMatch(/^On 2025-03-26: expected/)
    expect(error.actual).toBe('2025-03-26')
  })
})
