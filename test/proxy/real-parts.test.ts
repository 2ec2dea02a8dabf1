import { realpathSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { Registry } from 'pipit-mcp'
import { bearer } from 'pipit-mcp/auth'
import { gateway, proxy } from 'pipit-mcp/proxy'
import { describe, expect, test, vi } from 'vitest'
import { startWorker, temporaryFolder } from '../fleet/processes.ts'
import { startSite } from '../login/site.ts'
import { describeOn, newPrefix } from '../state/backends.ts'
import { lacking } from '../support/databases.ts'
import { PYTHON } from '../support/python.ts'
import { beside, clientOf, ERAS, jsonOf, served, textOf } from './support.ts'

const official = (name, ...args) => ({ command: beside(`../../node_modules/.bin/mcp-server-${name}`), args })
const anyToken = () => bearer({ verify: (subject) => ({ subject, scopes: [] }) })

async function through(mcpServers, clientOptions, serveOptions = {}) {
  const { url } = await served(await gateway({ mcpServers }, { stderr: 'ignore', listTimeoutMs: 25_000 }), serveOptions)
  return clientOf(url, clientOptions)
}

describe.each(ERAS)('for a %s caller', (protocolVersion) => {
  test('server-everything asks, samples, completes, reports progress and links', async () => {
    const onSample = () => ({ role: 'assistant', model: 'm', content: { type: 'text', text: 'Sampled words' } })
    const onAsk = () => ({ action: 'accept', content: { name: 'Ada Lovelace' } })
    const client = await through({ all: official('everything', 'stdio') }, { protocolVersion, onSample, onAsk })
    const whole = async (...call) => JSON.stringify(await client.callTool(...call))
    expect(await textOf(client, 'all_get-sum', { a: 20, b: 22 })).toContain('42')
    expect(await whole('all_trigger-elicitation-request')).toContain('Ada Lovelace')
    expect(await whole('all_trigger-sampling-request', { prompt: 'Hi' })).toContain('Sampled words')
    const onProgress = vi.fn()
    await client.callTool('all_trigger-long-running-operation', { duration: 0.1, steps: 2 }, { onProgress })
    expect(onProgress).toHaveBeenCalledTimes(2)
    const ref = { type: 'ref/prompt', name: 'all_completable-prompt' }
    expect((await client.complete(ref, { name: 'department', value: 'E' })).completion.values).toEqual(['Engineering'])
    const { uri } = (await client.callTool('all_get-resource-links', { count: 1 })).content[1]
    expect(uri).toMatch(/^demo:\/\/all\//)
    expect((await client.readResource(uri)).contents[0].uri).toBe(uri)
  })

  test("server-filesystem takes a local caller's roots, and keeps its own folder for any other", async () => {
    const [own, theirs] = [0, 1].map(() => realpathSync(temporaryFolder()))
    writeFileSync(join(theirs, 'a.txt'), 'Theirs.')
    const options = { protocolVersion, token: 'ada', roots: [{ uri: pathToFileURL(theirs).href }] }
    const read = (client) => textOf(client, 'fs_read_text_file', { path: join(theirs, 'a.txt') })
    const local = await through({ fs: official('filesystem', own) }, options)
    await expect.poll(() => read(local)).toBe('Theirs.')
    const remote = await through({ fs: official('filesystem', own) }, options, { auth: anyToken() })
    expect([await read(remote), await read(remote)]).toEqual(Array(2).fill(expect.stringContaining('Access denied')))
  })

  test('server-memory keeps what it is told', async () => {
    const env = { MEMORY_FILE_PATH: join(temporaryFolder(), 'memory.jsonl') }
    const client = await through({ memory: { ...official('memory'), env } }, { protocolVersion })
    const entities = [{ name: 'Ada', entityType: 'person', observations: ['writes programs'] }]
    await client.listTools()
    await client.callTool('memory_create_entities', { entities })
    expect((await client.callTool('memory_read_graph')).structuredContent.entities).toMatchObject(entities)
  })

  test.skipIf(lacking('python'))("a Python server's question is asked once, and its integers stay exact", async () => {
    const onAsk = () => ({ action: 'accept', content: { seats: 2 } })
    const py = { command: PYTHON, args: [beside('python-server.py')] }
    const client = await through({ py }, { protocolVersion, onAsk })
    expect(await textOf(client, 'py_book', { city: 'Lima' })).toBe('2 to Lima, run 1')
    const { structuredContent } = await client.callTool('py_successor', { number: 2n ** 62n })
    expect(structuredContent).toEqual({ result: 2n ** 62n + 1n })
    expect((await client.readResource('greeting://py/Ada')).contents[0].text).toBe('Hello, Ada.')
  })
})

test("a signed-in caller's provider token goes upstream", async () => {
  const site = await startSite()
  const { access_token: token } = await site.signIn()
  const upstream = new Registry('api', '1').tool('token', {}, (_, ex) => ex.principal.subject)
  const far = await served(upstream, { auth: anyToken() })
  const principal = await site.whoami({ access_token: token })
  const registry = proxy(far.url, { token: site.auth.providerToken })
  const client = clientOf({ connect: (receiver) => registry.connect(receiver, { principal }) })
  expect(site.mock.accessTokens).toContain(await textOf(client, 'token'))
})

describeOn('redis', (database) => {
  test('on three workers, each answer reaches another than its question left, and the call runs once', async () => {
    const env = { STATE: database().target, PREFIX: newPrefix() }
    const workers = await Promise.all([0, 1, 2].map(() => startWorker('test/proxy/fleet-worker.js', env)))
    const direct = workers.map(({ url }) => clientOf(url, { onAsk: () => ({ action: 'decline' }) }))
    const visited = []
    const inTurn = (_url, init) => {
      const isCall = new Headers(init.headers).get('mcp-method') === 'tools/call'
      return fetch(workers[isCall ? visited.push(visited.length) - 1 : 0].url, init)
    }
    const client = clientOf(workers[0].url, {
      fetch: inTurn,
      onAsk: () => ({ action: 'accept', content: { seats: 2 } }),
    })
    const booked = await textOf(client, 'd_book', { city: 'Lima' })
    expect(visited).toEqual([0, 1, 2])
    expect(booked).toBe(`2 to Lima from ${await textOf(direct[0], 'd_pid')}`)
    const events = await Promise.all(direct.map((one) => jsonOf(one, 'd_events')))
    expect(events).toEqual([['quoted Lima', 'charged Lima'], [], []])
  }, 60_000)
})
