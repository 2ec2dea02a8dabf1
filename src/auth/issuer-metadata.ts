import type { AuthorizationServer } from 'oauth4webapi'
import { parseUrl } from '../network/addresses.ts'
import { quote } from '../protocol/errors.ts'
import { mayStandFor, withoutPlaceholder } from './entra.ts'
import { findDocuments, type Network } from './network.ts'
import { OAuthError } from './oauth-error.ts'

/** Issuers are the same when their URLs are, but for a final slash: with or without it, the metadata is in one place. */
export function sameIssuer(one: string, other: string): boolean {
  const [first, second] = [one, other].map((issuer) => parseUrl(issuer)?.href.replace(/\/$/, ''))
  return first !== undefined && first === second
}

export interface MetadataRequest {
  /** The author named this issuer, and no server did. It may then be an alias, such as Entra ID's `common`. */
  isNamed: boolean
  /** A field that some issuers put in only one of their documents. The search goes on until it is found. */
  wanted: keyof AuthorizationServer
}

/** An authorization server's metadata (RFC 8414, OpenID Connect Discovery), if it publishes any. */
export async function findIssuerMetadata(
  network: Network,
  issuer: string,
  { isNamed, wanted }: MetadataRequest,
): Promise<AuthorizationServer | undefined> {
  const { origin, pathname } = network.vet(withoutPlaceholder(issuer), 'The authorization server')
  const path = pathname.replace(/\/$/, '')
  const locations = [
    `${origin}/.well-known/oauth-authorization-server${path}`,
    `${origin}/.well-known/openid-configuration${path}`,
    `${origin}${path}/.well-known/openid-configuration`,
  ]
  let found: AuthorizationServer | undefined
  let mismatch: OAuthError | undefined
  try {
    for await (const { location, document } of findDocuments(
      network,
      locations,
      "The authorization server's metadata",
    )) {
      const published = document.issuer
      // The URL parser forgives control characters, which would then reach messages and terminals.
      if (typeof published !== 'string' || /\p{Cc}/u.test(published)) continue
      if (sameIssuer(published, issuer) || (isNamed && mayStandFor(issuer, published))) {
        found = { ...document, ...found } as AuthorizationServer
        if (found[wanted] !== undefined) break
      } else {
        const advice = mayStandFor(issuer, published) ? 'If you trust it, set `issuer`.' : 'The two must be the same.'
        mismatch ??= new OAuthError(
          'issuer_mismatch',
          `The metadata at ${location} is for the issuer ${quote(published)}, not ${quote(issuer)}. ${advice}`,
        )
      }
    }
  } catch (error) {
    if (!found || !(error instanceof OAuthError)) throw error
  }
  if (!found && mismatch) throw mismatch
  return found
}
