// Which hosts this server answers for, and which pages may call it. Both guard against DNS rebinding.
import { invalidRequest, quote } from '../protocol/errors.ts'
import type { HttpHead, HttpHeaders } from './adapter.ts'
import { isLoopbackAddress } from './addresses.ts'
import type { HttpOptions } from './options.ts'

/** A host, with or without a port, that can only be this machine. */
export const LOOPBACK_HOST = /^(([a-z\d-]+\.)*localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?$/i

/** The endpoint's path as clients see it, where `publicUrl` gives more than an origin. */
export function publicPath(publicUrl: URL | undefined): string | undefined {
  return publicUrl?.pathname === '/' ? undefined : publicUrl?.pathname
}

export class Origins {
  readonly publicUrl: URL | undefined
  readonly #hosts: Set<string>
  readonly #origins: Set<string>
  /** Nothing has said that the server is meant for other machines. */
  readonly isLocalOnly: boolean
  #lastAllowedHost: string | undefined
  #lastAllowedAddress: string | undefined

  constructor({ publicUrl, allowedHosts = [], allowedOrigins = [], auth }: HttpOptions, listensPublicly = false) {
    if (publicUrl !== undefined && !/^https?:\/\//i.test(String(publicUrl))) {
      throw new TypeError(`publicUrl must be a whole URL, such as "https://${publicUrl}".`)
    }
    this.publicUrl = publicUrl === undefined ? undefined : new URL(publicUrl)
    this.#hosts = new Set([allowedHosts].flat().map(toHost))
    this.#origins = new Set([allowedOrigins].flat().map(toOrigin))
    this.isLocalOnly = !(listensPublicly || this.publicUrl || this.#hosts.size > 0 || auth)
    if (this.publicUrl) {
      this.#hosts.add(this.publicUrl.hostname)
      this.#origins.add(this.publicUrl.origin)
    }
  }

  /** The server's own origin, as the client of a request that `checkHost` has passed sees it. */
  ownOrigin(request: HttpHead): string {
    const host = request.header('host') ?? 'localhost'
    return this.publicUrl?.origin ?? `${LOOPBACK_HOST.test(host) ? 'http' : 'https'}://${host}`
  }

  /** Throws a 403 for a foreign `Host`, and for a caller on another machine where none was invited. */
  checkHost(request: HttpHead & { readonly socketAddress?: string | undefined }): void {
    // A caller chooses its own Host header, so only the socket shows that it is on this machine.
    const address = this.isLocalOnly ? request.socketAddress : undefined
    if (address && address !== this.#lastAllowedAddress) {
      if (!isLoopbackAddress(address)) {
        throw invalidRequest(
          'This server answers only its own machine. To serve others, set publicUrl, allowedHosts or auth.',
          403,
        )
      }
      this.#lastAllowedAddress = address
    }
    const host = request.header('host') ?? ''
    if (host !== this.#lastAllowedHost) {
      if (!this.#allowsHost(host.toLowerCase())) {
        throw invalidRequest(`The Host ${quote(host)} is not allowed. Set publicUrl, or add it to allowedHosts.`, 403)
      }
      this.#lastAllowedHost = host
    }
  }

  /** Throws a 403 for a foreign `Origin`. For an allowed page, it adds the CORS headers. */
  checkOrigin(request: HttpHead, headers: HttpHeaders): void {
    const origin = request.header('origin')
    if (origin === undefined) return
    if (!this.#allowsOrigin(origin.toLowerCase())) {
      throw invalidRequest(`The Origin ${quote(origin)} is not allowed. Add it to allowedOrigins.`, 403)
    }
    headers['access-control-allow-origin'] = origin
    headers['access-control-expose-headers'] = 'mcp-session-id, www-authenticate, retry-after'
    headers.vary = 'origin'
  }

  #allowsHost(host: string): boolean {
    const hosts = this.#hosts
    return LOOPBACK_HOST.test(host) || hosts.has(host) || hosts.has(host.replace(/:\d+$/, '')) || hosts.has('*')
  }

  #allowsOrigin(origin: string): boolean {
    if (this.#origins.has(origin) || this.#origins.has('*')) return true
    return !this.publicUrl && LOOPBACK_HOST.test(/^https?:\/\/(.*)$/.exec(origin)?.[1] ?? '')
  }
}

/** The answer to a browser's preflight. Tools name their own `Mcp-Param-*` headers, so whatever is asked for is allowed. */
export function preflightHeaders(request: HttpHead): HttpHeaders {
  return {
    allow: 'GET, POST, DELETE, OPTIONS',
    'access-control-allow-methods': 'GET, POST, DELETE',
    'access-control-allow-headers':
      request.header('access-control-request-headers') ??
      'authorization, content-type, last-event-id, mcp-method, mcp-name, mcp-protocol-version, mcp-session-id',
    'access-control-max-age': '7200',
  }
}

function toHost(entry: string): string {
  return entry.includes('://') ? new URL(entry).host : entry.trim().toLowerCase()
}

function toOrigin(entry: string): string {
  if (entry === '*') return entry
  if (!entry.includes('://') || !URL.canParse(entry)) {
    throw new TypeError(`allowedOrigins: "${entry}" is not an origin. Give its scheme, as in "https://app.example".`)
  }
  const { protocol, host } = new URL(entry)
  return `${protocol}//${host}`.toLowerCase()
}
