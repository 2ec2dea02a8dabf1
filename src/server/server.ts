// Puts the kernel together when a transport first takes a registry. Each part gets only what it uses.
import type { Revision } from '../protocol/revisions.ts'
import type { Implementation } from '../protocol/types.ts'
import { FairLimit } from '../runtime/fair-limit.ts'
import type { Catalog } from './catalog/catalog.ts'
import type { Pipeline } from './catalog/pipeline.ts'
import { EVERY_KIND, KINDS } from './catalog/provider.ts'
import type { Report } from './errors.ts'
import type { InstalledExtensions } from './extensions/installed.ts'
import { legacyMethods } from './legacy/methods.ts'
import { legacyReceiver, type Receive } from './legacy/receive.ts'
import { createLegacyServices, type LegacyServices } from './legacy/services.ts'
import type { Limits } from './limits.ts'
import { completeMethod } from './methods/completion.ts'
import { discoverMethod, type ServerDescription } from './methods/discovery.ts'
import { itemMethod } from './methods/items.ts'
import { listenMethod } from './methods/listen.ts'
import { listMethod } from './methods/lists.ts'
import { Listeners } from './notifications/listeners.ts'
import { RESOURCE_UPDATED } from './notifications/notice.ts'
import type { Publisher } from './notifications/publisher.ts'
import { StreamSlots } from './notifications/stream-slots.ts'
import type { RegistryOptions } from './options.ts'
import { Dispatcher } from './request/dispatch.ts'
import { type RequestLog, requestLog } from './request/log.ts'
import type { Method } from './request/method.ts'
import { Encoder } from './request/outcome.ts'
import type { Scope } from './scope.ts'
import type { Backends } from './sessions/backends.ts'
import { type Callers, createCallers } from './sessions/callers.ts'
import { Revocations } from './sessions/revocations.ts'

/** The key under which a transport finds a registry's server. Copies of the package that can serve each other's registries share it. */
export const SERVER: unique symbol = Symbol.for('pipit-mcp.server')

/** A registry, whatever its context and declarations. */
export interface Servable {
  [SERVER](): unknown
}

/** @internal What a transport is given. The tag keeps the kernel's types out of the package. */
export interface Server {
  readonly info: Implementation
  readonly limits: Limits
  readonly revisions: readonly Revision[]
  readonly notifies: boolean
  readonly backends: Backends
  readonly callers: Callers
  readonly revocations: Revocations
  readonly dispatcher: Dispatcher
  readonly legacy: LegacyServices & { readonly receive: Receive }
  readonly log: RequestLog | undefined
  readonly report: Report
}

/** @internal Starts serving a registry, if nothing has yet. */
export function serverOf(registry: Servable): Server {
  if (registry?.[SERVER]) return registry[SERVER]() as Server
  if (Symbol.for('pipit-mcp.core') in Object(registry)) {
    throw new TypeError('This Registry comes from an older copy of pipit-mcp. Install one version for both.')
  }
  throw new TypeError('The first argument must be a Registry.')
}

/** @internal What a registry has made of its options and declarations. */
export interface RegistryParts extends Pick<Server, 'info' | 'limits' | 'revisions' | 'backends' | 'report'> {
  readonly options: Pick<
    RegistryOptions<unknown>,
    'instructions' | 'namespace' | 'log' | 'pageSize' | 'cache' | 'notifications'
  >
  readonly scope: Scope
  readonly catalog: Catalog
  readonly provider: Pipeline
  readonly extensions: InstalledExtensions
  readonly publisher: Publisher
}

/** @internal */
export function createServer(parts: RegistryParts): Server {
  const { info, limits, revisions, backends, report, options, scope, catalog, provider, extensions, publisher } = parts
  const { hub } = backends
  const { cache = { ttlMs: 0 }, pageSize, instructions } = options
  const notifies = options.notifications !== false
  const log = options.log && requestLog(options.log, report)
  const callers = createCallers(options.namespace)
  const storage = { store: backends.store, ttlMs: limits.idleMs }
  const revocations = new Revocations(hub)
  const slots = new StreamSlots(limits, revocations)
  const listeners = new Listeners({
    hub,
    callers,
    report,
    messageBytes: limits.messageBytes,
    mayHear({ method, key, only }, viewer) {
      if (method === RESOURCE_UPDATED) return provider.mayRead(key as string, viewer) ?? provider.isDynamic
      return only ? publisher.passesAny(only, viewer) : extensions.mayHear(method, viewer)
    },
  })
  const description: ServerDescription = {
    info,
    instructions,
    revisions,
    notifies,
    offers: (capability) => provider.offers(capability),
    extensions: (revision) => extensions.advertised(revision),
  }
  const legacy = createLegacyServices({
    storage,
    hub,
    callers,
    limits,
    listeners,
    slots,
    notifies,
    report,
    extensionInterests: (client) => extensions.unkeyedNotifications(client),
  })

  const listSettings = { pageSize, cache, messageBytes: limits.messageBytes }
  const methods: Record<string, Method> = {
    'tools/call': itemMethod(provider, 'tool'),
    'prompts/get': itemMethod(provider, 'prompt'),
    'resources/read': itemMethod(provider, 'resource', cache),
    'completion/complete': completeMethod(provider, limits),
    ...Object.fromEntries(EVERY_KIND.map((kind) => [KINDS[kind].list, listMethod(provider, kind, listSettings)])),
    'server/discover': discoverMethod(description, cache),
    'subscriptions/listen': listenMethod({
      provider,
      listeners,
      slots,
      info,
      callers,
      notifies,
      report,
      mostKeys: limits.subscriptions,
      extensionField: (name, ex) => extensions.filterField(name, ex),
    }),
    ...legacyMethods(description, provider, legacy, limits.subscriptions, report),
  }
  const encoder = new Encoder(info.name, info.version, limits.messageBytes)
  const dispatcher = new Dispatcher({
    services: { encoder, slots, info, callers, storage, report, calls: new FairLimit(limits.calls) },
    scope,
    log,
    methods: new Map(Object.entries(methods)),
    extensionMethod: (name, viewer) => extensions.method(name, viewer),
    knownItem({ method, params: { name } }) {
      const kind = method === 'tools/call' ? 'tool' : method === 'prompts/get' ? 'prompt' : undefined
      return kind && typeof name === 'string' && catalog.knows(kind, name) ? name : undefined
    },
  })
  const receive = legacyReceiver(dispatcher, legacy.relay, revisions, limits, report)
  publisher.start()
  return {
    info,
    limits,
    revisions,
    notifies,
    backends,
    callers,
    revocations,
    dispatcher,
    log,
    report,
    legacy: { ...legacy, receive },
  }
}
