// oidc-provider on loopback, with a sign-in page of one button.
import { once } from 'node:events'
import { createServer } from 'node:http'
import { exportJWK, generateKeyPair } from 'jose'
import Provider from 'oidc-provider'

const PAGE = '<!doctype html><title>Provider</title><form method="post"><button>Sign in as Ada</button></form>'

/** Call `register` with the login's origin once that is known. */
export async function startProvider() {
  const server = createServer().listen(0, '127.0.0.1')
  await once(server, 'listening')
  const issuer = `http://127.0.0.1:${server.address().port}`
  const application = { clientId: 'notes', clientSecret: 'only for tests' }
  const { privateKey } = await generateKeyPair('RS256', { extractable: true })
  const jwks = { keys: [await exportJWK(privateKey)] }
  /** The grant type of every token request that succeeded. */
  const grants = []

  function register(origin) {
    const provider = new Provider(issuer, {
      clients: [
        {
          client_id: application.clientId,
          client_secret: application.clientSecret,
          redirect_uris: [`${origin}/oauth/callback`],
          grant_types: ['authorization_code', 'refresh_token'],
        },
      ],
      jwks,
      cookies: { keys: ['only for tests'] },
      claims: { email: ['email', 'email_verified'], profile: ['name'] },
      findAccount: (_context, sub) => ({
        accountId: sub,
        claims: () => ({ sub, email: `${sub}@example.com`, email_verified: true }),
      }),
      rotateRefreshToken: true,
      ttl: { AccessToken: 600, IdToken: 600, RefreshToken: 600, Grant: 600, Interaction: 600, Session: 600 },
      features: { devInteractions: { enabled: false } },
    })
    provider.on('grant.success', (context) => grants.push(context.oidc.params.grant_type))

    async function interact(request, response) {
      if (request.method === 'GET') return response.writeHead(200, { 'content-type': 'text/html' }).end(PAGE)
      const { params } = await provider.interactionDetails(request, response)
      const grant = new provider.Grant({ accountId: 'ada', clientId: params.client_id })
      grant.addOIDCScope(params.scope)
      await provider.interactionFinished(request, response, {
        login: { accountId: 'ada' },
        consent: { grantId: await grant.save() },
      })
    }
    const handle = provider.callback()
    server.on('request', (request, response) =>
      (request.url.startsWith('/interaction/') ? interact : handle)(request, response),
    )
  }
  return {
    options: { issuer, ...application },
    grants,
    register,
    close: () => void server.close().closeAllConnections(),
  }
}
