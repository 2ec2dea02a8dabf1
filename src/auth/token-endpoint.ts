// Requests to somebody else's token endpoint: for the OAuth client, and for a login's provider.
import type { JWK } from 'jose'
import { shown } from '../network/addresses.ts'
import { quote } from '../protocol/errors.ts'
import { redact } from '../runtime/redact.ts'
import { type ClientCredentials, clientProofs, type Registration } from './client-authentication.ts'
import { dpopProof } from './dpop.ts'
import { isSuccess, type JsonReply, type Network, post } from './network.ts'
import { OAuthError } from './oauth-error.ts'
import { parseScopes } from './scopes.ts'

/** A token endpoint, and who we are there. */
export interface TokenEndpoint {
  issuer: string
  tokenEndpoint: string
  client: Registration
  dpopKey?: JWK | undefined
}

/** The fields of a successful answer. */
export type TokenResponse = Record<string, unknown> & { access_token: string }

export interface Tokens {
  accessToken: string
  scheme: 'Bearer' | 'DPoP'
  refreshToken?: string | undefined
  /** A little before the access token expires, in milliseconds since 1970. */
  renewAt?: number | undefined
  grantedScopes: string[]
}

const PUBLIC_PARAMETER = /^(resource|scope|audience|client_id|redirect_uri|.*_type)$/
const RENEWAL_MARGIN = 30_000

/** Makes a token request of any grant type. Parameters that are empty are left out. */
export async function postGrant(
  network: Network,
  endpoint: TokenEndpoint,
  credentials: ClientCredentials,
  parameters: Record<string, string | undefined>,
): Promise<TokenResponse> {
  const { client, dpopKey } = endpoint
  const url = network.vet(endpoint.tokenEndpoint, 'The token endpoint')
  const otherProofs = await clientProofs(endpoint, credentials)
  let prove = otherProofs.shift()
  let nonce: string | undefined
  for (;;) {
    const body = new URLSearchParams()
    for (const [name, value] of Object.entries(parameters)) if (value) body.set(name, value)
    const headers = new Headers({ 'content-type': 'application/x-www-form-urlencoded' })
    await prove?.({ issuer: endpoint.issuer }, { client_id: client.clientId }, body, headers)
    if (dpopKey) headers.set('dpop', await dpopProof(dpopKey, { method: 'POST', url, nonce }))
    const secrets = [...body].flatMap(([name, value]) => (PUBLIC_PARAMETER.test(name) ? [] : value))
    secrets.push(client.clientSecret ?? credentials.clientSecret ?? '', headers.get('authorization') ?? '')

    const reply = await post(network, url, { headers: Object.fromEntries(headers), body: body.toString() }, secrets)
    const fields = reply.body ?? formIn(reply.text)
    const token = typeof fields?.access_token === 'string' ? fields.access_token.trim() : ''
    // Anything else could not go in a header, and the error for that would quote it.
    if (isSuccess(reply.status) && /^[ -~]+$/.test(token)) return { ...fields, access_token: token }

    const error = refusal('a token', url, { status: reply.status, body: fields }, secrets)
    const offeredNonce = reply.headers.get('dpop-nonce')
    const refusesClient = error.code === 'invalid_client' || (error.code === 'bad_response' && error.status === 401)
    if (error.code === 'use_dpop_nonce' && offeredNonce && !nonce) nonce = offeredNonce
    else if (refusesClient && otherProofs.length > 0) prove = otherProofs.shift()
    else throw error
  }
}

/** Reads a successful answer. What it does not mention stays as it was `before`. */
export function tokensIn(
  response: TokenResponse,
  before: { refreshToken?: string | undefined; grantedScopes: string[]; dpopKey?: JWK | undefined },
): Tokens {
  const { access_token, token_type, refresh_token, expires_in, scope } = response
  const lifetime = Number(expires_in) * 1000
  return {
    accessToken: access_token,
    scheme: before.dpopKey && /^dpop$/i.test(String(token_type)) ? 'DPoP' : 'Bearer',
    refreshToken: (typeof refresh_token === 'string' && refresh_token) || before.refreshToken,
    renewAt: lifetime > 0 ? Date.now() + lifetime - Math.min(RENEWAL_MARGIN, lifetime / 10) : undefined,
    grantedScopes: scope ? parseScopes(scope) : before.grantedScopes,
  }
}

/** The error for an answer that does not hold what was asked for. Servers do quote what they were sent. */
export function refusal(
  wanted: string,
  url: URL,
  { status, body }: Pick<JsonReply, 'status' | 'body'>,
  secrets: readonly string[],
): OAuthError {
  const answered = `Asked for ${wanted}, ${shown(url)} answered with`
  if (typeof body?.error !== 'string') {
    return new OAuthError('bad_response', `${answered} HTTP ${status} and none.`, { status })
  }
  // A plain word is left alone: a secret that happens to share letters with it must not change its meaning.
  const code = /^[a-z_]{1,40}$/.test(body.error) && !secrets.includes(body.error) ? body.error : 'bad_response'
  const detail = redact(typeof body.error_description === 'string' ? body.error_description : body.error, secrets)
  return new OAuthError(code, `${answered} ${code}: ${quote(detail)}`, { status })
}

/** Some issuers answer with a form, whatever they were asked for. */
function formIn(text: string): JsonReply['body'] {
  return /(^|&)(access_token|error)=/.test(text) ? Object.fromEntries(new URLSearchParams(text.trim())) : undefined
}
