import type { Principal } from '../protocol/principal.ts'
import type { HttpHead } from './shell.ts'

/**
 * What a policy makes of a request: the caller; `undefined` if it carries no credentials of this policy's kind;
 * `'invalid'` if they are wrong or expired (401); `'malformed'` if they cannot be read at all (400).
 */
export type Verdict = Principal | 'invalid' | 'malformed' | undefined

/** One way for callers to prove who they are. Where several are listed, the first to name the caller wins. */
export interface AuthPolicy {
  /** Throwing means that the credentials could not be checked: the error is reported, and the caller gets a 503. */
  authenticate(request: HttpHead): Verdict | PromiseLike<Verdict>
  /** What a 401 offers in `WWW-Authenticate`. The parameters of a bare `Bearer` are filled in. */
  readonly challenge?: string
  /** The issuers of its tokens. With any, the server publishes protected resource metadata (RFC 9728). */
  readonly authorizationServers?: readonly string[]
  /** The scopes that clients should ask for when they first sign in. */
  readonly scopesSupported?: readonly string[]
}

/** Stands for a caller who is let in without credentials. Handlers see no principal. */
export const ANONYMOUS: Principal = { subject: '', scopes: [] }

/** Where protected resource metadata is published (RFC 9728). */
export const RESOURCE_METADATA = '/.well-known/oauth-protected-resource'
