import { ErrorCode, type ProtocolError, quote } from '../../protocol/errors.ts'
import { DEFAULT_MESSAGE_BYTES, parseJson, sniffId } from '../../protocol/json.ts'
import {
  isObject,
  isResponse,
  type JsonRpcMessage,
  type JsonRpcNotification,
  type JsonRpcResponse,
  type RequestId,
  toMessage,
} from '../../protocol/messages.ts'
import type { Revision } from '../../protocol/revisions.ts'
import type { Fields, Implementation, ServerCapabilities } from '../../protocol/types.ts'
import { InFlight } from '../../runtime/in-flight.ts'
import { ClientError, invalidResponse, ServerError, tooLarge } from '../errors.ts'
import { BACKGROUND, type Call, type Calls } from '../operations/operation.ts'
import { type CallOptions, type ClientOptions, report, tell } from '../options.ts'
import { isRpcError } from '../transports/http/bodies.ts'
import type { Inbox, Outgoing, Transport } from '../transports/transport.ts'
import { requestText } from './request-text.ts'
import { Incoming } from './server-requests.ts'

/** Deeper results overflow the stack of whatever walks them next, such as `JSON.stringify`. */
const MAX_DEPTH = 1000

/** What all the links of one client share. */
export interface LinkContext {
  readonly options: ClientOptions
  readonly calls: Calls
  /** Sees each notification that belongs to no call, before any listener does. */
  notified(notification: JsonRpcNotification): void
  /** Links that are not yet closed. */
  readonly links: Set<Link>
}

export interface ServerDescription {
  info: Implementation | undefined
  capabilities: ServerCapabilities
  instructions: string | undefined
}

/** Follows the notifications of a legacy link. */
export interface Watcher {
  notified(notification: JsonRpcNotification): void
  resumed(): void
  ended(): void
  failed(error: unknown): void
}

export interface RequestExtras {
  mirrored?: Record<string, string>
  /** Asks for progress. */
  progress?: boolean
  /** Gets the notifications of the subscription that this request opens. */
  subscriber?: (notification: JsonRpcNotification) => void
}

export interface Pending extends Outgoing {
  settled: boolean
  readonly subscriber: RequestExtras['subscriber']
  succeed(result: Fields): void
}

/** One connection or session with a server: matches responses to requests, whatever the transport and revision. */
export class Link implements Inbox {
  revision: Revision | undefined
  server: ServerDescription = { info: undefined, capabilities: {}, instructions: undefined }
  transport!: Transport
  /** Whether new requests may use it. */
  isLive = true
  readonly messageBytes: number
  readonly context: LinkContext
  readonly pending = new InFlight<unknown, Pending>()
  readonly watchers = new Set<Watcher>()
  readonly #incoming = new Incoming(this)
  #nextId = 1
  #failure: Error | undefined
  #closing: Promise<void> | undefined

  constructor(context: LinkContext) {
    this.context = context
    this.messageBytes = context.options.messageBytes ?? DEFAULT_MESSAGE_BYTES
  }

  get isWatched(): boolean {
    return this.watchers.size > 0
  }

  /** `meta` holds the members of the request's `_meta`, as JSON. */
  request(call: Call, method: string, params: Fields = {}, meta = '', extras: RequestExtras = {}): Promise<Fields> {
    return new Promise((resolve, reject) => {
      call.throwIfFailed()
      if (this.#failure) throw this.#failure
      const id = this.#nextId++
      const text = requestText(id, method, params, meta, extras.progress === true)
      const pending: Pending = {
        id,
        method,
        text,
        call,
        mirrored: extras.mirrored,
        subscriber: extras.subscriber,
        settled: false,
        succeed: (result) => this.#settle(pending) && resolve(result),
        fail: (error) => this.#settle(pending) && reject(error),
      }
      this.pending.set(id, pending)
      // V8 makes a closure that is assigned straight to a property in the old generation, with all that it holds.
      const interrupt = (error: unknown): void => {
        if (!pending.settled) this.#cancel(pending)
        pending.fail(error)
      }
      call.interrupt = interrupt
      this.#traced(text)
      try {
        this.transport.request(pending)
      } catch (error) {
        pending.fail(error)
      }
    })
  }

  /** Sends a notification or a response, as a call of its own. */
  postAlone(message: JsonRpcMessage, options: CallOptions = BACKGROUND): Promise<void> {
    return this.context.calls.run('Sending a message', options, (call) => this.post(message, call))
  }

  /** Sends a notification or a response, as a step of `call`. */
  async post(message: JsonRpcMessage, call: Call): Promise<void> {
    if (this.#failure) throw this.#failure
    const text = JSON.stringify(message)
    this.#traced(text)
    await call.wait(Promise.resolve(this.transport.post(text, call)))
  }

  receive(text: string, origin?: Outgoing, status?: number): void {
    if (this.#failure) return
    const messages = this.#parse(text, origin)
    const { options } = this.context
    for (const message of messages) {
      if (options.onTraffic)
        tell(options, options.onTraffic, { direction: 'received', message: structuredClone(message) })
      if (isResponse(message)) this.#respond(message, origin, status)
      else this.#incoming.take(message, origin)
    }
  }

  oversized(id: RequestId | undefined): void {
    const pending = this.pending.get(id)
    if (pending) pending.fail(tooLarge(this.messageBytes))
    else report(this.context.options, tooLarge(this.messageBytes))
  }

  resumed(): void {
    for (const watcher of this.watchers) watcher.resumed()
  }

  silenced(error: unknown): void {
    for (const watcher of this.watchers) watcher.failed(error)
  }

  async checkSession(): Promise<void> {
    await this.context.calls.run('ping', BACKGROUND, (call) => this.request(call, 'ping')).catch(() => {})
  }

  retire(): void {
    this.isLive = false
    for (const watcher of this.watchers) watcher.ended()
    if (this.pending.size === 0) void this.close()
  }

  closed(error: Error): void {
    void this.close(error)
  }

  close(error: Error = new ClientError('closed', 'The connection to the server is closed.')): Promise<void> {
    if (this.#failure) return this.#closing ?? Promise.resolve()
    this.#failure = error
    for (const pending of this.pending.values()) {
      pending.fail(error)
      if (this.transport.perRequest) pending.call.hangUp?.()
    }
    this.retire()
    this.#incoming.abortAll(error)
    this.#closing = (async () => this.transport?.close())()
      .catch((fault) => report(this.context.options, fault))
      .finally(() => this.context.links.delete(this))
    return this.#closing
  }

  #parse(text: string, origin: Outgoing | undefined): JsonRpcMessage[] {
    let value: unknown
    try {
      value = parseJson(text, MAX_DEPTH)
      return Array.isArray(value) ? value.map(toMessage) : [toMessage(value)]
    } catch (fault) {
      const isTooDeep = value === undefined && (fault as ProtocolError).code === ErrorCode.InvalidRequest
      const victim = origin ?? (isTooDeep ? this.pending.get(sniffId(text)) : undefined)
      // A response is not quoted, since a page that is no MCP endpoint may repeat the request's credentials.
      const what = origin
        ? `answer to ${origin.method}. Check that the URL is an MCP endpoint.`
        : `line: ${quote(text)}`
      const error = isTooDeep
        ? new ClientError('too-large', `The server sent a message that nests deeper than ${MAX_DEPTH}.`)
        : invalidResponse(`The server sent no JSON-RPC message in this ${what}`)
      if (victim) victim.fail(error)
      else report(this.context.options, error)
      return []
    }
  }

  #respond({ id, result, error }: JsonRpcResponse, origin: Outgoing | undefined, status: number | undefined): void {
    // A refusal on a request's own connection is that request's, whatever id it bears.
    const isRefusal = origin && error && (status !== undefined || id === undefined || id === null)
    const pending = this.pending.get(isRefusal ? origin.id : id)
    if (!pending) {
      // An answer under an id comes late, after a cancellation.
      if (isRpcError(error) && (id ?? undefined) === undefined) this.#unaddressed(new ServerError(error))
    } else if (isRpcError(error)) pending.fail(new ServerError(error, status))
    else if (isObject(result)) pending.succeed(result)
    else pending.fail(invalidResponse(`The response to ${pending.method} has no valid "result" or "error".`))
  }

  /** A server that cannot read a request cannot name it. With one request in flight, that is the one. */
  #unaddressed(error: ServerError): void {
    const [only, another] = this.pending.values()
    if (only && !another && !only.subscriber) only.fail(error)
    else report(this.context.options, error)
  }

  #settle(pending: Pending): boolean {
    if (pending.settled) return false
    pending.settled = true
    this.pending.delete(pending.id)
    if (!this.isLive && this.pending.size === 0) void this.close()
    return true
  }

  #cancel({ id, method }: Pending): void {
    const hangsUp = this.revision?.modern && this.transport.perRequest
    if (hangsUp || method === 'initialize' || method === 'server/discover') return
    // The caller already has its outcome, and a server that misses this only works in vain.
    this.postAlone({ jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId: id } }).catch(() => {})
  }

  #traced(text: string): void {
    const { options } = this.context
    if (options.onTraffic) tell(options, options.onTraffic, { direction: 'sent', message: JSON.parse(text) })
  }
}
