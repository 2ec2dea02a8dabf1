import { AuthorizationResponseError, type AuthorizationServer, validateAuthResponse } from 'oauth4webapi'
import { quote } from '../protocol/errors.ts'
import { isIssuedBy } from './entra.ts'
import { OAuthError } from './oauth-error.ts'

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
