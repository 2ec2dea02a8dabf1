import type { JWK } from 'jose'
import { type ClientAuth, ClientSecretPost, None, PrivateKeyJwt } from 'oauth4webapi'
import { shown } from '../../network/addresses.ts'
import { quote } from '../../protocol/errors.ts'
import { redact } from '../../runtime/redact.ts'
import { type JsonReply, type Network, requestJson } from '../network.ts'
import { OAuthError } from '../oauth-error.ts'
import { parseScopes } from '../scopes.ts'
import { dpopProof } from './dpop.ts'
import type { ClientCredentials, PrivateKey } from './options.ts'
import type { Registration, Tokens } from './token-store.ts'

/** A token endpoint, and who we are there. */
export interface TokenEndpoint {
  issuer: string
  tokenEndpoint: string
  client: Registration
  dpopKey?: JWK
}

const PUBLIC_PARAMETER = /^(resource|scope|audience|client_id|redirect_uri|.*_type)$/
const RENEWAL_MARGIN = 30_000

/** Makes a token request of any grant type, and returns the body of a successful answer. */
export async function postGrant(
  network: Network,
  { issuer, tokenEndpoint, client, dpopKey }: TokenEndpoint,
  credentials: ClientCredentials,
  parameters: Record<string, string>,
): Promise<Record<string, unknown> & { access_token: string }> {
  const url = network.vet(tokenEndpoint, 'The token endpoint')
  const secret = client.clientSecret ?? credentials.clientSecret ?? ''
  const authenticate = await clientAuthentication(client.authMethod, secret, credentials.privateKey)
  for (let nonce: string | undefined; ; ) {
    const body = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value))
    const headers = new Headers({ 'content-type': 'application/x-www-form-urlencoded' })
    await authenticate({ issuer }, { client_id: client.clientId }, body, headers)
    if (dpopKey) headers.set('dpop', await dpopProof(dpopKey, { method: 'POST', url, nonce }))
    const secrets = [...body].flatMap(([name, value]) => (PUBLIC_PARAMETER.test(name) ? [] : value))
    secrets.push(secret, headers.get('authorization') ?? '')

    const init = { method: 'POST', headers: Object.fromEntries(headers), body: body.toString() }
    const reply = await requestJson(network, url, init, secrets)
    const token = reply.body?.access_token
    // Anything else could not go in a header, and the error for that would quote it.
    if (reply.status === 200 && typeof token === 'string' && /^[!-~]+$/.test(token)) {
      return { ...reply.body, access_token: token }
    }
    const offered = reply.headers.get('dpop-nonce')
    if (reply.body?.error !== 'use_dpop_nonce' || !offered || nonce) throw refusal('a token', url, reply, secrets)
    nonce = offered
  }
}

/** Gets tokens for the MCP server. `scopes` are taken as granted unless the answer names others. */
export async function requestTokens(
  network: Network,
  endpoint: TokenEndpoint,
  credentials: ClientCredentials,
  parameters: Record<string, string>,
  scopes: string[],
): Promise<Tokens> {
  const body = await postGrant(network, endpoint, credentials, parameters)
  const lifetime = Number(body.expires_in) * 1000
  return {
    accessToken: body.access_token,
    scheme: endpoint.dpopKey && /^dpop$/i.test(String(body.token_type)) ? 'DPoP' : 'Bearer',
    refreshToken: (typeof body.refresh_token === 'string' && body.refresh_token) || parameters.refresh_token,
    renewAt: lifetime > 0 ? Date.now() + lifetime - Math.min(RENEWAL_MARGIN, lifetime / 10) : undefined,
    grantedScopes: body.scope ? parseScopes(body.scope) : scopes,
  }
}

/** The error for an answer that does not hold what was asked for. Servers do quote what they were sent. */
export function refusal(wanted: string, url: URL, { status, body }: JsonReply, secrets: readonly string[]): OAuthError {
  if (typeof body?.error !== 'string') {
    return new OAuthError('bad_response', `Asked for ${wanted}, ${shown(url)} answered with HTTP ${status} and none.`)
  }
  // A plain word is left alone: a secret that happens to share letters with it must not change its meaning.
  const code = /^[a-z_]{1,40}$/.test(body.error) && !secrets.includes(body.error) ? body.error : 'bad_response'
  const detail = redact(String(body.error_description ?? body.error), secrets)
  return new OAuthError(code, `Asked for ${wanted}, ${shown(url)} answered with ${code}: ${quote(detail)}`)
}

async function clientAuthentication(method: string, secret: string, privateKey?: PrivateKey): Promise<ClientAuth> {
  if (privateKey && method === 'private_key_jwt') {
    return PrivateKeyJwt({ key: await importKey(privateKey), kid: privateKey.keyId })
  }
  if (!secret || method === 'none') return None()
  if (method === 'client_secret_post') return ClientSecretPost(secret)
  // oauth4webapi also escapes "-", "_" and ".", which the many servers that do not decode then refuse.
  return (_server, { client_id }, _body, headers) =>
    headers.set('authorization', `Basic ${btoa([client_id, secret].map(encodeURIComponent).join(':'))}`)
}

async function importKey(privateKey: PrivateKey): Promise<CryptoKey> {
  if ('key' in privateKey) return privateKey.key
  const { importPKCS8 } = await import('jose/key/import')
  return importPKCS8(privateKey.pem.trim(), privateKey.algorithm).catch(() => {
    throw new TypeError(`\`privateKey.pem\` is not a PKCS #8 key ("BEGIN PRIVATE KEY") for ${privateKey.algorithm}.`)
  })
}
