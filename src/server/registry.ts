import type { Connectable, Connection, Receiver } from '../protocol/connection.ts'
import type { Declared, Declares } from '../protocol/declared.ts'
import type { Principal } from '../protocol/principal.ts'
import type { Fields } from '../protocol/types.ts'
import { type Awaitable, adopt, attempt } from '../runtime/awaitable.ts'
import type { Schema } from '../schema/schema.ts'
import { MemoryHub } from '../state/memory-hub.ts'
import { MemorySessionStore } from '../state/memory-session-store.ts'
import type { VariablesOf } from '../uri-template/template.ts'
import { mayUse, requireScopes } from './catalog/access.ts'
import { Catalog } from './catalog/catalog.ts'
import { hasSources } from './catalog/completion.ts'
import type {
  Access,
  ArgumentsOf,
  CompletionHandler,
  Handler,
  PromptOptions,
  ResourceHandler,
  ResourceOptions,
  ReturnOf,
  ToolOptions,
} from './catalog/declarations.ts'
import { mountedScope } from './catalog/filters.ts'
import { directEntrance, intercepted, mountEntrance } from './catalog/intercepted.ts'
import { LocalProvider } from './catalog/local.ts'
import { checkMountOptions, type Mountable, type MountOptions, mounted } from './catalog/mount.ts'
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
import { checkToolOptions, type OptionChecks, WITHOUT_EXTENSION } from './extensions/tool-options.ts'
import type { Hooks, Middleware } from './hooks.ts'
import { resolveLimits } from './limits.ts'
import { type Announcer, Notifier } from './notifications/notifier.ts'
import { Publisher } from './notifications/publisher.ts'
import { checkRegistryOptions, exposure, type RegistryOptions, reporter, servedRevisions } from './options.ts'
import { createServer, type RegistryParts, SERVER, type Servable, type Server, serverOf } from './server.ts'
import { guardBackends, LentBackends } from './sessions/backends.ts'

/** What a registry has declared in a chain. As an indexed type it survives a helper that is generic in its registry. */
type DeclarationsOf<Self extends Declares<unknown>> = NonNullable<Self['~declared']>['all']

type AnyRegistry = Registry<unknown, unknown>

/** Any tool or prompt, for a provider whose items have no types. */
type Undeclared = Declared<'tool', string, Fields, undefined> | Declared<'prompt', string, Fields, undefined>

/** Declarations as a mount with this prefix offers them. Methods and notifications keep their names. */
type Prefixed<Declarations, Prefix> = Prefix extends string
  ? Declarations extends Declared<
      infer Kind extends 'tool' | 'prompt',
      infer Name extends string,
      infer Input,
      infer Output
    >
    ? Declared<Kind, `${Prefix}_${Name}`, Input, Output>
    : Declarations
  : Declarations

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
  /** The mounts of this registry in others. */
  readonly #watchers = new Watchers()
  /** The registries that are mounted in this one. */
  readonly #inner: AnyRegistry[] = []
  /** The registries that this one is mounted in, each with the rules of that mount. */
  readonly #outer: { registry: AnyRegistry; access: Access }[] = []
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
    const store = options.sessionStore?.forServer?.(name) ?? options.sessionStore ?? new MemorySessionStore()
    const hub = options.hub?.forServer?.(name) ?? options.hub ?? new MemoryHub()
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
    for (const checks of [this.#hooks.toolOptions, ...this.#checksInService()]) checkToolOptions(name, options, checks)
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
    const { catalog, extensions, report } = this.#parts
    const inner = given instanceof Registry ? (given as AnyRegistry) : undefined
    if (inner) this.#checkMountable(inner)
    else checkProvider(given)
    const name = inner ? `the registry "${inner.#parts.info.name}"` : 'the provider'
    const label = options.prefix ? `${name} mounted as "${options.prefix}"` : `${name} in mount ${this.#mounts + 1}`
    const entrance = inner && mountEntrance(mountedScope(inner.#parts.scope, options))
    const { visible, scopes } = options
    const addExtensions =
      inner && entrance && extensions.prepareMount(inner.#parts.extensions, { visible, scopes }, entrance)
    catalog.add(mounted(inner && entrance ? inner.#asProvider(entrance) : (given as Provider), options, label, report))
    addExtensions?.()
    this.#mounts++
    if (inner) this.#adopt(inner, { visible, scopes })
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
      hasTenants: () => this.#hasTenants(),
      passesMounts: (principal) => this.#passesMounts(principal),
      isRevoked: (principal) => this.#isRevoked(principal),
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
    if (!this.#server) this.#checkTools(WITHOUT_EXTENSION)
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
    if (this.#outer.length === 0) return publisher.publish(change)
    const told = this.#watchers.tell(change)
    return publisher.isServing ? Promise.all([told, publisher.publish(change)]).then(() => undefined) : told
  }

  #asProvider(entrance: ReturnType<typeof mountEntrance>): KnownProvider & Mountable {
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

  #checkMountable(inner: AnyRegistry): void {
    const { name } = inner.#parts.info
    if (inner.#holds(this))
      throw new TypeError(`mount(): the registry "${name}" would end up inside itself, which is a cycle.`)
    if (inner.#parts.options.namespace && !this.#parts.options.namespace) {
      throw new TypeError(
        `mount(): the registry "${name}" keeps tenants apart. Give this one its "namespace" option too.`,
      )
    }
    for (const checks of this.#checksInService()) inner.#checkTools(checks)
  }

  /** Checks the options of this registry's tools and of its mounts', each by the nearest extension that has the option. */
  #checkTools(outer: OptionChecks): void {
    const checks = new Map([...outer, ...this.#hooks.toolOptions])
    for (const [name, options] of this.#toolOptions) checkToolOptions(name, options, checks)
    for (const inner of this.#inner) inner.#checkTools(checks)
  }

  /** What a new tool must pass, for each way in which this registry is being served: by itself, or through a mount. */
  #checksInService(): OptionChecks[] {
    const ways = this.#outer.flatMap(({ registry }) => registry.#checksInService())
    if (this.#server) ways.push(WITHOUT_EXTENSION)
    return ways.map((outer) => new Map([...outer, ...this.#hooks.toolOptions]))
  }

  #hasTenants(): boolean {
    return this.#parts.options.namespace !== undefined || this.#outer.some(({ registry }) => registry.#hasTenants())
  }

  #passesMounts(principal: Principal | undefined): boolean {
    if (this.#server || this.#outer.length === 0) return true
    return this.#outer.some(
      ({ registry, access }) =>
        mayUse(access, { principal, report: registry.#parts.report }) && registry.#passesMounts(principal),
    )
  }

  async #isRevoked(principal: Principal): Promise<boolean> {
    const around = this.#outer.map(({ registry }) => registry.#isRevoked(principal))
    return (await Promise.all([this.#server?.revocations.isRevoked(principal), ...around])).includes(true)
  }

  #holds(registry: object): boolean {
    return this === registry || this.#inner.some((inner) => inner.#holds(registry))
  }

  /** A registry that is in use already, by being served or mounted elsewhere, keeps the backends that hold its state. */
  #adopt(inner: AnyRegistry, access: Access): void {
    if (inner.#outer.length === 0 && !inner.#server) {
      inner.#lent.moveTo(this.#lent)
      if (!inner.#hasOwnOnError) inner.#report = this.#parts.report
    }
    inner.#outer.push({ registry: this as AnyRegistry, access })
    this.#inner.push(inner)
  }
}

function checkProvider(given: unknown): void {
  const { list, find, then, [SERVER]: server } = Object(given)
  if (server)
    throw new TypeError('mount(): this Registry comes from another copy of pipit-mcp. Install one version for both.')
  if (then) throw new TypeError('mount() got a promise. Await it first.')
  if (typeof list !== 'function' || typeof find !== 'function') {
    throw new TypeError('mount() takes a Registry, or a provider with "list" and "find".')
  }
}
