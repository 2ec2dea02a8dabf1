import { execFile } from 'node:child_process'
import { cp, writeFile } from 'node:fs/promises'
import { request } from 'node:http'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { Client } from 'pipit-mcp'
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest'
import { INSTALL_MS } from '../support/installed.ts'
import { http, initializeRequest, MODERN, modern, modernRequest } from '../support/raw-http.ts'
import { bundle, commandOf, copyExamples, describeInstalled, quietEnvironment, start, WORKERD } from './examples.ts'

const DENO_FLAGS = ['--allow-net=127.0.0.1', '--allow-env=PORT', '--unstable-no-legacy-abort']

const COMMANDS = {
  Express: [process.execPath, 'express.js'],
  Fastify: [process.execPath, 'fastify.js'],
  Hono: [process.execPath, 'hono.js'],
  Bun: [commandOf('bun'), '--no-install', 'bun.js'],
  Deno: [commandOf('deno'), 'run', '--cached-only', ...DENO_FLAGS, 'deno.js'],
  workerd: WORKERD,
}

const ENDPOINTS = [
  ['Express', '/mcp'],
  ['Express', '/parsed/mcp'],
  ['Fastify', '/mcp'],
  ['Fastify', '/parsed/mcp'],
  ['Hono', '/mcp'],
  ['Hono', '/parsed/mcp'],
  ['Bun', '/mcp'],
  ['Deno', '/mcp'],
  ['workerd', '/mcp'],
]

/** A worker with no Durable Object and no backend. The configuration still wants its class. */
const PLAIN_WORKER = `
  import { fetchHandler } from 'pipit-mcp'
  import { kitchen } from '../kitchen.js'
  export class Kitchen {}
  export default { fetch: fetchHandler(kitchen()) }
`

const LEGACY = '2025-11-25'
const HTTP_SSE = '2024-11-05'
const RECIPES = { type: 'ref/resource', uri: 'kitchen://recipes/{dish}' }

const textOf = (result) => (result.content ?? result.contents)[0].text

/** Listens in silence for longer than Bun's idle time-out, and gives the next thing heard. */
async function stayQuiet(url) {
  const stream = await modern(url, 'subscriptions/listen', {
    notifications: { resourceSubscriptions: ['kitchen://timers'] },
  })
  await stream.next()
  let outcome
  stream
    .next()
    .then(() => 'ended', String)
    .then((how) => {
      outcome = how
    })
  await vi.waitUntil(() => outcome ?? stream.comments.length > 1, 25_000)
  stream.hangUp()
  return outcome ?? 'a keep-alive'
}

describeInstalled('the examples of frameworks and runtimes', () => {
  const servers = {}
  let folder
  let quietOnBun
  beforeAll(async () => {
    folder = await copyExamples()
    await bundle(folder, 'worker', ['workerd'])
    for (const [name, command] of Object.entries(COMMANDS)) servers[name] = await start(folder, command)
    // It begins now, so that the other tests run while it waits.
    quietOnBun = stayQuiet(`${servers.Bun.origin}/mcp`).catch(String)
  }, INSTALL_MS)
  const run = (command, args) => promisify(execFile)(command, args, { cwd: folder, env: quietEnvironment(folder) })
  afterAll(() => Promise.all(Object.values(servers).map((server) => server.stop())))

  describe.each(ENDPOINTS)('%s at %s', (name, path) => {
    const url = () => servers[name].origin + path
    const connect = (protocolVersion) => new Client(url(), { protocolVersion, onAsk: () => ({ action: 'accept' }) })
    const timers = async () => textOf((await modern(url(), 'resources/read', { uri: 'kitchen://timers' })).json.result)

    test.each([MODERN, LEGACY, HTTP_SSE])('calls, completes and streams progress on %s', async (revision) => {
      await using client = connect(revision)
      expect(textOf(await client.callTool('add', { a: 20, b: 22 }))).toBe('42')
      expect((await client.complete(RECIPES, { name: 'dish', value: 'cre' })).completion.values).toEqual(['crêpe'])
      const seen = []
      const rung = await client.callTool('timer', { seconds: 0.01 }, { onProgress: ({ total }) => seen.push(total) })
      expect([...seen, textOf(rung)]).toEqual([0.01, 'Ring!'])
    })

    test.each([MODERN, LEGACY])('asks a question on %s', async (revision) => {
      await using client = connect(revision)
      expect(textOf(await client.callTool('order', { dish: 'soup' }))).toBe('One soup, coming up.')
    })

    test.each([MODERN, LEGACY, HTTP_SSE])("tells a listener on %s of another's request", async (revision) => {
      await using listener = connect(revision)
      await using changes = listener.listen({ resourceSubscriptions: ['kitchen://orders'] })
      await changes.ready
      await using guest = connect(MODERN)
      await guest.callTool('order', { dish: 'curry' })
      expect((await changes.next()).value?.params.uri).toBe('kitchen://orders')
    })

    test('aborts the handler when a modern client hangs up', async () => {
      const timer = { name: 'timer', arguments: { seconds: 600 } }
      const stream = await modern(url(), 'tools/call', timer, { meta: { progressToken: 1 } })
      await stream.next()
      expect(await timers()).toBe('1 running')
      stream.hangUp()
      await expect.poll(timers, { timeout: 10_000 }).toBe('0 running')
    })

    // workerd notices a hang-up only when it writes, and until the result there is nothing to write.
    if (name !== 'workerd')
      test('aborts it too if nothing has been sent yet', async () => {
        const mirrored = { 'mcp-protocol-version': MODERN, 'mcp-method': 'tools/call', 'mcp-name': 'timer' }
        const call = request(url(), { method: 'POST', headers: { ...mirrored, 'content-type': 'application/json' } })
        call.on('error', () => undefined)
        call.end(JSON.stringify(modernRequest('tools/call', { name: 'timer', arguments: { seconds: 600 } })))
        await expect.poll(timers, { timeout: 10_000 }).toBe('1 running')
        call.destroy()
        await expect.poll(timers, { timeout: 10_000 }).toBe('0 running')
      })

    test('aborts the handler when a legacy client cancels', async () => {
      await using client = connect(LEGACY)
      const cancel = new AbortController()
      const call = client.callTool(
        'timer',
        { seconds: 600 },
        { signal: cancel.signal, onProgress: () => cancel.abort() },
      )
      await expect(call).rejects.toThrow(/abort/)
      await expect.poll(timers, { timeout: 10_000 }).toBe('0 running')
    })

    test('takes a 2 MB message, and refuses a foreign host', async () => {
      const call = { name: 'add', arguments: { a: 1, b: 2 } }
      const large = await modern(url(), 'tools/call', call, { meta: { padding: 'é'.repeat(1e6) } })
      expect(textOf(large.json.result)).toBe('3')
      expect((await http(url(), { headers: { host: 'evil.example' }, body: {} })).status).toBe(403)
    })
  })

  test('a stateless worker serves modern calls with progress, and turns a legacy client away', async () => {
    const url = `${servers.workerd.origin}/stateless/mcp`
    const timer = { name: 'timer', arguments: { seconds: 0.01 } }
    const [progress, reply] = await (await modern(url, 'tools/call', timer, { meta: { progressToken: 1 } })).rest()
    expect([progress.method, textOf(reply.result)]).toEqual(['notifications/progress', 'Ring!'])
    expect((await http(url, { body: initializeRequest(LEGACY) })).json.error.data.supported).toEqual([MODERN])
  })

  test("one instance of a plain worker asks and notifies across requests, but drops HTTP+SSE's timers", async () => {
    const plain = join(folder, 'plain')
    await cp(join(folder, 'workerd.capnp'), join(plain, 'workerd.capnp'))
    await writeFile(join(plain, 'worker.js'), PLAIN_WORKER)
    await bundle(plain, 'worker', ['workerd'])
    servers.plain = await start(plain, COMMANDS.workerd)

    await using client = new Client(servers.plain.origin, {
      protocolVersion: LEGACY,
      onAsk: () => ({ action: 'accept' }),
    })
    await using changes = client.listen({ resourceSubscriptions: ['kitchen://orders'] })
    await changes.ready
    expect(textOf(await client.callTool('order', { dish: 'soup' }))).toBe('One soup, coming up.')
    expect((await changes.next()).value?.params.uri).toBe('kitchen://orders')

    await using old = new Client(servers.plain.origin, { protocolVersion: HTTP_SSE })
    expect(textOf(await old.callTool('add', { a: 1, b: 2 }))).toBe('3')
    await expect(old.callTool('timer', { seconds: 0.05 }, { timeoutMs: 1000 })).rejects.toThrow(/no answer/)
  })

  test.each(['Bun', 'Deno'])('the client runs on %s', async (name) => {
    const [command, ...args] = COMMANDS[name].with(-1, 'client.js')
    const { stdout } = await run(command, [...args, `${servers.Express.origin}/mcp`])
    expect(stdout).toBe('One soup, coming up.\n')
  })

  test("the official Inspector's CLI calls a tool", async () => {
    const call = ['--method', 'tools/call', '--tool-name', 'add', '--tool-arg', 'a=20', 'b=22']
    const { stdout } = await run(commandOf('mcp-inspector'), ['--cli', `${servers.Express.origin}/mcp`, ...call])
    expect(textOf(JSON.parse(stdout))).toBe('42')
  })

  test('Bun keeps a quiet stream open until its keep-alive', async () => {
    expect(await quietOnBun).toBe('a keep-alive')
  })

  test.each(Object.keys(COMMANDS))('%s has logged no error', (name) => {
    expect(servers[name].errors()).toBe('')
  })
})
