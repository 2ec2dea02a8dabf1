// The browser's two legs of the authorization code flow: for the OAuth client, and for a login's provider.
import {
  AuthorizationResponseError,
  type AuthorizationServer,
  calculatePKCECodeChallenge,
  validateAuthResponse,
} from 'oauth4webapi'
import { quote } from '../protocol/errors.ts'
import { isEntra, isIssuedBy } from './entra.ts'
import { strings } from './network.ts'
import { OAuthError } from './oauth-error.ts'

/** The sign-in page's URL, always with S256. `parameters` cannot replace the flow's own, and empty ones are left out. */
export async function authorizationUrl(
  endpoint: URL,
  flow: { clientId: string; redirectUri: string; state: string; codeVerifier: string },
  parameters: Record<string, string | undefined>,
): Promise<URL> {
  const url = new URL(endpoint)
  const query = {
    ...parameters,
    response_type: 'code',
    client_id: flow.clientId,
    redirect_uri: flow.redirectUri,
    state: flow.state,
    code_challenge: await calculatePKCECodeChallenge(flow.codeVerifier),
    code_challenge_method: 'S256',
  }
  for (const [name, value] of Object.entries(query)) if (value) url.searchParams.set(name, value)
  return url
}

/** OpenID Connect ignores `offline_access` without it. At Entra ID it locks out users whose administrator consents for them. */
export function wantsConsentPrompt(server: AuthorizationServer, scopes: readonly string[]): boolean {
  const isSupported = strings(server.prompt_values_supported ?? ['consent']).includes('consent')
  return scopes.includes('offline_access') && isSupported && !isEntra(server.issuer)
}

/** The code in the URL that a browser came back to, once `iss` and `state` have been found right. */
export function codeIn(callback: string | URL, server: AuthorizationServer, clientId: string, state: string): string {
  try {
    if (!URL.canParse(callback)) throw new Error('it is not a URL')
    const url = new URL(callback)
    const iss = url.searchParams.get('iss')
    const expected = iss && isIssuedBy(server.issuer, iss) ? { ...server, issuer: iss } : server
    const code = validateAuthResponse(expected, { client_id: clientId }, url, state).get('code')
    if (!code) throw new Error('it has no code')
    return code
  } catch (error) {
    // This kind is thrown only for an answer that is known to be the issuer's.
    if (error instanceof AuthorizationResponseError) {
      const reason = [error.error, error.error_description].filter(Boolean).join(': ')
      throw new OAuthError(error.error, `${server.issuer} did not authorize the client: ${quote(reason)}`)
    }
    // The library's errors hold the code as their cause, so only their text is passed on.
    const { message } = error as Error
    throw new OAuthError(
      message.includes('"iss"') ? 'issuer_mismatch' : 'bad_response',
      `The answer to the sign-in at ${server.issuer} was discarded: ${message}. Sign in again.`,
    )
  }
}
