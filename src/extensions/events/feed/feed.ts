import { checkOptions, Extension, type ExtensionHost, ProtocolError, type Schema } from '../../../index.ts'
import { Webhooks } from '../webhooks/webhooks.ts'
import { EVENTS, NOTIFICATIONS } from '../wire.ts'
import { Channels } from './channels.ts'
import { EmittedSource } from './emitted.ts'
import { EventType } from './event-type.ts'
import { declareMethods, type Service } from './methods.ts'
import {
  EMIT_OPTIONS,
  type EmitOptions,
  type EventsOptions,
  type EventTypeOptions,
  type PayloadOf,
  type Settings,
  settingsOf,
} from './options.ts'

/** The names that `emit` takes. A feed whose declarations were not chained takes any. */
type NameIn<Payloads> = [keyof Payloads] extends [never] ? string : keyof Payloads & string

/**
 * Makes the Events extension, for one `registry.extension`. One declaration and one `emit` serve poll, push and webhooks.
 *
 * @example
 * const feed = events().type('incident.created', { payload: z.object({ service: z.string() }) })
 * const registry = new Registry('ops', '1.0').extension(feed)
 * await feed.emit('incident.created', { service: 'db' })
 */
export function events(options: EventsOptions = {}): EventFeed {
  return new EventFeed(options)
}

/** A registry's event types. They may be declared and removed before or while it is served. */
export class EventFeed<Payloads = Record<never, never>> extends Extension {
  readonly #settings: Settings
  readonly #types = new Map<string, EventType>()
  #service: (Service & { readonly host: ExtensionHost }) | undefined
  /** The last `emit` that had to wait for its schema. Later ones wait for it, so that events keep the order of the calls. */
  #waiting: Promise<unknown> | undefined

  constructor(options: EventsOptions = {}) {
    super(EVENTS, {
      modernOnly: true,
      settings: { listChanged: true },
      itemNames: () => [...this.#types.keys()],
      setup: (host) => this.#setUp(host),
      close: () => this.#service?.webhooks?.close(),
    })
    this.#settings = settingsOf(options)
    declareMethods(this, this.#types, this.#settings, () => this.#inService())
    this.notification(NOTIFICATIONS.listChanged, { filter: 'eventsListChanged' })
  }

  /** Declares a type of event. */
  type<
    Name extends string,
    Input extends Schema | undefined = undefined,
    Payload extends Schema | undefined = undefined,
  >(
    name: Name,
    options: EventTypeOptions<Input, Payload> = {},
  ): EventFeed<Payloads & Record<Name, PayloadOf<Payload>>> {
    if (this.#types.has(name))
      throw new TypeError(`event type "${name}" is declared already. To change it, use replace().`)
    this.#service?.host.assertFree(name)
    this.#declare(new EventType(name, options as EventTypeOptions, this.#settings))
    return this as never
  }

  /** Declares a type anew. Its subscriptions go on if the schemas only add to the old ones, and end otherwise. */
  replace<
    Name extends string,
    Input extends Schema | undefined = undefined,
    Payload extends Schema | undefined = undefined,
  >(
    name: Name,
    options: EventTypeOptions<Input, Payload>,
  ): EventFeed<Omit<Payloads, Name> & Record<Name, PayloadOf<Payload>>> {
    const type = new EventType(name, options as EventTypeOptions, this.#settings)
    if (!this.#declared(name).options.read !== !options.read) {
      throw new TypeError(`event type "${name}": its cursors would not carry over to another source. Remove it first.`)
    }
    this.#declare(type)
    return this as never
  }

  /** Takes a type away and ends its subscriptions. Says whether there was one. */
  remove(name: string): boolean {
    if (!this.#types.delete(name)) return false
    this.#service?.channels.remove(name)
    void this.#service?.host.notify.send(NOTIFICATIONS.listChanged)
    return true
  }

  /**
   * Sends an event to its subscribers on every worker. It resolves once the hub has the event, and need not be awaited:
   * a failure also goes to `onError`.
   */
  emit<Name extends NameIn<Payloads>>(
    name: Name,
    data: Name extends keyof Payloads ? Payloads[Name] : object,
    options: EmitOptions = {},
  ): Promise<void> {
    checkOptions('emit()', options, EMIT_OPTIONS)
    const type = this.#declared(name)
    const { host, channels } = this.#inService()
    const source = channels.get(name)?.source
    if (!(source instanceof EmittedSource)) {
      throw new TypeError(`event type "${name}" has its own "read". Write the event there, and call wake("${name}").`)
    }
    const to = audienceOf(options, host)
    const { id = crypto.randomUUID(), timestamp } = options
    return this.#reporting(async () => {
      const checked = type.check({ id, data, timestamp })
      const ready = checked instanceof Promise || this.#waiting ? await this.#inTurn(checked) : checked
      await source.publish({ event: ready.event, size: ready.size, time: Date.now(), to })
    })
  }

  /** Tells every worker that a type's own `read` has news, so that streams and webhooks need not wait for `pollMs`. */
  wake(name: NameIn<Payloads>): Promise<void> {
    this.#declared(name)
    const { channels } = this.#inService()
    return this.#reporting(() => channels.signal({ wake: name }))
  }

  /** Has every worker ask `visible` and `authorize` again now, and end the subscriptions that they refuse. */
  recheck(): Promise<void> {
    const { channels } = this.#inService()
    return this.#reporting(() => channels.signal({ recheck: true }))
  }

  #setUp(host: ExtensionHost): void {
    if (this.#service) throw new TypeError('This events() belongs to another registry. Call events() once for each.')
    const channels = new Channels(host, this.#settings)
    for (const type of this.#types.values()) channels.declare(type)
    const { webhooks } = this.#settings
    this.#service = { host, channels, webhooks: webhooks && new Webhooks(host, channels, webhooks) }
  }

  #declare(type: EventType): void {
    this.#types.set(type.name, type)
    this.#service?.channels.declare(type)
    void this.#service?.host.notify.send(NOTIFICATIONS.listChanged)
  }

  #declared(name: string): EventType {
    const type = this.#types.get(name)
    if (type) return type
    throw new TypeError(`There is no event type "${name}". Declare it with type("${name}", options).`)
  }

  #inService(): Service & { readonly host: ExtensionHost } {
    if (this.#service) return this.#service
    throw new TypeError('This feed belongs to no registry yet. Pass it to registry.extension() first.')
  }

  #inTurn<T>(value: T | Promise<T>): Promise<T> {
    const turn = Promise.allSettled([value, this.#waiting]).then(() => value)
    const done = (): void => {
      if (this.#waiting === turn) this.#waiting = undefined
    }
    this.#waiting = turn
    turn.then(done, done)
    return turn
  }

  /** A hub's failure is a `ProtocolError`, and has been reported already. */
  #reporting(step: () => Promise<void>): Promise<void> {
    const done = step()
    done.catch((error) => error instanceof ProtocolError || this.#service?.host.report(error))
    return done
  }
}

/** An event that names no tenant is a mistake where there are tenants, and never a broadcast. */
function audienceOf(options: EmitOptions, host: ExtensionHost): string | null | true {
  const { namespace = null, everyTenant } = options
  if (namespace !== null && (typeof namespace !== 'string' || everyTenant)) {
    throw new TypeError('emit(): "namespace" is a string, and does not go with "everyTenant".')
  }
  if (everyTenant === true) return true
  if ('namespace' in options || !host.hasTenants()) return namespace
  throw new TypeError('emit(): this registry has tenants. Pass { namespace: ex.tenant }, or { everyTenant: true }.')
}
