import { MemoryHub, MemorySessionStore, Registry } from 'pipit-mcp'
import { connect } from 'pipit-mcp/testing'
import { expect, test } from 'vitest'
import { served } from '../../support/raw-http.ts'

const listing = (options) =>
  new Registry('files', '1', options).tool('where', {}, async (_args, ex) => (await ex.roots('roots')).roots[0].uri)

/** A legacy session whose messages go to two workers in turn. It answers each question about roots with `state.uri`. */
async function sessionWith(roots) {
  const shared = { hub: new MemoryHub(), sessionStore: new MemorySessionStore() }
  const urls = [(await served(listing(shared))).url, (await served(listing(shared))).url]
  const headers = { accept: 'application/json, text/event-stream', 'content-type': 'application/json' }
  let id = 0
  const post = (message) =>
    fetch(urls.reverse()[0], { method: 'POST', headers, body: JSON.stringify({ jsonrpc: '2.0', ...message }) })
  const params = { protocolVersion: '2025-06-18', capabilities: { roots }, clientInfo: { name: 'a', version: '1' } }
  headers['mcp-session-id'] = (await post({ id, method: 'initialize', params })).headers.get('mcp-session-id')
  const state = {
    uri: 'file:///a',
    questions: 0,
    whileAnswering() {},
    async moveTo(uri) {
      state.uri = uri
      await post({ method: 'notifications/roots/list_changed' })
    },
    async where() {
      const { body } = await post({ id: ++id, method: 'tools/call', params: { name: 'where' } })
      for await (const chunk of body.pipeThrough(new TextDecoderStream())) {
        const message = JSON.parse(chunk.match(/\{.*\}/)?.[0] ?? '{}')
        if (message.result) return message.result.content[0].text
        if (message.method !== 'roots/list') continue
        state.questions++
        const result = { roots: [{ uri: state.uri }] }
        await state.whileAnswering()
        await post({ id: message.id, result })
      }
    },
  }
  return state
}

test('a legacy session is asked for its roots once, on any worker, until they change', async () => {
  const session = await sessionWith({ listChanged: true })
  for (let call = 0; call < 3; call++) expect(await session.where()).toBe('file:///a')
  expect(session.questions).toBe(1)
  await session.moveTo('file:///b')
  for (let call = 0; call < 3; call++) expect(await session.where()).toBe('file:///b')
  expect(session.questions).toBe(2)
})

test('an answer that a change has overtaken is not kept', async () => {
  const session = await sessionWith({ listChanged: true })
  session.whileAnswering = () => session.moveTo('file:///b')
  expect([await session.where(), await session.where()]).toEqual(['file:///a', 'file:///b'])
})

test('a client that does not tell of changes is asked each time', async () => {
  const session = await sessionWith({})
  await session.where()
  session.uri = 'file:///b'
  expect(await session.where()).toBe('file:///b')
})

test('a legacy tool call that cannot ask gives a result that says why', async () => {
  await using client = await connect(listing(), { protocolVersion: '2025-06-18' })
  expect(await client.callTool('where')).toMatchObject({
    isError: true,
    content: [{ text: expect.stringMatching(/ask for roots.*trying again will not help/) }],
  })
})
