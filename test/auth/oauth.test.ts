import { inspect } from 'node:util'
import { clientCredentials, enterpriseManaged, oauth, workloadIdentity } from 'pipit-mcp/auth'
import { afterEach, describe, expect, test, vi } from 'vitest'
import { failureOf, fakeNetwork, ISSUER, MCP, RESOURCE_METADATA, textOf } from './fake-network.ts'

const TOKEN = `${ISSUER}/token`
const five = (call) => Array.from({ length: 5 }, call)
const anHourLater = () => vi.setSystemTime(Date.now() + 3_600_000)

afterEach(() => vi.useRealTimers())

async function signedIn(options = {}) {
  const net = fakeNetwork()
  const auth = net.oauth(options)
  const client = net.client(auth)
  await client.callTool('read')
  return { net, auth, client }
}

describe('signing in', () => {
  test('happens once for five calls', async () => {
    const net = fakeNetwork()
    const auth = net.oauth()
    expect(await Promise.all(five(() => textOf(net.client(auth).callTool('read'))))).toEqual(five(() => 'read'))
    expect(net.signIns).toHaveLength(1)
  })

  test('is not put to the user five times when they refuse', async () => {
    const net = fakeNetwork()
    const authorize = vi.fn(async (page) => {
      await expect.poll(() => net.sentTo(MCP)).toHaveLength(5)
      await new Promise((resolve) => setTimeout(resolve, 50))
      return net.approve(page).replace(/code=[^&]+/, 'error=access_denied')
    })
    const auth = net.oauth({ authorize })
    const errors = await Promise.all(five(() => failureOf(net.client(auth).callTool('read'))))
    expect(errors.map(({ code }) => code)).toEqual(five(() => 'access_denied'))
    expect(authorize).toHaveBeenCalledOnce()
  })

  test('passes to a waiting call when the first is cancelled', async () => {
    const net = fakeNetwork()
    const signals = []
    const authorize = (page, { signal }) => (signals.push(signal) === 2 ? new Promise(() => {}) : net.approve(page))
    const client = net.client(net.oauth({ authorize }))
    await client.callTool('read')
    const cancel = new AbortController()
    const first = failureOf(client.callTool('write', {}, { signal: cancel.signal }))
    await expect.poll(() => signals).toHaveLength(2)
    expect(await textOf(client.callTool('read'))).toBe('read')
    const second = client.callTool('write')
    await new Promise((resolve) => setTimeout(resolve, 20))
    cancel.abort(new Error('Never mind.'))
    expect((await first).message).toBe('Never mind.')
    expect(await textOf(second)).toBe('written')
    expect(signals[1].aborted).toBe(true)
  })

  test('ends when nobody comes', async () => {
    const net = fakeNetwork()
    const client = net.client(net.oauth({ authorize: () => new Promise(() => {}), signInTimeout: 20 }))
    expect((await failureOf(client.callTool('read'))).message).toContain('signInTimeout')
  })

  test.each([
    ['another state', (url) => url.replace('state=', 'state=x'), 'bad_response'],
    ['another issuer', (url) => `${url}&iss=https://other.example`, 'issuer_mismatch'],
    ['a normalised issuer', (url) => `${url}&iss=${ISSUER}/`, 'issuer_mismatch'],
    ["another issuer's error", (url) => `${url}&iss=https://other.example&error=call_555`, 'issuer_mismatch'],
  ])('discards an answer with %s, and shows none of it', async (_name, change, code) => {
    const net = fakeNetwork()
    const client = net.client(net.oauth({ authorize: (page) => change(net.approve(page)) }))
    const error = await failureOf(client.callTool('read'))
    expect(error.code).toBe(code)
    expect(inspect(error)).not.toMatch(/Jm4tR9|call_555/)
    expect(net.grants()).toEqual([])
  })

  test('is not repeated when the server refuses the token that it has just given', async () => {
    const net = fakeNetwork()
    net.accessTokens.set = () => net.accessTokens
    expect((await failureOf(net.client().callTool('read'))).status).toBe(401)
    expect(net.grants()).toEqual(['authorization_code'])
  })

  test('happens again after forget()', async () => {
    const { net, auth, client } = await signedIn()
    await auth.forget(MCP)
    await client.callTool('read')
    expect(net.signIns).toHaveLength(2)
  })
})

describe('the client id', () => {
  const clientMetadataUrl = 'https://app.example/client.json'
  test.each([
    [{ clientId: 'known', clientMetadataUrl }, true, 'known'],
    [{ clientMetadataUrl }, true, clientMetadataUrl],
    [{ clientMetadataUrl }, false, 'client-1'],
  ])('for %j, where documents are supported: %s', async (options, supported, expected) => {
    const net = fakeNetwork()
    net.issuer.client_id_metadata_document_supported = supported
    await net.client(net.oauth(options)).callTool('read')
    expect(net.signIns[0].client_id).toBe(expected)
  })

  test('is asked for when the server registers nobody', async () => {
    const net = fakeNetwork()
    net.issuer.registration_endpoint = undefined
    expect((await failureOf(net.client().callTool('read'))).message).toContain('`clientId`')
  })

  test('is registered without scopes where those are refused', async () => {
    const net = fakeNetwork()
    net.routes[`${ISSUER}/register`] = async (request) =>
      (await request.json()).scope
        ? Response.json({ error: 'invalid_client_metadata' }, { status: 400 })
        : Response.json({ client_id: 'plain' })
    expect(await textOf(net.client().callTool('read'))).toBe('read')
  })

  test('is registered anew when the server has forgotten it', async () => {
    const { net, client } = await signedIn()
    net.accessTokens.clear()
    net.routes[TOKEN] = (_request, form) =>
      form.client_id === 'client-1' ? Response.json({ error: 'invalid_client' }, { status: 401 }) : net.issue(form)
    expect(await textOf(client.callTool('read'))).toBe('read')
  })
})

describe('refreshing', () => {
  test.each([
    ['the clock says so', anHourLater],
    ['the server says so', (net) => net.accessTokens.clear()],
  ])('happens once for five calls when %s, and the new refresh token is kept', async (_name, expire) => {
    const { net, client } = await signedIn()
    for (const _round of [1, 2]) {
      expire(net)
      await Promise.all(five(() => client.callTool('read')))
    }
    expect(net.grants()).toEqual(['authorization_code', 'refresh_token', 'refresh_token'])
  })

  test('gives way to a sign-in when the refresh token is dead', async () => {
    const { net, client } = await signedIn()
    net.accessTokens.clear()
    net.refreshTokens.clear()
    anHourLater()
    await client.callTool('read')
    expect(net.grants()).toEqual(['authorization_code', 'refresh_token', 'authorization_code'])
  })

  test('keeps the refresh token through an outage', async () => {
    const { net, client } = await signedIn()
    const working = net.routes[TOKEN]
    net.routes[TOKEN] = () => new Response('Bad gateway', { status: 502 })
    anHourLater()
    expect(await textOf(client.callTool('read'))).toBe('read')
    net.accessTokens.clear()
    expect((await failureOf(client.callTool('read'))).message).toContain('502')
    net.routes[TOKEN] = working
    await client.callTool('read')
    expect(net.signIns).toHaveLength(1)
  })

  test('keeps the rotated token when the caller gives up half way', async () => {
    const { net, client } = await signedIn()
    const cancel = new AbortController()
    net.routes[TOKEN] = async (request, form) => {
      const response = net.issue(form)
      cancel.abort()
      await new Promise((resolve) => setTimeout(resolve, 20))
      request.signal.throwIfAborted()
      return response
    }
    net.accessTokens.clear()
    await failureOf(client.callTool('read', {}, { signal: cancel.signal }))
    await client.callTool('read')
    expect(net.grants()).toEqual(['authorization_code', 'refresh_token'])
  })

  test('keeps a refresh token that the server does not rotate', async () => {
    const { net, client } = await signedIn()
    net.routes[TOKEN] = (_request, { refresh_token }) => {
      const access_token = crypto.randomUUID()
      if (net.refreshTokens.has(refresh_token)) net.accessTokens.set(access_token, { subject: 'ada', scopes: ['read'] })
      return Response.json({ access_token, token_type: 'bearer', refresh_token: null, expires_in: '60' })
    }
    for (const _round of [1, 2]) {
      net.accessTokens.clear()
      await client.callTool('read')
    }
    expect(net.signIns).toHaveLength(1)
  })
})

describe('stepping up', () => {
  test('is one authorization for the old scopes and the new', async () => {
    const { net, client } = await signedIn()
    await Promise.all(five(() => client.callTool('write')))
    await client.callTool('read')
    expect(net.signIns.map(({ scope }) => scope)).toEqual(['read', 'read write'])
    expect(net.sentTo(`${ISSUER}/register`)).toHaveLength(1)
  })

  test('stops when the scope is withheld, and leaves the rest working', async () => {
    const { net, client } = await signedIn()
    net.withheld = ['write']
    expect((await failureOf(client.callTool('write'))).status).toBe(403)
    expect(await textOf(client.callTool('read'))).toBe('read')
    expect(net.signIns).toHaveLength(2)
    net.withheld = []
    expect(await textOf(client.callTool('write'))).toBe('written')
  })

  test('is bounded when the server always wants more', async () => {
    const net = fakeNetwork()
    const challenge = () => `Bearer error="insufficient_scope", scope="s${net.signIns.length}"`
    net.routes[MCP] = () => new Response(null, { status: 403, headers: { 'www-authenticate': challenge() } })
    expect((await failureOf(net.client().callTool('read'))).status).toBe(403)
    expect(net.signIns).toHaveLength(3)
  })

  test('does not follow a 403 that is not about scopes', async () => {
    const { net, client } = await signedIn()
    net.routes[MCP] = () => new Response(null, { status: 403 })
    expect((await failureOf(client.callTool('read'))).status).toBe(403)
    expect(net.signIns).toHaveLength(1)
  })
})

describe('a token', () => {
  test.each(['https://other.example/mcp', 'https://h.example/neighbour'])('is not sent to %s', async (url) => {
    const { net, auth } = await signedIn()
    await failureOf(net.client(auth, url).callTool('read'))
    expect(net.sentTo(url).map(({ headers }) => headers.authorization)).toEqual([undefined])
  })

  test("is not got by a server that points at another's metadata", async () => {
    const { net, auth } = await signedIn()
    const headers = { 'www-authenticate': `Bearer resource_metadata="${RESOURCE_METADATA}"` }
    net.routes['https://other.example/mcp'] = () => new Response(null, { status: 401, headers })
    expect((await failureOf(net.client(auth, 'https://other.example/mcp').callTool('read'))).code).toBe('bad_metadata')
  })

  test.each([MCP, TOKEN])('does not follow a redirect from %s', async (from) => {
    const { net, client } = await signedIn()
    net.accessTokens.clear()
    const modes = []
    net.routes[from] = (request) => {
      modes.push(request.redirect)
      return Response.redirect('https://other.example/', 307)
    }
    await failureOf(client.callTool('read'))
    expect(modes).toEqual(['manual'])
    expect(net.sentTo('https://other.example')).toEqual([])
  })
})

describe('an error', () => {
  const echo = async (request) => `${request.headers.get('authorization')} ${await request.text()} s3cret/Pq7+key`
  test.each([
    [
      'refusal',
      async (request) =>
        Response.json({ error: 'invalid_client', error_description: await echo(request) }, { status: 400 }),
    ],
    ['error code', async (request) => Response.json({ error: await echo(request) }, { status: 400 })],
    ['page', async (request) => new Response(await echo(request), { status: 500 })],
    ['network failure', async (request) => Promise.reject(new Error('No.', { cause: new Error(await echo(request)) }))],
    ['broken token', () => Response.json({ access_token: 'Zq8wK\nZq8wK', token_type: 'Bearer' })],
  ])('holds no secret that a %s repeats', async (_name, answer) => {
    const { net, client } = await signedIn({ issuer: ISSUER, clientId: 'app', clientSecret: 's3cret/Pq7+key' })
    net.accessTokens.clear()
    net.routes[TOKEN] = answer
    const error = await failureOf(client.callTool('read'))
    const basic = net.sentTo(TOKEN)[0].headers.authorization.slice(6)
    expect(error.name).toBe('OAuthError')
    expect(inspect(error, { depth: 9 })).not.toMatch(new RegExp(`s3cret|Xv3pL|Zq8wK|${basic.slice(0, 12)}`))
  })
})

describe('with nobody at a browser', () => {
  test('a workload presents a current assertion each time', async () => {
    let serial = 0
    const { net, client } = await signedIn({
      issuer: ISSUER,
      clientId: 'job',
      grant: workloadIdentity(() => `jwt-${++serial}\n`),
    })
    await client.callTool('write')
    expect(net.sentTo(TOKEN).map(({ form }) => [form.assertion, form.scope, form.resource])).toEqual([
      ['jwt-1', 'read', MCP],
      ['jwt-2', 'read write', MCP],
    ])
  })

  test('a refused grant is neither repeated nor replaced by a sign-in', async () => {
    const net = fakeNetwork()
    net.routes[TOKEN] = () => Response.json({ error: 'unauthorized_client' }, { status: 400 })
    const client = net.client(
      net.oauth({ issuer: ISSUER, clientId: 'job', clientSecret: 'x', grant: clientCredentials() }),
    )
    expect((await failureOf(client.callTool('read'))).code).toBe('unauthorized_client')
    expect([net.grants(), net.signIns]).toEqual([['client_credentials'], []])
  })

  test.each([
    ['id-jag', ['the-grant']],
    ['access_token', []],
  ])('the ID token stays with the identity provider, which issues an %s', async (type, presented) => {
    const net = fakeNetwork()
    const tokenEndpoint = 'https://idp.example/token'
    net.routes[tokenEndpoint] = () =>
      Response.json({ access_token: 'the-grant', issued_token_type: `urn:ietf:params:oauth:token-type:${type}` })
    const grant = enterpriseManaged({
      issuer: 'https://idp.example',
      tokenEndpoint,
      clientId: 'at-idp',
      idToken: 'the-id',
    })
    const client = net.client(net.oauth({ issuer: ISSUER, clientId: 'app', clientSecret: 'at-the-issuer', grant }))
    await Promise.allSettled([client.callTool('read')])
    const [exchange, ...others] = net.requests.filter(({ body }) => body.includes('the-id'))
    expect(exchange).toMatchObject({
      url: tokenEndpoint,
      form: { audience: ISSUER, resource: MCP, client_id: 'at-idp' },
    })
    expect([exchange.headers.authorization, others]).toEqual([undefined, []])
    expect(net.sentTo(TOKEN).map(({ form }) => form.assertion)).toEqual(presented)
  })
})

test('DPoP is used unasked only where the server requires it', async () => {
  for (const required of [false, true]) {
    const net = fakeNetwork()
    net.resource.dpop_bound_access_tokens_required = required
    await net.client().callTool('read')
    expect('dpop' in net.sentTo(TOKEN)[0].headers).toBe(required)
  }
})

test.each([
  [{ clientSecret: 'x' }, 'clientId'],
  [{ clientId: 'a', clientSecret: 'x' }, '`clientSecret` needs `issuer`'],
  [{ clientId: 'a', grant: workloadIdentity('jwt') }, '`grant` needs `issuer`'],
  [{ grant: clientCredentials() }, 'clientId'],
  [{ clientId: 'a', grant: 'client_credentials' }, 'clientCredentials()'],
  [{ clientMetadataUrl: 'https://app.example' }, 'with a path'],
  [{ issuer: 'as.example' }, 'issuer'],
  [{ authorize: () => '' }, 'redirectUri'],
])('the options %j are refused at once', (options, advice) => {
  expect(() => oauth(options)).toThrow(advice)
})

test('stepping up from default scopes keeps them', async () => {
  const net = fakeNetwork()
  const inner = net.routes[MCP]
  net.routes[MCP] = (request) =>
    request.headers.has('authorization') ? inner(request) : new Response(null, { status: 401 })
  net.routes[TOKEN] = (_request, form) => {
    net.signIns.at(-1).scope ??= 'read'
    return net.issue(form)
  }
  await net.client().callTool('write')
  expect(net.signIns.at(-1).scope).toBe('read write')
})
