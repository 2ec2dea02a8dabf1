import { spawnSync } from 'node:child_process'
import { setTimeout as sleep } from 'node:timers/promises'
import { PROTOCOL_VERSIONS, Registry } from 'pipit-mcp'
import { serve } from 'pipit-mcp/node'
import { describe, expect, onTestFinished, test } from 'vitest'
import { z } from 'zod'
import { clientOf, ERAS, failure, LEGACY } from './mock-server.ts'

const URI = 'desk://status'

function desk(options) {
  return new Registry('desk', '1', options)
    .resource(URI, { name: 'status' }, () => 'open')
    .tool('book', { input: z.object({ city: z.string() }) }, async ({ city }, ex) => {
      const { action } = await ex.ask('confirm', { message: city })
      await ex.log('info', city)
      return action
    })
}

async function served(registry, port = 0) {
  const server = await serve(registry, { port })
  onTestFinished(() => server.close())
  return server
}

describe.for(PROTOCOL_VERSIONS)('on %s', (protocolVersion) => {
  test('calls and a listener carry on across a restart of the server', async () => {
    const first = await served(desk())
    const client = clientOf(first.url, { protocolVersion })
    const changes = client.listen({ resourceSubscriptions: [URI] })
    await changes.ready
    await first.close()
    const registry = desk()
    await served(registry, Number(new URL(first.url).port))
    const updated = { method: 'notifications/resources/updated', params: { uri: URI } }
    expect((await client.readResource(URI)).contents[0].text).toBe('open')
    expect((await changes.next()).value).toEqual(updated)
    await registry.notify.resourceUpdated(URI)
    expect((await changes.next()).value).toEqual(updated)
  })

  test('a paged list comes whole', async () => {
    const registry = desk({ pageSize: 2 })
    for (let count = 0; count < 6; count++) registry.tool(`tool${count}`, {}, () => '')
    expect((await clientOf(registry, { protocolVersion }).listTools()).tools).toHaveLength(7)
  })

  test.for(['HTTP', 'in process'])('closing the client stops its running call, %s', async (wire) => {
    let signal = null
    const registry = desk().tool('wait', {}, (_, ex) => {
      signal = ex.signal
      return sleep(20_000, '', { signal }).catch(() => '')
    })
    const client = clientOf(wire === 'HTTP' ? (await served(registry)).url : registry, { protocolVersion })
    const call = failure(client.callTool('wait'))
    await expect.poll(() => signal).not.toBeNull()
    await client.close()
    expect((await call).code).toBe('closed')
    await expect.poll(() => signal.aborted, { timeout: 5000 }).toBe(true)
  })
})

describe.for(ERAS)('calls side by side on %s', (protocolVersion) => {
  test.for(['HTTP', 'in process'])('each get their own question and log, %s', async (wire) => {
    const target = wire === 'HTTP' ? (await served(desk())).url : desk()
    const client = clientOf(target, { protocolVersion, onAsk: () => ({ action: 'cancel' }) })
    const book = async (city, action) => {
      const seen = []
      const onAsk = ({ message }) => seen.push(message) && { action }
      const { content } = await client.callTool('book', { city }, { onAsk, onLog: (log) => seen.push(log) })
      return [...seen, content[0].text]
    }
    expect(await Promise.all([book('Lima', 'accept'), book('Oslo', 'decline')])).toEqual([
      ['Lima', { level: 'info', data: 'Lima' }, 'accept'],
      ['Oslo', { level: 'info', data: 'Oslo' }, 'decline'],
    ])
  })
})

test('a call whose stream the server lets go is resumed, and runs once', async () => {
  let runs = 0
  const registry = desk().tool('long', {}, async (_, ex) => {
    runs++
    ex.disconnect()
    await sleep(20)
    return 'done'
  })
  const verbs = []
  const counting = (url, init) => verbs.push(init.method) && fetch(url, init)
  const client = clientOf((await served(registry)).url, { protocolVersion: LEGACY, fetch: counting })
  expect((await client.callTool('long')).content[0].text).toBe('done')
  expect(verbs).toContain('GET')
  expect(runs).toBe(1)
})

test('a program that uses neither HTTP nor child processes loads neither', () => {
  const program = `
    import { Client, Registry } from 'pipit-mcp'
    import 'pipit-mcp/node'
    await new Client(new Registry('a', '1').tool('t', {}, () => '')).callTool('t')
    console.log(process.moduleLoadList.filter((name) => /^NativeModule (https?|child_process)$/.test(name)))`
  const { stdout } = spawnSync(process.execPath, ['--input-type=module', '-e', program], { encoding: 'utf8' })
  expect(stdout.trim()).toBe('[]')
})
