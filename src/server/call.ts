import {
  encodeError,
  encodeNotification,
  encodeResult,
  type JsonRpcRequest,
  type RequestId,
} from '../protocol/messages.ts'
import type { Principal } from '../protocol/principal.ts'
import type { Fields } from '../protocol/types.ts'
import type { Awaitable } from '../runtime/awaitable.ts'
import type { Item } from './catalog/item.ts'
import type { Conversation } from './conversation/conversation.ts'
import type { Core } from './core.ts'
import type { Delegate } from './delegate.ts'
import { Exchange } from './exchange.ts'
import type { Method } from './methods/method.ts'
import type { CacheOptions } from './options.ts'
import { type Outcome, succeed, toProtocolError } from './outcome.ts'
import type { Peer } from './peer.ts'
import { type Reply, shuttingDown, type Work } from './reply.ts'

/** The life of one request, from dispatch until its handler is done and the client has been answered. */
export class Call implements Work {
  readonly core: Core
  readonly peer: Peer
  readonly id: RequestId
  readonly method: string
  readonly params: Fields
  readonly definition: Method | undefined
  readonly exchange: Exchange<unknown> = new Exchange(this)
  /** The way to the client, until it has been answered or has given up. */
  reply: Reply | undefined
  context: unknown
  conversation: Conversation | undefined
  /** Takes the handler's questions, notifications and outcome once the client has been answered early. */
  delegate: Delegate | undefined
  /** The parameters that reached the method, as middleware left them. */
  served: Fields | undefined
  /** The item's own cache hints. */
  cache: CacheOptions | undefined
  /** The result may differ from one caller to the next. */
  personal = false
  /** The item's handler has been entered. */
  handled = false
  /** Something was thrown, though a tool's outcome is a result even so. */
  failed = false
  /** Its outcome is known, so that it can ask and start nothing more. */
  finished = false
  abortReason: Error | undefined
  lastProgress = Number.NEGATIVE_INFINITY
  /** Keeps the reply open in place of a result. */
  takeOver: ((reply: Reply) => void) | undefined
  /** Told what the client is sent, or that it gave up. */
  onAnswer: ((outcome: Outcome | undefined) => void) | undefined
  readonly #transport: Reply
  #controller: AbortController | undefined
  #abortListeners: ((reason: Error) => void)[] | undefined
  #cleanUps: (() => unknown)[] | undefined

  constructor(core: Core, peer: Peer, request: JsonRpcRequest, definition: Method | undefined, reply: Reply) {
    this.core = core
    this.peer = peer
    this.id = request.id
    this.method = request.method
    this.params = request.params ?? {}
    this.definition = definition
    this.reply = reply
    this.#transport = reply
  }

  get endless(): boolean {
    return false
  }

  get principal(): Principal | undefined {
    return this.peer.sender.principal
  }

  get caller(): string {
    return this.core.callerOf(this.principal)
  }

  get rateKey(): string {
    const { sender, session } = this.peer
    if (sender.principal) return this.caller
    // A session that is being opened is nobody's yet, or every handshake would get an allowance of its own.
    return session && this.method !== 'initialize' ? session.id : (sender.remoteAddress ?? '')
  }

  get signal(): AbortSignal {
    this.#controller ??= new AbortController()
    if (this.abortReason) this.#controller.abort(this.abortReason)
    return this.#controller.signal
  }

  /** Like a listener on `signal`, which is costly to make. */
  onAbort(listener: (reason: Error) => void): void {
    this.#abortListeners ??= []
    this.#abortListeners.push(listener)
  }

  /** Whether an error is only the handler giving way to `signal`. */
  abortedWith(error: unknown): boolean {
    return this.abortReason !== undefined && (error as Error | undefined)?.name === 'AbortError'
  }

  /** Enters a handler, unless the request was given up while middleware, its context or a schema was at work. */
  handle({ handler }: Pick<Item, 'handler'>, args: Fields): unknown {
    if (this.abortReason) throw this.abortReason
    this.handled = true
    return handler(args, this.exchange)
  }

  defer(cleanUp: () => unknown): void {
    this.#cleanUps ??= []
    this.#cleanUps.push(cleanUp)
    if (this.finished) void this.#cleanUp()
  }

  /** Sends a notification that belongs to this request. After the result, it is dropped. */
  notify(method: string, params: object): Awaitable<void> {
    if (this.delegate) return this.delegate.notify?.(method, params as Fields)
    return this.reply?.streams ? this.reply.send(encodeNotification(method, params)) : undefined
  }

  cancel(): void {
    if (this.delegate || !this.reply) return
    this.onAnswer?.(undefined)
    this.#take()?.end()
    this.#abort('The client cancelled the request.')
  }

  stop(): Awaitable<void> {
    const stopped = this.delegate?.stop?.()
    this.#deliver(shuttingDown())
    this.#abort('The server is shutting down.')
    return stopped
  }

  /** Answers the client now, and leaves the handler running for `delegate`. */
  async detach(result: object, delegate: Delegate): Promise<void> {
    if (this.delegate || this.finished) throw new TypeError('This request has been answered already.')
    if (this.conversation?.interruption) throw this.conversation.interruption
    if (this.abortReason) throw this.abortReason
    const outcome = succeed(result, this)
    this.delegate = delegate
    const abort = (): void => this.#abort('The work was cancelled.')
    if (delegate.signal?.aborted) abort()
    delegate.signal?.addEventListener('abort', abort, { once: true })
    await this.conversation?.keep(outcome)
    this.#deliver(outcome)
  }

  /** Takes the outcome, now or promised, and sees it to the client. */
  finish(outcome: Awaitable<Outcome>): void {
    if (!(outcome instanceof Promise) && !this.conversation && !this.#cleanUps && !this.delegate) {
      this.finished = true
      this.#deliver(outcome)
      return
    }
    void this.#finishLater(outcome, this.#transport.track(this))
  }

  async #finishLater(promised: Awaitable<Outcome>, untrack: () => void): Promise<void> {
    try {
      let outcome = await promised
      if (this.conversation) outcome = await this.conversation.conclude(outcome)
      this.finished = true
      if (this.#cleanUps) await this.#cleanUp()
      if (this.delegate)
        await this.delegate.settle(
          typeof outcome === 'string' ? { result: JSON.parse(outcome) } : { error: outcome.toJSON() },
        )
      else this.#deliver(outcome)
    } catch (error) {
      this.#deliver(toProtocolError(error, this.core))
    } finally {
      untrack()
    }
  }

  async #cleanUp(): Promise<void> {
    for (const cleanUp of this.#cleanUps?.splice(0).reverse() ?? []) {
      try {
        await cleanUp()
      } catch (error) {
        this.core.report(error, this.method)
      }
    }
  }

  #deliver(outcome: Outcome): void {
    if (!this.reply) return
    this.onAnswer?.(outcome)
    if (typeof outcome !== 'string') {
      const text = this.#encodeError(outcome)
      this.#take()?.end(text, outcome)
    } else if (this.takeOver) this.takeOver(this.#take() as Reply)
    else this.#take()?.end(encodeResult(this.id, outcome))
  }

  #encodeError(error: Exclude<Outcome, string>): string {
    try {
      return encodeError(this.id, error)
    } catch (unserializable) {
      return encodeError(this.id, toProtocolError(unserializable, this.core))
    }
  }

  #take(): Reply | undefined {
    const { reply } = this
    this.reply = undefined
    return reply
  }

  #abort(why: string): void {
    this.abortReason ??= new DOMException(why, 'AbortError')
    this.#controller?.abort(this.abortReason)
    for (const listener of this.#abortListeners?.splice(0) ?? []) listener(this.abortReason)
  }
}
