// A real authorization server on loopback, and a user agent that signs in at it.
import { once } from 'node:events'
import { createServer } from 'node:http'
import { exportJWK, generateKeyPair } from 'jose'
import Provider from 'oidc-provider'

export async function startIssuer({ clients = [], accessTokenSeconds = 3600 } = {}) {
  const server = createServer().listen(0, '127.0.0.1')
  await once(server, 'listening')
  const url = `http://127.0.0.1:${server.address().port}`
  const { privateKey } = await generateKeyPair('RS256', { extractable: true })
  const issuer = {
    url,
    /** The lifetime of access tokens from now on. */
    accessTokenSeconds,
    /** The grant type of every token request, with "refused" before those that failed. */
    grants: [],
    /** The query of every sign-in. */
    signIns: [],
    registrations: 0,
    close: () => new Promise((resolve) => server.close(resolve).closeAllConnections()),
  }
  const provider = new Provider(url, {
    clients,
    jwks: { keys: [await exportJWK(privateKey)] },
    cookies: { keys: ['only for tests'] },
    scopes: ['openid', 'offline_access', 'read', 'write'],
    findAccount: (_context, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
    rotateRefreshToken: true,
    ttl: {
      AccessToken: () => issuer.accessTokenSeconds,
      ClientCredentials: 600,
      RefreshToken: 600,
      Grant: 600,
      Interaction: 600,
      Session: 600,
    },
    features: {
      devInteractions: { enabled: false },
      registration: { enabled: true },
      clientCredentials: { enabled: true },
      resourceIndicators: {
        enabled: true,
        getResourceServerInfo: (_context, audience) => ({ audience, scope: 'read write', accessTokenFormat: 'jwt' }),
      },
    },
  })
  provider.on('grant.success', (context) => issuer.grants.push(context.oidc.params.grant_type))
  provider.on('grant.error', (context) => issuer.grants.push(`refused ${context.oidc.params?.grant_type}`))
  provider.on('registration_create.success', () => issuer.registrations++)

  async function consent(request, response) {
    const { params } = await provider.interactionDetails(request, response)
    issuer.signIns.push(params)
    const grant = new provider.Grant({ accountId: 'ada', clientId: params.client_id })
    grant.addOIDCScope(params.scope)
    grant.addResourceScope(params.resource, params.scope)
    const result = { login: { accountId: 'ada' }, consent: { grantId: await grant.save() } }
    await provider.interactionFinished(request, response, result)
  }
  const handle = provider.callback()
  server.on('request', (request, response) =>
    (request.url.startsWith('/interaction/') ? consent : handle)(request, response),
  )
  return issuer
}

/** Follows redirects with cookies for as long as they stay at the issuer, and returns the one that leaves. */
export async function approve(page) {
  const cookies = new Map()
  let url = new URL(page)
  for (const { origin } = url; url.origin === origin; ) {
    const response = await fetch(url, { redirect: 'manual', headers: { cookie: [...cookies.values()].join('; ') } })
    for (const cookie of response.headers.getSetCookie()) cookies.set(cookie.split('=')[0], cookie.split(';')[0])
    const body = await response.text()
    if (!response.headers.has('location')) throw new Error(`The sign-in stopped at ${url}: ${body}`)
    url = new URL(response.headers.get('location'), url)
  }
  return url
}

export async function openBrowser(page) {
  await (await fetch(await approve(page))).text()
}
