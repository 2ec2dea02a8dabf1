import { ErrorCode } from '../../protocol/errors.ts'
import { isObject, type JsonRpcNotification } from '../../protocol/messages.ts'
import { FILTERED_NOTIFICATIONS, type Fields, META, type SubscriptionFilter } from '../../protocol/types.ts'
import type { Link } from '../connection/connection.ts'
import { paramsWithout } from '../connection/server-requests.ts'
import { ClientError, hasCode, isTransient } from '../errors.ts'
import { backoffMs, type Call, NO_TIMEOUTS } from '../operations/operation.ts'
import type { Channel } from '../requests/dispatcher.ts'
import { HEALTHY_STREAM_MS } from '../transports/streamable.ts'
import { type Sink, watchLegacy } from './legacy.ts'

const MAX_UNREAD = 10_000
const CHANGES: readonly string[] = Object.values(FILTERED_NOTIFICATIONS)

export interface ServerNotification {
  method: string
  params: Fields
}

/** Notifications, from the moment it is made until it, its signal or its client is closed. */
export class Subscription<Notification = ServerNotification>
  implements AsyncIterableIterator<Notification>, AsyncDisposable
{
  /** Resolves, to the part of the filter that the server granted, once no later change can be missed. */
  readonly ready: Promise<SubscriptionFilter>
  readonly #channel: Channel
  readonly #life: Call
  /** By key, so that a change which is told again before it has been read takes no more room. */
  readonly #unread = new Map<string | number, ServerNotification>()
  readonly #readers: (() => void)[] = []
  #count = 0
  #isOver = false
  #failure: { error: unknown } | undefined
  #isEstablished = false

  constructor(channel: Channel, filter: SubscriptionFilter, signal: AbortSignal | undefined) {
    this.#channel = channel
    const life = channel.calls.start('Listening', { ...NO_TIMEOUTS, signal: signal?.aborted ? undefined : signal })
    this.#life = life
    if (signal?.aborted) life.fail(signal.reason)
    this.ready = new Promise((established, failed) => {
      this.#keepOpen(filter, established).catch((error) => {
        if (!life.failed && !channel.isClosed) this.#failure = { error }
        failed(error)
        life.end()
        this.#isOver = true
        this.#wake()
      })
    })
    // Iterating throws the same error, and nobody has to await both.
    this.ready.catch(() => {})
  }

  async next(): Promise<IteratorResult<Notification, undefined>> {
    while (this.#unread.size === 0 && !this.#isOver) await new Promise<void>((wake) => this.#readers.push(wake))
    for (const [key, value] of this.#unread) {
      this.#unread.delete(key)
      return { done: false, value: value as Notification }
    }
    const failure = this.#failure
    this.#failure = undefined
    if (failure) throw failure.error
    return { done: true, value: undefined }
  }

  async return(): Promise<IteratorResult<Notification, undefined>> {
    this.close()
    return { done: true, value: undefined }
  }

  close(): void {
    this.#unread.clear()
    this.#life.fail(new ClientError('closed', 'The subscription is closed.'))
  }

  [Symbol.asyncIterator](): this {
    return this
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.close()
  }

  async #keepOpen(filter: SubscriptionFilter, established: (granted: SubscriptionFilter) => void): Promise<never> {
    const channel = this.#channel
    const life = this.#life
    const sink: Sink = {
      notified: (notification) => this.#push(notification),
      established: (granted) => {
        for (const change of changesIn(granted)) {
          channel.notified(change)
          if (this.#isEstablished) this.#push(change)
        }
        this.#isEstablished = true
        established(granted)
      },
    }
    for (let failures = 0; ; failures++) {
      const startedAt = performance.now()
      try {
        await channel.calls.run('subscriptions/listen', { signal: life.signal }, async (call) => {
          const link = await channel.connect(call)
          await (link.revision?.modern
            ? watch(channel, link, call, filter, sink)
            : watchLegacy(link, call, filter, sink))
        })
      } catch (error) {
        life.throwIfFailed()
        const mayPass = isTransient(error) || hasCode(error, ErrorCode.InternalError)
        const goesOn = this.#isEstablished ? mayPass : hasCode(error, 'session-lost') && failures === 0
        if (!goesOn || channel.isClosed) throw error
      }
      if (performance.now() - startedAt > HEALTHY_STREAM_MS) failures = 0
      await life.sleep(backoffMs(failures))
    }
  }

  #push(notification: JsonRpcNotification): void {
    if (this.#life.failed) return
    const { method } = notification
    const params = paramsWithout(notification, META.subscriptionId)
    this.#unread.set(CHANGES.includes(method) ? `${method} ${params.uri}` : this.#count++, { method, params })
    if (this.#unread.size > MAX_UNREAD) {
      const error = new ClientError('too-large', `More than ${MAX_UNREAD} notifications went unread. Read them sooner.`)
      this.#failure = { error }
      this.#life.fail(error)
    }
    this.#wake()
  }

  #wake(): void {
    for (const wake of this.#readers.splice(0)) wake()
  }
}

/** One modern subscription, until it ends. */
async function watch(channel: Channel, link: Link, call: Call, filter: SubscriptionFilter, sink: Sink): Promise<void> {
  let isAcknowledged = false
  await channel.send(link, call, 'subscriptions/listen', { notifications: filter }, (notification) => {
    if (notification.method !== 'notifications/subscriptions/acknowledged') return sink.notified(notification)
    const granted = notification.params?.notifications
    isAcknowledged = true
    call.hold()
    sink.established(isObject(granted) ? (granted as SubscriptionFilter) : {})
  })
  if (!isAcknowledged) throw new ClientError('closed', 'The server ended the subscription without acknowledging it.')
}

/** Every change that a filter covers: what may have happened while nobody was listening. */
function changesIn({ resourceSubscriptions: uris, ...lists }: SubscriptionFilter): JsonRpcNotification[] {
  return Object.entries(FILTERED_NOTIFICATIONS).flatMap(([field, method]): JsonRpcNotification[] => {
    if (field !== 'resourceSubscriptions') return lists[field] ? [{ jsonrpc: '2.0', method }] : []
    return Array.isArray(uris) ? uris.map((uri) => ({ jsonrpc: '2.0', method, params: { uri } })) : []
  })
}
