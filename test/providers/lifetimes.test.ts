import { Client, defineResource, MemoryHub, MemorySessionStore, Registry } from 'pipit-mcp'
import { serve } from 'pipit-mcp/node'
import { describe, expect, onTestFinished, test } from 'vitest'

const LEGACY = '2025-11-25'
const MODERN = '2026-07-28'

function watched(ended: string[], options = {}) {
  const clock = {
    ...defineResource('time://now', {}, () => 'noon'),
    subscribe: (ex) => ex.onUnsubscribe(() => ended.push('subscription')),
  }
  return new Registry('clock', '1.0', options)
    .mount({ list: () => [], find: (_kind, uri) => (uri === 'time://now' ? clock : undefined) })
    .tool('hold', {}, (_, ex) => {
      ex.onSessionEnd(() => ended.push('session'))
      ex.transport.onClose(() => new Promise((done) => setTimeout(() => done(ended.push('transport')), 5)))
      return { isLocal: ex.transport.isLocal, id: ex.connectionId }
    })
    .tool('tell', {}, (_, ex) => ex.notify.resourceUpdated('time://now', { connectionId: ex.connectionId }))
}

async function served(registry, options = {}) {
  const server = await serve(registry, { port: 0, ...options })
  onTestFinished(() => server.close())
  return server
}

describe.each([LEGACY, MODERN] as const)('on %s', (protocolVersion) => {
  test('a provider is told when a subscription ends, and not before', async () => {
    const ended = []
    await using client = new Client((await served(watched(ended))).url, { protocolVersion })
    const listening = client.listen({ resourceSubscriptions: ['time://now'] })
    await listening.ready
    await client.listTools()
    expect(ended).toEqual([])
    listening.close()
    await expect.poll(() => ended).toEqual(['subscription'])
  })

  test('closing a client in process waits for what its connection held', async () => {
    const ended = []
    const client = new Client(watched(ended), { protocolVersion })
    await client.callTool('hold')
    await client.close()
    expect(ended).toEqual(protocolVersion === LEGACY ? ['session', 'transport'] : ['transport'])
  })

  test('a change for one connection reaches no other', async () => {
    const registry = watched([])
    const heard = []
    const [teller, other] = [0, 1].map(() => new Client(registry, { protocolVersion }))
    for (const client of [teller, other]) {
      const listening = client.listen({ resourceSubscriptions: ['time://now'] })
      await listening.ready
      void listening.next().then(({ done }) => done || heard.push(client))
    }
    await teller.callTool('tell')
    await other.listTools()
    await Promise.all([teller.close(), other.close()])
    expect(heard.map((client) => client === teller)).toEqual([true])
  })
})

test('a session that ends at another worker is told of where it was held', async () => {
  const ended = []
  const shared = { hub: new MemoryHub(), sessionStore: new MemorySessionStore() }
  const [holder, other] = [await served(watched(ended, shared)), await served(watched([], shared))]
  const fetchFrom = (_url, init) => fetch(init.method === 'DELETE' ? other.url : holder.url, init)
  const client = new Client(holder.url, { protocolVersion: LEGACY, fetch: fetchFrom })
  await client.callTool('hold')
  await client.close()
  await expect.poll(() => ended).toEqual(['session'])
  await holder.close()
  expect(ended).toEqual(['session', 'transport'])
})

test('a session that expires has ended', async () => {
  const ended = []
  const server = await served(watched(ended, { limits: { idleMs: 300 } }))
  await using client = new Client(server.url, { protocolVersion: LEGACY })
  await client.callTool('hold')
  await expect.poll(() => ended, { timeout: 5000 }).toEqual(['session'])
})

test.each([
  [{}, true],
  [{ host: '127.0.0.1' }, true],
  [{ publicUrl: 'https://clock.example/mcp' }, false],
  [{ allowedHosts: ['clock.example'] }, false],
  [{ trustProxy: true }, false],
])('with %j, isLocal is %s', async (options, isLocal) => {
  await using client = new Client((await served(watched([]), options)).url)
  expect(JSON.parse((await client.callTool('hold')).content[0].text)).toEqual({ isLocal })
})

test('a presumed resource gives way to a known one, needs its prefix, and passes no filter', async () => {
  const guesser = {
    list: () => [],
    find: (kind, uri) =>
      kind === 'resource' ? { ...defineResource(uri, {}, () => 'guess'), isPresumed: true } : undefined,
  }
  const known = new Registry('known', '1.0').resource('notes://a', {}, () => 'known')
  const read = async (registry, uri) => {
    await using client = new Client(registry)
    return await client.readResource(uri).then(
      ({ contents }) => contents[0].text,
      ({ code }) => code,
    )
  }
  const outer = () => new Registry('outer', '1.0')
  expect(await read(outer().mount(guesser).mount(known, { prefix: 'k' }), 'notes://a')).toBe('known')
  expect(await read(outer().mount(guesser).mount(known, { prefix: 'k' }), 'notes://b')).toBe('guess')
  expect(await read(outer().mount(guesser, { prefix: 'g' }), 'notes://g/b')).toBe('guess')
  expect(await read(outer().mount(guesser, { prefix: 'g' }), 'notes://b')).toBe(-32602)
  expect(await read(outer().mount(guesser, { filter: () => true }), 'notes://b')).toBe(-32602)
})
