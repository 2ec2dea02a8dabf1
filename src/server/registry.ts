import type { Connectable, Connection, Receiver } from '../protocol/connection.ts'
import type { Declared, Declares } from '../protocol/declared.ts'
import type { Fields } from '../protocol/types.ts'
import { type Awaitable, adopt, attempt } from '../runtime/awaitable.ts'
import type { Schema } from '../schema/schema.ts'
import { MemoryHub } from '../state/memory-hub.ts'
import { MemorySessionStore } from '../state/memory-session-store.ts'
import { partFor } from '../state/per-server.ts'
import type { VariablesOf } from '../uri-template/template.ts'
import { requireScopes } from './catalog/access.ts'
import { Catalog } from './catalog/catalog.ts'
import { hasSources } from './catalog/completion.ts'
import type {
  ArgumentsOf,
  CompletionHandler,
  Handler,
  PromptOptions,
  ResourceHandler,
  ResourceOptions,
  ReturnOf,
  ToolOptions,
} from './catalog/declarations.ts'
import type { DeclarationsOf, Prefixed, Undeclared } from './catalog/declared-types.ts'
import { mountedScope } from './catalog/filters.ts'
import { directEntrance, type Entrance, intercepted, mountEntrance } from './catalog/intercepted.ts'
import { LocalProvider } from './catalog/local.ts'
import { checkMountOptions, checkProvider, type Mountable, type MountOptions, mounted } from './catalog/mount.ts'
import { MountNode } from './catalog/mount-graph.ts'
import { Pipeline } from './catalog/pipeline.ts'
import { definePrompt } from './catalog/prompt.ts'
import {
  type Change,
  type Item,
  type Kind,
  type KnownProvider,
  keyOf,
  type Provider,
  type Transform,
} from './catalog/provider.ts'
import { defineResource } from './catalog/resource.ts'
import { defineTool } from './catalog/tool.ts'
import { Watchers } from './catalog/watchers.ts'
import { type ConnectOptions, ServerConnection } from './connection.ts'
import type { Report } from './errors.ts'
import type { AnyExtension } from './extensions/compiled.ts'
import type { Extension } from './extensions/extension.ts'
import { InstalledExtensions } from './extensions/installed.ts'
import { checkToolOptions } from './extensions/tool-options.ts'
import type { Hooks, Middleware } from './hooks.ts'
import { resolveLimits } from './limits.ts'
import { type Announcer, Notifier } from './notifications/notifier.ts'
import { Publisher } from './notifications/publisher.ts'
import { checkRegistryOptions, exposure, type RegistryOptions, reporter, servedRevisions } from './options.ts'
import { createServer, type RegistryParts, SERVER, type Servable, type Server, serverOf } from './server.ts'
import { guardBackends, LentBackends } from './sessions/backends.ts'

type AnyRegistry = Registry<unknown, unknown>

/**
 * What a server offers. Each method changes this registry and returns it, before or while it is served; chained
 * declarations also reach the type of its `Client`.
 *
 * @example
 * const registry = new Registry('catalog', '1.0')
 *   .tool('add', { input: z.object({ a: z.number(), b: z.number() }) }, ({ a, b }) => a + b)
 *   .mount(billing, { prefix: 'billing' })
 */
export class Registry<Context = undefined, out Declarations = Declared>
  implements Servable, Connectable, Declares<Declarations>
{
  declare readonly '~declared'?: { all: Declarations }
  /** Tells listeners on every worker that something has changed. */
  readonly notify: Notifier
  readonly #parts: RegistryParts
  readonly #hooks: Hooks
  readonly #local = new LocalProvider(() => this.#hooks.completionHandler !== undefined)
  readonly #lent: LentBackends
  /** Each mount of this registry in another hears of its changes through these. */
  readonly #watchers = new Watchers()
  readonly #node: MountNode
  /** The options of each tool, for extensions that are added after it. */
  readonly #toolOptions = new Map<string, object>()
  readonly #closers: (() => unknown)[] = []
  #report: Report
  #hasOwnOnError: boolean
  #mounts = 0
  #server: Server | undefined

  constructor(name: string, version: string, options: RegistryOptions<Context> = {}) {
    if (typeof name !== 'string' || typeof version !== 'string') {
      throw new TypeError("A registry needs a name and a version, as in new Registry('catalog', '1.0').")
    }
    checkRegistryOptions(options)
    const { title, description, websiteUrl, icons, context } = options
    const store = partFor(name, options.sessionStore ?? new MemorySessionStore())
    const hub = partFor(name, options.hub ?? new MemoryHub())
    this.#report = reporter(options.onError)
    this.#hasOwnOnError = options.onError !== undefined
    const report: Report = (error, method) => this.#report(error, method)
    const hooks: Hooks = {
      context,
      exposes: exposure(options.expose),
      observers: [],
      middleware: [],
      aroundTools: [],
      toolOptions: new Map(),
      completionHandler: undefined,
    }
    const backends = guardBackends({ store, hub }, report)
    const extensions = new InstalledExtensions(hooks)
    const announcer: Announcer = {
      announce: (change) => this.#changed(change),
      prepare: (method, params) =>
        attempt(
          () => extensions.announcement(method, params),
          (error) => {
            report(error, method)
            throw error
          },
        ),
    }
    const catalog = new Catalog(this.#local, report)
    this.#parts = {
      info: { name, version, title, description, websiteUrl, icons },
      limits: resolveLimits(options.limits),
      revisions: servedRevisions(options.protocolVersions),
      options: { ...options },
      scope: { hooks, announcer },
      provider: new Pipeline(catalog),
      publisher: new Publisher(backends.hub),
      backends,
      catalog,
      extensions,
      report,
    }
    this.#hooks = hooks
    this.#node = new MountNode({
      name,
      hasNamespace: options.namespace !== undefined,
      optionChecks: hooks.toolOptions,
      toolOptions: this.#toolOptions,
      report,
      server: () => this.#server,
    })
    this.#lent = new LentBackends(backends)
    this.notify = new Notifier(announcer)
    this.#parts.provider.watch((change) => this.#changed(change))
  }

  /** Declares a tool, which a model can call. */
  tool<
    Name extends string,
    Input extends Schema | undefined = undefined,
    Output extends Schema | undefined = undefined,
    // Inferred, so that a handler with no parameters keeps its literal types, as an enum in `output` needs.
    const Returns extends ReturnOf<Output> = ReturnOf<Output>,
    Self extends Declares<unknown> = Declares<Declared>,
  >(
    this: Self,
    name: Name,
    options: ToolOptions<Input, Output, Context>,
    handler: Handler<ArgumentsOf<Input>, Context, Returns>,
  ): Registry<Context, DeclarationsOf<Self> | Declared<'tool', Name, Input, Output>>
  tool(name: string, given: object, handler: Handler<never, Context>): unknown {
    const options = given as ToolOptions
    const item = defineTool(name, options, handler as Handler<unknown>)
    this.#node.checkNewTool(name, options)
    this.#declare('tool', item, options)
    this.#toolOptions.set(name, options)
    return this
  }

  /** Declares a prompt, which a person picks and fills in. */
  prompt<
    Name extends string,
    Input extends Schema | undefined = undefined,
    Self extends Declares<unknown> = Declares<Declared>,
  >(
    this: Self,
    name: Name,
    options: PromptOptions<Input, Context>,
    handler: Handler<ArgumentsOf<Input>, Context>,
  ): Registry<Context, DeclarationsOf<Self> | Declared<'prompt', Name, Input, undefined>>
  prompt(name: string, options: object, handler: Handler<never, Context>): unknown {
    this.#declare('prompt', definePrompt(name, options, handler as Handler<unknown>), options)
    return this
  }

  /** Declares one resource, or, where the URI has `{variables}`, an RFC 6570 template. */
  resource<Uri extends string, Input extends Schema | undefined = undefined>(
    uri: Uri,
    options: ResourceOptions<VariablesOf<Uri>, Input, Context>,
    handler: ResourceHandler<Input extends Schema ? ArgumentsOf<Input> : VariablesOf<Uri>, Context>,
  ): this {
    const { kind, item } = this.#defineResource(uri, options as ResourceOptions, handler as ResourceHandler<Fields>)
    this.#declare(kind, item, options)
    return this
  }

  /**
   * Offers the items of another registry, or of any provider, beside this one's. A clash of names that is known at once
   * throws; one that appears later is reported, and the earlier item stays.
   */
  mount<
    Mounted extends Provider | Servable,
    const Prefix extends string | undefined = undefined,
    Self extends Declares<unknown> = Declares<Declared>,
  >(
    this: Self,
    provider: Mounted,
    options?: MountOptions<Prefix>,
  ): Registry<
    Context,
    DeclarationsOf<Self> | Prefixed<Mounted extends Servable & Declares<infer Inner> ? Inner : Undeclared, Prefix>
  >
  mount(given: Provider | Servable, options: MountOptions = {}): unknown {
    checkMountOptions(options)
    if (given instanceof Registry) {
      this.#mountRegistry(given as AnyRegistry, options)
      return this
    }
    if (Object(given)[SERVER]) {
      throw new TypeError('mount(): this Registry comes from another copy of pipit-mcp. Install one version for both.')
    }
    checkProvider(given)
    this.#addSource(given, 'the provider', options)
    return this
  }

  /** Wraps everything that this registry offers, now or later. Each transform wraps those before it. */
  transform<Added = never, Self extends Declares<unknown> = Declares<Declared>>(
    this: Self,
    transform: Transform<Added>,
  ): Registry<Context, DeclarationsOf<Self> | Added>
  transform(transform: Transform<unknown>): unknown {
    if (typeof transform !== 'function')
      throw new TypeError('transform() takes a function from a provider to a provider.')
    this.#parts.provider.add(transform, directEntrance(this.#parts.scope))
    return this
  }

  /** Switches completion on. The handler, if any, serves every argument that has no source of its own. */
  completions(handler?: CompletionHandler<Context>): this {
    if (handler !== undefined) {
      if (typeof handler !== 'function') throw new TypeError('completions() takes a function, or nothing.')
      if (this.#hooks.completionHandler) {
        throw new TypeError(
          'This registry has a completion handler already. Give single arguments a "complete" source.',
        )
      }
      this.#hooks.completionHandler = handler as CompletionHandler
    }
    this.#local.advertise('completions')
    return this
  }

  /** Adds middleware around every operation. The first added is the outermost. */
  use(middleware: Middleware<Context>): this {
    if (typeof middleware !== 'function') throw new TypeError('use() takes a function: (request, ex, next) => next().')
    this.#hooks.middleware.push(middleware as Middleware)
    return this
  }

  /** Adds an extension's methods and notifications, and advertises it. It takes all of it, or throws and takes none. */
  extension<Added, Self extends Declares<unknown> = Declares<Declared>>(
    this: Self,
    extension: Extension<Context, Added> | Extension<unknown, Added>,
  ): Registry<Context, DeclarationsOf<Self> | Added>
  extension(given: unknown): unknown {
    const extension = given as AnyExtension
    if (!Array.isArray(extension?.methods)) {
      throw new TypeError('extension() takes an Extension. If a function makes it, call that, and await its promise.')
    }
    const { catalog, extensions, limits, report } = this.#parts
    const { toolOptions = {}, setup, close } = extension.options
    const install = extensions.prepare(extension)
    for (const [name, options] of this.#toolOptions) checkToolOptions(name, options, Object.entries(toolOptions))
    const resources = new Map<string, { kind: Kind; item: Item; options: object }>()
    for (const [uri, options, handler] of extension.resources) {
      const defined = this.#defineResource(uri, options, handler)
      if (resources.has(uri)) throw new TypeError(`extension "${extension.id}": resource "${uri}" is declared already.`)
      catalog.assertFree(defined.kind, uri)
      resources.set(uri, { ...defined, options })
    }
    setup?.({
      sessionStore: this.#lent.store,
      hub: this.#lent.hub,
      notify: this.notify,
      limits,
      hasTenants: () => this.#node.hasTenants(),
      passesMounts: (principal) => this.#node.passesMounts(principal),
      isRevoked: (principal) => this.#node.isRevoked(principal),
      assertFree: (name) => extensions.assertFree(extension, name),
      report: (error) => report(error),
      requireScopes: (scopes, ex) => requireScopes({ scopes }, ex),
    })
    for (const { kind, item, options } of resources.values()) this.#declare(kind, item, options)
    install()
    if (close) this.#closers.push(close)
    extension.seal()
    return this
  }

  /** Takes away a tool or prompt by name, or a resource or template by its URI. Says whether there was one. */
  remove(kind: 'tool' | 'prompt' | 'resource', key: string): boolean {
    if (kind !== 'tool' && kind !== 'prompt' && kind !== 'resource') {
      throw new TypeError(`remove() takes "tool", "prompt" or "resource", then the name or URI.`)
    }
    if (kind === 'tool') this.#toolOptions.delete(key)
    return this.#local.remove(kind, key) || (kind === 'resource' && this.#local.remove('template', key))
  }

  /** Serves one client over any transport that carries whole messages as text, such as a WebSocket. */
  connect(receiver: Receiver, options?: ConnectOptions): Connection {
    return new ServerConnection(serverOf(this), receiver, options)
  }

  /** Releases what its providers and extensions hold, such as child processes and file watchers. */
  async close(): Promise<void> {
    const closers = [() => this.#parts.provider.close(), ...this.#closers]
    await Promise.all(closers.map((close) => attempt<unknown>(() => adopt(close()), this.#parts.report)))
  }

  [SERVER](): unknown {
    if (!this.#server) this.#node.checkServable()
    this.#server ??= createServer(this.#parts)
    return this.#server
  }

  #defineResource(uri: string, options: ResourceOptions, handler: ResourceHandler<Fields>): { kind: Kind; item: Item } {
    // The registry's hints go on each resource, so that they still hold where the registry is mounted.
    const { cache } = this.#parts.options
    const item = defineResource(
      uri,
      cache && options && !options.cache ? { ...options, cache } : options,
      handler as ResourceHandler<unknown>,
    )
    return { kind: 'at' in item ? 'template' : 'resource', item }
  }

  #declare(kind: Kind, item: Item, options: object): void {
    this.#parts.catalog.assertFree(kind, keyOf(kind, item.entry))
    if (hasSources((options as { complete?: object }).complete)) this.#local.advertise('completions')
    this.#local.add(kind, item)
  }

  /** A change goes to the registries that this one is mounted in, and to its own hub unless it is only mounted. */
  #changed(change: Change): Awaitable<void> {
    const { publisher, options } = this.#parts
    // The lists of the registries around this one change with its own, whether or not it sends notifications.
    if (options.notifications === false) return 'kind' in change ? this.#watchers.tell(change) : undefined
    if (!this.#node.isMounted) return publisher.publish(change)
    const told = this.#watchers.tell(change)
    return publisher.isServing ? Promise.all([told, publisher.publish(change)]).then(() => undefined) : told
  }

  #asProvider(entrance: Entrance): KnownProvider & Mountable {
    const { provider, catalog } = this.#parts
    return {
      ...intercepted(provider, entrance, () => provider.isDynamic),
      declared: (kind) => provider.declared(kind),
      offers: (capability) => provider.offers(capability),
      isSettled: (kind, key) => provider.isSettled(kind, key),
      mayRead: (uri, viewer) => provider.mayRead(uri, viewer),
      watch: (changed) => this.#watchers.add(changed),
      close: () => this.close(),
      longestTimeoutMs: () => catalog.longestTimeoutMs(),
    }
  }

  /** Everything that can throw comes first, so that a refused mount leaves both registries as they were. */
  #mountRegistry(inner: AnyRegistry, options: MountOptions): void {
    this.#node.checkMountable(inner.#node)
    const { info, scope, extensions } = inner.#parts
    const access = { visible: options.visible, scopes: options.scopes }
    const entrance = mountEntrance(mountedScope(scope, options))
    const addExtensions = this.#parts.extensions.prepareMount(extensions, access, entrance)
    this.#addSource(inner.#asProvider(entrance), `the registry "${info.name}"`, options)
    addExtensions()
    // A registry that is in use already, by being served or mounted elsewhere, keeps the backends that hold its state.
    if (!inner.#node.isMounted && !inner.#server) {
      inner.#lent.moveTo(this.#lent)
      if (!inner.#hasOwnOnError) inner.#report = this.#parts.report
    }
    this.#node.add(inner.#node, access)
  }

  /** `name` says what the provider is, in reports. */
  #addSource(provider: Mountable, name: string, options: MountOptions): void {
    const label = options.prefix ? `${name} mounted as "${options.prefix}"` : `${name} in mount ${this.#mounts + 1}`
    this.#parts.catalog.add(mounted(provider, options, label, this.#parts.report))
    this.#mounts++
  }
}
