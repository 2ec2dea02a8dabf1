// The part that all providers share: the authorization code flow with PKCE, and refreshing.
import type { AuthorizationServer } from 'oauth4webapi'
import { authorizationUrl, codeIn } from '../../auth/authorization-code.ts'
import { type ClientCredentials, registeredClient } from '../../auth/client-authentication.ts'
import type { Network } from '../../auth/network.ts'
import { postGrant, tokensIn } from '../../auth/token-endpoint.ts'
import { type Attempt, type ProviderTokens, textOrNothing } from './provider.ts'

/** Our application at a provider. */
export interface Application extends ClientCredentials {
  network: Network
  server: AuthorizationServer
  clientId: string
}

export function signInPage(
  { network, server, clientId }: Application,
  attempt: Attempt,
  parameters: Record<string, string | undefined>,
): Promise<URL> {
  const page = network.vet(server.authorization_endpoint, 'The authorization endpoint')
  return authorizationUrl(page, { ...attempt, clientId }, parameters)
}

export function redeemCode(application: Application, callback: URL, attempt: Attempt): Promise<ProviderTokens> {
  return requestTokens(application, {
    grant_type: 'authorization_code',
    code: codeIn(callback, application.server, application.clientId, attempt.state),
    code_verifier: attempt.codeVerifier,
    redirect_uri: attempt.redirectUri,
  })
}

export function refreshTokens(application: Application, refreshToken: string, scope?: string): Promise<ProviderTokens> {
  return requestTokens(application, { grant_type: 'refresh_token', refresh_token: refreshToken, scope })
}

async function requestTokens(
  application: Application,
  parameters: Record<string, string | undefined>,
): Promise<ProviderTokens> {
  const { network, server, clientId } = application
  const client = registeredClient(server, clientId, application)
  const endpoint = { issuer: server.issuer, tokenEndpoint: String(server.token_endpoint), client }
  const response = await postGrant(network, endpoint, application, parameters)
  const { accessToken, refreshToken, renewAt } = tokensIn(response, {
    refreshToken: parameters.refresh_token,
    grantedScopes: [],
  })
  return { accessToken, refreshToken, renewAt, idToken: textOrNothing(response.id_token) }
}
