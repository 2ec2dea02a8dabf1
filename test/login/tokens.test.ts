import { MemorySessionStore } from 'pipit-mcp'
import { github, login } from 'pipit-mcp/login'
import { afterEach, describe, expect, test, vi } from 'vitest'
import { APP } from './mock-providers.ts'
import { BACK, MCP, ORIGIN, recordingStore, SECRET, startSite } from './site.ts'

const later = (ms) => vi.setSystemTime(Date.now() + ms)
const HOUR = 3_600_000
const REFUSED = { status: 400, error: 'invalid_grant' }

afterEach(() => vi.useRealTimers())

async function withCode(options) {
  const site = await startSite(options)
  const { client_id } = await site.register()
  return { site, client_id, ...(await site.authorize(client_id)) }
}

async function signedIn(options, fields) {
  const site = await startSite(options)
  return { site, tokens: await site.signIn(fields) }
}

test('a sign-in gives tokens of our own, and a principal', async () => {
  const { site, tokens } = await signedIn({ allow: () => ({ scopes: ['read'], claims: { org: 'acme' } }) })
  expect(tokens).toMatchObject({ token_type: 'Bearer', expires_in: 3600, scope: 'read' })
  expect(tokens.headers.get('cache-control')).toBe('no-store')
  expect(JSON.stringify(tokens)).not.toContain('provider-')
  expect(await site.whoami(tokens)).toMatchObject({
    subject: '583231',
    issuer: site.mock.url,
    scopes: ['read'],
    claims: { email: 'ada@example.com', username: 'ada', org: 'acme', aud: MCP, client_id: tokens.client_id },
  })
})

describe('a code', () => {
  test('comes with the issuer, and needs its verifier, client, redirect and resource', async () => {
    const { site, client_id, code, iss } = await withCode()
    expect(iss).toBe(ORIGIN)
    for (const fields of [
      { code_verifier: 'x'.repeat(43) },
      { code_verifier: undefined },
      { client_id: (await site.register()).client_id },
      { redirect_uri: `${BACK}2` },
      { code: `${code.slice(0, -4)}AAAA` },
    ]) {
      expect(await site.redeem(client_id, code, fields)).toMatchObject(REFUSED)
    }
    for (const resource of ['https://other.example', `${MCP}?${'x'.repeat(2048)}`]) {
      expect((await site.redeem(client_id, code, { resource })).error).toBe('invalid_target')
    }
    expect((await site.redeem(client_id, code, { redirect_uri: BACK, resource: `${MCP}?resources=tool` })).status).toBe(
      200,
    )
  })

  test('that is used again ends what it gave', async () => {
    const { site, client_id, code } = await withCode()
    const tokens = await site.redeem(client_id, code)
    expect((await site.call(tokens)).status).toBe(200)
    expect(await site.redeem(client_id, code)).toMatchObject(REFUSED)
    expect((await site.call(tokens)).status).toBe(401)
  })

  test('expires', async () => {
    const { site, client_id, code } = await withCode()
    later(3 * 60_000)
    expect(await site.redeem(client_id, code)).toMatchObject(REFUSED)
  })
})

describe('an access token', () => {
  test("is never a code, a refresh token or the provider's token", async () => {
    const { site, client_id, code } = await withCode()
    const tokens = await site.redeem(client_id, code)
    const renamed = tokens.refresh_token.replace('refresh', 'access')
    for (const access_token of [code, tokens.refresh_token, renamed, ...site.mock.accessTokens]) {
      expect((await site.call({ access_token })).status).toBe(401)
    }
    expect(await site.refresh({ client_id, refresh_token: tokens.access_token })).toMatchObject(REFUSED)
  })

  test.each([['https://other.example/mcp'], [`${ORIGIN}/crm/mcp`, '/crm']])(
    'is no good at %s, which shares the store and the secret',
    async (publicUrl, basePath) => {
      const stores = [new MemorySessionStore()]
      const { site, tokens } = await signedIn({ stores })
      const other = await startSite({ stores, publicUrl, basePath, mock: site.mock })
      expect((await other.call(tokens)).status).toBe(401)
      expect(await other.refresh(tokens)).toMatchObject(REFUSED)
      expect((await other.call(await other.signIn())).status).toBe(200)
    },
  )

  test('asks the provider nothing, and expires', async () => {
    const { site, tokens } = await signedIn()
    site.mock.requests.length = 0
    for (const ms of [0, 0, HOUR - 60_000]) {
      later(ms)
      expect((await site.call(tokens)).status).toBe(200)
    }
    later(60_000)
    expect([(await site.call(tokens)).status, site.mock.requests]).toEqual([401, []])
  })
})

describe('a refresh token', () => {
  test('rotates, and works until its successor is used', async () => {
    const { site, tokens: first } = await signedIn()
    const [lost, second] = [await site.refresh(first), await site.refresh(first)]
    expect(new Set([first, lost, second].map(({ refresh_token }) => refresh_token)).size).toBe(3)
    const third = await site.refresh(second)
    expect(await site.refresh(first)).toMatchObject(REFUSED)
    expect(await site.refresh(lost)).toMatchObject(REFUSED)
    expect((await site.call(await site.refresh(third))).status).toBe(200)
  })

  test('is for its own client alone', async () => {
    const { site, tokens } = await signedIn()
    expect(await site.refresh({ ...tokens, client_id: (await site.register()).client_id })).toMatchObject(REFUSED)
  })

  test('lasts for as long as it is used', async () => {
    let { site, tokens } = await signedIn()
    for (const _month of [1, 2]) {
      later(29 * 24 * HOUR)
      tokens = await site.refresh(tokens)
      expect(tokens.status).toBe(200)
    }
    later(31 * 24 * HOUR)
    expect(await site.refresh(tokens)).toMatchObject(REFUSED)
  })

  test('ends with its grant when the provider refuses its own', async () => {
    const { site, tokens } = await signedIn()
    site.mock.refreshTokens.clear()
    expect(await site.refresh(tokens)).toMatchObject(REFUSED)
    expect((await site.call(tokens)).status).toBe(401)
  })

  test.each([
    ['is down', () => [503, {}]],
    ['refuses our secret', () => [200, { error: 'incorrect_client_credentials' }]],
    ['rotates its token and then fails', ({ path }) => (path.startsWith('/api') ? [502, {}] : undefined)],
    [
      'limits our rate',
      ({ path }) => (path.endsWith('emails') ? [403, {}, { 'x-ratelimit-remaining': '0' }] : undefined),
    ],
  ])('outlasts a provider that %s', async (_name, intercept) => {
    const { site, tokens } = await signedIn()
    site.mock.intercept = intercept
    expect(await site.refresh(tokens)).toMatchObject({ status: 503, error: 'temporarily_unavailable' })
    expect([(await site.call(tokens)).status, site.errors.length]).toEqual([200, 1])
    site.mock.intercept = undefined
    expect((await site.refresh(tokens)).status).toBe(200)
  })
})

describe('allow', () => {
  test('turns a person away with no code and no grant', async () => {
    const store = recordingStore()
    const site = await startSite({ allow: () => undefined, stores: [store] })
    expect(await site.authorize()).toEqual({
      error: 'access_denied',
      error_description: expect.any(String),
      state: 'the state',
      iss: ORIGIN,
    })
    expect([...store.written.keys()].join()).not.toMatch(/grant|client/)
  })

  test('is asked again at each refresh, about who the person is by then', async () => {
    const allow = vi.fn(
      ({ username }) => ({ ada: { scopes: ['read', 'write'] }, demoted: { scopes: ['read'] } })[username],
    )
    const { site, tokens } = await signedIn({ allow })
    site.mock.user.login = 'demoted'
    const renewed = await site.refresh(tokens)
    expect([renewed.scope, (await site.call(tokens, 'write')).status]).toEqual(['read', 403])
    expect(site.mock.accessTokens).toContain(allow.mock.lastCall[1].providerToken)
    site.mock.user.login = 'gone'
    expect(await site.refresh(renewed)).toMatchObject(REFUSED)
    expect((await site.call(renewed)).status).toBe(401)
  })

  test('that throws lets nobody in, ends nothing, and logs no token', async () => {
    const allow = vi.fn(() => true)
    const { site, tokens } = await signedIn({ allow })
    allow.mockImplementation((_identity, { providerToken }) =>
      Promise.reject(new Error(`No team for ${providerToken}`)),
    )
    expect((await site.authorize()).error).toBe('temporarily_unavailable')
    expect((await site.refresh(tokens)).status).toBe(503)
    expect(site.errors.map(({ message }) => message)).toEqual(Array(2).fill('No team for [redacted]'))
    allow.mockImplementation(() => true)
    expect((await site.refresh(tokens)).status).toBe(200)
  })

  test.each([{ scope: ['read'] }, 'yes', ['read']])('that returns %j lets nobody in', async (answer) => {
    const site = await startSite({ allow: () => answer })
    expect(await site.authorize()).not.toHaveProperty('code')
    expect(site.errors[0].message).toContain('`allow`')
  })
})

describe('scopes', () => {
  test.each([
    [undefined, 'admin write read'],
    ['openid offline_access', 'admin write read'],
    ['read', 'read'],
    ['write root', 'write read'],
    ['root', ''],
  ])('of %j are granted as %j, and a refresh cannot widen them', async (scope, granted) => {
    const options = { allow: () => ({ scopes: ['admin'] }), scopeHierarchy: { admin: ['write'], write: ['read'] } }
    const { site, tokens } = await signedIn(options, { scope })
    expect([tokens.scope, (await site.refresh(tokens, { scope: 'admin root' })).scope]).toEqual([granted, granted])
  })

  test('can be narrowed for one access token', async () => {
    const { site, tokens } = await signedIn()
    const narrow = await site.refresh(tokens, { scope: 'read' })
    expect((await site.call(narrow, 'write')).headers.get('www-authenticate')).toContain(
      'error="insufficient_scope", scope="write"',
    )
    expect((await site.refresh(narrow)).scope).toBe('read write')
  })
})

describe('revoking', () => {
  test.each(['access_token', 'refresh_token'])('the %s ends the grant, for its own client alone', async (kind) => {
    const { site, tokens } = await signedIn()
    expect((await site.revoke((await site.register()).client_id, tokens[kind])).status).toBe(200)
    expect((await site.revoke(tokens.client_id, `${tokens[kind].slice(0, -4)}AAAA`)).status).toBe(200)
    expect((await site.call(tokens)).status).toBe(200)
    expect((await site.revoke(tokens.client_id, tokens[kind])).status).toBe(200)
    expect((await site.call(tokens)).status).toBe(401)
    expect(await site.refresh(tokens)).toMatchObject(REFUSED)
  })

  test("a subject ends all their grants and unused codes, and nobody else's", async () => {
    const { site, client_id, code } = await withCode()
    const ada = await Promise.all([site.signIn(), site.signIn()])
    site.mock.user.id = 7
    const other = await site.signIn()
    const { revoke } = site.auth
    expect(await revoke('583231')).toBe(3)
    expect(await Promise.all([...ada, other].map(async (tokens) => (await site.call(tokens)).status))).toEqual([
      401, 401, 200,
    ])
    expect(await site.redeem(client_id, code)).toMatchObject(REFUSED)
  })
})

describe("the provider's token", () => {
  test('reaches a handler, and is renewed once for many calls when it is due', async () => {
    const { site, tokens } = await signedIn({ accessTokenMs: 2 * HOUR })
    const first = (await site.call(tokens, 'token')).text
    later(HOUR)
    const renewed = await Promise.all([1, 2, 3, 4].map(async () => (await site.call(tokens, 'token')).text))
    expect([first, ...new Set(renewed)]).toEqual([...site.mock.accessTokens])
  })

  test('that cannot be renewed any more fails the call without inviting a repeat, and the next call signs in', async () => {
    const { site, tokens } = await signedIn({ accessTokenMs: 2 * HOUR })
    site.mock.refreshTokens.clear()
    later(HOUR)
    const { status, error } = await site.call(tokens, 'token')
    expect([status, error.message]).toEqual([200, expect.stringContaining('Sign in again')])
    expect((await site.call(tokens)).status).toBe(401)
  })

  test("is not given for another policy's principal that names the grant", async () => {
    const { site, tokens } = await signedIn()
    const principal = { ...(await site.whoami(tokens)), issuer: 'https://other.example' }
    await expect(site.auth.providerToken({ principal })).rejects.toThrow('not signed in')
    await expect(site.auth.providerToken({})).rejects.toThrow('not signed in with GitHub')
  })
})

const provider = github(APP)
const good = { provider, secret: SECRET, allow: () => true }

test.each([
  [{ allow: undefined }, '`allow` is required'],
  [{ secret: undefined }, '`secret`'],
  [{ secret: 'short' }, '32'],
  [{ secret: [undefined, SECRET] }, '`secret`'],
  [{ provider: github }, '`provider`'],
  [{ alow: () => true }, '"allow"'],
  [{ accessTokenMs: 60 }, 'milliseconds'],
  [{ basePath: 'crm/' }, '`basePath`'],
  [{ clientDocuments: { trusted: [] } }, 'no option "trusted"'],
  [{ clients: [{ clientId: 'a', redirectUris: [BACK], secret: 'x' }] }, 'no option "secret"'],
  [{ clients: [{ clientId: 'a', redirectUris: ['javascript:x'] }] }, 'scheme'],
])('the options %o are refused at once', (options, advice) => {
  expect(() => login({ ...good, ...options })).toThrow(advice)
})

test('a public URL on plain HTTP is refused at once', async () => {
  await expect(startSite({ provider, publicUrl: 'http://notes.example/mcp' })).rejects.toThrow('https:')
})
