import { MemoryHub, MemorySessionStore, Registry } from 'pipit-mcp'
import { serve } from 'pipit-mcp/node'
import { expect, onTestFinished, test } from 'vitest'
import { legacySession, modernCaller } from './wire.ts'

/** A server, and the names of the calls that it makes on its hub and its store. */
async function counted() {
  const calls: string[] = []
  const spied = (target) =>
    new Proxy(target, {
      get:
        (_, name: string) =>
        async (...args) => {
          calls.push(name)
          return target[name](...args)
        },
    })
  const backend = { hub: spied(new MemoryHub()), sessionStore: spied(new MemorySessionStore()) }
  const server = await serve(
    new Registry('counted', '1.0', backend).tool('ping', {}, () => 'Pong.'),
    { port: 0 },
  )
  onTestFinished(() => server.close())
  return { calls, next: () => server.url }
}

test('a modern call that asks nothing touches no backend', async () => {
  const { calls, next } = await counted()
  expect((await modernCaller(next).call('ping')).text).toBe('Pong.')
  expect(calls).toEqual([])
})

test('a legacy call costs one round trip', async () => {
  const { calls, next } = await counted()
  const session = await legacySession(next)
  calls.length = 0
  expect((await session.call('ping')).text).toBe('Pong.')
  expect(calls).toEqual(['touch'])
})
