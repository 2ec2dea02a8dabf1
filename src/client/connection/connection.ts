import { DEFAULT_MESSAGE_BYTES, readJson, sniffId, writeJson } from '../../protocol/json.ts'
import {
  isRequest,
  isResponse,
  type JsonRpcMessage,
  type JsonRpcNotification,
  type RequestId,
} from '../../protocol/messages.ts'
import type { Revision } from '../../protocol/revisions.ts'
import { type Fields, type Implementation, RELATED_REQUEST, type ServerCapabilities } from '../../protocol/types.ts'
import type { Awaitable } from '../../runtime/awaitable.ts'
import { ClientError, callListener, report, ServerError, sessionLost, tooLarge } from '../errors.ts'
import { BACKGROUND, type Operation, type OperationOptions } from '../operations/operation.ts'
import type { Operations } from '../operations/operations.ts'
import type { Settings, Traffic } from '../options.ts'
import { isSameRefusal, mayRefuseSession, refusesSession } from '../transports/session-check.ts'
import type { Inbox, OutgoingRequest, Transport } from '../transports/transport.ts'
import { MAX_DEPTH, metaOf, noMessage, parseMessages, requestText } from './messages.ts'
import { type Recipients, routeNotification } from './notifications.ts'
import { type PendingRequest, PendingRequests } from './pending-requests.ts'
import { ServerRequests } from './server-requests.ts'

const SESSION_CHECK: OperationOptions = { ...BACKGROUND, timeoutMs: 5000 }

export interface ConnectionListener {
  /** Sees each notification that belongs to no call, before any watcher does. */
  notified(notification: JsonRpcNotification): void
  /** It takes no new requests. */
  ended(reason: Error): void
  /** Its transport is closed too. */
  closed(): void
}

export interface ServerDescription {
  info?: Implementation
  capabilities: ServerCapabilities
  instructions?: string
}

/** Follows the notifications of a legacy connection. */
export interface Watcher {
  notified(notification: JsonRpcNotification): void
  resumed(): void
  ended(): void
  failed(error: unknown): void
}

export interface RequestExtras extends Partial<Pick<PendingRequest, 'mirrored' | 'subscriber'>> {
  /** The members of the request's `_meta`, as JSON. */
  meta?: string
  wantsProgress?: boolean
}

/** One connection or session with a server. It sends requests and routes what comes back, on any transport. */
export class ClientConnection implements Inbox {
  revision: Revision | undefined
  server: ServerDescription = { capabilities: {} }
  /** Whether new requests may use it. */
  isLive = true
  readonly messageBytes: number
  readonly #settings: Settings
  readonly #operations: Operations
  readonly #listener: ConnectionListener
  readonly #pending = new PendingRequests()
  readonly #watchers = new Set<Watcher>()
  readonly #serverRequests: ServerRequests
  readonly #recipients: Recipients
  #transport!: Transport
  #nextId = 1
  #failure: Error | undefined
  #sessionCheck: Promise<unknown> | undefined
  #closing: Promise<void> | undefined

  constructor(settings: Settings, operations: Operations, listener: ConnectionListener) {
    this.#settings = settings
    this.#operations = operations
    this.#listener = listener
    this.#serverRequests = new ServerRequests(this, settings)
    this.#recipients = {
      settings,
      pending: this.#pending,
      withdrawn: (id) => this.#serverRequests.withdraw(id),
      announced: (notification) => this.#announced(notification),
    }
    this.messageBytes = settings.messageBytes ?? DEFAULT_MESSAGE_BYTES
  }

  get requestsInFlight(): number {
    return this.#pending.size
  }

  get isWatched(): boolean {
    return this.#watchers.size > 0
  }

  /** On modern HTTP, parts of each request are repeated in its headers, and hanging up cancels it. */
  get isModernHttp(): boolean {
    return this.revision?.modern === true && this.#transport.perRequest
  }

  async open(transport: Awaitable<Transport>): Promise<void> {
    this.#transport = await transport
  }

  /** Sets the revision that is being tried, or the one that the server has agreed to. */
  speak(revision: Revision | undefined, server = this.server): void {
    this.revision = revision
    this.server = server
  }

  /** Opens the way for messages that belong to no request, and resolves to whether the server has one. */
  async listen(): Promise<boolean> {
    return this.#transport.listen()
  }

  /** Returns the function that ends the watch. */
  watch(watcher: Watcher): () => void {
    this.#watchers.add(watcher)
    return () => this.#watchers.delete(watcher)
  }

  request(operation: Operation, method: string, params: Fields = {}, extras: RequestExtras = {}): Promise<Fields> {
    return new Promise((resolve, reject) => {
      operation.throwIfFailed()
      if (this.#failure) throw this.#failure
      const id = this.#nextId++
      const settle = (): boolean => {
        if (request.settled) return false
        request.settled = true
        this.#pending.delete(id)
        if (!this.isLive && this.#pending.size === 0) void this.close()
        return true
      }
      const request = {
        id,
        method,
        operation,
        text: requestText(id, method, params, extras.meta ?? '', extras.wantsProgress === true),
        mirrored: extras.mirrored,
        subscriber: extras.subscriber,
        settled: false,
        succeed: (result: Fields) => settle() && resolve(result),
        fail: (error: unknown) =>
          settle() &&
          (this.#doubtsSession(operation, error) ? resolve(this.#explain(operation, error)) : reject(error)),
      }
      this.#pending.set(id, request)
      operation.onFailure((error) => {
        if (!request.settled) this.#cancel(request)
        request.fail(error)
      })
      this.trace('sent', request.text)
      try {
        this.#transport.request(request)
      } catch (error) {
        request.fail(error)
      }
    })
  }

  /** Sends a request that the user did not ask for. */
  requestAlone(method: string, params?: Fields): Promise<Fields> {
    return this.#operations.run(method, BACKGROUND, (operation) => this.request(operation, method, params))
  }

  /** Sends a notification or a response, as a step of `operation`. */
  async post(message: JsonRpcMessage, operation: Operation): Promise<void> {
    if (this.#failure) throw this.#failure
    const text = writeJson(message)
    if (!isResponse(message)) this.#pending.notificationSent()
    this.trace('sent', text)
    await operation.wait(Promise.resolve(this.#transport.post(text, operation)))
  }

  postAlone(message: JsonRpcMessage, options = BACKGROUND): Promise<void> {
    return this.#operations.run('Sending a message', options, (operation) => this.post(message, operation))
  }

  receive(text: string, origin?: OutgoingRequest): Error | undefined {
    if (this.#failure) return undefined
    const messages = parseMessages(text, origin?.id)
    if (messages === 'too-deep') {
      const error = new ClientError('too-large', `The server sent a message that nests deeper than ${MAX_DEPTH}.`)
      return void this.#failOrReport(origin?.id ?? sniffId(text), error)
    }
    let fault: Error | undefined
    for (const message of messages) fault = (message ? this.#route(message, origin) : noMessage(text, origin)) ?? fault
    if (origin || !fault) return fault
    if (!(fault instanceof ServerError && this.#pending.blame(fault))) report(this.#settings, fault)
  }

  trace(direction: Traffic['direction'], text: string): void {
    const { onTraffic } = this.#settings
    if (onTraffic) callListener(this.#settings, onTraffic, { direction, message: readJson(text) as JsonRpcMessage })
  }

  oversized(id: RequestId | undefined): void {
    this.#failOrReport(id, tooLarge(this.messageBytes))
  }

  resumed(): void {
    for (const watcher of this.#watchers) watcher.resumed()
  }

  silenced(error: unknown): void {
    for (const watcher of this.#watchers) watcher.failed(error)
  }

  /** Resolves to the error with which the server refuses a ping, if that shows that the session is gone. */
  checkSession(): Promise<unknown> {
    this.#sessionCheck ??= this.#operations
      .run('ping', SESSION_CHECK, (operation) => this.request(operation, 'ping'))
      .then(
        () => undefined,
        (error) => (refusesSession(error) ? error : undefined),
      )
      .then((refusal) => {
        if (refusal) this.retire(sessionLost(refusal))
        else this.#sessionCheck = undefined
        return refusal
      })
    return this.#sessionCheck
  }

  retire(reason: Error): void {
    const wasLive = this.isLive
    this.isLive = false
    if (wasLive) this.#listener.ended(reason)
    for (const watcher of this.#watchers) watcher.ended()
    if (this.#pending.size === 0) void this.close()
  }

  close(error: Error = new ClientError('closed', 'The connection to the server is closed.')): Promise<void> {
    if (this.#failure) return this.#closing ?? Promise.resolve()
    this.#failure = error
    for (const request of this.#pending.values()) {
      request.fail(error)
      if (this.#transport.perRequest) request.operation.hangUp()
    }
    this.retire(error)
    this.#serverRequests.withdrawAll(error)
    this.#closing = (async () => this.#transport?.close())()
      .catch((fault) => report(this.#settings, fault))
      .finally(() => this.#listener.closed())
    return this.#closing
  }

  /** Returns the server's error if it names no request. */
  #route(message: JsonRpcMessage, origin: OutgoingRequest | undefined): ServerError | undefined {
    if (this.#settings.onTraffic) this.trace('received', writeJson(message))
    if (isResponse(message)) return this.#pending.respond(message)
    if (!isRequest(message)) return void routeNotification(message, origin, this.#recipients)
    const isCertain = origin !== undefined || RELATED_REQUEST in metaOf(message)
    this.#serverRequests.take(message, this.#pending.candidatesFor(message, origin), isCertain)
  }

  #doubtsSession(operation: Operation, error: unknown): boolean {
    const hasSession = this.#transport.isHttp && this.revision?.modern === false
    return hasSession && operation.options !== SESSION_CHECK && !operation.failed && mayRefuseSession(error)
  }

  /** Rejects with `session-lost` if the request was refused for its session, and otherwise with its own error. */
  async #explain(operation: Operation, error: unknown): Promise<never> {
    const refusal = await operation.wait(this.checkSession())
    throw refusal && isSameRefusal(error, refusal) ? sessionLost(error) : error
  }

  #announced(notification: JsonRpcNotification): void {
    this.#listener.notified(notification)
    if (!this.revision?.modern) for (const watcher of this.#watchers) watcher.notified(notification)
  }

  #failOrReport(id: RequestId | undefined, error: Error): void {
    const request = this.#pending.get(id)
    if (request) request.fail(error)
    else report(this.#settings, error)
  }

  #cancel({ id, method }: PendingRequest): void {
    if (this.isModernHttp || method === 'initialize' || method === 'server/discover') return
    // The caller already has its outcome, and a server that misses this only works in vain.
    this.postAlone({ jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId: id } }).catch(() => {})
  }
}
