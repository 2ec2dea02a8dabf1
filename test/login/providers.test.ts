import { inspect } from 'node:util'
import { generateKeyPair } from 'jose'
import { github, google, microsoft, oidc } from 'pipit-mcp/login'
import { afterEach, describe, expect, test, vi } from 'vitest'
import { APP, startGithub, startGoogle, startMicrosoft, TENANT } from './mock-providers.ts'
import { startSite } from './site.ts'

afterEach(() => vi.useRealTimers())

async function siteAt(mock, provider) {
  const identities = []
  const site = await startSite({ mock, provider, allow: (identity) => identities.push(identity) > 0 })
  return Object.assign(site, { identities })
}

/** Signs in and refreshes, and gives the identity, which must have been the same both times. */
async function identityAt(site) {
  expect((await site.refresh(await site.signIn())).status).toBe(200)
  expect(site.identities.at(-1)).toEqual(site.identities.at(-2))
  return site.identities.at(-1)
}

describe('GitHub', () => {
  const start = async (kind, options) => {
    const mock = await startGithub(kind)
    return siteAt(mock, github({ ...APP, url: mock.url, ...options }))
  }

  test.each([true, false])(
    'gives the numeric id and the verified primary address (GitHub App: %s)',
    async (isGithubApp) => {
      const site = await start({ isGithubApp }, { scopes: ['read:org'] })
      expect(await identityAt(site)).toMatchObject({ subject: '583231', email: 'ada@example.com', username: 'ada' })
      expect(site.mock.signIns[0]).toMatchObject({
        scope: 'user:email read:org',
        redirect_uri: 'https://notes.example/oauth/callback',
      })
    },
  )

  test('gives no address that is unverified, or that the app may not read', async () => {
    const site = await start()
    site.mock.emails[1].verified = false
    expect(JSON.stringify(await identityAt(site))).not.toContain('@')
    site.mock.intercept = ({ path }) =>
      path.endsWith('emails') ? [403, { message: 'Resource not accessible by integration' }] : undefined
    expect((await identityAt(site)).email).toBeUndefined()
  })

  test("ends the grant when an OAuth app's token is revoked", async () => {
    const site = await start({ isGithubApp: false })
    const tokens = await site.signIn()
    site.mock.accessTokens.clear()
    expect((await site.refresh(tokens)).error).toBe('invalid_grant')
  })

  test.each([
    ['is down', { intercept: ({ form }) => (form.code ? [502, {}] : undefined) }, 'temporarily_unavailable'],
    [
      'is slow',
      { intercept: ({ form }) => (form.code ? new Promise(() => {}) : undefined) },
      'temporarily_unavailable',
    ],
    [
      'repeats our secret',
      {
        intercept: ({ form }) =>
          form.code ? [400, { error: 'no', error_description: JSON.stringify(form) }] : undefined,
      },
      'temporarily_unavailable',
    ],
    ['is told no by the person', { answer: { error: 'access_denied' } }, 'access_denied'],
    ['answers as another issuer', { answer: { code: 'x', iss: 'https://other.example' } }, 'temporarily_unavailable'],
  ])('that %s gives the client an error and no code', async (_name, behaviour, error) => {
    const site = await start({}, { timeoutMs: 500 })
    Object.assign(site.mock, behaviour)
    const answer = await site.authorize()
    expect([answer.error, answer.code, site.errors.length]).toEqual([
      error,
      undefined,
      error === 'access_denied' ? 0 : 1,
    ])
    expect(inspect([answer, site.errors], { depth: 9 })).not.toContain('Zk93')
  })

  test('is at github.com unless told otherwise', async () => {
    const fetch = vi.fn(async (url) => Response.json(url.endsWith('access_token') ? { access_token: 'a' } : { id: 1 }))
    const site = await siteAt(undefined, github({ ...APP, fetch }))
    const browser = site.browser()
    const { location } = await browser.answer(
      await browser.request(site.authorizeUrl((await site.register()).client_id)),
    )
    await browser.request(
      `${location.searchParams.get('redirect_uri')}?code=c&state=${location.searchParams.get('state')}`,
    )
    expect([location.href, ...fetch.mock.calls.map(([url]) => url)].map((url) => url.split('?')[0])).toEqual([
      'https://github.com/login/oauth/authorize',
      'https://github.com/login/oauth/access_token',
      'https://api.github.com/user',
      'https://api.github.com/user/emails',
    ])
  })
})

describe('Google', () => {
  const start = async (options) => {
    const mock = await startGoogle()
    return siteAt(mock, google({ ...APP, issuer: mock.url, ...options }))
  }

  test('gives the subject, a verified address and a refresh token, under either spelling of its issuer', async () => {
    const site = await start()
    site.mock.claims.iss = new URL(site.mock.url).host
    expect(await identityAt(site)).toMatchObject({
      subject: site.mock.claims.sub,
      issuer: site.mock.url,
      email: 'ada@example.com',
      name: 'Ada',
    })
    expect([site.mock.signIns[0].scope, site.mock.refreshTokens.size]).toEqual(['openid profile email', 1])
  })

  test.each([false, 'false', undefined])('gives no address when email_verified is %j', async (flag) => {
    const site = await start()
    site.mock.claims.email_verified = flag
    expect(JSON.stringify(await identityAt(site))).not.toContain('@')
  })

  test('with a domain admits its Workspace accounts alone', async () => {
    const site = await start({ domain: 'Example.com' })
    const tokens = await site.signIn()
    site.mock.claims.hd = undefined
    expect([(await site.authorize()).error, (await site.refresh(tokens)).error]).toEqual([
      'access_denied',
      'invalid_grant',
    ])
  })
})

describe('Microsoft', () => {
  const OTHER = 'bbbbcccc-1111-dddd-2222-eeee3333ffff'
  const start = async (tenant) => {
    const mock = await startMicrosoft()
    return siteAt(mock, microsoft({ ...APP, tenant, authority: mock.url }))
  }

  test.each([TENANT, 'contoso.example', 'organizations'])(
    'for %s gives the object id, with no consent prompt',
    async (tenant) => {
      const site = await start(tenant)
      expect(await identityAt(site)).toMatchObject({
        subject: site.mock.claims.oid,
        issuer: `${site.mock.url}/${TENANT}/v2.0`,
        claims: { tid: TENANT },
      })
      expect(site.mock.signIns[0]).not.toHaveProperty('prompt')
      site.mock.claims.tid = OTHER
      expect('code' in (await site.authorize())).toBe(tenant === 'organizations')
    },
  )

  test('gives an address only if its domain is verified', async () => {
    const site = await start(TENANT)
    site.mock.claims.email_verified = true
    expect((await identityAt(site)).email).toBeUndefined()
    site.mock.claims.xms_edov = true
    expect((await identityAt(site)).email).toBe('ada@example.com')
  })
})

describe('an OpenID provider', () => {
  const start = async () => {
    const mock = await startGoogle()
    return siteAt(mock, oidc({ ...APP, issuer: `${mock.url}/` }))
  }

  test.each([
    [{ aud: 'another-app' }, 'another client'],
    [{ aud: [APP.clientId, 'another-app'], azp: 'another-app' }, 'another client'],
    [{ nonce: 'old' }, 'another sign-in'],
    [{ iss: 'https://other.example' }, '`iss`'],
    [{ exp: 1 }, 'expired'],
  ])('whose ID token has %j signs nobody in', async (claims, reason) => {
    const site = await start()
    Object.assign(site.mock.claims, claims)
    expect(await site.authorize()).not.toHaveProperty('code')
    expect(site.errors[0].message).toContain(reason)
  })

  test('whose ID token is signed with another key signs nobody in', async () => {
    const site = await start()
    site.mock.signingKey = (await generateKeyPair('ES256')).privateKey
    expect(await site.authorize()).not.toHaveProperty('code')
    expect(site.identities).toEqual([])
  })

  test('that gives no refresh token keeps the person signed in for as long as its access token lasts', async () => {
    const site = await start()
    const tokens = await site.refresh(await site.signIn())
    expect([tokens.status, site.identities.at(-1).email]).toEqual([200, 'ada@example.com'])
    vi.setSystemTime(Date.now() + 3_600_000)
    expect((await site.refresh(tokens)).error).toBe('invalid_grant')
  })

  test('that sends no new ID token is believed in what its userinfo says now', async () => {
    const site = await start()
    const { sub } = site.mock.claims
    const saying =
      (info) =>
      ({ path }) =>
        path === '/userinfo' ? [200, { sub, ...info }] : undefined
    site.mock.intercept = saying({ groups: ['admins'] })
    const tokens = await site.signIn()
    site.mock.intercept = saying({ email: 'boss@example.com' })
    await site.refresh(tokens)
    expect(site.identities.map(({ email, claims }) => [email, claims.groups, claims.hd])).toEqual([
      ['ada@example.com', ['admins'], 'example.com'],
      [undefined, undefined, 'example.com'],
    ])
  })

  test('that is down at first is asked again', async () => {
    const site = await start()
    site.mock.intercept = () => [503, {}]
    expect((await site.authorize()).error).toBe('temporarily_unavailable')
    site.mock.intercept = undefined
    expect(await site.authorize()).toHaveProperty('code')
  })
})

test.each([
  [() => github({ clientId: 'a', clientSecret: undefined }), '`clientSecret`'],
  [() => github({ ...APP, scope: [] }), '"scopes"'],
  [() => google({ ...APP, hd: 'x' }), 'no option "hd"'],
  [() => microsoft(APP), '`tenant`'],
  [() => microsoft({ ...APP, tenantId: 'x' }), '"tenant"'],
  [() => oidc({ ...APP, issuer: 'http://sso.example' }), 'https:'],
  [() => oidc({ ...APP, issuer: 'https://sso.example', secret: 'x' }), 'no option "secret"'],
])('a wrong option is refused at once, %#', (make, advice) => {
  expect(make).toThrow(advice)
})
