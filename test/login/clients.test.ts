import { once } from 'node:events'
import { createServer } from 'node:http'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { BACK, ORIGIN, startSite } from './site.ts'

const DOCUMENT = 'https://host.example/client.json'
const document = (fields, client_id = DOCUMENT) => ({
  client_id,
  client_name: 'Host',
  redirect_uris: [BACK],
  ...fields,
})

async function siteWith(answer, resolve = () => ['203.0.113.7']) {
  const fetch = vi.fn(async (url, init) => answer(url, init))
  const site = await startSite({ clientDocuments: { fetch, resolve } })
  return { site, fetch, visit: (id = DOCUMENT) => site.browser().request(site.authorizeUrl(id)) }
}

async function expectToWork(site, client_id, redirect_uri) {
  const { code, iss } = await site.authorize(client_id, { redirect_uri })
  const tokens = await site.refresh({ client_id, ...(await site.redeem(client_id, code, { redirect_uri })) })
  expect([iss, (await site.call(tokens)).status]).toEqual([ORIGIN, 200])
}

test('the metadata offers what hosts look for, to pages on any origin too', async () => {
  const site = await startSite()
  const get = (path) => site.send(`${ORIGIN}/.well-known/${path}`, { headers: { origin: 'https://inspector.example' } })
  const response = await get('oauth-authorization-server')
  expect(response.headers.get('access-control-allow-origin')).toBe('*')
  expect(await response.json()).toMatchObject({
    issuer: ORIGIN,
    client_id_metadata_document_supported: true,
    authorization_response_iss_parameter_supported: true,
    code_challenge_methods_supported: ['S256'],
    token_endpoint_auth_methods_supported: expect.arrayContaining(['none']),
  })
  expect(
    (await (await site.send(`${ORIGIN}/.well-known/oauth-protected-resource/mcp`)).json()).authorization_servers,
  ).toEqual([ORIGIN])
  expect((await site.send(`${ORIGIN}/oauth/token`, { method: 'OPTIONS' })).status).toBe(204)
  expect((await site.send(`${ORIGIN}/oauth/token`)).status).toBe(405)
})

// The documents are in the shape that each host is reported to publish.
test.each([
  ['Claude', { redirect_uris: ['https://claude.ai/api/mcp/auth_callback'], token_endpoint_auth_method: 'none' }],
  [
    'Claude Code',
    { redirect_uris: ['http://localhost/callback', 'http://127.0.0.1/callback'] },
    ['http://localhost:53112/callback', 'http://127.0.0.1:8976/callback'],
  ],
  [
    'ChatGPT',
    {
      redirect_uris: ['https://chatgpt.com/connector_platform_oauth_redirect'],
      token_endpoint_auth_method: 'private_key_jwt',
      token_endpoint_auth_methods_supported: ['private_key_jwt', 'none'],
    },
  ],
  [
    'VS Code',
    {
      redirect_uris: ['http://127.0.0.1:33418/', 'https://vscode.dev/redirect'],
      grant_types: ['authorization_code', 'refresh_token', 'urn:ietf:params:oauth:grant-type:device_code'],
    },
    ['http://127.0.0.1:33418/', 'http://127.0.0.1:50001/', 'https://vscode.dev/redirect'],
  ],
])('%s signs in by its metadata document', async (_host, fields, redirects = fields.redirect_uris) => {
  const { site, fetch } = await siteWith(() => Response.json(document(fields)))
  for (const redirect of redirects) await expectToWork(site, DOCUMENT, redirect)
  expect(fetch).toHaveBeenCalledOnce()
})

describe('dynamic registration', () => {
  test('takes Cursor, with its own scheme among others', async () => {
    const site = await startSite()
    const redirect_uris = [
      'cursor://anysphere.cursor-mcp/oauth/callback',
      'https://www.cursor.com/agents/mcp/oauth/callback',
      'http://localhost:8787/callback',
    ]
    const { client_id } = await site.register({ redirect_uris })
    for (const redirect of redirect_uris) await expectToWork(site, client_id, redirect)
  })

  test('drops grants that it does not know', async () => {
    const grant_types = ['authorization_code', 'refresh_token', 'urn:ietf:params:oauth:grant-type:device_code']
    expect(await (await startSite()).register({ grant_types })).toMatchObject({
      status: 201,
      grant_types: grant_types.slice(0, 2),
    })
  })

  test('gives a secret by default, which is then needed', async () => {
    const site = await startSite()
    const { client_id, client_secret } = await site.register({ token_endpoint_auth_method: undefined })
    const { code } = await site.authorize(client_id)
    for (const fields of [{}, { client_secret: 'wrong' }]) {
      expect(await site.redeem(client_id, code, fields)).toMatchObject({ status: 401, error: 'invalid_client' })
    }
    expect((await site.redeem(client_id, code, { client_secret })).status).toBe(200)
  })

  test('can be turned off, as can documents', async () => {
    const site = await startSite({ dynamicRegistration: false, clientDocuments: false })
    const metadata = await (await site.send(`${ORIGIN}/.well-known/oauth-authorization-server`)).json()
    expect([metadata.registration_endpoint, metadata.client_id_metadata_document_supported]).toEqual([undefined, false])
    expect((await site.register()).client_id).toBeUndefined()
    expect((await site.browser().request(site.authorizeUrl(DOCUMENT))).status).toBe(400)
  })
})

test.each([(secret) => secret, encodeURIComponent])(
  "the author's own client sends its secret by Basic, %#",
  async (encode) => {
    const clientSecret = 'a+b&c=:d%'
    const site = await startSite({ clients: [{ clientId: 'ours', clientSecret, redirectUris: [BACK] }] })
    const basic = (secret) => ({ authorization: `Basic ${btoa(`ours:${encode(secret)}`)}` })
    const { code } = await site.authorize('ours')
    expect((await site.redeem(undefined, code, {}, basic('wrong'))).headers.get('www-authenticate')).toContain('Basic')
    expect((await site.redeem(undefined, code, {}, basic(clientSecret))).status).toBe(200)
  },
)

describe('a metadata document', () => {
  test.each([
    ['https://10.0.0.8/client.json'],
    ['https://localhost/client.json'],
    ['http://host.example/client.json'],
    ['https://host.example/'],
    ['https://host.example/a/../client.json'],
    [DOCUMENT, '10.0.0.8'],
    [DOCUMENT, '::1'],
  ])('at %s (%s) is not fetched', async (id, address = '203.0.113.7') => {
    const { fetch, visit } = await siteWith(
      (url) => Response.json(document({}, url)),
      () => [address],
    )
    expect(await visit(id)).toMatchObject({ status: 400, location: null })
    expect(fetch).not.toHaveBeenCalled()
  })

  test('under a name that resolves to loopback causes no connection', async () => {
    const server = createServer().listen(0, '127.0.0.1')
    await once(server, 'listening')
    onTestFinished(() => void server.close())
    const connected = vi.fn()
    server.on('connection', connected)
    const site = await startSite({ clientDocuments: { resolve: () => ['127.0.0.1'] } })
    const page = await site
      .browser()
      .request(site.authorizeUrl(`https://host.example:${server.address().port}/client.json`))
    expect(page.text).toContain('public HTTPS address')
    expect(connected).not.toHaveBeenCalled()
  })

  test.each([
    ['is for another id', () => Response.json(document({}, 'https://other.example/client.json'))],
    ['redirects', () => Response.redirect('https://host.example/other.json')],
    ['has no end', () => new Response(new ReadableStream({ pull: (out) => out.enqueue(new Uint8Array(4096)) }))],
    ['never comes', (_url, { signal }) => once(signal, 'abort').then(() => signal.throwIfAborted())],
    ['is a page', () => new Response('<html>')],
    ['holds a secret', () => Response.json(document({ client_secret: 'x' }))],
    ['needs a private key', () => Response.json(document({ token_endpoint_auth_method: 'private_key_jwt' }))],
  ])('that %s is refused', async (_name, answer) => {
    const { fetch, visit } = await siteWith(answer)
    expect(await visit()).toMatchObject({ status: 400, location: null })
    expect(fetch).toHaveBeenCalledOnce()
  })

  test('cannot vouch for a javascript: address', async () => {
    const { site } = await siteWith(() => Response.json(document({ redirect_uris: ['javascript:alert(1)'] })))
    expect((await site.browser().request(site.authorizeUrl(DOCUMENT, { redirect_uri: undefined }))).status).toBe(400)
  })

  test('of a slow host holds up only that host', async () => {
    let release
    const held = new Promise((resolve) => (release = resolve))
    const { fetch, visit } = await siteWith((url) => (url === DOCUMENT ? Response.json(document()) : held))
    const slow = Array.from({ length: 20 }, (_, n) => visit(`https://slow.example/${n}`))
    expect([(await slow.at(-1)).status, (await visit()).status]).toEqual([503, 200])
    expect(fetch).toHaveBeenCalledTimes(5)
    release(new Response(null, { status: 404 }))
    await Promise.all(slow)
  })
})
