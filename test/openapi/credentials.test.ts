import { fetchHandler, MemorySessionStore, Registry } from 'pipit-mcp'
import { github, login } from 'pipit-mcp/login'
import { openapi } from 'pipit-mcp/openapi'
import { describe, expect, test } from 'vitest'
import { modernRequest } from '../auth/guarded.ts'
import { APP } from '../login/mock-providers.ts'
import { SECRET as LOGIN_SECRET, MCP, startSite } from '../login/site.ts'
import { BASE, mockApi, object, oneOperation, TEXT, withBody } from './mock-api.ts'

const SECRET = 's3cr3t/k3y+0123'
const securitySchemes = {
  inHeader: { type: 'apiKey', in: 'header', name: 'X-Key' },
  inQuery: { type: 'apiKey', in: 'query', name: 'key' },
  inCookie: { type: 'apiKey', in: 'cookie', name: 'sid' },
  basic: { type: 'http', scheme: 'Basic' },
  bearer: { type: 'http', scheme: 'bearer' },
  oauth: { type: 'oauth2', flows: {} },
}
const secured = (operation, options, method = 'get') =>
  mockApi(oneOperation(method, '/me', operation, { components: { securitySchemes } }), options)
const redirectTo = (location, status) => (_request, count) =>
  count === 1 ? new Response(null, { status, headers: { location } }) : Response.json({})

describe('security schemes', () => {
  test.for([
    ['inHeader', 'x-key', 'a:b'],
    ['inCookie', 'cookie', 'sid=a:b'],
    ['basic', 'authorization', 'Basic YTpi'],
    ['bearer', 'authorization', 'Bearer a:b'],
    ['oauth', 'authorization', 'Bearer a:b'],
  ])('%s puts its secret in %s', async ([scheme, header, value]) => {
    const api = await secured({ security: [{ [scheme]: [] }] }, { credentials: { [scheme]: async () => 'a:b' } })
    expect((await api.sent()).headers.get(header)).toBe(value)
  })

  test('the first whole alternative is sent, and nothing to an operation that needs none', async () => {
    const credentials = { inHeader: 'h', inQuery: 'q&' }
    const api = await secured({ security: [{ inHeader: [], basic: [] }, { inQuery: [] }] }, { credentials })
    const request = await api.sent()
    expect([request.url, request.headers.get('x-key')]).toEqual([`${BASE}/me?key=q%26`, null])
    expect((await (await secured({ security: [] }, { credentials })).sent()).url).toBe(`${BASE}/me`)
  })

  test('a parameter or a field can be filled by its name', async () => {
    const body = withBody(
      'application/x-www-form-urlencoded',
      object({ token: TEXT, a: TEXT }, { required: ['token'] }),
    )
    const api = await secured(body, { credentials: { token: SECRET } }, 'post')
    expect(Object.keys(api.input.properties)).toEqual(['a'])
    expect((await (await api.sent({ a: 'x' })).formData()).get('token')).toBe(SECRET)
  })
})

describe('no argument', () => {
  const parameter = (name, location, schema = TEXT) => ({ name, in: location, schema })

  test('stands for a credential, the host or the method', async () => {
    const headers = ['Authorization', 'Host', 'x-key', 'X-Tenant', 'Cookie', 'X-HTTP-Method-Override']
    const parameters = [...headers.map((name) => parameter(name, 'header')), parameter('key', 'query')]
    expect((await secured({ parameters }, { headers: { 'x-tenant': 'a' } })).input.properties).toEqual({})
  })

  test('replaces a header that a function gives, or a cookie of the author', async () => {
    const parameters = [parameter('X-Tenant', 'header'), parameter('team', 'cookie')]
    const api = await secured({ parameters }, { headers: async () => ({ 'X-TENANT': 'ours', cookie: 'team=ours' }) })
    const { headers } = await api.sent({ 'X-Tenant': 'theirs', team: 'theirs' })
    expect([headers.get('x-tenant'), headers.get('cookie')]).toEqual(['ours', 'team=ours'])
  })

  test('brings a key in as the field of an exploded object', async () => {
    const api = await secured({ parameters: [parameter('filter', 'query', { type: 'object' })] })
    expect(await api.refusal({ filter: { key: 'theirs' } })).toContain('cannot have the key "key"')
  })
})

test('an error repeats no credential', async () => {
  const answer = ({ url, headers }) => new Response(`Bad: ${url} ${headers.get('authorization')}`, { status: 401 })
  const options = { answer, credentials: { inQuery: SECRET }, headers: { authorization: 'Bearer t0k3n-abcdef' } }
  expect((await (await secured({}, options)).call()).content[0].text).toBe(
    `HTTP 401\n\nBad: ${BASE}/me?key=[redacted] Bearer [redacted]`,
  )
})

describe('a redirect', () => {
  const options = { credentials: { inQuery: SECRET, inCookie: SECRET }, headers: { 'x-own': 'private' } }

  test('to another origin carries no credentials', async () => {
    const answer = redirectTo(`https://cdn.example/f?key=${encodeURIComponent(SECRET)}&sig=a%2Fb`, 302)
    const request = await (await secured({}, { ...options, answer })).sent()
    expect([request.url, [...request.headers.keys()]]).toEqual(['https://cdn.example/f?sig=a%2Fb', ['accept']])
  })

  test.for([
    [307, 'POST', '"x"'],
    [303, 'GET', ''],
  ])('of %i within the origin keeps them, and becomes a %s', async ([status, method, body]) => {
    const api = await secured(
      withBody('application/json', TEXT),
      { ...options, answer: redirectTo('/b', status) },
      'post',
    )
    const request = await api.sent({ body: 'x' })
    expect([request.method, request.headers.get('x-own'), await request.text()]).toEqual([method, 'private', body])
  })

  test.for(['http://api.example/v1/me', 'ftp://api.example/'])('to %s is not followed', async (location) => {
    const api = await secured({}, { answer: redirectTo(location, 302) })
    expect([(await api.call()).isError, api.requests.length]).toEqual([true, 1])
  })

  test('does not take a body with a credential to another origin', async () => {
    const answer = redirectTo('https://other.example/', 307)
    const body = withBody('application/json', object({ token: TEXT }))
    const api = await secured(body, { credentials: { token: SECRET }, answer }, 'post')
    expect([(await api.call()).isError, api.requests.length]).toEqual([true, 1])
  })
})

test("with a login, the API gets the provider's token and never the caller's", async () => {
  const sessionStore = new MemorySessionStore()
  const site = await startSite({ stores: [sessionStore] })
  const { access_token } = await site.signIn()
  const auth = login({ provider: github({ ...APP, url: site.mock.url }), secret: LOGIN_SECRET, allow: () => true })
  const headers = async (ex) => ({ authorization: `Bearer ${await auth.providerToken(ex)}` })
  const seen = []
  const fetch = async (_url, init) => seen.push(init.headers.authorization) && Response.json({})
  const document = oneOperation('get', '/me')
  const registry = new Registry('notes', '1', { sessionStore })
    .mount(await openapi(document, { fetch }), { prefix: 'plain' })
    .mount(await openapi(document, { fetch, headers }), { prefix: 'signed' })
  const handle = fetchHandler(registry, { auth, publicUrl: MCP })
  for (const name of ['plain_op', 'signed_op']) {
    await (await handle(modernRequest(MCP, 'tools/call', { name }, { authorization: `Bearer ${access_token}` }))).text()
  }
  expect(seen).toEqual([undefined, `Bearer ${[...site.mock.accessTokens].at(-1)}`])
})
