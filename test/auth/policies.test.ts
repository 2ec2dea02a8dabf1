import { inspect } from 'node:util'
import { fetchHandler, Registry } from 'pipit-mcp'
import { anonymous, basic, bearer } from 'pipit-mcp/auth'
import { describe, expect, test } from 'vitest'
import { guarded } from './guarded.ts'

const ada = { subject: 'ada', scopes: ['read'] }
const verify = (token) => (token === 'good' ? ada : undefined)
const password = (pair) => `Basic ${Buffer.from(pair).toString('base64')}`

describe('bearer', () => {
  test.each([verify, async (token) => verify(token)])('needs only verify', async (verify) => {
    const { call } = guarded(bearer({ verify }))
    for (const header of ['Bearer good', 'bearer good', 'BEARER   good']) {
      expect((await call(header)).principal).toEqual(ada)
    }
    expect(await call()).toMatchObject({ status: 401, challenge: 'Bearer realm="mcp"' })
    for (const header of ['Bearer bad', 'Bearer', 'Bearer good good']) {
      expect(await call(header)).toMatchObject({ status: 401, challenge: 'Bearer error="invalid_token"' })
    }
    for (const header of ['good', 'Bearergood', 'Basic good']) expect((await call(header)).status).toBe(401)
    expect((await call('Bearer good, Bearer bad')).status).toBe(400)
  })

  test('takes no token from the query', async () => {
    expect((await guarded(bearer({ verify })).call(undefined, { path: '/mcp?access_token=good' })).status).toBe(401)
  })

  test.each([
    [null, 401],
    [false, 401],
    [{ ...ada, expiresAt: Date.now() - 1 }, 401],
    [{ ...ada, expiresAt: Number.NaN }, 401],
    [true, 503],
    [{}, 503],
    ['ada', 503],
    [{ subject: '', scopes: [] }, 503],
    [{ ...ada, expiresAt: Math.floor(Date.now() / 1000) + 60 }, 503],
  ])('lets nobody in when verify gives %j', async (verdict, status) => {
    const { call, errors } = guarded(bearer({ verify: () => verdict }))
    expect((await call('Bearer x')).status).toBe(status)
    expect(errors).toHaveLength(status === 503 ? 1 : 0)
  })

  test('reads scopes in one string as whole words', async () => {
    const { call } = guarded(bearer({ verify: () => ({ subject: 'ada', scopes: 'read rewrite' }) }))
    expect((await call('Bearer x')).principal.scopes).toEqual(['read', 'rewrite'])
  })

  test('follows a hierarchy of scopes to its end', async () => {
    const scopeHierarchy = { admin: ['write'], write: ['read', 'admin'], other: ['more'] }
    const { call } = guarded(bearer({ scopeHierarchy, verify: (scope) => ({ subject: 'ada', scopes: [scope] }) }))
    expect((await call('Bearer admin')).principal.scopes).toEqual(['admin', 'write', 'read'])
    expect((await call('Bearer admin', { tool: 'write' })).status).toBe(200)
    expect((await call('Bearer read', { tool: 'write' })).status).toBe(403)
    expect((await call('Bearer constructor')).principal.scopes).toEqual(['constructor'])
  })
})

test('basic reads UTF-8, and colons in the password', async () => {
  const { call } = guarded(basic({ verify: (subject, given) => (given === 'pä:ss' ? { subject } : undefined) }))
  expect((await call(password('zoë:pä:ss'))).principal).toEqual({ subject: 'zoë', scopes: [] })
  expect(await call(password('zoë:no'))).toMatchObject({ status: 401, challenge: 'Basic realm="mcp", charset="UTF-8"' })
  for (const header of [password('no colon'), 'Basic !!!']) expect((await call(header)).status).toBe(400)
})

describe('several policies', () => {
  const apiKey = {
    authenticate(request) {
      const key = request.header('X-Api-Key')
      return key && (key === 'k' ? { subject: 'robot', scopes: [] } : 'invalid')
    },
  }

  test('each get their turn, and all are offered', async () => {
    const other = bearer({ verify: (token) => (token === 'other' ? { subject: 'bo', scopes: [] } : undefined) })
    const { call } = guarded([basic({ verify: (subject) => ({ subject }) }), bearer({ verify }), other, apiKey])
    const callers = [
      call('Bearer good'),
      call('Bearer other'),
      call(password('cy:')),
      call(undefined, { headers: { 'x-api-key': 'k' } }),
    ]
    expect((await Promise.all(callers)).map(({ principal }) => principal.subject)).toEqual(['ada', 'bo', 'cy', 'robot'])
    expect((await call()).challenge).toBe('Bearer realm="mcp", Basic realm="mcp", charset="UTF-8"')
  })

  test('let in whom one knows while another is down, and tell the rest to come back', async () => {
    const { call } = guarded([
      bearer({ verify: () => Promise.reject(new Error('Down.')) }),
      bearer({ verify }),
      anonymous(),
    ])
    expect((await call('Bearer good')).status).toBe(200)
    expect((await call('Bearer unknown')).status).toBe(503)
  })

  test('with anonymous() let in those with no credentials, but not those with wrong ones', async () => {
    const { call } = guarded([anonymous(), bearer({ verify }), apiKey])
    expect(await call()).toMatchObject({ status: 200, principal: null })
    expect((await call(undefined, { tool: 'write' })).status).toBe(403)
    expect((await call('Bearer good')).principal).toEqual(ada)
    expect((await call(undefined, { headers: { 'x-api-key': 'k' } })).principal.subject).toBe('robot')
    expect((await call(undefined, { headers: { 'x-api-key': 'no' } })).status).toBe(401)
    for (const header of ['Bearer bad', 'Digest x']) expect((await call(header)).status).toBe(401)
  })

  test.each([[[]], [[undefined]], [{}], [null], [false], [bearer]])('%j is a mistake, not open access', (auth) => {
    expect(() => fetchHandler(new Registry('a', '1'), { auth })).toThrow('auth')
  })
})

describe('a policy that throws', () => {
  const secret = 'sk/Zq8wKx41+Lm9TuV'
  function blab(seen) {
    const cause = new Error(`GET /check?token=${encodeURIComponent(seen)}`)
    throw Object.assign(new Error(`The database is down; no row for "${seen}" (${seen.slice(0, 9)}…)`, { cause }), {
      query: seen,
    })
  }
  test.each([
    ['bearer', bearer({ verify: blab }), { authorization: `Bearer ${secret}` }],
    ['async bearer', bearer({ verify: async (token) => blab(token) }), { authorization: `Bearer ${secret}` }],
    ['basic', basic({ verify: async (_name, given) => blab(given) }), { authorization: password(`ada:${secret}`) }],
    ['custom', { authenticate: (request) => blab(request.header('x-key')) }, { 'x-key': secret }],
  ])('(%s) is reported without the secret', async (_name, policy, headers) => {
    const { call, errors } = guarded(policy)
    const { status, text } = await call(undefined, { headers })
    expect(status).toBe(503)
    expect(text).toContain(errors[0].id)
    expect(errors[0].error.message).toContain('The database is down')
    expect(text + inspect(errors, { depth: 9, showHidden: true })).not.toMatch(/Zq8w|Lm9T/)
  })
})

describe('protected resource metadata', () => {
  const auth = bearer({ verify, issuer: 'https://as.example', scopesSupported: ['read', 'offline_access'] })

  test.each([
    [undefined, 'http://localhost:8080', '/mcp'],
    ['https://h.example', 'https://h.example', '/mcp'],
    ['https://h.example/api/mcp', 'https://h.example', '/api/mcp'],
  ])('is where the challenges say, with publicUrl %s', async (publicUrl, origin, path) => {
    const { call, handle } = guarded(auth, { publicUrl })
    const location = `${origin}/.well-known/oauth-protected-resource${path}`
    expect((await call()).challenge).toBe(`Bearer scope="read", resource_metadata="${location}"`)
    expect(await call('Bearer good', { tool: 'write' })).toMatchObject({
      status: 403,
      challenge: `Bearer error="insufficient_scope", scope="read write", resource_metadata="${location}"`,
    })
    expect(await (await handle(new Request(location))).json()).toEqual({
      resource: origin + path,
      authorization_servers: ['https://as.example'],
      bearer_methods_supported: ['header'],
      scopes_supported: ['read'],
    })
  })

  test('and the challenge can be read by an allowed web page', async () => {
    const origin = 'https://app.example'
    const { call, handle } = guarded(auth, { allowedOrigins: [origin] })
    const { headers } = await call(undefined, { headers: { origin } })
    expect(headers.get('access-control-allow-origin')).toBe(origin)
    expect(headers.get('access-control-expose-headers')).toMatch(/www-authenticate/i)
    const metadata = await handle(
      new Request('http://localhost/.well-known/oauth-protected-resource/mcp', { headers: { origin } }),
    )
    expect([metadata.status, metadata.headers.get('access-control-allow-origin')]).toEqual([200, origin])
  })
})

test.each(['GET', 'DELETE', 'POST'])('a %s needs credentials before anything else is looked at', async (method) => {
  const { handle } = guarded(bearer({ verify }))
  const headers = { 'mcp-session-id': crypto.randomUUID(), accept: 'text/event-stream' }
  const response = await handle(
    new Request('http://localhost/mcp', { method, headers, body: method === 'POST' ? '{' : undefined }),
  )
  expect(response.status).toBe(401)
})
