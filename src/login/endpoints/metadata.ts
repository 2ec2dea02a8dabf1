import { type Addresses, PATHS } from '../addresses.ts'
import type { LoginOptions } from '../options.ts'
import { json } from './messages.ts'

export const AUTH_METHODS = ['none', 'client_secret_basic', 'client_secret_post']
export const GRANT_TYPES = ['authorization_code', 'refresh_token']

/** The authorization server's metadata (RFC 8414). */
export function metadata({ issuer }: Addresses, options: LoginOptions): Response {
  return json({
    issuer,
    authorization_endpoint: issuer + PATHS.authorize,
    token_endpoint: issuer + PATHS.token,
    revocation_endpoint: issuer + PATHS.revoke,
    registration_endpoint: options.dynamicRegistration === false ? undefined : issuer + PATHS.register,
    client_id_metadata_document_supported: options.clientDocuments !== false,
    scopes_supported: options.scopesSupported,
    response_types_supported: ['code'],
    response_modes_supported: ['query'],
    grant_types_supported: GRANT_TYPES,
    code_challenge_methods_supported: ['S256'],
    token_endpoint_auth_methods_supported: AUTH_METHODS,
    revocation_endpoint_auth_methods_supported: AUTH_METHODS,
    authorization_response_iss_parameter_supported: true,
  })
}
