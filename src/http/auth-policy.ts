import type { Principal } from '../protocol/principal.ts'
import type { Implementation } from '../protocol/types.ts'
import type { Awaitable } from '../runtime/awaitable.ts'
import type { Hub } from '../state/hub.ts'
import type { SessionStore } from '../state/session-store.ts'
import type { HttpHead } from './adapter.ts'
import type { HttpRoute } from './routes.ts'

/**
 * What a policy makes of a request: the caller; `undefined` if it carries no credentials of this policy's kind;
 * `'invalid'` if they are wrong or expired (401); `'malformed'` if they cannot be read at all (400);
 * `'throttled'` if they were not checked, because the caller has guessed wrong too often (429).
 */
export type Verdict = Principal | 'invalid' | 'malformed' | 'throttled' | undefined

/** One way for callers to prove who they are. Where several are listed, the first to name the caller wins. */
export interface AuthPolicy {
  /** Throwing means that the credentials could not be checked: the error is reported, and the caller gets a 503. */
  authenticate(request: HttpHead): Verdict | PromiseLike<Verdict>
  /**
   * Whether a principal's credentials have been withdrawn since they were accepted; `false` for another policy's. It is
   * asked once a minute for each open stream, and before each webhook is sent. These end if it says so.
   */
  readonly isRevoked?: ((principal: Principal) => Awaitable<boolean>) | undefined
  /** What a 401 offers in `WWW-Authenticate`. The parameters of a bare `Bearer` are filled in. */
  readonly challenge?: string | undefined
  /**
   * The issuers of its tokens, or a function that finds them from the server's own origin. With this, the server
   * publishes protected resource metadata (RFC 9728).
   */
  readonly authorizationServers?: readonly string[] | ((origin: string) => Awaitable<readonly string[]>) | undefined
  /** The scopes that clients should ask for when they first sign in. */
  readonly scopesSupported?: readonly string[] | undefined
  /** Paths that it serves beside the endpoint. */
  readonly routes?: readonly HttpRoute[] | undefined
  /** Called once by each endpoint that is given the policy. That endpoint then uses the policy that this returns. */
  setup?(host: AuthHost): AuthPolicy
}

/** What an endpoint lends its policies. A failure of the store or the hub is reported, and thrown as a 503. */
export interface AuthHost {
  readonly sessionStore: SessionStore
  readonly hub: Hub
  /** How the server describes itself. */
  readonly info: Implementation
  /** The endpoint as clients see it, or only its origin. */
  readonly publicUrl: URL | undefined
  /** The endpoint's path as clients see it. It is empty for the root, and where any path is served. */
  readonly resourcePath: string
  /** The server's own origin, as a request's client sees it. */
  originOf(request: HttpHead): string
  /** The address by which limits tell a request's caller, behind the proxies of `trustProxy`. */
  addressOf(request: HttpHead): string | undefined
  /** Has every worker ask `isRevoked` now about the open streams of this subject. */
  recheck(subject: string): Promise<void>
  /** Hands an error to `onError`, and gives its id. */
  report(error: unknown): string
}

/** Stands for a caller who is let in without credentials. Handlers see no principal. */
export const ANONYMOUS: Principal = { subject: '', scopes: [] }

/** Where protected resource metadata is published (RFC 9728). */
export const RESOURCE_METADATA = '/.well-known/oauth-protected-resource'
