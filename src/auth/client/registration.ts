import type { AuthorizationServer } from 'oauth4webapi'
import { reachOf } from '../../network/addresses.ts'
import { writeJson } from '../../protocol/json.ts'
import { type Registration, registeredClient, secretMethod } from '../client-authentication.ts'
import { isSuccess, type JsonReply, type Network, post, strings } from '../network.ts'
import { OAuthError } from '../oauth-error.ts'
import { covers, parseScopes } from '../scopes.ts'
import { refusal } from '../token-endpoint.ts'
import type { Discovered } from './discovery.ts'
import type { OAuthOptions } from './options.ts'

/** The identity that the options give the client at this server: a registered id, else its metadata document. */
export function configuredClient(server: AuthorizationServer, options: OAuthOptions): Registration | undefined {
  const clientId = options.clientId ?? (server.client_id_metadata_document_supported && options.clientMetadataUrl)
  return typeof clientId === 'string' ? registeredClient(server, clientId, options) : undefined
}

/** Whether an earlier dynamic registration will do for this sign-in. */
export function stillFits(client: Registration, redirectUri: string, scopes: readonly string[]): boolean {
  const expired = client.secretExpiresAt !== undefined && client.secretExpiresAt <= Date.now()
  return !expired && client.redirectUri === redirectUri && covers(client.scopes ?? scopes, scopes)
}

/** Dynamic client registration (RFC 7591). */
export async function register(
  network: Network,
  { server, resource, assumed }: Discovered,
  options: OAuthOptions,
  redirectUri: string,
  scopes: readonly string[],
): Promise<Registration> {
  if (!server.registration_endpoint) throw noClient(server)
  const url = network.vet(server.registration_endpoint, 'The registration endpoint')
  const methods = strings(server.token_endpoint_auth_methods_supported)
  const redirect = new URL(redirectUri)
  const metadata = {
    client_name: options.clientName ?? 'MCP client',
    application_type: redirect.protocol === 'https:' && reachOf(redirect) !== 'loopback' ? 'web' : 'native',
    grant_types: ['authorization_code', 'refresh_token'].filter(
      (type) => type === 'authorization_code' || strings(server.grant_types_supported ?? [type]).includes(type),
    ),
    response_types: ['code'],
    token_endpoint_auth_method: methods.length === 0 || methods.includes('none') ? 'none' : secretMethod(server),
    ...options.clientMetadata,
    redirect_uris: [redirectUri],
  }
  const send = (scope?: string): Promise<JsonReply> =>
    post(network, url, { headers: { 'content-type': 'application/json' }, body: writeJson({ scope, ...metadata }) })

  // Some servers allow a client only the scopes that it registered; others refuse to register a resource's scopes.
  let reply = await send(scopes.join(' ') || undefined)
  if (scopes.length > 0 && [400, 403, 422].includes(reply.status)) reply = await send()
  const { client_id, client_secret, client_secret_expires_at, token_endpoint_auth_method, scope } = reply.body ?? {}
  if (!isSuccess(reply.status) || !client_id || typeof client_id === 'object') {
    if (!assumed) throw refusal('a client id', url, reply, [])
    throw new OAuthError(
      'no_client',
      `${resource} wants credentials, but does not say where to sign in. It may take a fixed token: send that as an Authorization header.`,
    )
  }
  const clientSecret = (typeof client_secret === 'string' && client_secret) || undefined
  return {
    clientId: String(client_id),
    authMethod: String(token_endpoint_auth_method || (clientSecret ? secretMethod(server) : 'none')),
    clientSecret,
    secretExpiresAt: Number(client_secret_expires_at) * 1000 || undefined,
    redirectUri,
    scopes: scope ? parseScopes(scope) : undefined,
  }
}

export function noClient({ issuer }: AuthorizationServer): OAuthError {
  return new OAuthError(
    'no_client',
    `${issuer} takes only clients that it knows. Register one there, and pass its \`clientId\`.`,
  )
}
