import { clientCredentials } from 'pipit-mcp/auth'
import { describe, expect, test } from 'vitest'
import { parseChallenge } from '../../src/auth/client/challenge.ts'
import { failureOf, fakeNetwork, ISSUER, ISSUER_METADATA, MCP, RESOURCE_METADATA, textOf } from './fake-network.ts'

const challenging = (header) => () => new Response(null, { status: 401, headers: { 'www-authenticate': header } })

describe('the resource', () => {
  test('goes out exactly as published, in the sign-in, the token request and the refresh', async () => {
    const net = fakeNetwork()
    net.resource.resource = 'https://h.example'
    const client = net.client()
    await client.callTool('read')
    net.accessTokens.clear()
    await client.callTool('read')
    const sent = [...net.signIns, ...net.sentTo(`${ISSUER}/token`).map(({ form }) => form)]
    expect(sent.map(({ resource }) => resource)).toEqual(Array(3).fill('https://h.example'))
  })

  test.each([
    'https://bank.example/mcp',
    'https://h.example/other',
    'https://h.example/mc',
    'https://h.example:444',
    `${MCP}#a`,
    'mcp',
  ])('is refused when the server claims to be %s', async (resource) => {
    const net = fakeNetwork()
    net.resource.resource = resource
    expect((await failureOf(net.client().callTool('read'))).code).toBe('bad_metadata')
    expect(net.sentTo(ISSUER)).toEqual([])
  })
})

describe('a URL that discovery must not lead to', () => {
  const urls = [
    'javascript:alert(1)',
    'file:///tmp/x',
    'data:text/plain,x',
    'http://plain.example/x',
    'https://user:password@other.example/x',
    'https://localhost/x',
    'https://LOCALHOST./x',
    'https://app.localhost/x',
    'http://127.0.0.1:1/x',
    'https://0x7f.1/x',
    'https://2130706433/x',
    'https://0.0.0.0/x',
    'https://10.1.2.3/x',
    'https://172.31.0.1/x',
    'https://192.168.1.1/x',
    'https://100.64.0.1/x',
    'https://169.254.1.1/x',
    'https://[::1]/x',
    'https://[::]/x',
    'https://[::ffff:10.0.0.1]/x',
    'https://[fd12::1]/x',
    'https://[fe80::1]/x',
    'https://[2002:a00:1::]/x',
    'https://intranet/x',
    'https://vault.internal/x',
  ]
  const places = {
    resource_metadata: (net, url) => (net.routes[MCP] = challenging(`Bearer resource_metadata="${url}"`)),
    'a redirect': (net, url) =>
      (net.routes[ISSUER_METADATA] = () => new Response(null, { status: 302, headers: { location: url } })),
    authorization_servers: (net, url) => (net.resource.authorization_servers = [url]),
    authorization_endpoint: (net, url) => (net.issuer.authorization_endpoint = url),
    token_endpoint: (net, url) => (net.issuer.token_endpoint = url),
    registration_endpoint: (net, url) => (net.issuer.registration_endpoint = url),
  }
  test.each(Object.keys(places))('is refused before any request or sign-in, as %s', async (place) => {
    for (const url of urls) {
      const net = fakeNetwork()
      places[place](net, url)
      expect((await failureOf(net.client().callTool('read'))).code, url).toBe('unsafe_url')
      expect(net.requests.filter((request) => !/^https:\/\/(h|as)\.example\//.test(request.url))).toEqual([])
      expect(net.signIns).toEqual([])
    }
  })

  test('is allowed by the setting that the error names', async () => {
    const net = fakeNetwork()
    net.issuer.token_endpoint = 'http://sso.internal/token'
    net.routes['http://sso.internal/token'] = net.routes[`${ISSUER}/token`]
    expect((await failureOf(net.client().callTool('read'))).message).toContain('trustedOrigins')
    expect(await textOf(net.client(net.oauth({ trustedOrigins: ['http://sso.internal'] })).callTool('read'))).toBe(
      'read',
    )
  })

  test('includes an MCP server on plain HTTP, which could not keep its token secret', async () => {
    const net = fakeNetwork()
    net.routes['http://h.example/mcp'] = challenging(`Bearer resource_metadata="${RESOURCE_METADATA}"`)
    const error = await failureOf(net.client(undefined, 'http://h.example/mcp').callTool('read'))
    expect(error.message).toMatch(/The MCP server .* is not HTTPS/)
  })
})

describe('metadata', () => {
  test('of another issuer is discarded', async () => {
    const net = fakeNetwork()
    net.issuer.issuer = 'https://other.example'
    expect((await failureOf(net.client().callTool('read'))).code).toBe('issuer_mismatch')
    expect(net.signIns).toEqual([])
  })

  test('may differ by a slash after the bare origin', async () => {
    const net = fakeNetwork()
    net.resource.authorization_servers = [`${ISSUER}/`]
    expect(await textOf(net.client().callTool('read'))).toBe('read')
  })

  test('is looked for further on when a web page answers in its place', async () => {
    const net = fakeNetwork()
    net.routes[`${ISSUER}/.well-known/openid-configuration`] = net.routes[ISSUER_METADATA]
    net.routes[ISSUER_METADATA] = () => new Response('<!doctype html>')
    expect(await textOf(net.client().callTool('read'))).toBe('read')
  })

  test.each([undefined, ['plain']])('with %j for PKCE stops the sign-in', async (methods) => {
    const net = fakeNetwork()
    net.issuer.code_challenge_methods_supported = methods
    expect((await failureOf(net.client().callTool('read'))).message).toContain('S256')
    expect(net.signIns).toEqual([])
  })

  test('that is down is an outage, and no reason to guess at endpoints', async () => {
    const net = fakeNetwork()
    net.routes[MCP] = challenging('Bearer')
    net.routes[RESOURCE_METADATA] = () => new Response(null, { status: 503 })
    expect((await failureOf(net.client().callTool('read'))).code).toBe('unreachable')
    expect(net.sentTo('https://h.example/register')).toEqual([])
  })

  test('without end is cut off', async () => {
    const net = fakeNetwork()
    net.routes[RESOURCE_METADATA] = () =>
      new Response(new ReadableStream({ pull: (out) => out.enqueue(new Uint8Array(65_536)) }))
    expect((await failureOf(net.client().callTool('read'))).message).toContain('larger than 1 MiB')
  })

  test('that is absent altogether gives advice', async () => {
    const net = fakeNetwork()
    net.routes = { [MCP]: challenging('Bearer realm="mcp"') }
    expect((await failureOf(net.client().callTool('read'))).message).toContain('fixed token')
  })
})

describe('a configured secret', () => {
  const machine = { clientId: 'job', clientSecret: 'hunter2-Pq7', grant: clientCredentials() }
  function moveIssuer(net) {
    net.accessTokens.clear()
    net.resource.authorization_servers = ['https://new.example']
    net.routes['https://new.example/.well-known/oauth-authorization-server'] = () =>
      Response.json({ issuer: 'https://new.example', token_endpoint: 'https://new.example/token' })
  }

  test('goes to no issuer but the one that is set', async () => {
    const net = fakeNetwork()
    moveIssuer(net)
    const error = await failureOf(net.client(net.oauth({ ...machine, issuer: ISSUER })).callTool('read'))
    expect(error.code).toBe('issuer_mismatch')
    expect(net.sentTo('https://new.example/token')).toEqual([])
  })

  test('is not stored', async () => {
    const net = fakeNetwork()
    const store = new Map()
    await net.client(net.oauth({ ...machine, issuer: ISSUER, store })).callTool('read')
    expect([store.size, JSON.stringify([...store]).includes(machine.clientSecret)]).toEqual([1, false])
  })

  test('is not needed for a client id to stay with its first issuer, also after a restart', async () => {
    const net = fakeNetwork()
    const store = new Map()
    const first = net.client(net.oauth({ clientId: 'app', store }))
    await first.callTool('read')
    moveIssuer(net)
    for (const client of [first, net.client(net.oauth({ clientId: 'app', store }))]) {
      expect((await failureOf(client.callTool('read'))).code).toBe('issuer_mismatch')
    }
    expect(net.sentTo('https://new.example/token')).toEqual([])
  })

  test('finds its issuer among several', async () => {
    const net = fakeNetwork()
    net.resource.authorization_servers = ['https://new.example', ISSUER]
    expect(await textOf(net.client(net.oauth({ ...machine, issuer: ISSUER })).callTool('read'))).toBe('read')
  })
})

test.each([
  ['Bearer scope="a b", error=invalid_token', { scope: 'a b', error: 'invalid_token' }],
  ['Basic realm="x, Bearer scope=no", bearer SCOPE = "a"', { scope: 'a' }],
  ['Negotiate YWJj==, Bearer resource_metadata=https://h.example/m', { resource_metadata: 'https://h.example/m' }],
  ['Bearer error_description="say \\"scope=x\\"" scope="a", Basic scope="b"', { scope: 'a' }],
  ['Bearer scope="a", DPoP error="use_dpop_nonce"', { error: 'use_dpop_nonce', dpopOnly: false }],
  ['DPoP algs="ES256"', { dpopOnly: true }],
])('the challenge %s is understood', (header, expected) => {
  expect(parseChallenge(header)).toMatchObject(expected)
})

test('a challenge for a password starts no sign-in', async () => {
  const net = fakeNetwork()
  net.routes[MCP] = challenging('Basic realm="x"')
  expect((await failureOf(net.client().callTool('read'))).status).toBe(401)
  expect(net.requests).toHaveLength(1)
})
