import { ErrorCode } from '../../protocol/errors.ts'
import { readJson, writeJson } from '../../protocol/json.ts'
import { isObject, type JsonRpcNotification } from '../../protocol/messages.ts'
import { FILTERED_NOTIFICATIONS, type Fields, META, type SubscriptionFilter } from '../../protocol/types.ts'
import type { ClientConnection } from '../connection/connection.ts'
import type { Connector } from '../connection/connector.ts'
import { paramsWithout } from '../connection/messages.ts'
import { ClientError, hasCode, isTransient } from '../errors.ts'
import { backoffMs, HEALTHY_STREAM_MS } from '../operations/backoff.ts'
import { NO_TIMEOUTS, type Operation } from '../operations/operation.ts'
import type { Operations } from '../operations/operations.ts'
import type { SendRequest } from '../requests/send.ts'
import { type Sink, watchLegacy } from './legacy.ts'

const MAX_UNREAD = 10_000
const MAX_UNREAD_CHARS = 64 * 1024 * 1024
const CHANGES: readonly string[] = Object.values(FILTERED_NOTIFICATIONS)

/** A notification that `client.listen` yields. */
export interface ServerNotification {
  method: string
  params: Fields
}

/** What a subscription needs of its client. */
interface SubscriptionSource {
  operations: Operations
  connector: Pick<Connector, 'connect' | 'isClosed'>
  send: SendRequest
  /** Forgets whatever the change makes stale. */
  notified(change: JsonRpcNotification): void
}

/** Notifications, from the moment it is made until it, its signal or its client is closed. */
export class Subscription<Notification = ServerNotification>
  implements AsyncIterableIterator<Notification>, AsyncDisposable
{
  /** Resolves, to the part of the filter that the server granted, once no later change can be missed. */
  readonly ready: Promise<SubscriptionFilter>
  readonly #source: SubscriptionSource
  readonly #life: Operation
  /** Keyed by what changed, so that repeats of an unread change take no more room. Kept as text, to be measured. */
  readonly #unread = new Map<string | number, string>()
  #unreadChars = 0
  readonly #readers: (() => void)[] = []
  #count = 0
  #isOver = false
  #failure: { error: unknown } | undefined
  #isEstablished = false

  constructor(source: SubscriptionSource, filter: SubscriptionFilter, signal: AbortSignal | undefined) {
    this.#source = source
    const life = source.operations.start('Listening', { ...NO_TIMEOUTS, signal: signal?.aborted ? undefined : signal })
    this.#life = life
    if (signal?.aborted) life.fail(signal.reason)
    this.ready = new Promise((established, failed) => {
      this.#keepOpen(filter, established).catch((error) => {
        if (!life.failed && !source.connector.isClosed) this.#failure = { error }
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
    for (const [key, text] of this.#unread) {
      this.#unread.delete(key)
      this.#unreadChars -= text.length
      return { done: false, value: readJson(text) as Notification }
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
    const source = this.#source
    const life = this.#life
    const sink: Sink = {
      notified: (notification) => this.#push(notification),
      established: (granted) => {
        for (const change of changesIn(granted)) {
          source.notified(change)
          if (this.#isEstablished) this.#push(change)
        }
        this.#isEstablished = true
        established(granted)
      },
    }
    for (let failures = 0; ; failures++) {
      const startedAt = performance.now()
      try {
        await source.operations.run('subscriptions/listen', { signal: life.signal }, async (operation) => {
          const connection = await source.connector.connect(operation)
          await (connection.revision?.modern
            ? watchModern(source.send, connection, operation, filter, sink)
            : watchLegacy(connection, operation, filter, sink))
        })
      } catch (error) {
        life.throwIfFailed()
        const mayPass = isTransient(error) || hasCode(error, ErrorCode.InternalError)
        const goesOn = this.#isEstablished ? mayPass : hasCode(error, 'session-lost') && failures === 0
        if (!goesOn || source.connector.isClosed) throw error
      }
      if (performance.now() - startedAt > HEALTHY_STREAM_MS) failures = 0
      await life.sleep(backoffMs(failures))
    }
  }

  #push(notification: JsonRpcNotification): void {
    if (this.#life.failed) return
    const { method } = notification
    const params = paramsWithout(notification, META.subscriptionId)
    const key = CHANGES.includes(method) ? writeJson([method, params.uri]) : this.#count++
    const text = writeJson({ method, params })
    this.#unreadChars += text.length - (this.#unread.get(key)?.length ?? 0)
    this.#unread.set(key, text)
    if (this.#unread.size > MAX_UNREAD || this.#unreadChars > MAX_UNREAD_CHARS) {
      const error = new ClientError(
        'too-large',
        `More than ${MAX_UNREAD} notifications, or 64 MiB of them, went unread. Read them sooner.`,
      )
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
async function watchModern(
  send: SendRequest,
  connection: ClientConnection,
  operation: Operation,
  filter: SubscriptionFilter,
  sink: Sink,
): Promise<void> {
  let isAcknowledged = false
  await send(connection, operation, { notifications: filter }, (notification) => {
    if (notification.method !== 'notifications/subscriptions/acknowledged') return sink.notified(notification)
    const granted = notification.params?.notifications
    isAcknowledged = true
    operation.hold()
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
