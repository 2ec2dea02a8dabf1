// Which addresses an MCP server may send the client to.
import { isSecure, parseUrl, type Reach, reachOf, shown } from '../../network/addresses.ts'
import { checkedFetch } from '../../network/public-fetch.ts'
import { quote } from '../../protocol/errors.ts'
import type { Network } from '../network.ts'
import { OAuthError } from '../oauth-error.ts'
import type { ClientFetch, OAuthOptions } from './options.ts'

const TIMEOUT = 30_000

/** A server may send us to its own kind of network, or further out. */
const MAY_NAME: Record<Reach, Reach[]> = {
  public: ['public'],
  reserved: ['public'],
  private: ['public', 'private'],
  loopback: ['public', 'private', 'loopback'],
}

/** The network as far as `server`, which the user chose, is allowed to direct us. */
export function networkFrom(
  server: URL,
  { fetch, usesDefaultFetch }: ClientFetch,
  { issuer, trustedOrigins = [], resolve }: Pick<OAuthOptions, 'issuer' | 'trustedOrigins' | 'resolve'>,
): Network {
  const trusted = trustedOrigins.map((url) => new URL(url).origin)
  const chosen = [server.origin, issuer && new URL(issuer).origin, ...trusted]
  const mayName = (reach: Reach, url: URL): boolean =>
    chosen.includes(url.origin) || MAY_NAME[reachOf(server)].includes(reach)
  const through = { resolve, fetch: usesDefaultFetch ? undefined : fetch }

  /**
   * Whether the server, under a name that looks public, is itself that far inside, as on a company's network. Its DNS
   * record alone could lie. An answer over TLS from such an address cannot.
   */
  async function isInside(reach: Reach): Promise<boolean> {
    const probe = checkedFetch(through, (own, _url, isResolved) => !isResolved || MAY_NAME[own].includes(reach))
    const answer = probe(server.origin, { method: 'HEAD', signal: AbortSignal.timeout(TIMEOUT) })
    return answer.then(
      () => true,
      () => false,
    )
  }

  function vet(text: unknown, role: string): URL {
    const url = parseUrl(text)
    if (!url) {
      throw new OAuthError('bad_metadata', `${role} is missing, or is not a URL. The server's metadata must give one.`)
    }
    if (!/^https?:$/.test(url.protocol) || url.username || url.password) {
      const kind = url.username || url.password ? 'URL with a user name' : `${quote(url.protocol)} URL`
      throw new OAuthError('unsafe_url', `${role} is a ${kind}, and was refused. It must be a plain https: URL.`)
    }
    const within = mayName(reachOf(url), url)
    if (trusted.includes(url.origin) || (within && isSecure(url))) return url
    const problem = within ? 'is not HTTPS' : `is a ${reachOf(url)} address, named by ${server.host}`
    throw new OAuthError(
      'unsafe_url',
      `${role} (${shown(url)}) ${problem}, and was refused. If you trust it, add its origin to \`trustedOrigins\`.`,
    )
  }

  const permits = (reach: Reach, url: URL, isResolved: boolean): boolean | Promise<boolean> =>
    mayName(reach, url) || (isResolved && reachOf(server) === 'public' && isInside(reach))
  return { fetch: checkedFetch(through, permits), vet, timeout: TIMEOUT }
}
