import { fork } from 'node:child_process'
import { generateKeyPairSync } from 'node:crypto'
import { once } from 'node:events'
import { mkdtempSync, rmSync } from 'node:fs'
import { createServer } from 'node:http'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import * as official from '@modelcontextprotocol/client'
import { allowInsecureRequests, validateJwtAccessToken } from 'oauth4webapi'
import { Client, Registry } from 'pipit-mcp'
import { clientCredentials, fileTokenStore, jwt, oauth } from 'pipit-mcp/auth'
import { nodeHandler } from 'pipit-mcp/node'
import { expect, onTestFinished, test, vi } from 'vitest'
import { failureOf, textOf } from './fake-network.ts'
import { approve, openBrowser, startIssuer } from './oidc-issuer.ts'

// The issuer warns, each time that it starts, that it keeps its state in memory.
vi.spyOn(console, 'warn').mockImplementation(() => {})

const REVISIONS = ['2026-07-28', '2025-11-25', '2025-06-18', '2025-03-26', '2024-11-05']

/** An issuer, and a server that takes its tokens. `expire()` has the server refuse every token seen so far. */
async function setUp({ clients, policy = jwt } = {}) {
  const issuer = await startIssuer({ clients })
  const server = createServer().listen(0, '127.0.0.1')
  await once(server, 'listening')
  onTestFinished(async () => {
    server.close().closeAllConnections()
    await issuer.close()
  })
  const url = `http://127.0.0.1:${server.address().port}/mcp`
  const describeCaller = (_input, { principal }) => `${principal.subject}: ${principal.scopes.join(' ')}`
  const registry = new Registry('notes', '1')
    .tool('read', { scopes: ['read'] }, describeCaller)
    .tool('write', { scopes: ['write'] }, describeCaller)
  const real = policy({ issuer: issuer.url, audience: url, scopesSupported: ['read'] })
  const [seen, expired] = [new Set(), new Set()]
  function authenticate(request) {
    const header = request.header('authorization')
    if (header) seen.add(header)
    return expired.has(header) ? 'invalid' : real.authenticate(request)
  }
  server.on('request', nodeHandler(registry, { auth: { ...real, authenticate } }))
  const expire = () => {
    for (const header of seen) expired.add(header)
  }
  return { issuer, url, expire }
}

function connect(url, options) {
  const client = new Client(url, options)
  onTestFinished(() => client.close())
  return client
}

test.each([undefined, ...REVISIONS])('our client signs in, refreshes and steps up on %s', async (protocolVersion) => {
  const { issuer, url, expire } = await setUp()
  const client = connect(url, { protocolVersion, auth: oauth({ openBrowser }) })
  expect(await textOf(client.callTool('read'))).toBe('ada: read')
  expire()
  expect(await textOf(client.callTool('read'))).toBe('ada: read')
  expect(await textOf(client.callTool('write'))).toBe('ada: read write')
  expect(issuer.grants).toEqual(['authorization_code', 'refresh_token', 'authorization_code'])
})

test('a token that really expires is refreshed', async () => {
  const { issuer, url } = await setUp()
  issuer.accessTokenSeconds = 2
  const client = connect(url, { auth: oauth({ openBrowser }) })
  await client.callTool('read')
  issuer.accessTokenSeconds = 3600
  await new Promise((resolve) => setTimeout(resolve, 2000))
  expect(await textOf(client.callTool('read'))).toBe('ada: read')
  expect(issuer.signIns).toHaveLength(1)
  expect(issuer.grants.at(-1)).toBe('refresh_token')
})

test.each([
  ['modern', { mode: { pin: '2026-07-28' } }],
  ['legacy', undefined],
])('the official client signs in, refreshes and steps up, %s', async (_era, versionNegotiation) => {
  const redirectUrl = 'http://127.0.0.1/callback'
  const clientMetadata = {
    redirect_uris: [redirectUrl],
    grant_types: ['authorization_code', 'refresh_token'],
    token_endpoint_auth_method: 'none',
  }
  // Left to register itself, it would do so for its first scopes only, and the issuer would refuse the step-up.
  const { issuer, url, expire } = await setUp({ clients: [{ client_id: 'official', ...clientMetadata }] })
  const kept = { client: { client_id: 'official' } }
  const keep = (name) => (value) => void Object.assign(kept, { [name]: value })
  const authProvider = {
    redirectUrl,
    clientMetadata,
    clientInformation: () => kept.client,
    saveClientInformation: keep('client'),
    tokens: () => kept.tokens,
    saveTokens: keep('tokens'),
    codeVerifier: () => kept.verifier,
    saveCodeVerifier: keep('verifier'),
    discoveryState: () => kept.discovery,
    saveDiscoveryState: keep('discovery'),
    redirectToAuthorization: keep('page'),
  }
  const newTransport = () => new official.StreamableHTTPClientTransport(new URL(url), { authProvider })
  const newClient = () => new official.Client({ name: 'official', version: '1' }, { versionNegotiation })
  async function signInAfter(attempt, transport) {
    await expect(attempt).rejects.toThrow()
    await transport.finishAuth((await approve(kept.page)).searchParams)
  }

  const first = newTransport()
  await signInAfter(newClient().connect(first), first)
  const [client, transport] = [newClient(), newTransport()]
  await client.connect(transport)
  onTestFinished(() => client.close())
  const call = (name) => textOf(client.callTool({ name }))
  expect(await call('read')).toBe('ada: read')
  expire()
  expect(await call('read')).toBe('ada: read')
  await signInAfter(call('write'), transport)
  expect(await call('write')).toBe('ada: read write')
  expect(issuer.grants).toEqual(['authorization_code', 'refresh_token', 'authorization_code'])
})

test('five processes that find the token expired refresh it once, and the new tokens survive', async () => {
  const { issuer, url, expire } = await setUp()
  const folder = mkdtempSync(join(tmpdir(), 'pipit-tokens-'))
  onTestFinished(() => rmSync(folder, { recursive: true }))
  const file = join(folder, 'tokens.json')
  const client = connect(url, { auth: oauth({ store: fileTokenStore(file), openBrowser }) })
  await client.callTool('read')
  expire()

  const callers = Array.from({ length: 5 }, () =>
    fork(new URL('caller.js', import.meta.url), [url, file], { execArgv: [] }),
  )
  onTestFinished(() => void callers.map((caller) => caller.kill()))
  const hear = () => Promise.all(callers.map(async (caller) => (await once(caller, 'message'))[0]))
  await hear()
  for (const caller of callers) caller.send('go')
  expect(await hear()).toEqual(Array(5).fill('ada: read'))
  expect(issuer.grants).toEqual(['authorization_code', 'refresh_token'])

  expire()
  await client.callTool('read')
  expect(issuer.grants).toEqual(['authorization_code', 'refresh_token', 'refresh_token'])
})

const { privateKey, publicKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' })
const client_secret = 'a b+c/d:e%f-g'
test.each([
  ['client_secret_basic', { client_secret }, { clientSecret: client_secret }],
  [
    'private_key_jwt',
    { jwks: { keys: [publicKey.export({ format: 'jwk' })] } },
    {
      privateKey: {
        pem: privateKey.export({ type: 'pkcs8', format: 'pem' }).replaceAll('\n', '\r\n'),
        algorithm: 'ES256',
      },
    },
  ],
])('a program gets its own token with %s', async (token_endpoint_auth_method, registered, credentials) => {
  const job = { client_id: 'job', grant_types: ['client_credentials'], response_types: [], token_endpoint_auth_method }
  const { issuer, url, expire } = await setUp({ clients: [{ ...job, ...registered }] })
  const options = { issuer: issuer.url, clientId: 'job', grant: clientCredentials() }
  const client = connect(url, { auth: oauth({ ...options, ...credentials }) })
  expect(await textOf(client.callTool('read'))).toBe('job: read')
  expire()
  expect(await textOf(client.callTool('write'))).toBe('job: read write')
  const impostor = connect(url, { auth: oauth({ ...options, clientSecret: 'wrong' }) })
  expect((await failureOf(impostor.callTool('read'))).code).toBe('invalid_client')
})

test("DPoP proofs satisfy the issuer and oauth4webapi's resource server, through a refresh", async () => {
  const policy = ({ issuer, audience, scopesSupported }) => ({
    challenge: 'Bearer',
    authorizationServers: [issuer],
    scopesSupported,
    async authenticate({ header, method }) {
      if (!header('dpop')) return undefined
      const request = new Request(audience, {
        method,
        headers: { authorization: header('authorization'), dpop: header('dpop') },
      })
      const checks = { requireDPoP: true, [allowInsecureRequests]: true }
      const { sub, scope } = await validateJwtAccessToken(
        { issuer, jwks_uri: `${issuer}/jwks` },
        request,
        audience,
        checks,
      )
      return { subject: sub, scopes: scope.split(' ') }
    },
  })
  const { issuer, url, expire } = await setUp({ policy })
  const client = connect(url, { auth: oauth({ dpop: true, openBrowser }) })
  await client.callTool('read')
  expire()
  expect(await textOf(client.callTool('read'))).toBe('ada: read')
  expect(issuer.grants).toEqual(['authorization_code', 'refresh_token'])
})
