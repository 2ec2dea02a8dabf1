import type { Principal } from '../protocol/principal.ts'
import type { ProtocolVersion } from '../protocol/revisions.ts'
import type { Fields, Implementation, Result } from '../protocol/types.ts'
import type { Awaitable } from '../runtime/awaitable.ts'
import type { Hub } from '../state/hub.ts'
import type { SessionStore } from '../state/session-store.ts'
import type { Exchange } from './exchange.ts'
import type { Limits } from './limits.ts'

/** How long clients may keep a result. Whatever varies by caller goes out as `private`, even if `public` is asked. */
export interface CacheOptions {
  ttlMs: number
  /** Default: `private`. */
  scope?: 'public' | 'private'
}

/** Where an unexpected error happened. The caller was told `id`, and nothing else. */
export interface ErrorSite {
  id: string
  method?: string
}

export interface RegistryOptions<Context = undefined> extends Omit<Implementation, 'name' | 'version'> {
  /** Tells a model how to use this server. */
  instructions?: string
  /** Default: a `MemoryHub`. */
  hub?: Hub
  /** Default: a `MemorySessionStore`. */
  sessionStore?: SessionStore
  /** Makes `ex.context` for each request. Register clean-up with `ex.defer`. */
  context?: (ex: Exchange<undefined>) => Context | Promise<Context>
  /** The tenant that a caller belongs to. Tenants share no stored state, and can be notified separately. */
  namespace?: (principal: Principal) => string | undefined
  /** Gets every exception that is kept from callers. Default: it is printed to stderr. */
  onError?: (error: unknown, site: ErrorSite) => void
  limits?: Partial<Limits>
  /** Sends lists in pages of this many items. Default: whole. */
  pageSize?: number
  /** Cache hints for discovery and the lists, and for resources that have none of their own. Default: none. */
  cache?: CacheOptions
  /** `false` offers no change notifications, so that no stream stays open for them. */
  notifications?: boolean
  /** The revisions to serve. Default: all. */
  protocolVersions?: readonly ProtocolVersion[]
}

/** A request as middleware sees it. */
export interface Operation {
  readonly method: string
  readonly params: Fields
}

/** Runs around every operation. `next` takes changed `params` if given any, and throws what the handler throws. */
export type Middleware<Context = unknown> = (
  request: Operation,
  ex: Exchange<Context>,
  next: (request?: Pick<Operation, 'params'>) => Awaitable<Result & Fields>,
) => Awaitable<object>
