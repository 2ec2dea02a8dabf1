import type { Principal } from '../protocol/principal.ts'
import { findRevision, PROTOCOL_VERSIONS, REVISIONS, type Revision } from '../protocol/revisions.ts'
import type { Implementation } from '../protocol/types.ts'
import { adopt, attempt } from '../runtime/awaitable.ts'
import type { Hub } from '../state/hub.ts'
import { MemoryHub } from '../state/memory-hub.ts'
import { MemorySessionStore } from '../state/memory-session-store.ts'
import { Catalog } from './catalog/catalog.ts'
import { checkCache } from './catalog/item.ts'
import { Extensions } from './extensions.ts'
import { Relay } from './legacy/relay.ts'
import { type Limits, resolveLimits } from './limits.ts'
import type { Method } from './methods/method.ts'
import { METHODS } from './methods/table.ts'
import { Changes } from './notifications/changes.ts'
import type { ErrorSite, Middleware, RegistryOptions } from './options.ts'
import { RateLimiter } from './rate-limit.ts'
import type { Storage } from './records.ts'
import { guardHub, guardStore } from './shared-state.ts'

/** The key under which transports find a registry's core. It is the same in every copy of the package. */
export const CORE: unique symbol = Symbol.for('pipit-mcp.core')

/** A registry, whatever its context and declarations. */
export interface Servable {
  readonly [CORE]: Core
}

function printError(error: unknown, { id, method }: ErrorSite): void {
  console.error('[pipit] error %s%s:', id, method ? ` in ${method}` : '', error)
}

/** All that one registry holds and its requests share. */
export class Core {
  readonly options: RegistryOptions<unknown>
  readonly info: Implementation
  /** The name and version alone, as JSON, since every modern result repeats them. */
  readonly signature: string
  /** `info` says more than `signature`. */
  readonly isDescribed: boolean
  readonly limits: Limits
  readonly revisions: readonly Revision[]
  readonly servesLegacy: boolean
  readonly hub: Hub
  readonly storage: Storage
  readonly catalog: Catalog
  readonly methods: Map<string, Method> = new Map(METHODS)
  readonly middleware: Middleware[] = []
  readonly extensions: Extensions = new Extensions(this)
  readonly changes: Changes
  readonly relay: Relay
  readonly completionRate: RateLimiter
  /** Until a transport takes the registry, declarations are not changes that anybody could hear of. */
  serving = false
  openStreams = 0

  constructor(name: string, version: string, options: RegistryOptions<unknown>) {
    if (typeof name !== 'string' || typeof version !== 'string') {
      throw new TypeError("A registry needs a name and a version, as in new Registry('catalog', '1.0').")
    }
    const { title, description, websiteUrl, icons, pageSize } = options
    if (pageSize !== undefined && !(Number.isInteger(pageSize) && pageSize > 0)) {
      throw new TypeError('pageSize must be a whole number above zero.')
    }
    checkCache(options.cache, 'the registry')
    const report = (error: unknown): string => this.report(error)
    this.options = options
    this.info = { name, version, title, description, websiteUrl, icons }
    this.signature = JSON.stringify({ name, version })
    this.isDescribed = JSON.stringify(this.info) !== this.signature
    this.limits = resolveLimits(options.limits)
    this.revisions = servedRevisions(options.protocolVersions ?? PROTOCOL_VERSIONS)
    this.servesLegacy = this.revisions.some(({ modern }) => !modern)
    this.hub = guardHub(options.hub ?? new MemoryHub(), report)
    this.storage = {
      store: guardStore(options.sessionStore ?? new MemorySessionStore(), report),
      ttlMs: this.limits.idleMs,
    }
    this.changes = new Changes(this)
    this.catalog = new Catalog(report, (item) => this.changes.itemChanged(item))
    this.relay = new Relay(this.hub)
    this.completionRate = new RateLimiter(this.limits.completionsPerSecond, 1000, 'limits.completionsPerSecond')
  }

  get notifies(): boolean {
    return this.options.notifications !== false
  }

  /** Hands an unexpected error to `onError`, and gives the id that a caller may be told. */
  report(error: unknown, method?: string): string {
    const site = { id: crypto.randomUUID().slice(0, 8), method }
    attempt(
      () => adopt((this.options.onError ?? printError)(error, site)),
      (failure) => printError(new AggregateError([error, failure], 'onError threw.'), site),
    )
    return site.id
  }

  namespaceOf(principal: Principal | undefined): string | undefined {
    const namespace: unknown = principal && this.options.namespace?.(principal)
    if (namespace === undefined || typeof namespace === 'string') return namespace
    throw new TypeError('The namespace option must return a string or undefined.')
  }

  /** Who owns what a principal stores. It outlasts their tokens, and is empty for the anonymous. */
  callerOf(principal: Principal | undefined): string {
    return principal ? JSON.stringify([this.namespaceOf(principal), principal.issuer, principal.subject]) : ''
  }
}

function servedRevisions(versions: readonly string[]): Revision[] {
  if (versions.length === 0 || !versions.every((version) => findRevision(version))) {
    throw new TypeError(`protocolVersions must list one or more of ${PROTOCOL_VERSIONS.join(', ')}.`)
  }
  return REVISIONS.filter(({ version }) => versions.includes(version))
}
