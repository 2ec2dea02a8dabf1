// The options of a registry, and their checks.
import type { Principal } from '../protocol/principal.ts'
import {
  findRevision,
  PROTOCOL_VERSIONS,
  type ProtocolVersion,
  REVISIONS,
  type Revision,
} from '../protocol/revisions.ts'
import type { Implementation } from '../protocol/types.ts'
import { adopt, attempt } from '../runtime/awaitable.ts'
import { checkOptions, type OptionNames } from '../runtime/options.ts'
import type { Hub } from '../state/hub.ts'
import type { SessionStore } from '../state/session-store.ts'
import { checkCache } from './catalog/checks.ts'
import type { CacheOptions } from './catalog/declarations.ts'
import type { Report } from './errors.ts'
import type { Exchange } from './exchange.ts'
import type { LimitOptions } from './limits.ts'
import type { RequestRecord } from './request/log.ts'

/** Where an unexpected error happened. The caller was told `id`, and nothing else. */
export interface ErrorSite {
  id: string
  method?: string | undefined
}

/** Picks out exceptions: by their `code`, such as `'ENOENT'`, by a pattern for their message, or by their class. */
export type ErrorPattern = string | RegExp | (abstract new (...args: never) => Error)

/** The options of `new Registry`. */
export interface RegistryOptions<Context = undefined> extends Omit<Implementation, 'name' | 'version'> {
  /** Tells a model how to use this server. */
  instructions?: string | undefined
  /** Carries events between workers. Default: a `MemoryHub`. */
  hub?: Hub | undefined
  /** Holds the records that workers share. Default: a `MemorySessionStore`. */
  sessionStore?: SessionStore | undefined
  /** Makes `ex.context` for each request. Register clean-up with `ex.defer`. */
  context?: ((ex: Exchange<undefined>) => Context | Promise<Context>) | undefined
  /** The tenant that a caller belongs to. Tenants share no stored state, and can be notified separately. */
  namespace?: ((principal: Principal) => string | undefined) | undefined
  /** Gets every exception that is kept from callers. Default: it is printed to stderr. */
  onError?: ((error: unknown, site: ErrorSite) => void) | undefined
  /** The exceptions whose messages are meant for the caller, as a `ToolError`'s is. Default: none. */
  expose?: readonly ErrorPattern[] | ((error: Error) => boolean) | undefined
  /** Gets one record for each request, refused ones included. It holds no arguments and no credentials. */
  log?: ((record: RequestRecord) => unknown) | undefined
  /** Sizes, rates and counts past which a request is refused. */
  limits?: LimitOptions | undefined
  /** Sends lists in pages of this many items. Default: whole. */
  pageSize?: number | undefined
  /** Cache hints for discovery and the lists, and for resources that have none of their own. Default: none. */
  cache?: CacheOptions | undefined
  /** `false` offers no change notifications, so that no stream stays open for them. */
  notifications?: boolean | undefined
  /** The revisions to serve. Default: all. */
  protocolVersions?: readonly ProtocolVersion[] | undefined
}

const NAMES: OptionNames<RegistryOptions & { close: unknown }> = {
  // A backend is spread into the options, and brings its `close` along. Whoever opened it closes it.
  close: true,
  title: true,
  description: true,
  websiteUrl: true,
  icons: true,
  instructions: true,
  hub: true,
  sessionStore: true,
  context: true,
  namespace: true,
  onError: true,
  expose: true,
  log: true,
  limits: true,
  pageSize: true,
  cache: true,
  notifications: true,
  protocolVersions: true,
}

export function checkRegistryOptions(options: RegistryOptions<unknown>): void {
  checkOptions('new Registry()', options, NAMES)
  const { pageSize, cache } = options
  if (pageSize !== undefined && !(Number.isInteger(pageSize) && pageSize > 0)) {
    throw new TypeError('pageSize must be a whole number above zero.')
  }
  for (const name of ['context', 'namespace', 'onError', 'log'] as const) {
    if (options[name] !== undefined && typeof options[name] !== 'function')
      throw new TypeError(`${name} must be a function.`)
  }
  checkCache(cache, 'the registry')
}

export function servedRevisions(versions: readonly string[] = PROTOCOL_VERSIONS): Revision[] {
  if (versions.length === 0 || !versions.every((version) => findRevision(version))) {
    throw new TypeError(`protocolVersions must list one or more of ${PROTOCOL_VERSIONS.join(', ')}.`)
  }
  return REVISIONS.filter(({ version }) => versions.includes(version))
}

/** Turns the `expose` option into a test. */
export function exposure(expose: RegistryOptions['expose']): ((error: Error) => boolean) | undefined {
  if (expose === undefined) return undefined
  if (typeof expose === 'function' && !expose.prototype?.name) return (error) => expose(error) === true
  if (!Array.isArray(expose)) {
    throw new TypeError("expose takes a function of the error, or a list such as ['ENOENT', RangeError, /no match/].")
  }
  return (error) =>
    expose.some((pattern: ErrorPattern) => {
      if (typeof pattern === 'string') return (error as { code?: unknown }).code === pattern
      return pattern instanceof RegExp ? error.message.search(pattern) >= 0 : error instanceof pattern
    })
}

/** Turns the `onError` option into the function that gives each error an id. */
export function reporter(onError: RegistryOptions['onError'] = printError): Report {
  return (error, method) => {
    const site = { id: crypto.randomUUID().slice(0, 8), method }
    attempt(
      () => adopt(onError(error, site)),
      (failure) => printError(new AggregateError([error, failure], 'onError threw.'), site),
    )
    return site.id
  }
}

function printError(error: unknown, { id, method }: ErrorSite): void {
  console.error('[pipit] error %s%s:', id, method ? ` in ${method}` : '', error)
}
