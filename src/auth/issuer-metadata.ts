import type { AuthorizationServer } from 'oauth4webapi'
import { quote } from '../protocol/errors.ts'
import { findDocument, type Network } from './network.ts'
import { OAuthError } from './oauth-error.ts'

/** Issuers are the same when their URLs are. That forgives a slash after a bare origin, but not after a path. */
export function sameIssuer(one: string, other: string): boolean {
  return URL.canParse(one) && URL.canParse(other) && new URL(one).href === new URL(other).href
}

/** An authorization server's metadata (RFC 8414, OpenID Connect Discovery), if it publishes any. */
export async function findIssuerMetadata(network: Network, issuer: string): Promise<AuthorizationServer | undefined> {
  const { origin, pathname } = network.vet(issuer, 'The authorization server')
  const path = pathname.replace(/\/$/, '')
  const locations = new Set([
    `${origin}/.well-known/oauth-authorization-server${path}`,
    `${origin}/.well-known/openid-configuration${path}`,
    `${origin}${path}/.well-known/openid-configuration`,
  ])
  let mismatch: OAuthError | undefined
  for (const location of locations) {
    const document = await findDocument(network, location, "The authorization server's metadata")
    // The URL parser forgives control characters, which would then reach messages and terminals.
    if (typeof document?.issuer !== 'string' || /\p{Cc}/u.test(document.issuer)) continue
    if (sameIssuer(document.issuer, issuer)) return document as AuthorizationServer
    mismatch ??= new OAuthError(
      'issuer_mismatch',
      `The metadata at ${location} is for the issuer ${quote(document.issuer)}, not ${quote(issuer)}. The two must be the same.`,
    )
  }
  if (mismatch) throw mismatch
  return undefined
}
