import type { Declared, Declares } from '../protocol/declared.ts'
import { isObject } from '../protocol/messages.ts'
import { findRevision, type ProtocolVersion, type Revision } from '../protocol/revisions.ts'
import type { ClientCapabilities, Fields } from '../protocol/types.ts'
import type { InputOf, Schema } from '../schema/schema.ts'
import type { Hub } from '../state/hub.ts'
import type { SessionStore } from '../state/session-store.ts'
import type { Access, ArgumentsOf, Handler, ResourceOptions, ToolOptions } from './catalog/declarations.ts'
import { missingCapability } from './errors.ts'
import type { Exchange } from './exchange.ts'
import type { Limits } from './limits.ts'
import type { Notifier } from './notifications/notifier.ts'
import type { Observer } from './observer.ts'
import type { CacheOptions, Middleware } from './options.ts'

/** What a registry lends its extensions. A failure of the store or the hub is reported, and thrown as a 503. */
export interface ExtensionHost {
  readonly sessionStore: SessionStore
  readonly hub: Hub
  readonly notify: Notifier
  readonly limits: Readonly<Limits>
  /** Hands an error to `onError`, and gives its id. */
  report(error: unknown): string
  /** Throws the 403 that a caller gets who lacks one of `scopes`. */
  requireScopes(scopes: readonly string[] | undefined, ex: Exchange): void
}

export interface ExtensionOptions {
  /** Advertised under the extension's id in the server's capabilities. */
  settings?: Fields
  /** `false` keeps it out of the capabilities, for an extension that clients need not know of. */
  advertised?: boolean
  /** Legacy clients are not told of it, and find none of its methods. */
  modernOnly?: boolean
  /** The options that it adds to tools, each with a check that throws for a bad value. */
  toolOptions?: Record<string, (value: unknown, where: string) => void>
  /** Called once, when a registry takes the extension. */
  setup?(host: ExtensionHost): void
}

export interface MethodOptions<Params = Schema | undefined, Result = Schema | undefined> extends Access {
  params?: Params
  result?: Result
  /** Refuses clients that do not declare the extension, with a missing-capability error. */
  negotiated?: boolean
  /** The parameter that modern HTTP requests repeat in `Mcp-Name`. */
  nameParam?: string
  /** Gives its modern results cache hints. */
  cache?: CacheOptions
}

export interface NotificationOptions<Params = Schema | undefined, Context = unknown> extends Access {
  params?: Params
  /** The field of a `subscriptions/listen` filter that asks for it. Default: the notification's own name. */
  filter?: string
  /** Makes that field a list: a listener hears only notifications in which this parameter is one of its entries. */
  keyParam?: string
  /** Which of those entries the caller may have. Default: all. */
  grant?(keys: string[], ex: Exchange<Context>): string[] | PromiseLike<string[]>
  /** Refuses listeners that do not declare the extension, with a missing-capability error. */
  negotiated?: boolean
}

/** Runs around a tool's handler, once the caller is known to be allowed and the arguments to be valid. */
export type AroundTool<Context = unknown> = (
  tool: { readonly name: string; readonly options: ToolOptions },
  ex: Exchange<Context>,
  run: () => unknown,
) => unknown

/** A client, as `ex` describes it. */
interface Declaring {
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
  readonly resources: [string, ResourceOptions, Handler<Fields, Context>][] = []
  readonly observers: Observer[] = []
  readonly aroundTools: AroundTool<Context>[] = []
  readonly middleware: Middleware<Context>[] = []
  /** A registry has taken what was declared so far, and will not look again. */
  isTaken = false

  /** The id has a prefix that you own, as in `com.example/search`. */
  constructor(id: string, options: ExtensionOptions = {}) {
    if (typeof id !== 'string' || !/^[a-z][\w.-]*\/[a-z\d][\w.-]*$/i.test(id)) {
      throw new TypeError(`An extension's id is a prefix and a name, such as "com.example/search", not "${id}".`)
    }
    this.id = id
    this.options = options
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
  resource(uri: string, options: ResourceOptions, handler: Handler<Fields, Context>): this {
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
    if (!this.isTaken) return this
    throw new TypeError(`extension "${this.id}": declare all of it before registry.extension(), which reads it once.`)
  }
}
