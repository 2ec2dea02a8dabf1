// Our client against issuers that behave as Entra ID, Cognito and Okta are documented and reported to.
import { once } from 'node:events'
import { createServer } from 'node:net'
import { decodeJwt, decodeProtectedHeader, generateKeyPair } from 'jose'
import { clientCredentials, enterpriseManaged, oauth } from 'pipit-mcp/auth'
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest'
import { failureOf, fakeNetwork, ISSUER, MCP, textOf } from './fake-network.ts'

const TOKEN = `${ISSUER}/token`
const TENANT = 'aaaabbbb-0000-cccc-1111-dddd2222eeee'
const at = (tenant) => `${ISSUER}/${tenant}/v2.0`

afterEach(() => vi.useRealTimers())

function entra(listed) {
  const net = fakeNetwork()
  net.resource.authorization_servers = [at(listed)]
  const published = { common: '{tenantid}', organizations: '{tenantid}', 'contoso.example': TENANT, [TENANT]: TENANT }
  for (const [name, tenant] of Object.entries(published)) {
    net.routes[`${at(name)}/.well-known/openid-configuration`] = () =>
      Response.json({
        issuer: at(tenant),
        authorization_endpoint: `${ISSUER}/authorize`,
        token_endpoint: TOKEN,
        scopes_supported: ['openid', 'offline_access'],
      })
  }
  net.routes[TOKEN] = (_request, form) =>
    form.refresh_token && !form.scope ? Response.json({ error: 'invalid_grant' }, { status: 400 }) : net.issue(form)
  return net
}

describe('Entra ID', () => {
  test.each([
    [TENANT, TENANT],
    ['common', 'common'],
    ['organizations', TENANT],
    ['common', '{tenantid}'],
    ['contoso.example', 'contoso.example'],
    [TENANT, 'organizations'],
  ])('listed as %s and named as %s signs in with S256 and no consent prompt, and refreshes', async (listed, named) => {
    const net = entra(listed)
    const client = net.client(net.oauth({ issuer: at(named), clientId: 'app' }))
    await client.callTool('read')
    net.accessTokens.clear()
    expect(await textOf(client.callTool('read'))).toBe('read')
    expect(net.signIns).toEqual([
      expect.objectContaining({ code_challenge_method: 'S256', scope: 'read offline_access' }),
    ])
    expect(net.signIns[0]).not.toHaveProperty('prompt')
    expect(net.grants()).toEqual(['authorization_code', 'refresh_token'])
  })

  test.each([TENANT, 'common'])('listed as %s but not named is refused, with advice', async (listed) => {
    const net = entra(listed)
    expect((await failureOf(net.client(net.oauth({ clientId: 'app' })).callTool('read'))).message).toContain(
      'set `issuer`',
    )
    expect(net.signIns).toEqual([])
  })

  test('is not signed in to at another tenant than the one named', async () => {
    const net = entra(TENANT)
    const auth = net.oauth({ issuer: at(TENANT.replace('aaaa', '9999')), clientId: 'app' })
    await failureOf(net.client(auth).callTool('read'))
    expect(net.signIns).toEqual([])
  })

  test.each([
    [at(TENANT), undefined],
    [`https://other.example/${TENANT}/v2.0`, 'issuer_mismatch'],
  ])('for all tenants may answer as %s: %s', async (iss, code) => {
    const net = entra('common')
    const auth = net.oauth({
      issuer: at('common'),
      clientId: 'app',
      authorize: (page) => `${net.approve(page)}&iss=${iss}`,
    })
    expect(
      (
        await net
          .client(auth)
          .callTool('read')
          .catch((error) => error)
      ).code,
    ).toBe(code)
  })

  test('can be spared the resource parameter, and be given a hint', async () => {
    const net = entra(TENANT)
    const authorizationParameters = { login_hint: 'ada', state: 'fixed' }
    const client = net.client(
      net.oauth({ issuer: at(TENANT), clientId: 'app', sendResource: false, authorizationParameters }),
    )
    await client.callTool('read')
    net.accessTokens.clear()
    await client.callTool('read')
    expect([...net.signIns, ...net.sentTo(TOKEN).map(({ form }) => form)].filter((sent) => sent.resource)).toEqual([])
    expect(net.signIns[0].login_hint).toBe('ada')
    expect(net.signIns[0].state).not.toBe('fixed')
  })
})

test.each([
  [undefined, 1],
  [['plain'], 0],
])('a named issuer that lists %j for PKCE gets %i sign-ins', async (methods, count) => {
  const net = fakeNetwork()
  net.issuer.code_challenge_methods_supported = methods
  await Promise.allSettled([net.client(net.oauth({ issuer: ISSUER })).callTool('read')])
  expect(net.signIns).toHaveLength(count)
})

test.each([
  [undefined, ISSUER],
  ['token_endpoint', TOKEN],
])('an assertion with the audience %s is addressed to %s', async (audience, aud) => {
  const net = fakeNetwork()
  const privateKey = { key: (await generateKeyPair('ES256')).privateKey, audience, thumbprint: 'print' }
  await net
    .client(net.oauth({ issuer: ISSUER, clientId: 'job', privateKey, grant: clientCredentials() }))
    .callTool('read')
  const { client_assertion } = net.sentTo(TOKEN)[0].form
  expect(decodeJwt(client_assertion).aud).toBe(aud)
  expect(decodeProtectedHeader(client_assertion)['x5t#S256']).toBe('print')
})

describe('a refresh that fails', () => {
  async function failing(status, body) {
    const net = fakeNetwork()
    const client = net.client()
    await client.callTool('read')
    net.accessTokens.clear()
    const state = { isFailing: true }
    net.routes[TOKEN] = (_request, form) =>
      state.isFailing && form.refresh_token ? Response.json(body, { status }) : net.issue(form)
    return { net, client, state }
  }

  test.each([
    [500, {}],
    [503, { error: 'invalid_request' }],
    [429, {}],
    [408, {}],
    [400, { error: 'temporarily_unavailable' }],
  ])('with %i %j keeps the token, and asks nobody to sign in', async (status, body) => {
    const { net, client, state } = await failing(status, body)
    for (const _try of [1, 2, 3]) expect((await failureOf(client.callTool('read'))).name).toBe('OAuthError')
    state.isFailing = false
    expect(await textOf(client.callTool('read'))).toBe('read')
    expect(net.signIns).toHaveLength(1)
  })

  test('with a 500 that lasts gives way to a sign-in', async () => {
    const { net, client } = await failing(500, {})
    await failureOf(client.callTool('read'))
    vi.setSystemTime(Date.now() + 6 * 60_000)
    expect(await textOf(client.callTool('read'))).toBe('read')
    expect(net.signIns).toHaveLength(2)
  })
})

describe('after DNS', () => {
  const resolving = (addresses) => ({ resolve: (host) => [addresses[host]] })

  test('a public server cannot name an issuer that resolves to a private address', async () => {
    const net = fakeNetwork()
    const auth = net.oauth(resolving({ 'h.example': '203.0.113.7', 'as.example': '10.0.0.8' }))
    expect(await failureOf(net.client(auth).callTool('read'))).toMatchObject({ code: 'unsafe_url' })
    expect(net.sentTo(ISSUER)).toEqual([])
  })

  test("on Node's own connections, no socket is opened to such an address", async () => {
    const [ours, theirs] = [vi.fn((socket) => socket.destroy()), vi.fn((socket) => socket.destroy())]
    const [serverPort, namedPort] = await Promise.all(
      [ours, theirs].map(async (connected) => {
        const server = createServer(connected).listen(0, '127.0.0.1')
        await once(server, 'listening')
        onTestFinished(() => void server.close())
        return server.address().port
      }),
    )
    const url = new URL(`https://h.example:${serverPort}/mcp`)
    const challenge = `Bearer resource_metadata="https://as.example:${namedPort}/metadata"`
    const header = (name) => (name === 'www-authenticate' ? challenge : undefined)
    const refused = { endpoint: url, url, method: 'POST', status: 401, header, sent: {}, attempt: 1 }
    const auth = oauth({ resolve: () => ['127.0.0.1'] })
    expect((await failureOf(auth.challenged({ ...refused, fetch: vi.fn(), usesDefaultFetch: true }))).code).toBe(
      'unsafe_url',
    )
    expect([ours.mock.calls.length, theirs.mock.calls.length]).toEqual([1, 0])
  })

  test("a server on a company's network can", async () => {
    const net = fakeNetwork()
    const auth = net.oauth(resolving({ 'h.example': '10.0.0.7', 'as.example': '10.0.0.8' }))
    expect(await textOf(net.client(auth).callTool('read'))).toBe('read')
  })

  test('a server that only claims to be on that network cannot', async () => {
    const net = fakeNetwork()
    net.routes[new URL('/', MCP)] = () => Promise.reject(new Error('The certificate is for another name.'))
    const auth = net.oauth(resolving({ 'h.example': '10.0.0.7', 'as.example': '10.0.0.8' }))
    expect(await failureOf(net.client(auth).callTool('read'))).toMatchObject({ code: 'unsafe_url' })
    expect(net.sentTo(ISSUER)).toEqual([])
  })
})

test.each([
  [() => oauth({ scope: ['read'] }), '"scopes"'],
  [() => oauth({ clientId: 'a', privateKey: { pem: '', algorithm: 'ES256', keyID: 'k' } }), '"keyId"'],
  [() => oauth({ clientId: 'a', privateKey: { pem: '', algorithm: 'ES256', audience: 'token_endpoint' } }), '`issuer`'],
  [() => enterpriseManaged({ issuer: ISSUER, clientId: 'a', id_token: 'x' }), '"idToken"'],
])('a wrong option is refused at once, with the advice %#', (make, advice) => {
  expect(make).toThrow(advice)
})
