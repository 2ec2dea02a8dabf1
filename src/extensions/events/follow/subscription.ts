import { type Client, ClientError, type Fields } from '../../../index.ts'
import type { DeliveryMode, DeliveryStatus, EventOccurrence } from '../wire.ts'
import { onClientClose } from './client.ts'
import { Connection } from './connection.ts'
import { type Arrival, Inbox } from './inbox.ts'
import { checkFollowOptions, type FollowOptions } from './options.ts'

/** Events may have been missed, and the subscription has no `onGap` to tell. */
export class EventsMissed extends Error {
  override readonly name: string = 'EventsMissed'

  constructor(type: string) {
    super(`Events of "${type}" may have been missed. To go on after a gap, give followEvents() the option onGap.`)
  }
}

/**
 * Follows one type of event. It picks the delivery mode, resumes after a lost connection, and drops duplicates.
 * The client needs `eventsClient()`.
 *
 * @example
 * const incidents = followEvents(client, 'incident.created', { arguments: { service: 'db' }, onGap: reload })
 * for await (const { data } of incidents) console.log(data)
 */
export function followEvents<Data = Fields, Server = unknown>(
  client: Client<Server>,
  name: string,
  options: FollowOptions = {},
): EventSubscription<Data> {
  return new EventSubscription(client as Client, name, options)
}

/** The events of one subscription, in order. Leaving a `for await` loop ends it. */
export class EventSubscription<Data = Fields> implements AsyncIterableIterator<EventOccurrence<Data>>, AsyncDisposable {
  /** Resolves once the server has confirmed the subscription. Every event from then on is delivered. */
  readonly ready: Promise<void>
  readonly #name: string
  readonly #onGap: FollowOptions['onGap']
  readonly #inbox: Inbox
  readonly #connection: Connection
  readonly #ended = new AbortController()
  readonly #released: Promise<void>
  #cursor: string | null
  /** The event or gap that the reader is at work on. The cursor passes it only when they have finished. */
  #inHand: Arrival | undefined
  #failure: { error: unknown } | undefined
  #hasStopped = false

  constructor(client: Client, name: string, options: FollowOptions) {
    checkFollowOptions(options)
    const { signal, cursor = null } = options
    this.#name = name
    this.#onGap = options.onGap
    this.#cursor = cursor
    this.#inbox = new Inbox(cursor)
    this.#connection = new Connection(client, name, { ...options }, this.#inbox, this.#ended.signal)
    const abort = (): void => this.#end({ error: signal?.reason })
    const forgetClient = onClientClose(client, () =>
      this.#end({ error: new ClientError('closed', 'The client is closed.') }),
    )
    if (signal?.aborted) abort()
    signal?.addEventListener('abort', abort)

    let confirmed = (): void => {}
    const running = this.#connection
      .run(() => confirmed())
      .catch((error) => {
        this.#failure ??= { error }
      })
    this.ready = new Promise((resolve, reject) => {
      confirmed = resolve
      void running.then(() => reject(this.#failure?.error ?? new ClientError('closed', 'The subscription is closed.')))
    })
    // Iterating throws the same error, and nobody has to await both.
    this.ready.catch(() => {})
    this.#released = running.then(() => {
      this.#hasStopped = true
      this.#inbox.wake()
      forgetClient()
      signal?.removeEventListener('abort', abort)
      return this.#connection.release()
    })
  }

  /** Where to resume. It covers each event once the next has been asked for, and moves on while nothing happens. */
  get cursor(): string | null {
    if (!this.#inHand) this.#cursor = this.#inbox.take(true)?.cursor ?? this.#cursor
    return this.#cursor
  }

  /** The mode in use, once it is known. */
  get delivery(): DeliveryMode | undefined {
    return this.#connection.mode
  }

  /** How a webhook's deliveries were going at its last refresh. */
  get deliveryStatus(): DeliveryStatus | undefined {
    return this.#connection.status
  }

  async next(): Promise<IteratorResult<EventOccurrence<Data>, undefined>> {
    while (!this.#ended.signal.aborted) {
      if (this.#inHand) this.#cursor = this.#inHand.cursor
      const arrival = this.#inbox.take()
      this.#inHand = arrival
      if (arrival?.event) return { done: false, value: arrival.event as EventOccurrence<Data> }
      if (arrival?.isGap) await this.#passGap()
      else if (!arrival && this.#hasStopped) break
      else if (!arrival) await this.#inbox.changed()
    }
    const failure = this.#failure
    this.#failure = undefined
    if (failure) throw failure.error
    return { done: true, value: undefined }
  }

  async return(): Promise<IteratorResult<EventOccurrence<Data>, undefined>> {
    await this.close()
    return { done: true, value: undefined }
  }

  /** Ends the subscription, and resolves once the server has been told. */
  close(): Promise<void> {
    this.#end(undefined)
    return this.#released
  }

  [Symbol.asyncIterator](): this {
    return this
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close()
  }

  async #passGap(): Promise<void> {
    try {
      if (!this.#onGap) throw new EventsMissed(this.#name)
      await this.#onGap()
    } catch (error) {
      this.#end({ error })
    }
  }

  #end(failure: { error: unknown } | undefined): void {
    if (this.#ended.signal.aborted) return
    this.#failure = failure
    this.#ended.abort(null)
    this.#inbox.wake()
  }
}
