// The manual's recipe for each provider, against tokens and metadata in the shape that the provider documents.
import { exportJWK, generateKeyPair, SignJWT } from 'jose'
import { basic, bearer, jwt } from 'pipit-mcp/auth'
import { describe, expect, test } from 'vitest'
import { guarded } from './guarded.ts'

const audience = 'https://notes.example/mcp'
const { privateKey, publicKey } = await generateKeyPair('ES256')
const jwk = { ...(await exportJWK(publicKey)), kid: 'one' }

/** `published` is the issuer as its metadata spells it. */
function serverFor(options, published = options.issuer, key = jwk) {
  const base = options.issuer.replace(/\/$/, '').replace('{tenantid}', 'common')
  const documents = {
    [`${new URL(base).origin}/.well-known/oauth-authorization-server`]: { issuer: published },
    [`${base}/.well-known/openid-configuration`]: { issuer: published, jwks_uri: `${base}/keys` },
    [`${base}/keys`]: { keys: [key] },
  }
  const fetch = async (url) => (documents[url] ? Response.json(documents[url]) : new Response(null, { status: 400 }))
  const refusals = []
  const { call, handle } = guarded(jwt({ audience, fetch, onRefused: (refusal) => refusals.push(refusal), ...options }))
  async function present(claims, header, tool) {
    const token = new SignJWT({ iss: published, sub: 'ada', aud: audience, exp: Date.now() / 1000 + 60, ...claims })
    const signed = await token.setProtectedHeader({ alg: 'ES256', kid: 'one', typ: 'JWT', ...header }).sign(privateKey)
    return { ...(await call(`Bearer ${signed}`, { tool })), refusal: refusals.pop() }
  }
  return { present, call, handle, refusals }
}

test.each(['https://acme.auth0.example', 'https://acme.auth0.example/'])('Auth0, typed as %s', async (issuer) => {
  const { present, handle } = serverFor(
    { issuer, scopeClaims: ['scope', 'permissions'] },
    'https://acme.auth0.example/',
  )
  const { principal } = await present({ aud: [audience, 'userinfo'], scope: 'read', permissions: ['write'] })
  expect(principal).toMatchObject({ issuer, scopes: ['read', 'write'] })
  const metadata = await handle(new Request('http://localhost/.well-known/oauth-protected-resource/mcp'))
  expect((await metadata.json()).authorization_servers).toEqual(['https://acme.auth0.example/'])
})

test('an issuer with a path is taken as its metadata spells it', async () => {
  const { present } = serverFor(
    { issuer: 'https://sso.example/application/o/notes' },
    'https://sso.example/application/o/notes/',
  )
  expect((await present({ scope: 'read', nonce: 'copied' })).status).toBe(200)
})

test('Okta', async () => {
  const { present } = serverFor({ issuer: 'https://acme.okta.example/oauth2/default' })
  expect((await present({ ver: 1, cid: 'app', scp: ['read'] }, { typ: undefined })).principal.scopes).toEqual(['read'])
})

test('Keycloak', async () => {
  const { present } = serverFor({
    issuer: 'https://sso.example/realms/acme',
    scopeClaims: ['scope', 'realm_access.roles'],
  })
  const claims = { typ: 'Bearer', nonce: 'copied', scope: 'read', realm_access: { roles: ['write'] } }
  expect((await present(claims)).principal.scopes).toEqual(['read', 'write'])
})

test('Cognito', async () => {
  const issuer = 'https://cognito-idp.example/eu-west-1_pool'
  const { present } = serverFor({ issuer, audience: ['app', audience], scopeClaims: ['scope', 'cognito:groups'] })
  const access = {
    aud: undefined,
    token_use: 'access',
    client_id: 'app',
    scope: 'notes/read',
    'cognito:groups': ['staff'],
  }
  expect((await present(access)).principal.scopes).toEqual(['notes/read', 'staff'])
  expect((await present({ ...access, aud: audience })).status).toBe(200)
  expect((await present({ ...access, client_id: 'other' })).refusal.message).toContain('`client_id` is "other"')
  expect((await present({ ...access, aud: 'https://other.example' })).refusal.reason).toBe('audience')
  expect((await present({ aud: 'app', token_use: 'id' })).refusal.reason).toBe('kind')
})

describe('Entra ID', () => {
  const [ours, theirs] = ['aaaabbbb-0000-cccc-1111-dddd2222eeee', 'bbbbcccc-1111-dddd-2222-eeee3333ffff']
  const at = (tenant) => `https://login.microsoftonline.example/${tenant}/v2.0`
  const from = (tid, claims) => ({ iss: at(tid), tid, ver: '2.0', azp: 'client', ...claims })

  test.each([ours, 'contoso.example'])('for the tenant %s gives scopes and roles', async (tenant) => {
    const { present } = serverFor({ issuer: at(tenant), scopeClaims: ['scp', 'roles'] }, at(ours))
    expect((await present(from(ours, { scp: 'read' }))).principal.scopes).toEqual(['read'])
    expect((await present(from(ours, { roles: ['write'] }))).principal.scopes).toEqual(['write'])
    expect((await present(from(theirs, { scp: 'read' }))).refusal.reason).toBe('issuer')
    expect((await present(from(ours, { azp: undefined, roles: ['write'] }))).refusal.reason).toBe('kind')
  })

  test.each(['organizations', 'common', '{tenantid}'])('under %s admits the listed tenants alone', async (alias) => {
    const { present } = serverFor({ issuer: at(alias), tenants: [ours.toUpperCase()] }, at('{tenantid}'))
    expect((await present(from(ours))).principal.issuer).toBe(at(ours))
    expect((await present(from(theirs))).refusal.message).toContain('`tenants`')
    expect((await present(from(theirs, { tid: ours }))).refusal.reason).toBe('issuer')
    expect((await present(from(ours, { iss: at('{tenantid}') }))).refusal.reason).toBe('issuer')
  })

  test("does not take one tenant's key for another", async () => {
    const { present } = serverFor({ issuer: at('common'), tenants: 'any' }, at('{tenantid}'), {
      ...jwk,
      issuer: at(ours),
    })
    expect([(await present(from(ours))).status, (await present(from(theirs))).status]).toEqual([200, 401])
  })

  test('explains a token of version 1', async () => {
    const { present } = serverFor({ issuer: at(ours) })
    expect((await present({ iss: `https://sts.windows.net/${ours}/` })).refusal.message).toContain(
      'requestedAccessTokenVersion',
    )
  })

  test('for all tenants must be told whom to admit', () => {
    expect(() => jwt({ issuer: at('common'), audience })).toThrow('`tenants`')
  })
})

test.each([
  [{ token_use: 'id' }, {}],
  [{ scope: 'read' }, { typ: 'oauth-id-jag+jwt' }],
  [{}, { typ: 'application/logout+jwt' }],
  [{}, { typ: 'dpop+jwt' }],
  [{}, { typ: 'id_token+jwt' }],
  [{ typ: 'ID' }, {}],
  [{ typ: 'Refresh', scope: 'read' }, {}],
  [{ tokenName: 'id_token' }, {}],
  [{ at_hash: 'x' }, {}],
  [{ nonce: 'x' }, {}],
  [{ events: {} }, {}],
])('a token with the claims %j and the header %j is no access token', async (claims, header) => {
  const { status, refusal } = await serverFor({ issuer: 'https://as.example' }).present(claims, header)
  expect([status, refusal.reason]).toEqual([401, 'kind'])
})

test.each(['at+jwt', 'application/AT+JWT', 'jwt', undefined])('a token of the type %s is one', async (typ) => {
  expect((await serverFor({ issuer: 'https://as.example' }).present({}, { typ })).status).toBe(200)
})

test('the author is told why a token was refused, and the caller is not', async () => {
  const { present, call, refusals } = serverFor({ issuer: 'https://as.example' })
  const { refusal, text } = await present({ aud: 'elsewhere' })
  expect(refusal).toEqual({ reason: 'audience', message: `Its \`aud\` is "elsewhere", not "${audience}".` })
  expect(text).not.toContain(audience)
  expect((await present({ exp: 1 })).refusal.reason).toBe('time')
  expect((await present({ sub: undefined })).refusal.reason).toBe('subject')
  await call('Bearer opaque')
  expect(refusals).toMatchObject([{ reason: 'malformed' }])
})

test.each([
  [() => jwt({ issuer: 'https://as.example', audience, jwksUrl: '' }), '"jwksUri"'],
  [() => bearer({ verify() {}, scopes: [] }), 'no option "scopes"'],
  [() => basic({ verify() {}, issuer: '' }), 'no option "issuer"'],
])('an unknown option is refused, %#', (make, advice) => {
  expect(make).toThrow(advice)
})
