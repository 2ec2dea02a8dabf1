import type { AuthorizationServer } from 'oauth4webapi'
import { RESOURCE_METADATA } from '../../http/auth-policy.ts'
import { isSecure, type Reach, reachOf, shown } from '../../network/addresses.ts'
import { quote } from '../../protocol/errors.ts'
import { findIssuerMetadata, sameIssuer } from '../issuer-metadata.ts'
import { findDocument, type Network, strings } from '../network.ts'
import { OAuthError } from '../oauth-error.ts'
import type { OAuthOptions } from './options.ts'

/** What an MCP server says about getting a token for it. */
export interface Discovered {
  server: AuthorizationServer
  /** Exactly as published: the authorization server may compare it as text. */
  resource: string
  scopesSupported: string[]
  dpopRequired: boolean
  /** Nothing was published, and the endpoints are those that revision 2025-03-26 prescribes. */
  assumed?: boolean
}

/** A server may send us to its own kind of network, or further out. */
const MAY_NAME: Record<Reach, Reach[]> = {
  public: ['public'],
  reserved: ['public'],
  private: ['public', 'private'],
  loopback: ['public', 'private', 'loopback'],
}

/** The network as far as `origin`, a server that the user chose, is allowed to direct us. */
export function networkFrom(
  origin: URL,
  fetch: typeof globalThis.fetch,
  { issuer, trustedOrigins = [] }: Pick<OAuthOptions, 'issuer' | 'trustedOrigins'>,
): Network {
  const trusted = trustedOrigins.map((url) => new URL(url).origin)
  const chosen = [origin.origin, issuer && new URL(issuer).origin]
  function vet(text: unknown, role: string): URL {
    if (typeof text !== 'string' || !URL.canParse(text)) {
      throw new OAuthError('bad_metadata', `${role} is missing, or is not a URL. The server's metadata must give one.`)
    }
    const url = new URL(text)
    if (!/^https?:$/.test(url.protocol) || url.username || url.password) {
      const kind = url.username || url.password ? 'URL with a user name' : `${quote(url.protocol)} URL`
      throw new OAuthError('unsafe_url', `${role} is a ${kind}, and was refused. It must be a plain https: URL.`)
    }
    if (trusted.includes(url.origin)) return url
    const within = chosen.includes(url.origin) || MAY_NAME[reachOf(origin)].includes(reachOf(url))
    if (within && isSecure(url)) return url
    const problem = within ? 'is not HTTPS' : `is a ${reachOf(url)} address, named by ${origin.host}`
    throw new OAuthError(
      'unsafe_url',
      `${role} (${shown(url)}) ${problem}, and was refused. If you trust it, add its origin to \`trustedOrigins\`.`,
    )
  }
  return { fetch, vet, timeout: 30_000 }
}

/** `named` is the challenge's `resource_metadata`. Of several issuers, `preferred` is taken if it is among them. */
export async function discover(
  network: Network,
  endpoint: URL,
  named: string | undefined,
  preferred: string | undefined,
): Promise<Discovered> {
  network.vet(endpoint.origin, 'The MCP server')
  const wellKnown = endpoint.origin + RESOURCE_METADATA
  for (const location of new Set(named ? [named] : [wellKnown + endpoint.pathname.replace(/\/$/, ''), wellKnown])) {
    const document = await findDocument(network, location, 'The resource metadata')
    if (typeof document?.resource !== 'string') continue
    if (!identifies(document.resource, endpoint)) {
      throw new OAuthError(
        'bad_metadata',
        `The metadata of ${shown(endpoint)} is for another resource, ${quote(document.resource)}. Connect to that URL, or correct the server's public URL.`,
      )
    }
    const issuers = strings(document.authorization_servers)
    const issuer = issuers.find((listed) => preferred && sameIssuer(listed, preferred)) ?? issuers[0] ?? preferred
    const server = await findIssuerMetadata(network, issuer ?? endpoint.origin)
    if (!server) {
      const problem = issuer ? `${quote(issuer)}, which publishes no metadata` : 'none'
      throw new OAuthError('bad_metadata', `As its authorization server, ${shown(endpoint)} names ${problem}.`)
    }
    return {
      server,
      resource: document.resource,
      scopesSupported: strings(document.scopes_supported),
      dpopRequired: document.dpop_bound_access_tokens_required === true,
    }
  }
  if (named) {
    throw new OAuthError('bad_metadata', `${shown(endpoint)} names ${quote(named)} as its metadata, but none is there.`)
  }
  return withoutResourceMetadata(network, endpoint, preferred)
}

/** Under revision 2025-03-26 the MCP server's origin is the authorization server, unless we know of another. */
async function withoutResourceMetadata(network: Network, endpoint: URL, known?: string): Promise<Discovered> {
  const { origin } = endpoint
  const published = await findIssuerMetadata(network, known ?? origin)
  const server = published ?? {
    issuer: origin,
    authorization_endpoint: `${origin}/authorize`,
    token_endpoint: `${origin}/token`,
    registration_endpoint: `${origin}/register`,
    code_challenge_methods_supported: ['S256'],
  }
  const resource = endpoint.pathname === '/' ? origin : shown(endpoint)
  return { server, resource, scopesSupported: [], dpopRequired: false, assumed: !published }
}

/** A server may claim its own URL or a parent of it. Any other claim would get it a token for somebody else. */
function identifies(resource: string, endpoint: URL): boolean {
  if (!URL.canParse(resource) || resource.includes('#')) return false
  const { origin, pathname } = new URL(resource)
  return origin === endpoint.origin && `${endpoint.pathname}/`.startsWith(pathname.replace(/\/?$/, '/'))
}
