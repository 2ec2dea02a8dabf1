import { mkdtempSync, readFileSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { Registry } from 'pipit-mcp'
import { bearer } from 'pipit-mcp/auth'
import { stdio } from 'pipit-mcp/node'
import { proxy } from 'pipit-mcp/proxy'
import { expect, onTestFinished, test } from 'vitest'
import { desk } from './desk.js'
import { clientOf, ERAS, isRunning, namesOf, program, served, statesOf, textOf } from './support.ts'

const rogue = (...args) => stdio(program('rogue.js', ...args))

/** A client of a gateway that has this upstream as `bad`, beside a sound one. */
function besideSound(target, options = {}) {
  const errors = []
  const gateway = new Registry('g', '1', { onError: (error) => errors.push(error.message) })
    .mount(proxy(target, { name: 'bad', ...options }), { prefix: 'bad' })
    .mount(proxy(desk()), { prefix: 'good' })
  return { client: clientOf(gateway), errors }
}

const prefixesIn = async (client) => [...new Set((await namesOf(client)).map((name) => name.split('_')[0]))]

test.each([
  ['cannot start', () => stdio({ command: 'pipit-has-no-such-program' }), /Cannot start/, {}],
  ['never answers', () => rogue('silent'), /listTimeoutMs/, { listTimeoutMs: 300 }],
  ['has endless pages', () => rogue('endless'), /64 MiB/, { listTimeoutMs: 25_000 }],
])('an upstream that %s costs only its own items, and is reported once', async (_, target, cause, options) => {
  const { client, errors } = besideSound(target(), options)
  expect(await prefixesIn(client)).toEqual(['good'])
  await expect(client.callTool('bad_pid')).rejects.toThrow(/^The server "bad" .* \(error \w+\)\.$/)
  expect(await textOf(client, 'good_count')).toBe('1')
  expect(errors).toEqual([expect.stringMatching(cause)])
})

test('a program that starts late is announced when it is there', async () => {
  const { client } = besideSound(rogue('slow'), { listTimeoutMs: 100 })
  const listening = client.listen({ toolsListChanged: true })
  await listening.ready
  expect(await prefixesIn(client)).toEqual(['good'])
  await listening.next()
  expect(await prefixesIn(client)).toEqual(['bad', 'good'])
})

test('huge results, nonsense and garbage each cost one call at most', async () => {
  const { client, errors } = besideSound(rogue())
  const pid = await textOf(client, 'bad_pid')
  await expect(client.callTool('bad_huge')).rejects.toThrow('too large')
  await expect(client.callTool('bad_pretend')).rejects.toThrow('breaks the protocol')
  expect((await client.callTool('bad_nonsense')).isError).toBe(true)
  expect(await textOf(client, 'bad_garbage', {}, { onProgress: () => {}, onLog: () => {} })).toBe(pid)
  expect(await namesOf(client)).toContain('bad_pid')
  expect(errors.length).toBeLessThan(30)
})

test('an upstream with no completion completes its enums, and serves what it does not list', async () => {
  const { client } = besideSound(rogue())
  const { completion } = await client.complete({ type: 'ref/tool', name: 'bad_pid' }, { name: 'size', value: 'l' })
  expect(completion.values).toEqual(['large'])
  expect((await client.readResource('notes://bad/1')).contents).toEqual([
    { uri: 'notes://bad/1', text: 'one' },
    { uri: 'notes://bad/1', text: 'two' },
  ])
})

test.each(['SIGKILL', 'SIGSTOP'])(
  'after %s under load, calls fail, none is repeated, and it comes back',
  async (signal) => {
    const folder = mkdtempSync(join(tmpdir(), 'pipit-proxy-'))
    onTestFinished(() => rmSync(folder, { recursive: true }))
    const journal = join(folder, 'calls')
    const { client } = besideSound(rogue('none', journal), { timeoutMs: 1500 })
    const first = await textOf(client, 'bad_pid', { n: 0 })
    let [n, failures, latest] = [0, 0, first]
    const load = async () => {
      while (latest === first) {
        if (++n === 100) process.kill(Number(first), signal)
        const pid = await textOf(client, 'bad_pid', { n }).catch(() => void failures++)
        if (pid && pid !== first) latest = pid
        await client.callTool('good_count')
        await new Promise((wake) => setTimeout(wake, 1))
      }
    }
    await Promise.all([load(), load(), load(), load()])
    const ran = readFileSync(journal, 'utf8').trim().split('\n')
    expect(failures).toBeGreaterThan(0)
    expect(new Set(ran).size).toBe(ran.length)
    await expect.poll(() => isRunning(first)).toBe(false)
  },
)

test.each(ERAS)(
  'a %s server that is down is announced when it is back, and survives a restart',
  async (protocolVersion) => {
    const first = await served(desk())
    const port = Number(new URL(first.url).port)
    await first.close()
    const { client } = besideSound(first.url, { protocolVersion })
    const listening = client.listen({ toolsListChanged: true })
    await listening.ready
    expect(await prefixesIn(client)).toEqual(['good'])

    const second = await served(desk(), { port })
    await listening.next()
    expect((await statesOf(client))[0].state).toBe('connected')
    expect(await textOf(client, 'bad_count')).toBe('1')
    await second.close()
    await expect(client.callTool('bad_count')).rejects.toThrow('The server "bad"')
    await served(desk(), { port })
    expect(await textOf(client, 'bad_count')).toBe('1')
  },
)

test("an upstream's 401 is not taken for the caller's own", async () => {
  const far = await served(desk(), { auth: bearer({ verify: () => undefined }) })
  const { url } = await served(proxy(far.url, { token: 'stale-token', onError: () => {} }))
  await expect(clientOf(url).callTool('count')).rejects.toMatchObject({
    code: -32603,
    status: undefined,
    message: expect.stringContaining("refused the proxy's credentials"),
  })
})

test.each([undefined, 'self'])(
  'a server that is mounted in itself, with prefix %s, lists only its own items',
  async (prefix) => {
    const errors = []
    const registry = new Registry('g', '1', { onError: (error) => errors.push(error.message) })
    const { url } = await served(registry)
    registry.mount(proxy(url), { prefix }).mount(proxy(desk()), { prefix: 'good' })
    const client = clientOf(url)
    expect(await prefixesIn(client)).toEqual(['good'])
    expect(await textOf(client, 'good_count')).toBe('1')
    await expect(client.callTool('self_good_count')).rejects.toThrow('Unknown tool')
    expect(errors.join()).toContain('leads back to itself')
  },
)

test('after 1,000 callers have come and gone, no connection is left', async () => {
  const upstream = desk()
  let [open, most] = [0, 0]
  const counting = {
    connect(receiver) {
      most = Math.max(most, ++open)
      return upstream.connect({ ...receiver, closed: () => open-- })
    },
  }
  const { url } = await served(proxy(counting, { maxConnections: 20, idleMs: 200 }), {
    auth: bearer({ verify: (token) => ({ subject: token, scopes: [] }) }),
  })
  let caller = 0
  const client = clientOf(url, { token: () => `caller-${caller}` })
  for (; caller < 1000; caller++) await client.callTool('pid')
  expect(most).toBeLessThanOrEqual(20)
  await expect.poll(() => open).toBe(0)
})

test.each([
  ['is no object', null],
  ['has a message that is none', { method: 'sampling/createMessage', params: { messages: [null] } }],
  ['has a field that is none', formOf({ properties: { a: null } })],
  ['has an option that is none', formOf({ properties: { a: { oneOf: [null] } } })],
  ['has no list of required fields', formOf({ properties: {}, required: 'a' })],
])('a forwarded question that %s is refused as not valid', async (_, question) => {
  const registry = new Registry('g', '1').tool('relay', {}, (_args, ex) => ex.forward('q', question))
  const handlers = { onAsk: () => ({ action: 'decline' }), onSample: () => expect.unreachable() }
  const client = clientOf(registry, { protocolVersion: '2025-06-18', ...handlers })
  await expect(client.callTool('relay')).rejects.toMatchObject({ code: -32602 })
})

function formOf(requestedSchema) {
  return { method: 'elicitation/create', params: { message: '?', requestedSchema } }
}

test.each(ERAS)('a prompt whose message has no content is reported as its provider’s fault, on %s', async (era) => {
  const item = { entry: { name: 'p' }, run: () => ({ messages: [{ role: 'user' }] }) }
  const provider = { list: (kind) => (kind === 'prompt' ? [item] : []), find: () => item }
  const errors = []
  const registry = new Registry('g', '1', { onError: (error) => errors.push(error.message) }).mount(provider)
  await expect(clientOf(registry, { protocolVersion: era }).getPrompt('p')).rejects.toMatchObject({ code: -32603 })
  expect(errors).toEqual([expect.stringContaining('no proper "messages"')])
})
