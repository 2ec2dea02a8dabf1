import { isEntra } from '../entra.ts'
import type { Network } from '../network.ts'
import { OAuthError } from '../oauth-error.ts'
import { postGrant, type TokenResponse, tokensIn } from '../token-endpoint.ts'
import type { OAuthOptions } from './options.ts'
import type { Authorization } from './token-store.ts'

/** Some issuers answer a dead refresh token with a 500 or a redirect. After this long, that is not waited out any more. */
const LASTING_FAILURE = 5 * 60_000

/** What to store after a refresh, and what to do next. With an error, a sign-in would not help. */
export interface Refreshed {
  authorization: Authorization
  outcome: 'renewed' | 'sign in' | OAuthError
}

export async function refresh(network: Network, saved: Authorization, options: OAuthOptions): Promise<Refreshed> {
  try {
    const tokens = tokensIn(await requestRefresh(network, saved, options), saved)
    return { authorization: { ...saved, ...tokens, failingSince: undefined }, outcome: 'renewed' }
  } catch (error) {
    if (!(error instanceof OAuthError)) throw error
    // A server that has forgotten a client that registered itself has forgotten its tokens too.
    if (error.code === 'invalid_client' && !options.clientId) {
      return { authorization: { ...withoutRegistration(saved), refreshToken: undefined }, outcome: 'sign in' }
    }
    const verdict = judgeRefusal(error)
    if (verdict === 'dead') {
      const kept = error.code === 'unauthorized_client' ? withoutRegistration(saved) : saved
      return { authorization: { ...kept, refreshToken: undefined }, outcome: 'sign in' }
    }
    // In the remaining cases the token is kept until a sign-in replaces it, since it may yet be good.
    if (verdict === 'unclear') return { authorization: saved, outcome: 'sign in' }
    const isOutage = error.status === undefined || error.status > 500 || error.status === 408 || error.status === 429
    if (isOutage) return { authorization: saved, outcome: error }
    const { failingSince = Date.now() } = saved
    const outcome = Date.now() - failingSince < LASTING_FAILURE ? error : 'sign in'
    return { authorization: { ...saved, failingSince }, outcome }
  }
}

/** With this, the next sign-in registers the client anew. */
export function withoutRegistration(saved: Authorization): Authorization {
  return { ...saved, client: { ...saved.client, redirectUri: undefined } }
}

/** `scope` is optional in a refresh. Entra ID needs it and other issuers refuse it, so the other form is tried too. */
async function requestRefresh(network: Network, saved: Authorization, options: OAuthOptions): Promise<TokenResponse> {
  const resource = options.sendResource === false ? undefined : saved.resource
  const send = (scope: string | undefined): Promise<TokenResponse> =>
    postGrant(network, saved, options, {
      grant_type: 'refresh_token',
      refresh_token: saved.refreshToken,
      resource,
      scope,
    })
  // Entra ID wants the scopes as they were asked for, which is not always how it reports them.
  const [first, second] = isEntra(saved.issuer)
    ? [saved.requestedScopes.join(' ') && [...new Set([...saved.requestedScopes, 'offline_access'])].join(' '), '']
    : ['', saved.grantedScopes.join(' ')]
  return send(first).catch((error) => {
    if (first === second || !(error instanceof OAuthError) || !/^invalid_(request|scope)$/.test(error.code)) throw error
    return send(second)
  })
}

/**
 * What a failed refresh says of the refresh token. Issuers have many words for a dead one, so it is the others that are
 * listed. `passing`: the issuer is out of order. `unclear`: it refused, perhaps for another cause than the token.
 */
function judgeRefusal({ code, status }: OAuthError): 'dead' | 'passing' | 'unclear' {
  if (code === 'invalid_grant') return 'dead'
  if (status === undefined || status >= 500 || status === 408 || status === 429) return 'passing'
  if (status >= 300 && status < 400) return 'passing'
  if (/^(temporarily_unavailable|server_error|slow_down|too_many_requests|rate_?limit.*)$/.test(code)) return 'passing'
  if (/^(invalid_client|incorrect_client_credentials)$/.test(code)) return 'unclear'
  return code !== 'bad_response' || status === 400 || status === 401 ? 'dead' : 'unclear'
}
