import { quote } from '../../protocol/errors.ts'
import { type Addresses, requireOwnResource } from '../addresses.ts'
import type { OAuthClient } from '../clients/client.ts'
import type { ClientDirectory } from '../clients/directory.ts'
import { matchesRedirect } from '../clients/redirects.ts'
import { scopesIn } from '../grants/allowance.ts'
import type { Consent } from '../grants/authority.ts'
import { Refusal } from '../refusal.ts'
import { parameter, requiredParameter } from './messages.ts'

const LONGEST_STATE = 4096
const LONGEST_SCOPE = 2048

/** Where a client is answered. It exists only once the address is known to be that client's. */
export interface ReturnAddress {
  client: OAuthClient
  redirectUri: string
  state: string | undefined
}

/** What a client asks a person for. */
export type AuthorizationRequest = ReturnAddress & Consent

export async function returnAddressIn(query: URLSearchParams, clients: ClientDirectory): Promise<ReturnAddress> {
  const client = await clients.find(requiredParameter(query, 'client_id'))
  const [only, ...others] = client.redirectUris
  const redirectUri = parameter(query, 'redirect_uri') ?? (others.length === 0 ? only : undefined)
  if (redirectUri === undefined) throw new Refusal('invalid_request', 'The parameter redirect_uri is missing.')
  if (!matchesRedirect(client.redirectUris, redirectUri)) {
    throw new Refusal(
      'invalid_request',
      `The application wants you sent to ${quote(redirectUri)}, which is not an address of its own.`,
    )
  }
  const state = parameter(query, 'state')
  if (state && state.length > LONGEST_STATE)
    throw new Refusal('invalid_request', `state may have ${LONGEST_STATE} characters.`)
  // The client is carried through the whole sign-in. Only a registration's addresses are needed again, to store it.
  return { client: client.source === 'registration' ? client : { ...client, redirectUris: [] }, redirectUri, state }
}

export function authorizationRequestIn(
  query: URLSearchParams,
  back: ReturnAddress,
  addresses: Addresses,
): AuthorizationRequest {
  if (requiredParameter(query, 'response_type') !== 'code') {
    throw new Refusal('unsupported_response_type', 'response_type must be code.')
  }
  const codeChallenge = parameter(query, 'code_challenge') ?? ''
  if (parameter(query, 'code_challenge_method') !== 'S256' || !/^[\w-]{43}$/.test(codeChallenge)) {
    throw new Refusal('invalid_request', 'PKCE is required: send a code_challenge with the method S256.')
  }
  requireOwnResource(query, addresses)
  const scope = parameter(query, 'scope') ?? ''
  if (scope.length > LONGEST_SCOPE || /[^ -~]/.test(scope)) {
    throw new Refusal('invalid_scope', `scope may have ${LONGEST_SCOPE} characters, all printable ASCII.`)
  }
  return { ...back, codeChallenge, scopes: scopesIn(scope), resource: addresses.resource }
}

/** Sends the browser back to the client, with a code or an error. */
export function answerClient(
  { redirectUri, state }: ReturnAddress,
  { issuer }: Addresses,
  answer: { code: string } | Refusal,
): Response {
  const fields: Record<string, string> =
    answer instanceof Refusal ? { error: answer.code, error_description: answer.description } : answer
  const query = new URLSearchParams({ ...fields, ...(state && { state }), iss: issuer })
  return redirect(`${redirectUri}${redirectUri.includes('?') ? '&' : '?'}${query}`)
}

export function redirect(location: string): Response {
  return new Response(null, {
    status: 303,
    headers: { location, 'cache-control': 'no-store', 'referrer-policy': 'no-referrer' },
  })
}
