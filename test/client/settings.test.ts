import { Client } from 'pipit-mcp'
import { oauth } from 'pipit-mcp/auth'
import { describe, expect, test } from 'vitest'
import manifest from '../../package.json' with { type: 'json' }
import { clientOf, ERAS, failure, LEGACY, MODERN, mockServer } from './mock-server.ts'

test("the client names itself by the package's version, in the handshake and as the user agent", async () => {
  const server = await mockServer(LEGACY)
  await server.client().initialize()
  await server.client({ headers: { 'User-Agent': 'mine' } }).initialize()
  const [plain, named] = server.all('initialize')
  expect(plain.params.clientInfo).toEqual({ name: manifest.name, version: manifest.version })
  expect(plain.headers['user-agent']).toBe(`${manifest.name}/${manifest.version}`)
  expect(named.headers['user-agent']).toBe('mine')
})

test.for([
  ['Headers', new Headers({ 'X-Key': 'k' })],
  ['a Map', new Map([['X-Key', 'k']])],
  ['pairs', [['X-Key', 'k']]],
  ['an object with an unset entry', { 'X-Key': 'k', 'X-Unset': undefined }],
])('headers may be %s', async ([, headers]) => {
  const server = await mockServer(MODERN)
  await server.client({ headers }).initialize()
  expect(server.all()[0].headers['x-key']).toBe('k')
  expect(server.all()[0].headers).not.toHaveProperty('x-unset')
})

describe('a token function', () => {
  test('that gives no string is named in the error', async () => {
    const client = (await mockServer(MODERN)).client({ token: () => undefined })
    await expect(client.initialize()).rejects.toThrow('The token option must give a string, not undefined.')
  })

  test('that never answers ends in a time-out', async () => {
    const client = (await mockServer(MODERN)).client({ token: () => new Promise(() => {}), timeoutMs: 50 })
    expect((await failure(client.callTool('any'))).code).toBe('timeout')
  })
})

test("a refusal is told in the server's own sentence, without the token", async () => {
  const body = '{"error":"invalid_token","error_description":"se\\/cret-1 has expired"}'
  const server = await mockServer(MODERN, { before: ({ plain }) => plain(401, body) })
  const { message } = await failure(server.client({ token: 'se/cret-1' }).initialize())
  expect(message).toContain('HTTP 401: "[redacted] has expired"')
})

test('closing the client drops the discovery of a sign-in', async () => {
  const server = await mockServer(MODERN, {
    before: ({ verb, plain }) => (verb === 'POST' ? plain(401) : new Promise(() => {})),
  })
  const client = new Client(server.url, { auth: oauth() })
  const connecting = failure(client.initialize())
  await expect.poll(() => server.all('GET'), { timeout: 10_000 }).toHaveLength(1)
  await client.close()
  expect((await connecting).code).toBe('closed')
  await expect.poll(() => server.all('GET')[0].isClosed, { timeout: 10_000 }).toBe(true)
})

test('a result of an unknown type is refused each time, whatever its ttlMs', async () => {
  const result = { resultType: 'odd', contents: [], ttlMs: 60_000 }
  const client = (await mockServer(MODERN, { 'resources/read': () => result })).client()
  expect((await failure(client.readResource('a://b'))).code).toBe('invalid-response')
  expect((await failure(client.readResource('a://b'))).code).toBe('invalid-response')
})

test.for(ERAS)(
  "on %s, the _meta of params and of options go out as one, under the client's progress token",
  async (era) => {
    const server = await mockServer(era)
    const params = { name: 'any', _meta: { a: 1, b: 1, progressToken: 'mine' } }
    await server.client().request('tools/call', params, { meta: { b: 2 } })
    const [{ id, params: sent }] = server.all('tools/call')
    expect(sent).toMatchObject({ name: 'any', _meta: { a: 1, b: 2, progressToken: id } })
    expect('io.modelcontextprotocol/protocolVersion' in sent._meta).toBe(era === MODERN)
  },
)

test("a URL that holds a page fails with the server's refusal of POST", async () => {
  const server = await mockServer(MODERN, {
    before: ({ verb, plain }) => (verb === 'GET' ? plain(200, '<p>Hello') : plain(405, 'The endpoint is at /rpc')),
  })
  const error = await failure(server.client({ protocolVersion: undefined }).initialize())
  expect(error).toMatchObject({ code: 'http', status: 405, message: expect.stringContaining('is at /rpc') })
})

test('https:// for a server with no TLS is named as the likely mistake', async () => {
  const { url } = await mockServer(MODERN)
  await expect(clientOf(url.replace('http:', 'https:')).initialize()).rejects.toThrow('use http://')
})

test.for(['timeoutMs', 'totalTimeoutMs'])('%s as text is refused wherever it is given', async (name) => {
  const server = await mockServer(MODERN)
  const options = { [name]: '5000' }
  const message = `${name} must be a number of milliseconds, not string.`
  expect(() => server.client(options)).toThrow(message)
  await expect(server.client().callTool('any', {}, options)).rejects.toThrow(message)
  const extended = server.client({ extensions: [{ around: async () => ({}) }] })
  await extended.initialize()
  await expect(extended.callTool('any', {}, options)).rejects.toThrow(message)
})
