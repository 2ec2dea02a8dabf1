import { MemoryHub, MemorySessionStore, Registry } from 'pipit-mcp'
import { stdio } from 'pipit-mcp/node'
import { proxy } from 'pipit-mcp/proxy'
import { openTask, taskClient, tasks } from 'pipit-mcp/tasks'
import { describe, expect, test, vi } from 'vitest'
import { desk } from './desk.js'
import { clientOf, deskProgram, ERAS, jsonOf, LEGACY, MODERN, program, served, textOf } from './support.ts'

const YES = { action: 'accept', content: { seats: 2 } }

/** Gives a function that sends one round of a modern call to one worker. */
function rounds(params) {
  return (client, asked, options = {}) => {
    const inputResponses = asked && Object.fromEntries(Object.keys(asked.inputRequests).map((key) => [key, YES]))
    const retry = { ...params, requestState: asked?.requestState, inputResponses }
    return client.forward('tools/call', retry, options)
  }
}

async function workers(count, target, options = {}) {
  const shared = { hub: new MemoryHub(), sessionStore: new MemorySessionStore(), ...options }
  const start = async () => {
    const server = await served(new Registry('g', '1', shared).mount(proxy(target)))
    return Object.assign(clientOf(server.url, { onAsk: () => YES }), { server })
  }
  return Promise.all(Array.from({ length: count }, start))
}

describe.each(ERAS)('a modern caller of a %s program', (revision) => {
  test('answers at other workers, and a repeated answer repeats nothing', async () => {
    const [one, two, three] = await workers(3, deskProgram(revision))
    const round = rounds({ name: 'book', arguments: { city: 'Lima' } })
    const onProgress = vi.fn()
    const first = await round(one)
    const second = await round(two, first, { onProgress })
    expect(await round(three, first)).toEqual(second)
    const done = await round(three, second)
    expect(done.content[0].text).toBe(`2 to Lima from ${await textOf(one, 'pid')}`)
    expect(await round(one, second)).toEqual(done)
    expect(onProgress).toHaveBeenCalledWith({ progress: 1, total: 2 })
    expect(await jsonOf(one, 'events')).toEqual(['quoted Lima', 'charged Lima'])
    expect(await jsonOf(two, 'events')).toEqual([])
  })

  test('cancels at another worker', async () => {
    const [one, two] = await workers(2, deskProgram(revision))
    const round = rounds({ name: 'linger' })
    const controller = new AbortController()
    const cancelling = { signal: controller.signal, onProgress: () => controller.abort() }
    await expect(round(two, await round(one), cancelling)).rejects.toThrow(/abort/)
    await expect.poll(() => jsonOf(one, 'events')).toEqual(['aborted'])
  })
})

test('an answer for a worker that has stopped fails, and does not start the call again', async () => {
  const [one, two] = await workers(2, deskProgram(LEGACY))
  const round = rounds({ name: 'book', arguments: { city: 'Lima' } })
  const asked = await round(one)
  await one.server.close()
  await expect(round(two, asked)).rejects.toThrow(/may be partly done|ended the connection/)
  expect(await jsonOf(two, 'events')).toEqual([])
})

test("a modern server's requestState stays in our record, so any worker goes on without the first", async () => {
  const states = []
  const upstream = desk().use((request, _ex, next) => states.push(request.params.requestState) && next())
  const [one, two] = await workers(2, (await served(upstream)).url)
  const round = rounds({ name: 'book', arguments: { city: 'Lima' } })
  const first = await round(one)
  await one.server.close()
  const second = await round(two, first)
  expect((await round(two, second)).content[0].text).toMatch(/^2 to Lima/)
  expect(states.filter(Boolean)).toHaveLength(2)
  expect(states).not.toContain(first.requestState)
  expect(states).not.toContain(second.requestState)
})

test('a modern host that declares less in a later request keeps its process, and is not asked', async () => {
  const [client] = await workers(1, deskProgram(LEGACY))
  expect(await textOf(client, 'count')).toBe('1')
  const bare = (params) => client.forward('tools/call', params, { capabilities: {} })
  expect((await bare({ name: 'count' })).content[0].text).toBe('2')
  await expect(bare({ name: 'linger' })).rejects.toThrow('Missing client capability')
})

test('a call that asks nothing does not touch the store', async () => {
  const sessionStore = new MemorySessionStore()
  const create = vi.spyOn(sessionStore, 'create')
  const [client] = await workers(1, deskProgram(LEGACY), { sessionStore })
  expect(await textOf(client, 'count')).toBe('1')
  expect(create).not.toHaveBeenCalled()
})

test('abandoned questions give way to new ones, and their calls are cancelled upstream', async () => {
  const methods = []
  const upstream = proxy(desk(), { protocolVersion: LEGACY, onTraffic: ({ message }) => methods.push(message.method) })
  const client = clientOf(new Registry('g', '1').mount(upstream), { onAsk: () => YES })
  const round = rounds({ name: 'linger' })
  for (let call = 0; call < 1003; call++) await round(client)
  expect(methods.filter((method) => method === 'notifications/cancelled')).toHaveLength(3)
})

describe.each(ERAS)('a %s caller', (protocolVersion) => {
  const echoing = ({ message }) => ({ action: 'accept', content: { word: message.toUpperCase() } })
  const askAtOnce = (client) => Promise.all(['a', 'b', 'c'].map((about) => textOf(client, 'ask', { about })))

  test('gets each of the questions that an upstream asks without naming their calls', async () => {
    const client = clientOf(proxy(stdio(program('rogue.js')), { onError: () => {} }), {
      protocolVersion,
      onAsk: echoing,
    })
    expect(await askAtOnce(client)).toEqual(['A', 'B', 'C'])
  })

  test("is not shown a question on a shared connection that may be another caller's", async () => {
    const onAsk = vi.fn(echoing)
    const shared = proxy(stdio(program('rogue.js')), { share: true, onError: () => {} })
    const client = clientOf(shared, { protocolVersion, onAsk })
    expect(await textOf(client, 'ask', { about: 'alone' })).toBe('ALONE')
    expect((await askAtOnce(client))[0]).toContain('cannot tell')
    expect(onAsk).not.toHaveBeenCalledWith(expect.objectContaining({ message: 'a' }), expect.anything())
  })

  test('has its new roots reach an upstream that keeps them', async () => {
    const uris = ['file:///one', 'file:///two']
    const onSample = () => ({ role: 'assistant', model: 'm', content: { type: 'text', text: 'Tea' } })
    const roots = () => [{ uri: uris.shift() }]
    const client = clientOf(proxy(desk(), { protocolVersion: LEGACY }), { protocolVersion, onSample, roots })
    expect(await textOf(client, 'survey')).toBe('Tea in file:///one')
    expect(await textOf(client, 'survey')).toBe('Tea in file:///two')
  })

  test.each(ERAS)("is not asked what the proxy's own options answer for a %s upstream", async (revision) => {
    const onSample = () => ({ role: 'assistant', model: 'm', content: { type: 'text', text: 'Ours' } })
    const upstream = proxy(desk(), { protocolVersion: revision, roots: [{ uri: 'file:///fixed' }] })
    expect(await textOf(clientOf(upstream, { protocolVersion, onSample }), 'survey')).toBe('Ours in file:///fixed')
  })
})

describe.each(['a URL', 'a program'])('a task of %s', (kind) => {
  const gateway = async () =>
    new Registry('g', '1')
      .extension(tasks({ pollIntervalMs: 20 }))
      .mount(proxy(kind === 'a URL' ? (await served(desk())).url : deskProgram()), { prefix: 'd' })

  test('is a task for the caller, with its questions, and an ordinary call for one without tasks', async () => {
    const registry = await gateway()
    const client = clientOf(registry, { extensions: [taskClient()], onAsk: () => YES })
    const { task } = await client.callTool('d_report', {}, { task: 'handle' })
    expect((await openTask(client, task.id).result()).content[0].text).toBe('task accept')
    expect(await textOf(clientOf(registry, { protocolVersion: LEGACY }), 'd_report')).toBe('call decline')
  })

  test('is cancelled with ours', async () => {
    const client = clientOf(await gateway(), { protocolVersion: MODERN, extensions: [taskClient()] })
    const { task } = await client.callTool('d_report', { hang: true }, { task: 'handle' })
    await task.cancel()
    await expect.poll(() => jsonOf(client, 'd_events')).toEqual(['aborted'])
  })
})
