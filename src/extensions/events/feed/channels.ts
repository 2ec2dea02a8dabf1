import type { Exchange, ExtensionHost, Fields } from '../../../index.ts'
import type { DeliveryMode } from '../wire.ts'
import { Channel } from './channel.ts'
import { DurableSource } from './durable.ts'
import { type EventType, unknownType } from './event-type.ts'
import type { Settings } from './options.ts'
import { breakingChange } from './schema-change.ts'
import type { Position, Subscriber } from './source.ts'

/** The parameters that a poll, a stream and a webhook have in common. */
export interface SubscriptionParams {
  readonly name: string
  readonly arguments?: Fields
  readonly cursor?: string | null
  readonly maxAgeMs?: number | bigint
}

/** A request for events that has passed every check. */
export interface Admitted {
  readonly channel: Channel
  readonly subscriber: Subscriber
  readonly from: Position
}

/** What one worker tells all of them. */
export type Signal = { readonly recheck: true } | { readonly wake: string }

const SIGNALS_TOPIC = 'events'

/** A feed's event types on this worker, by name. */
export class Channels {
  readonly #host: ExtensionHost
  readonly #settings: Settings
  readonly #byName = new Map<string, Channel>()
  #listening: Promise<() => void> | undefined

  constructor(host: ExtensionHost, settings: Settings) {
    this.#host = host
    this.#settings = settings
  }

  get(name: string): Channel | undefined {
    return this.#byName.get(name)
  }

  /** Adds a type, or replaces the one of its name. */
  declare(type: EventType): void {
    const earlier = this.#byName.get(type.name)
    const broken = earlier && breakingChange(earlier.type.descriptor, type.descriptor)
    if (earlier && !broken) {
      earlier.update(type)
      return
    }
    this.#byName.set(type.name, new Channel(this.#host, type, this.#settings))
    if (broken) earlier.end(broken)
  }

  remove(name: string): void {
    this.#byName.get(name)?.end(unknownType(name))
    this.#byName.delete(name)
  }

  /** The channel that a request names, if its caller can see it. */
  find(name: string, ex: Exchange): Channel | undefined {
    const channel = this.#byName.get(name)
    return channel?.type.isVisibleTo(ex.principal, ex) ? channel : undefined
  }

  async admit(params: SubscriptionParams, mode: DeliveryMode, ex: Exchange): Promise<Admitted> {
    const { name, cursor = null, maxAgeMs } = params
    const channel = this.find(name, ex)
    if (!channel) throw unknownType(name)
    const { type } = channel
    this.#host.requireScopes(type.options.scopes, ex)
    type.requireMode(mode)
    const subscriber = { args: await type.validArguments(params.arguments), principal: ex.principal, tenant: ex.tenant }
    await type.requireAccess(subscriber, this.#host)
    if (mode !== 'poll') await this.listen()
    const notBefore = cursor === null || maxAgeMs === undefined ? undefined : Date.now() - Number(maxAgeMs)
    return { channel, subscriber, from: { cursor, notBefore } }
  }

  async signal(signal: Signal): Promise<void> {
    await this.#host.hub.publish(SIGNALS_TOPIC, signal)
  }

  /** Resolves once this worker hears the others' signals. */
  async listen(): Promise<void> {
    this.#listening ??= (async () =>
      this.#host.hub.subscribe(SIGNALS_TOPIC, {
        event: ({ data }) => this.#obey(data as Signal),
        gap: () => this.#obey({ recheck: true }),
      }))()
    await this.#listening.catch((error) => {
      this.#listening = undefined
      throw error
    })
  }

  #obey(signal: Signal): void {
    if ('recheck' in signal) for (const channel of this.#byName.values()) channel.recheck()
    else {
      const source = this.#byName.get(signal.wake)?.source
      if (source instanceof DurableSource) source.wake()
    }
  }
}
