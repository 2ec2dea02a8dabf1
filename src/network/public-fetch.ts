import type { Awaitable } from '../runtime/awaitable.ts'
import { checkOptions, type OptionNames } from '../runtime/options.ts'
import { type Reach, reachOf, reachOfAddress, shown } from './addresses.ts'
import { connectThrough } from './connect-fetch.ts'
import type { Resolver } from './connector.ts'

/** The options of `publicFetch`. */
export interface PublicFetchOptions {
  /** Origins that are exempt: they may be plain HTTP, and at any address. */
  trustedOrigins?: readonly string[] | undefined
  /** Gives the IP addresses of a host. Default: the system's resolver on Node, and none elsewhere. */
  resolve?: Resolver | undefined
  /** Sends the requests that pass. It looks hosts up by itself, so addresses are checked only if `resolve` is set. */
  fetch?: typeof fetch | undefined
}

/** A `fetch` for a URL, which follows no redirect. */
export type PublicFetch = (url: string | URL, init?: RequestInit) => Promise<Response>

/** A request was not sent, because of where it would have gone. */
export class UnsafeUrlError extends Error {
  override readonly name: string = 'UnsafeUrlError'
}

const OPTIONS: OptionNames<PublicFetchOptions> = { trustedOrigins: true, resolve: true, fetch: true }

/**
 * Makes a `fetch` for URLs that a stranger has named. It takes only HTTPS to a public address, rejects with an
 * `UnsafeUrlError` for anything else, and follows no redirect. On Node the host's addresses are checked after DNS, and
 * the connection goes to those that were checked. Other runtimes judge by the URL's text.
 *
 * @example
 * const send = publicFetch()
 * await send(webhookUrl, { method: 'POST', body, signal: AbortSignal.timeout(5000) })
 */
export function publicFetch(options: PublicFetchOptions = {}): PublicFetch {
  checkOptions('publicFetch()', options, OPTIONS)
  const trusted = (options.trustedOrigins ?? []).map((origin) => new URL(origin).origin)
  const send = checkedFetch(options, (reach, url) => reach === 'public' || trusted.includes(url.origin))
  return async (location, init) => {
    const url = new URL(location)
    if (url.username || url.password || !(url.protocol === 'https:' || trusted.includes(url.origin))) {
      throw new UnsafeUrlError('The URL was refused. It must start with https:, and hold no user name.')
    }
    return send(url, init)
  }
}

/** A `fetch` that asks `permits` about a URL's text, and then about each address that its host resolves to. */
export function checkedFetch(
  { resolve, fetch }: Pick<PublicFetchOptions, 'resolve' | 'fetch'>,
  permits: (reach: Reach, url: URL, isResolved: boolean) => Awaitable<boolean>,
): PublicFetch {
  return async (location, init = {}) => {
    const url = new URL(location)
    async function requirePermitted(reaches: Reach[], isResolved: boolean): Promise<void> {
      for (const reach of new Set(reaches)) {
        if (await permits(reach, url, isResolved)) continue
        throw new UnsafeUrlError(`${shown(url)} leads to a ${reach} address, and was refused.`)
      }
    }
    await requirePermitted([reachOf(url)], false)
    const connect = fetch ? connectThrough(fetch) : (await import('#connect')).connect
    return connect(url, init, { resolve, check: (addresses) => requirePermitted(addresses.map(reachOfAddress), true) })
  }
}
