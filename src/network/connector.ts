import type { Awaitable } from '../runtime/awaitable.ts'

/** Gives the IP addresses of a host. */
export type Resolver = (hostname: string) => Awaitable<readonly string[]>

/** How the addresses behind a URL's host are found and judged. */
export interface AddressCheck {
  /** Default: the system's, where the runtime has one. */
  resolve: Resolver | undefined
  /** Rejects unless all of the addresses may be visited. */
  check(addresses: readonly string[]): Promise<void>
}

/** Sends one request, and follows no redirect. */
export type Connector = (url: URL, init: RequestInit, addresses: AddressCheck) => Promise<Response>
