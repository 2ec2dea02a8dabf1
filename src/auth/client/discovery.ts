import type { AuthorizationServer } from 'oauth4webapi'
import { RESOURCE_METADATA } from '../../http/auth-policy.ts'
import { parseUrl, shown } from '../../network/addresses.ts'
import { quote } from '../../protocol/errors.ts'
import { mayStandFor } from '../entra.ts'
import { findIssuerMetadata, sameIssuer } from '../issuer-metadata.ts'
import { findDocuments, type Network, strings } from '../network.ts'
import { OAuthError } from '../oauth-error.ts'
import { parseScopes } from '../scopes.ts'

/** What an MCP server says about getting a token for it. */
export interface Discovered {
  server: AuthorizationServer
  /** The metadata's own `issuer`. It differs from `server.issuer` where the author named an alias. */
  publishedIssuer: string
  /** Exactly as published: the authorization server may compare it as text. */
  resource: string
  scopesSupported: string[]
  dpopRequired: boolean
  /** Nothing was published, and the endpoints are those that revision 2025-03-26 prescribes. */
  assumed: boolean
}

/** What is known before the server is asked. */
export interface Known {
  /** The challenge's `resource_metadata`. */
  resourceMetadata: string | undefined
  /** The `issuer` option. */
  namedIssuer: string | undefined
  /** Of several issuers, this one is taken if it is among them. */
  preferredIssuer: string | undefined
  /** The resource of the last sign-in. */
  resource: string | undefined
}

export async function discover(network: Network, endpoint: URL, known: Known): Promise<Discovered> {
  network.vet(endpoint.origin, 'The MCP server')
  try {
    for await (const { document } of findDocuments(network, locationsOf(endpoint, known), 'The resource metadata')) {
      const { resource } = document
      if (typeof resource !== 'string') continue
      if (!identifies(resource, endpoint)) {
        throw new OAuthError(
          'bad_metadata',
          `The metadata of ${shown(endpoint)} is for another resource, ${quote(resource)}. Connect to that URL, or correct the server's public URL.`,
        )
      }
      return {
        ...(await findIssuer(network, endpoint, chooseIssuer(strings(document.authorization_servers), known), known)),
        resource,
        scopesSupported: parseScopes(document.scopes_supported),
        dpopRequired: document.dpop_bound_access_tokens_required === true,
      }
    }
  } catch (error) {
    if (!(error instanceof OAuthError) || error.code !== 'unreachable') throw error
    // Some servers answer any path that they do not know with a 500. An outage is no reason to guess at endpoints, though.
    const discovered = await withoutResourceMetadata(network, endpoint, known).catch(() => undefined)
    if (!discovered || discovered.assumed) throw error
    return discovered
  }
  return withoutResourceMetadata(network, endpoint, known)
}

function locationsOf(endpoint: URL, { resourceMetadata }: Known): string[] {
  const wellKnown = endpoint.origin + RESOURCE_METADATA
  const forPath = wellKnown + endpoint.pathname.replace(/\/$/, '')
  const named = resourceMetadata && parseUrl(resourceMetadata, endpoint)?.href
  return [...(named ? [named] : []), forPath + endpoint.search, forPath, wellKnown]
}

function chooseIssuer(listed: string[], { namedIssuer, preferredIssuer }: Known): string | undefined {
  const same = listed.find((issuer) => preferredIssuer && sameIssuer(issuer, preferredIssuer))
  const isAlias = (issuer: string): boolean =>
    namedIssuer !== undefined && (mayStandFor(issuer, namedIssuer) || mayStandFor(namedIssuer, issuer))
  return same ?? (listed.some(isAlias) ? namedIssuer : listed[0]) ?? preferredIssuer
}

/** Under revision 2025-03-26 the MCP server's origin is the authorization server, unless we know of another. */
async function withoutResourceMetadata(network: Network, endpoint: URL, known: Known): Promise<Discovered> {
  return {
    ...(await findIssuer(network, endpoint, known.preferredIssuer, known)),
    resource: known.resource ?? (endpoint.pathname === '/' ? endpoint.origin : shown(endpoint)),
    scopesSupported: [],
    dpopRequired: false,
  }
}

async function findIssuer(
  network: Network,
  endpoint: URL,
  chosen: string | undefined,
  { namedIssuer }: Known,
): Promise<Pick<Discovered, 'server' | 'publishedIssuer' | 'assumed'>> {
  const issuer = chosen ?? endpoint.origin
  const isNamed = namedIssuer !== undefined && sameIssuer(issuer, namedIssuer)
  const wanted = isNamed ? 'token_endpoint' : 'code_challenge_methods_supported'
  const published = await findIssuerMetadata(network, issuer, { isNamed, wanted })
  if (published) {
    const server = sameIssuer(published.issuer, issuer) ? published : { ...published, issuer }
    return { server, publishedIssuer: published.issuer, assumed: false }
  }
  const { origin } = new URL(issuer)
  if (origin !== endpoint.origin && !isNamed) {
    throw new OAuthError(
      'bad_metadata',
      `As its authorization server, ${shown(endpoint)} names ${quote(issuer)}, which publishes no metadata.`,
    )
  }
  const server = {
    issuer,
    authorization_endpoint: `${origin}/authorize`,
    token_endpoint: `${origin}/token`,
    registration_endpoint: `${origin}/register`,
    code_challenge_methods_supported: ['S256'],
  }
  return { server, publishedIssuer: issuer, assumed: true }
}

/** A server may claim its own URL or a parent of it. Any other claim would get it a token for somebody else. */
function identifies(resource: string, endpoint: URL): boolean {
  const url = parseUrl(resource)
  if (!url || resource.includes('#')) return false
  const { origin, pathname } = url
  return origin === endpoint.origin && `${endpoint.pathname}/`.startsWith(pathname.replace(/\/?$/, '/'))
}
