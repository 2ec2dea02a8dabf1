// The endpoints that a client calls for itself: tokens (RFC 6749) and their revocation (RFC 7009).
import { basicPair } from '../../auth/server/policies.ts'
import { type Addresses, requireOwnResource } from '../addresses.ts'
import type { ClientDirectory } from '../clients/directory.ts'
import { scopesIn } from '../grants/allowance.ts'
import type { Authority, Issued } from '../grants/authority.ts'
import { Refusal } from '../refusal.ts'
import { json, parameter, readForm, requiredParameter } from './messages.ts'

export async function token(
  request: Request,
  addresses: Addresses,
  clients: ClientDirectory,
  authority: Authority,
): Promise<Response> {
  const form = await readForm(request)
  const grantType = requiredParameter(form, 'grant_type')
  if (grantType !== 'authorization_code' && grantType !== 'refresh_token') {
    throw new Refusal('unsupported_grant_type', 'grant_type must be authorization_code or refresh_token.')
  }
  const holder = { clientId: await authenticatedClient(request, form, clients), resource: addresses.resource }
  requireOwnResource(form, addresses)
  if (grantType === 'refresh_token') {
    return tokenResponse(
      await authority.refresh(requiredParameter(form, 'refresh_token'), holder, scopesIn(parameter(form, 'scope'))),
    )
  }
  const proof = { codeVerifier: parameter(form, 'code_verifier') ?? '', redirectUri: parameter(form, 'redirect_uri') }
  return tokenResponse(await authority.redeem(requiredParameter(form, 'code'), holder, proof))
}

/** The answer is the same whether or not the token was good. */
export async function revoke(
  request: Request,
  addresses: Addresses,
  clients: ClientDirectory,
  authority: Authority,
): Promise<Response> {
  const form = await readForm(request)
  const holder = { clientId: await authenticatedClient(request, form, clients), resource: addresses.resource }
  await authority.revokeToken(requiredParameter(form, 'token'), holder)
  return json({})
}

function tokenResponse({ accessToken, refreshToken, lifetimeMs, scopes }: Issued): Response {
  return json({
    access_token: accessToken,
    token_type: 'Bearer',
    expires_in: Math.floor(lifetimeMs / 1000),
    refresh_token: refreshToken,
    scope: scopes.join(' '),
  })
}

async function authenticatedClient(request: Request, form: URLSearchParams, clients: ClientDirectory): Promise<string> {
  const basic = basicCredentials(request.headers.get('authorization') ?? '')
  const inForm = parameter(form, 'client_id')
  const id = basic?.id ?? inForm
  if (id === undefined || (inForm !== undefined && inForm !== id))
    throw new Refusal('invalid_client', 'Send one client_id.')
  await clients.authenticate(id, basic?.secrets ?? form.getAll('client_secret').slice(0, 1))
  return id
}

/** RFC 6749 wants both parts escaped, and many clients do not escape them. So the secret is tried in both readings. */
function basicCredentials(header: string): { id: string; secrets: string[] } | undefined {
  const encoded = /^basic +(\S+)$/i.exec(header)?.[1]
  if (!encoded) return undefined
  const pair = basicPair(encoded)
  if (!pair) throw new Refusal('invalid_client', 'The Authorization header is not an id and a secret in Base64.')
  const [id, secret] = pair
  const unescaped = (text: string): string =>
    new URLSearchParams(`text=${text.replaceAll('&', '%26')}`).get('text') ?? ''
  return { id: unescaped(id), secrets: [secret, unescaped(secret)] }
}
