import type { Declared, Declares } from '../../protocol/declared.ts'
import { isObject } from '../../protocol/messages.ts'
import type { Principal } from '../../protocol/principal.ts'
import { findRevision, type ProtocolVersion, type Revision } from '../../protocol/revisions.ts'
import type { ClientCapabilities, Fields } from '../../protocol/types.ts'
import { checkOptions, type OptionNames } from '../../runtime/options.ts'
import type { InputOf, JsonSchema, Schema } from '../../schema/schema.ts'
import type { Hub } from '../../state/hub.ts'
import type { SessionStore } from '../../state/session-store.ts'
import type {
  Access,
  ArgumentsOf,
  CacheOptions,
  Handler,
  ResourceHandler,
  ResourceOptions,
} from '../catalog/declarations.ts'
import { allowToolOption, listToolOption, type OptionMeta } from '../catalog/tool.ts'
import { missingCapability } from '../errors.ts'
import type { Exchange } from '../exchange.ts'
import type { AroundTool, Middleware, Observer, OptionCheck } from '../hooks.ts'
import type { Limits } from '../limits.ts'
import type { Notifier } from '../notifications/notifier.ts'
import { requireExtension } from './tool-options.ts'

/** What a registry lends its extensions. A failure of the store or the hub is reported, and thrown as a 503. */
export interface ExtensionHost {
  readonly sessionStore: SessionStore
  readonly hub: Hub
  readonly notify: Notifier
  readonly limits: Readonly<Limits>
  /** Whether the registry, or one that it is mounted in, has the `namespace` option. */
  hasTenants(): boolean
  /** For what outlasts its request: whether the `visible` and `scopes` of the mounts still leave a way to the registry. */
  passesMounts(principal: Principal | undefined): boolean
  /** For what outlasts its request: whether an auth policy has withdrawn a principal's credentials. */
  isRevoked(principal: Principal): Promise<boolean>
  /** For an extension with `itemNames`: throws if its like in another mounted registry has an item of this name. */
  assertFree(itemName: string): void
  /** Hands an error to `onError`, and gives its id. */
  report(error: unknown): string
  /** Throws the 403 that a caller gets who lacks one of `scopes`. */
  requireScopes(scopes: readonly string[] | undefined, ex: Exchange): void
}

/** The options of `new Extension`. */
export interface ExtensionOptions {
  /** Advertised under the extension's id in the server's capabilities. */
  settings?: Fields | undefined
  /** `false` keeps it out of the capabilities, for an extension that clients need not know of. */
  advertised?: boolean | undefined
  /** Legacy clients are not told of it, and find none of its methods. */
  modernOnly?: boolean | undefined
  /** The options that it adds to tools, each with a check that throws for a bad value. */
  toolOptions?: Record<string, OptionCheck> | undefined
  /**
   * For an extension that keeps all of its state in the store: any instance can answer for any other. Several mounted
   * registries may then have it, and one that lacks it gets it from the registry that it is mounted in.
   */
  sharedAcrossMounts?: boolean | undefined
  /**
   * For an extension that offers named items: their names. Several mounted registries may then have it, as long as no
   * two have an item of the same name. A request goes to the one whose item its method's `nameParam` names.
   */
  itemNames?: (() => readonly string[]) | undefined
  /** Called once, when a registry takes the extension. */
  setup?: ((host: ExtensionHost) => void) | undefined
  /** Called by `registry.close()`, to release what the extension holds. */
  close?: (() => unknown) | undefined
}

const OPTIONS: OptionNames<ExtensionOptions> = {
  settings: true,
  advertised: true,
  modernOnly: true,
  toolOptions: true,
  sharedAcrossMounts: true,
  itemNames: true,
  setup: true,
  close: true,
}

/** The options of `extension.method`. */
export interface MethodOptions<Params = Schema | undefined, Result = Schema | undefined> extends Access {
  params?: Params | undefined
  result?: Result | undefined
  /** Refuses clients that do not declare the extension, with a missing-capability error. */
  negotiated?: boolean | undefined
  /** The parameter that modern HTTP requests repeat in `Mcp-Name`. */
  nameParam?: string | undefined
  /** Gives the schema of a request's `arguments`. Those that it marks with `x-mcp-header` must be repeated in headers. */
  argumentsSchema?: ((params: Fields, ex: Exchange) => JsonSchema | undefined) | undefined
  /** The field of its result that lists the extension's items. The lists of mounted registries are joined. */
  listField?: string | undefined
  /** Gives its modern results cache hints. */
  cache?: CacheOptions | undefined
}

/** The options of `extension.notification`. */
export interface NotificationOptions<Params = Schema | undefined, Context = unknown> extends Access {
  params?: Params | undefined
  /** The field of a `subscriptions/listen` filter that asks for it. Default: the notification's own name. */
  filter?: string | undefined
  /** Makes that field a list: a listener hears only notifications in which this parameter is one of its entries. */
  keyParam?: string | undefined
  /** Which of those entries the caller may have. Default: all. */
  grant?: ((keys: string[], ex: Exchange<Context>) => string[] | PromiseLike<string[]>) | undefined
  /** Refuses listeners that do not declare the extension, with a missing-capability error. */
  negotiated?: boolean | undefined
}

/** A client, as `ex` describes it. */
export interface Declaring {
  readonly revision: ProtocolVersion
  readonly clientCapabilities: ClientCapabilities
}

/** Methods and notifications beyond the protocol's own, under one id. Declare them, then pass it to `registry.extension`. */
export class Extension<Context = unknown, Declarations = never> implements Declares<Declarations> {
  declare readonly '~declared'?: { all: Declarations }
  readonly id: string
  readonly options: ExtensionOptions
  readonly methods: [string, MethodOptions, Handler<never, Context>][] = []
  readonly notifications: [string, NotificationOptions<Schema | undefined, Context>][] = []
  readonly resources: [string, ResourceOptions, ResourceHandler<Fields, Context>][] = []
  readonly observers: Observer[] = []
  readonly aroundTools: AroundTool<Context>[] = []
  readonly middleware: Middleware<Context>[] = []
  #isTaken = false

  /** The id has a prefix that you own, as in `com.example/search`. */
  constructor(id: string, options: ExtensionOptions = {}) {
    if (typeof id !== 'string' || !/^[a-z][\w.-]*\/[a-z\d][\w.-]*$/i.test(id)) {
      throw new TypeError(`An extension's id is a prefix and a name, such as "com.example/search", not "${id}".`)
    }
    checkOptions(`extension "${id}"`, options, OPTIONS)
    Extension.reserveToolOptions(...Object.keys(options.toolOptions ?? {}))
    this.id = id
    this.options = options
  }

  /** Lets tools have these options before any extension that adds them has been made. Call it when your module loads. */
  static reserveToolOptions(...names: string[]): void {
    for (const name of names) allowToolOption(name)
  }

  /**
   * Reserves a tool option that clients need to see. What `toMeta` makes of its value joins the tool's listed `_meta`.
   * A registry refuses to serve such a tool without the extension, and its error shows `madeBy` as the way to make that.
   *
   * @example
   * Extension.listToolOption('price', (cents) => ({ 'com.example/price': cents }), 'prices()')
   */
  static listToolOption(name: string, toMeta: OptionMeta, madeBy?: string): void {
    if (typeof toMeta !== 'function') throw new TypeError('listToolOption() takes a name and a function.')
    listToolOption(name, toMeta)
    requireExtension(name, madeBy)
  }

  /** Called by the registry that has taken what was declared so far, and will not look again. */
  seal(): void {
    this.#isTaken = true
  }

  method<
    Name extends string,
    Params extends Schema | undefined = undefined,
    Result extends Schema | undefined = undefined,
  >(
    name: Name,
    options: MethodOptions<Params, Result>,
    handler: Handler<ArgumentsOf<Params>, Context, Result extends Schema ? InputOf<Result> : unknown>,
  ): Extension<Context, Declarations | Declared<'method', Name, Params, Result>> {
    this.#open().methods.push([name, options, handler])
    return this
  }

  /** Declares a notification for `registry.notify.send`. */
  notification<Name extends string, Params extends Schema | undefined = undefined>(
    name: Name,
    options: NotificationOptions<Params, Context> = {},
  ): Extension<Context, Declarations | Declared<'notification', Name, Params, undefined>> {
    this.#open().notifications.push([name, options])
    return this
  }

  /** Declares a resource or a template, as `registry.resource` does. */
  resource(uri: string, options: ResourceOptions, handler: ResourceHandler<Fields, Context>): this {
    this.#open().resources.push([uri, options, handler])
    return this
  }

  aroundTool(around: AroundTool<Context>): this {
    this.#open().aroundTools.push(around)
    return this
  }

  use(middleware: Middleware<Context>): this {
    this.#open().middleware.push(middleware)
    return this
  }

  /** Sees every request, refused ones included, and what its client is sent. Unlike middleware, it changes neither. */
  observe(observer: Observer): this {
    this.#open().observers.push(observer)
    return this
  }

  /** Whether the client declared this extension, on a revision that has it. */
  isNegotiated({ revision, clientCapabilities: { extensions } }: Declaring): boolean {
    if (this.options.modernOnly && !findRevision(revision)?.modern) return false
    return isObject(extensions) && isObject(extensions[this.id])
  }

  /** Throws the missing-capability error, unless the client declared this extension. */
  requireNegotiated(ex: Declaring): void {
    if (this.isNegotiated(ex)) return
    throw missingCapability(findRevision(ex.revision) as Revision, { extensions: { [this.id]: {} } })
  }

  #open(): this {
    if (!this.#isTaken) return this
    throw new TypeError(`extension "${this.id}": declare all of it before registry.extension(), which reads it once.`)
  }
}
