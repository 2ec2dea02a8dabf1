import { parseObject, strings } from '../../auth/network.ts'
import { displayName, type OAuthClient } from '../clients/client.ts'
import type { ClientDirectory } from '../clients/directory.ts'
import { redirectProblem } from '../clients/redirects.ts'
import { Refusal } from '../refusal.ts'
import { hashOf, randomText } from '../secrets.ts'
import { json } from './messages.ts'
import { AUTH_METHODS, GRANT_TYPES } from './metadata.ts'

const MAX_REDIRECTS = 20
const MAX_REDIRECT_CHARS = 4096

/** Dynamic client registration (RFC 7591). What we do not support is left out of the answer, and is not refused. */
export async function register(
  request: Request,
  remoteAddress: string | undefined,
  clients: ClientDirectory,
): Promise<Response> {
  const asked = parseObject(await request.text())
  if (!asked) throw new Refusal('invalid_client_metadata', "The client's metadata must be a JSON object.")
  const redirectUris = redirectsIn(asked.redirect_uris)
  if (!strings(asked.grant_types ?? GRANT_TYPES).includes('authorization_code')) {
    throw new Refusal('invalid_client_metadata', 'grant_types must include authorization_code.')
  }
  const wanted = asked.token_endpoint_auth_method ?? 'client_secret_basic'
  const method = AUTH_METHODS.find((known) => known === wanted) ?? 'none'
  const secret = method === 'none' ? undefined : randomText()
  const client: OAuthClient = {
    id: randomText(16),
    name: displayName(asked.client_name) ?? 'An unnamed application',
    source: 'registration',
    redirectUris,
    secretHash: secret && (await hashOf(secret)),
  }
  await clients.register(client, remoteAddress)
  const registered = {
    client_id: client.id,
    client_id_issued_at: Math.floor(Date.now() / 1000),
    ...(secret && { client_secret: secret, client_secret_expires_at: 0 }),
    client_name: client.name,
    redirect_uris: redirectUris,
    grant_types: GRANT_TYPES,
    response_types: ['code'],
    token_endpoint_auth_method: method,
  }
  return json(registered, 201)
}

function redirectsIn(list: unknown): string[] {
  if (!Array.isArray(list) || list.length === 0 || list.length > MAX_REDIRECTS) {
    throw new Refusal('invalid_redirect_uri', `redirect_uris must list from 1 to ${MAX_REDIRECTS} addresses.`)
  }
  const problem = list.map(redirectProblem).find(Boolean)
  if (problem) throw new Refusal('invalid_redirect_uri', problem)
  if (list.join('').length > MAX_REDIRECT_CHARS) {
    throw new Refusal('invalid_redirect_uri', `Together, redirect_uris may have ${MAX_REDIRECT_CHARS} characters.`)
  }
  return list
}
