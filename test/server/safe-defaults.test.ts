// What must hold when the author has set no option.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { cp, mkdtemp, rm } from 'node:fs/promises'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { pathToFileURL } from 'node:url'
import { Client, Extension, embed, fetchHandler, image, link, PROTOCOL_VERSIONS, Registry, text } from 'pipit-mcp'
import { nodeHandler, serve, serveStdio } from 'pipit-mcp/node'
import { describe, expect, onTestFinished, test } from 'vitest'
import { REPOSITORY } from '../support/installed.ts'
import { http, initializeRequest, latch, MODERN, modern, modernRequest, served, session } from '../support/raw-http.ts'

const fresh = (options) => new Registry('test', '1', options)
const nothing = () => undefined
// biome-ignore lint/suspicious/noThenProperty: stands for a query builder
const thenable = (value) => ({ secret: 'password', then: (resolve) => resolve(value) })

test.each([
  ['scopes', () => fresh().tool('a', { scope: ['admin'] }, nothing)],
  ['visible', () => fresh().prompt('a', { visibel: nothing }, nothing)],
  ['mimeType', () => fresh().resource('a://b', { mimetype: 'text/plain' }, nothing)],
  ['destructiveHint', () => fresh().tool('a', { annotations: { destructive: true } }, nothing)],
  ['scope', () => fresh({ cache: { ttlMs: 1, scopes: 'private' } })],
  ['namespace', () => fresh({ nameSpace: nothing })],
  ['scopes', () => fresh().mount(fresh(), { scope: ['admin'] })],
  ['scopes', () => fresh().extension(new Extension('a.b/c').method('m', { scope: ['admin'] }, nothing))],
  ['keyParam', () => fresh().extension(new Extension('a.b/c').notification('n', { keyParams: 'id' }))],
  ['modernOnly', () => new Extension('a.b/c', { modern: true })],
  ['namespace', () => fresh().notify.toolsListChanged({ namespaces: 'acme' })],
  ['auth', () => fetchHandler(fresh(), { authh: [] })],
  ['allowedHosts', () => nodeHandler(fresh(), { allowedHost: [] })],
  ['publicUrl', () => serve(fresh(), { publicURL: 'https://a.example' })],
  ['principal', () => serveStdio(fresh(), { principle: {} })],
  ['principal', () => fresh().connect({}, { principle: {} })],
  ['annotations', () => text('a', { annotation: {} })],
  ['_meta', () => image('', 'image/png', { meta: {} })],
  ['mimeType', () => link('a://b', { mime: 'text/plain' })],
  ['mimeType', () => embed('a://b', '', { mime: 'text/plain' })],
])('an unknown option throws, and names "%s"', async (nearest, make) => {
  await expect(async () => make()).rejects.toThrow(`Did you mean "${nearest}"?`)
})

test.each(['get weather', 'files/read', 'météo', 'a'.repeat(129)])('the tool name "%s" throws', (name) => {
  expect(() => fresh().tool(name, {}, nothing)).toThrow("a tool's name is 1 to 128 ASCII letters")
})

test('a thenable from visible hides the item, and one from middleware is awaited', async () => {
  const errors = []
  const registry = fresh({ onError: (error) => errors.push(error.message) })
    .use((_request, _ex, next) => thenable(next()))
    .tool('secret', { visible: () => thenable(true) }, nothing)
    .tool('open', {}, () => 'ok')
  await using client = new Client(registry)
  const listed = await client.listTools()
  expect(listed.tools.map(({ name }) => name)).toEqual(['open'])
  expect(JSON.stringify([listed, await client.callTool('open')])).not.toContain('password')
  await expect(client.callTool('secret')).rejects.toThrow('Unknown tool')
  expect(errors[0]).toContain('"visible" must answer at once')
})

describe('a caller on another machine who says Host: localhost', () => {
  const discover = {
    'mcp-protocol-version': MODERN,
    'mcp-method': 'server/discover',
    'content-type': 'application/json',
  }
  const request = () =>
    new Request('http://localhost/mcp', {
      method: 'POST',
      headers: discover,
      body: JSON.stringify(modernRequest('server/discover')),
    })
  const remote = '203.0.113.7'

  test.each([
    ['the address that is passed', { remoteAddress: remote }],
    ["Deno's second argument", { remoteAddr: { hostname: remote } }],
    ["Bun's", { requestIP: () => ({ address: remote }) }],
    ["that of Hono's Node server", { incoming: { socket: { remoteAddress: remote } } }],
  ])('is refused by %s', async (_name, extras) => {
    const response = await fetchHandler(fresh())(request(), extras)
    expect([response.status, await response.text()]).toEqual([
      403,
      expect.stringContaining('publicUrl, allowedHosts or auth'),
    ])
  })

  test.each([
    { publicUrl: 'https://a.example' },
    { allowedHosts: ['a.example'] },
    { auth: { authenticate: () => ({ subject: 'a', scopes: [] }) } },
  ])('is served once the author has set %o', async (options) => {
    expect((await fetchHandler(fresh(), options)(request(), { remoteAddress: remote })).status).toBe(200)
  })

  test('is judged by the socket, and not by what a framework believes', async () => {
    const handler = nodeHandler(fresh())
    const server = createServer((request, response) => {
      Object.defineProperty(request.socket, 'remoteAddress', { value: remote })
      handler(Object.assign(request, { ip: '127.0.0.1' }), response)
    }).listen(0, '127.0.0.1')
    onTestFinished(() => void server.close())
    await once(server, 'listening')
    expect((await modern(`http://127.0.0.1:${server.address().port}/mcp`, 'server/discover')).status).toBe(403)
  })
})

test.each(['rateKey', 'query', 'requestId'])('a result that read ex.%s is not public', async (member) => {
  const cache = { ttlMs: 1000, scope: 'public' }
  const registry = fresh()
    .resource('a://own', { cache }, (_, ex) => String(ex[member]))
    .resource('a://all', { cache }, () => '')
  await using client = new Client(registry)
  expect((await client.readResource('a://own')).cacheScope).toBe('private')
  expect((await client.readResource('a://all')).cacheScope).toBe('public')
})

test("middleware cannot edit a listed schema, and the author's own objects stay theirs", async () => {
  const _meta = { tags: ['a'] }
  const registry = fresh({ onError: nothing })
    .tool('t', { _meta }, nothing)
    .use(async (request, _ex, next) => {
      const result = await next()
      if (request.method === 'tools/list') result.tools[0].inputSchema.properties.added = { type: 'string' }
      return result
    })
  await using edited = new Client(registry)
  await using other = new Client(fresh().tool('t', {}, nothing))
  await expect(edited.listTools()).rejects.toThrow('Internal error')
  expect((await other.listTools()).tools[0].inputSchema.properties).toEqual({})
  expect(Object.isFrozen(_meta.tags)).toBe(false)
})

test('a second copy of the package serves a registry, and understands its errors', async () => {
  const folder = await mkdtemp(join(REPOSITORY, 'node_modules/.pipit-copy-'))
  onTestFinished(() => rm(folder, { recursive: true }))
  for (const name of ['dist', 'package.json']) await cp(join(REPOSITORY, name), join(folder, name), { recursive: true })
  const copy = await import(pathToFileURL(join(folder, 'dist/index.js')).href)
  const refuse = () => {
    throw new copy.ToolError('No stock.')
  }
  const declare = (registry) => registry.tool('refuse', {}, refuse).tool('admin', { scopes: ['admin'] }, nothing)
  for (const registry of [declare(new copy.Registry('theirs', '1')), declare(fresh())]) {
    const { url } = await served(registry)
    expect((await modern(url, 'tools/call', { name: 'refuse' })).json.result.content[0].text).toBe('No stock.')
    expect((await modern(url, 'tools/call', { name: 'admin' })).status).toBe(403)
  }
  expect(() => fresh().mount(new copy.Registry('theirs', '1'))).toThrow('another copy of pipit-mcp')
})

test('a resource keeps the _meta of what it embeds', async () => {
  const _meta = { ui: { prefersBorder: true } }
  await using client = new Client(
    fresh().resource('ui://a', {}, () => embed('ui://a', '<p>', { mimeType: 'text/html', _meta })),
  )
  expect((await client.readResource('ui://a')).contents).toEqual([
    { uri: 'ui://a', mimeType: 'text/html', text: '<p>', _meta },
  ])
})

test.each([MODERN, '2025-11-25'])(
  'on %s a URI is read and watched in any equivalent spelling',
  async (protocolVersion) => {
    const registry = fresh().resource('docs://guides/café', {}, () => 'Open.')
    await using client = new Client(registry, { protocolVersion })
    const uri = 'DOCS://guides/caf%c3%a9'
    expect((await client.readResource(uri)).contents[0].text).toBe('Open.')
    await using changes = client.listen({ resourceSubscriptions: [uri] })
    await changes.ready
    await registry.notify.resourceUpdated('docs://guides/café')
    expect((await changes.next()).value.params.uri).toBe(uri)
  },
)

test('a long URI is served, and one past the limit is told it', async () => {
  const { url } = await served(fresh().resource('a://{id}', {}, ({ id }) => id.length))
  const read = (length) => modern(url, 'resources/read', { uri: `a://${'x'.repeat(length)}` })
  expect((await read(17_000)).json.result.contents[0].text).toBe('17000')
  const { status, json } = await read(66_000)
  expect([status, json.error.message]).toEqual([431, expect.stringContaining('65536 bytes')])
})

test.each(['2099-01-01', MODERN])('initialize under the version header %s gets a counter-offer', async (version) => {
  const { url } = await served(fresh())
  const { json } = await http(url, { headers: { 'mcp-protocol-version': version }, body: initializeRequest(version) })
  expect(json.result.protocolVersion).toBe('2025-11-25')
})

test('a GET stream that is reopened with no event id misses nothing', async () => {
  const registry = fresh().tool('a', {}, nothing)
  const client = await session((await served(registry)).url)
  ;(await client.get()).hangUp()
  await registry.notify.toolsListChanged()
  const second = await client.get()
  expect((await second.next()).message.method).toBe('notifications/tools/list_changed')
})

test('a 2024-11-05 call that outlasts its token delivers its result, and then the stream ends', async () => {
  const expiresAt = Date.now() + 1500
  const registry = fresh().tool('slow', {}, () => sleep(expiresAt - Date.now() + 200, 'charged'))
  const { url } = await served(registry, { auth: { authenticate: () => ({ subject: 'a', scopes: [], expiresAt }) } })
  const stream = await http(url, { method: 'GET' })
  const endpoint = new URL((await stream.next()).data, url)
  await http(endpoint, { body: initializeRequest('2024-11-05') })
  await http(endpoint, { body: { jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'slow' } } })
  expect((await stream.rest()).at(-1).result.content[0].text).toBe('charged')
})

test('a stdio reply waits for a late reader after stdin closes, and a stuck handler is cleaned up after', async () => {
  const source = `
    import { Registry } from 'pipit-mcp'
    import { serveStdio } from 'pipit-mcp/node'
    const registry = new Registry('test', '1')
      .tool('stuck', {}, (_, ex) => new Promise(() => ex.defer(() => console.error('cleaned up'))))
      .tool('large', {}, () => 'x'.repeat(5_000_000))
    serveStdio(registry, { drainMs: 50 })`
  const child = spawn(process.execPath, ['--input-type=module', '--eval', source], { cwd: REPOSITORY })
  const exited = once(child, 'close')
  const lines = ['stuck', 'large'].map((name) => JSON.stringify({ ...modernRequest('tools/call', { name }), id: name }))
  child.stdin.end(`${lines.join('\n')}\n`)
  await once(child.stdout, 'readable')
  await sleep(3500)
  const [stdout, stderr] = await Promise.all(
    [child.stdout, child.stderr].map(async (stream) => Buffer.concat(await stream.toArray()).toString()),
  )
  expect(JSON.parse(stdout.split('\n')[0]).result.content[0].text).toHaveLength(5_000_000)
  expect([stderr.trim(), (await exited)[0]]).toEqual(['cleaned up', 0])
})

describe.each(PROTOCOL_VERSIONS)('timeoutMs on %s', (protocolVersion) => {
  test('answers, aborts the signal, and cleans up only once the handler is done', async () => {
    const finish = latch()
    const seen = []
    const stuck = async (_, ex) => {
      ex.signal.addEventListener('abort', () => seen.push(ex.signal.reason.name))
      ex.defer(() => seen.push('cleaned up'))
      return finish
    }
    await using client = new Client(fresh().tool('t', { timeoutMs: 20 }, stuck).prompt('p', { timeoutMs: 20 }, stuck), {
      protocolVersion,
    })
    expect(await client.callTool('t')).toMatchObject({
      isError: true,
      content: [{ text: expect.stringContaining('timeoutMs (20)') }],
    })
    await expect(client.getPrompt('p')).rejects.toThrow('timeoutMs (20)')
    expect(seen).toEqual(['TimeoutError', 'TimeoutError'])
    finish.open('late')
    await expect.poll(() => seen).toHaveLength(4)
  })

  test('does not count the time that a question waits', async () => {
    const registry = fresh().tool(
      't',
      { timeoutMs: 500 },
      async (_, ex) => (await ex.sample('s', { messages: 'Hello' })).text,
    )
    const onSample = () => sleep(700, { role: 'assistant', model: 'm', content: { type: 'text', text: 'Hi' } })
    await using client = new Client(registry, { protocolVersion, onSample })
    expect((await client.callTool('t')).content[0].text).toBe('Hi')
  })
})
