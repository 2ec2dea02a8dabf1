import type { ProtocolVersion } from '../protocol/revisions.ts'
import type { Awaitable } from '../runtime/awaitable.ts'

/** An HTTP request to the server, as far as credentials depend on it. */
export interface AuthRequest {
  /** The URL that the client was made with. */
  endpoint: URL
  /** The URL of this very request, within the endpoint's origin or that of its redirect to HTTPS. */
  url: URL
  method: string
  signal?: AbortSignal | undefined
  /** The client makes it of its own accord. A token may be renewed for it, but nobody should be asked to sign in. */
  background?: boolean | undefined
  /** The client's `fetch` option, or the global one. Use it to reach an authorization server. */
  fetch: typeof fetch
  /** True when the client was given no `fetch`, so that OAuth may connect by itself and check addresses after DNS. */
  usesDefaultFetch?: boolean | undefined
}

/** A request that the server answered with 401 or 403. */
export interface AuthFailure extends AuthRequest {
  status: number
  /** Reads a header of the response, by its name in lower case. */
  header(name: string): string | undefined
  /** What `headers()` gave for the refused request. */
  sent: Record<string, string>
  /** How often this request has been refused, from 1. */
  attempt: number
  /** Absent while the revision is still being negotiated. */
  revision?: ProtocolVersion | undefined
}

/** Supplies a client's credentials. Its time-outs stand still during both calls, since a person may be signing in. */
export interface ClientAuth {
  /** The headers that authorize a request. Called before each one. */
  headers(request: AuthRequest): Awaitable<Record<string, string>>
  /** Resolves to whether the request should be sent again. */
  challenged(failure: AuthFailure): Promise<boolean>
}
