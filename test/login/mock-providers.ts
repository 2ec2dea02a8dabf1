// Stand-ins on loopback for GitHub, Google and Microsoft. They answer as each provider's documentation says it does.
import { createHash } from 'node:crypto'
import { once } from 'node:events'
import { createServer } from 'node:http'
import { text } from 'node:stream/consumers'
import { exportJWK, generateKeyPair, SignJWT } from 'jose'
import { onTestFinished } from 'vitest'

export const APP = { clientId: 'our-app', clientSecret: 'app-secret-Zk93+/q' }
export const TENANT = 'aaaabbbb-0000-cccc-1111-dddd2222eeee'

const keys = await generateKeyPair('ES256')
const jwks = { keys: [{ ...(await exportJWK(keys.publicKey)), kid: 'one' }] }

/** What the three share. `routesOf` gives each path's answer, as `[status, body, headers]`. */
async function start(routesOf) {
  const codes = new Map()
  const mock = {
    url: '',
    /** The path of every request. */
    requests: [],
    /** The query of every visit to the sign-in page. */
    signIns: [],
    accessTokens: new Set(),
    refreshTokens: new Set(),
    /** The lifetime of access tokens. */
    seconds: 3600,
    /** Answers in place of the routes, or holds a request up. */
    intercept: undefined,
    /** Parameters that replace the code on the way back. */
    answer: undefined,

    authorize({ query }) {
      mock.signIns.push(query)
      const code = crypto.randomUUID()
      codes.set(code, query)
      const back = new URLSearchParams({ ...(mock.answer ?? { code }), state: query.state })
      return [302, undefined, { location: `${query.redirect_uri}?${back}` }]
    },

    /** The sign-in that a token request belongs to. A code works once, and so does a refresh token that rotates. */
    spend(form, rotates = true) {
      if (form.refresh_token) return mock.refreshTokens[rotates ? 'delete' : 'has'](form.refresh_token) && {}
      const query = codes.get(form.code)
      codes.delete(form.code)
      const challenge = createHash('sha256').update(String(form.code_verifier)).digest('base64url')
      return query?.code_challenge === challenge && query.redirect_uri === form.redirect_uri && query
    },

    issue(withRefresh) {
      const [access_token, refresh_token] = ['access', 'refresh'].map(
        (kind) => `provider-${kind}-${crypto.randomUUID()}`,
      )
      mock.accessTokens.add(access_token)
      if (withRefresh) mock.refreshTokens.add(refresh_token)
      return { access_token, token_type: 'bearer', ...(withRefresh && { refresh_token }) }
    },

    knows: ({ headers }) => mock.accessTokens.has(headers.authorization?.slice(7)),
  }
  const routes = routesOf(mock)
  const server = createServer(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, mock.url)
    const form = Object.fromEntries(new URLSearchParams(await text(request)))
    const seen = { path: pathname, query: Object.fromEntries(searchParams), form, headers: request.headers }
    mock.requests.push(pathname)
    const [status, body, headers] = (await mock.intercept?.(seen)) ?? (await routes[pathname]?.(seen)) ?? [404]
    response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body))
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')
  onTestFinished(() => void server.close().closeAllConnections())
  mock.url = `http://127.0.0.1:${server.address().port}`
  return mock
}

const isOurApp = ({ form }) => form.client_id === APP.clientId && form.client_secret === APP.clientSecret

/** A GitHub App's tokens expire and rotate, and an OAuth app's do not. Errors come with status 200. */
export async function startGithub({ isGithubApp = true } = {}) {
  const github = await start((mock) => ({
    '/login/oauth/authorize': mock.authorize,
    '/login/oauth/access_token'(seen) {
      if (!isOurApp(seen)) return [200, { error: 'incorrect_client_credentials' }]
      if (!mock.spend(seen.form))
        return [200, { error: seen.form.code ? 'bad_verification_code' : 'bad_refresh_token' }]
      return [200, { ...mock.issue(isGithubApp), scope: '', expires_in: isGithubApp ? mock.seconds : undefined }]
    },
    '/api/v3/user': (seen) => (mock.knows(seen) && seen.headers['user-agent'] ? [200, mock.user] : [401, {}]),
    '/api/v3/user/emails': (seen) => (mock.knows(seen) ? [200, mock.emails] : [401, {}]),
  }))
  return Object.assign(github, {
    user: { id: 583231, login: 'ada', name: 'Ada', email: 'shown@example.com' },
    emails: [
      { email: 'old@example.com', primary: false, verified: true },
      { email: 'ada@example.com', primary: true, verified: true },
    ],
  })
}

function idToken(mock, claims) {
  return new SignJWT({ aud: APP.clientId, exp: Math.floor(Date.now() / 1000) + 600, ...claims, ...mock.claims })
    .setProtectedHeader({ alg: 'ES256', kid: 'one', typ: 'JWT' })
    .sign(mock.signingKey ?? keys.privateKey)
}

function configuration(mock, issuer, fields) {
  const endpoints = {
    authorization_endpoint: `${mock.url}/auth`,
    token_endpoint: `${mock.url}/token`,
    jwks_uri: `${mock.url}/keys`,
  }
  return [200, { issuer, ...endpoints, token_endpoint_auth_methods_supported: ['client_secret_post'], ...fields }]
}

/** Google gives a refresh token only for offline access that has just been consented to, and never rotates it. */
export async function startGoogle() {
  const google = await start((mock) => ({
    '/.well-known/openid-configuration': () =>
      configuration(mock, mock.url, {
        userinfo_endpoint: `${mock.url}/userinfo`,
        scopes_supported: ['openid', 'email', 'profile'],
      }),
    '/keys': () => [200, jwks],
    '/auth': mock.authorize,
    async '/token'(seen) {
      if (!isOurApp(seen)) return [401, { error: 'invalid_client' }]
      const query = mock.spend(seen.form, false)
      if (!query) return [400, { error: 'invalid_grant' }]
      const tokens = mock.issue(query.access_type === 'offline' && query.prompt === 'consent')
      return [
        200,
        { ...tokens, expires_in: mock.seconds, id_token: await idToken(mock, { iss: mock.url, nonce: query.nonce }) },
      ]
    },
    '/userinfo': (seen) => (mock.knows(seen) ? [200, { sub: mock.claims.sub, name: 'Ada' }] : [401, {}]),
  }))
  return Object.assign(google, {
    claims: { sub: '10769150350006150715113082367', email: 'ada@example.com', email_verified: true, hd: 'example.com' },
  })
}

/** Entra ID publishes `{tenantid}` for all tenants, lists no PKCE methods, and wants `scope` in a refresh. */
export async function startMicrosoft() {
  const microsoft = await start((mock) => ({
    ...Object.fromEntries(
      [TENANT, 'contoso.example', 'organizations'].map((name) => [
        `/${name}/v2.0/.well-known/openid-configuration`,
        () => configuration(mock, `${mock.url}/${name === 'organizations' ? '{tenantid}' : TENANT}/v2.0`),
      ]),
    ),
    '/keys': () => [200, jwks],
    '/auth': mock.authorize,
    async '/token'(seen) {
      if (!isOurApp(seen)) return [401, { error: 'invalid_client' }]
      if (seen.form.refresh_token && !seen.form.scope) return [400, { error: 'invalid_request' }]
      const query = mock.spend(seen.form)
      if (!query) return [400, { error: 'invalid_grant' }]
      const tokens = mock.issue((query.scope ?? seen.form.scope).includes('offline_access'))
      const claims = { iss: `${mock.url}/${mock.claims.tid}/v2.0`, nonce: query.nonce }
      return [200, { ...tokens, expires_in: mock.seconds, id_token: await idToken(mock, claims) }]
    },
  }))
  return Object.assign(microsoft, {
    claims: { sub: 'pairwise', oid: '00000000-0000-0000-66f3-3332eca7ea81', tid: TENANT, email: 'ada@example.com' },
  })
}
