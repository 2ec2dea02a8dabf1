import { ErrorCode, ProtocolError } from '../../protocol/errors.ts'
import { encodeError, encodeResult, type JsonRpcRequest, type RequestId } from '../../protocol/messages.ts'
import type { Fields } from '../../protocol/types.ts'
import { type Awaitable, adopt, attempt } from '../../runtime/awaitable.ts'
import type { FairLimit } from '../../runtime/fair-limit.ts'
import type { CacheOptions } from '../catalog/declarations.ts'
import { type AskingRequest, Conversation } from '../conversation/conversation.ts'
import { InputPending, type Report, shuttingDown, ToolError, toProtocolError } from '../errors.ts'
import { checkStreamable, RequestStream, type StreamServices, streamResult } from '../notifications/request-stream.ts'
import type { Callers } from '../sessions/callers.ts'
import type { RecordStorage } from '../sessions/records.ts'
import { CallSlot } from './call-slot.ts'
import { Cancellation } from './cancellation.ts'
import { CleanUps } from './clean-ups.ts'
import type { ClientContext } from './client-context.ts'
import type { Delegate } from './delegate.ts'
import { RequestNotifications } from './notifications.ts'
import { type AnsweredRequest, type Encoder, OPEN_STREAM, type Outcome } from './outcome.ts'
import type { Responder } from './responder.ts'
import type { NotificationStream } from './stream.ts'
import { TimeLimit } from './time-limit.ts'
import type { PendingWork } from './work.ts'

/** What a request needs of its server. */
export interface RequestServices extends StreamServices {
  readonly encoder: Encoder
  readonly callers: Callers
  readonly storage: RecordStorage
  /** The calls that are running, by who made them. */
  readonly calls: FairLimit
  readonly report: Report
}

/** What a request needs to know of its method. */
export interface MethodTraits {
  /** The hints that its modern results carry unless they have their own. Left out: they carry none. */
  readonly cache?: CacheOptions | undefined
  /** Whether its handlers may ask questions. */
  readonly asks?: boolean | undefined
}

/** A request holds its body in memory, so it counts once more against a limit for each time that this fits in it. */
const WEIGHT_CHARS = 16_384

/** The life of one request, from dispatch until its handler is done and the client has been answered. */
export class ServerRequest implements PendingWork, AnsweredRequest, AskingRequest {
  readonly id: RequestId
  readonly method: string
  readonly params: Fields
  readonly client: ClientContext
  readonly #services: RequestServices
  readonly #traits: MethodTraits | undefined
  readonly #transport: Responder
  #stage: 'dispatched' | 'handling' | 'finished' = 'dispatched'
  #isAnswered = false
  #hasFailed = false
  #cacheability: AnsweredRequest['cacheability'] = 'any'
  #item: string | undefined
  #served: Fields | undefined
  #conversation: Conversation | undefined
  #delegate: Delegate | undefined
  #isSettled = false
  #cancellation: Cancellation | undefined
  #cleanUps: CleanUps | undefined
  #answerListeners: ((outcome: Outcome | undefined) => void)[] | undefined
  #finishing: Promise<void> | undefined
  #slot: CallSlot | undefined
  #questionsWaiting = 0
  #neededScopes: readonly string[] | undefined
  #limitsPassed: Set<object> | undefined
  #timeLimit: TimeLimit | undefined
  #notifications: RequestNotifications | undefined

  constructor(
    services: RequestServices,
    client: ClientContext,
    message: JsonRpcRequest,
    traits: MethodTraits | undefined,
    responder: Responder,
  ) {
    this.id = message.id
    this.method = message.method
    this.params = message.params ?? {}
    this.client = client
    this.#services = services
    this.#traits = traits
    this.#transport = responder
  }

  get endless(): boolean {
    return false
  }

  /** The way to the client, until it has been answered or has given up. */
  get responder(): Responder | undefined {
    return this.#isAnswered ? undefined : this.#transport
  }

  /** Takes the handler's questions, notifications and outcome once the client has been answered early. */
  get delegate(): Delegate | undefined {
    return this.#delegate
  }

  get storage(): RecordStorage {
    return this.#services.storage
  }

  get caller(): string {
    return this.#services.callers.keyOf(this.client.origin.principal)
  }

  get rateKey(): string {
    // A session that is being opened is nobody's yet, or every handshake would get an allowance of its own.
    const session = this.method === 'initialize' ? undefined : this.client.legacy?.session
    return this.#services.callers.holderOf(this.client.origin, session?.id)
  }

  get weight(): number {
    return 1 + Math.floor((this.client.origin.bodyChars ?? this.client.source?.length ?? 0) / WEIGHT_CHARS)
  }

  get cache(): CacheOptions | undefined {
    return this.#traits?.cache
  }

  get cacheability(): AnsweredRequest['cacheability'] {
    if (this.#conversation) return 'none'
    return this.#cacheability === 'any' && this.#services.callers.hasTenants ? 'personal' : this.#cacheability
  }

  /** The key of the item that was found for it. */
  get item(): string | undefined {
    return this.#item
  }

  /** The parameters that named that item, as middleware left them. */
  get served(): Fields | undefined {
    return this.#served
  }

  get cancellation(): Cancellation {
    this.#cancellation ??= new Cancellation()
    return this.#cancellation
  }

  /** Its questions and steps. */
  get conversation(): Conversation {
    if (!this.#traits?.asks) throw new TypeError(`Only tools, prompts and resources can ask, not ${this.method}.`)
    this.#conversation ??= new Conversation(this, this.#stage === 'finished')
    return this.#conversation
  }

  get neededScopes(): readonly string[] | undefined {
    return this.#neededScopes
  }

  noteScopes(scopes: readonly string[]): void {
    this.#neededScopes = this.#neededScopes ? [...new Set([...this.#neededScopes, ...scopes])] : scopes
  }

  get round(): number {
    return this.#conversation?.round ?? 0
  }

  get limitsPassed(): number {
    return this.#limitsPassed?.size ?? 0
  }

  /** Passes a rate limit. `count` is not called if this request, or an earlier one of the same call, was counted there. */
  passLimit(limit: object, count: () => void): void {
    this.#limitsPassed ??= new Set()
    if (this.#limitsPassed.has(limit)) return
    if (this.#limitsPassed.size >= (this.#conversation?.limitsPaid ?? 0)) count()
    this.#limitsPassed.add(limit)
  }

  delayShutdown(work: Promise<void>): void {
    void work.then(this.#transport.track({ endless: false, cancel() {}, stop() {} }))
  }

  found(item: string, params: Fields): void {
    this.#item = item
    this.#served = params
  }

  limitCaching(cacheability: 'personal' | 'none'): void {
    if (this.#cacheability !== 'none') this.#cacheability = cacheability
  }

  /** Throws if the request was given up while middleware, its context or a schema was at work. */
  enterHandler(): void {
    if (this.#cancellation?.reason) throw this.#cancellation.reason
    if (this.#stage === 'dispatched') this.#stage = 'handling'
  }

  /** Answers with a failure, and aborts the handler, unless `work` settles in time. Waiting for a person does not count. */
  limitTime(work: Promise<unknown>, ms: number): void {
    this.#timeLimit = new TimeLimit(work, ms, () => void (this.#questionsWaiting === 0 && this.#timeOut(ms)))
  }

  /** While a pushed question waits for its answer, the call counts against `limits.questions` and not as running. */
  async waitFor<T>(answer: Promise<T>): Promise<T> {
    this.#questionsWaiting++
    this.#stopCounting()
    try {
      return await answer
    } finally {
      this.#questionsWaiting--
      this.#startCounting()
      this.#timeLimit?.restart()
    }
  }

  onAbort(listener: (reason: Error) => void): void {
    this.cancellation.onAbort(listener)
  }

  /** Tells the listener what the client is sent, or `undefined` if it gave up. The last added is told first. */
  onAnswer(listener: (outcome: Outcome | undefined) => void): void {
    this.#answerListeners = [listener, ...(this.#answerListeners ?? [])]
  }

  defer(cleanUp: () => unknown): void {
    this.#cleanUps ??= new CleanUps((error) => this.report(error))
    this.#cleanUps.add(cleanUp)
    if (this.#stage === 'finished') void this.#cleanUps.run()
  }

  report(error: unknown): string {
    return this.#services.report(error, this.method)
  }

  /** Says whether a value of progress is worth sending. */
  advanceTo(progress: number): boolean {
    this.#notifications ??= new RequestNotifications()
    return this.#notifications.advanceTo(progress)
  }

  /** Sends a notification that belongs to this request. After the result, it is dropped. */
  notify(method: string, params: object): Awaitable<void> {
    if (this.#delegate) return this.#delegate.notify?.(method, params as Fields)
    this.#notifications ??= new RequestNotifications()
    return this.responder && this.#notifications.send(this.responder, method, params)
  }

  succeed(result: unknown): Outcome {
    return this.#services.encoder.succeed(result, this)
  }

  fail(error: unknown): Outcome {
    this.#hasFailed = true
    return this.#services.encoder.fail(error, this, () => {
      const isInterruption =
        (error instanceof InputPending && this.#conversation) || this.#cancellation?.explains(error)
      return isInterruption ? undefined : this.report(error)
    })
  }

  cancel(): void {
    if (this.#delegate || this.#isAnswered) return
    this.#deliver(undefined)
    this.#abort('The client cancelled the request.')
  }

  async stop(): Promise<void> {
    const stopped = this.#delegate?.stop?.()
    this.#deliver({ error: this.#conversation?.final(shuttingDown()) ?? shuttingDown() })
    this.#abort('The server is shutting down.')
    await stopped
    await this.#cleanUps?.runAfter(this.#finishing)
  }

  /** Answers the client now, and leaves the handler running for `delegate`. */
  async detach(result: object, delegate: Delegate): Promise<void> {
    if (this.#delegate || this.#stage === 'finished') throw new TypeError('This request has been answered already.')
    const obstacle = this.#conversation?.interruption ?? this.#cancellation?.reason
    if (obstacle) throw obstacle
    const outcome = this.succeed(result)
    this.#delegate = delegate
    this.#stopCounting()
    const abort = (): void => this.#abort('The work was cancelled.')
    if (delegate.signal?.aborted) abort()
    delegate.signal?.addEventListener('abort', abort, { once: true })
    await this.#conversation?.keep(outcome)
    this.#deliver(outcome)
  }

  /** The result that turns the request into a stream, which no longer counts as a running call. */
  openStream(start: (stream: NotificationStream) => unknown): object {
    const { id, method, client, rateKey } = this
    if (!client.revision.modern) throw new TypeError('ex.openStream is for the methods of a modernOnly extension.')
    checkStreamable(id, this.responder)
    const services = this.#services
    return streamResult(id, services.report, (responder) => {
      const stream = new RequestStream(services, id, { principal: client.origin.principal, holder: rateKey }, responder)
      attempt(
        () => adopt(start(stream)),
        (error) => {
          services.report(error, method)
          stream.stop()
        },
      )
    })
  }

  /** Takes the outcome, now or promised, and sees it to the client. A rejection is the handler's failure. */
  finish(outcome: Awaitable<Outcome>): void {
    if (!(outcome instanceof Promise) && !this.#conversation && !this.#cleanUps && !this.#delegate) {
      this.#stage = 'finished'
      this.#deliver(outcome)
      return
    }
    this.#startCounting()
    this.#finishing = this.#finishLater(outcome, this.#transport.track(this))
  }

  async #finishLater(promised: Awaitable<Outcome>, untrack: () => void): Promise<void> {
    try {
      let outcome: Outcome
      try {
        outcome = await promised
      } catch (error) {
        outcome = this.fail(error)
      }
      const wasRefused = this.#hasFailed && this.#stage === 'dispatched'
      if (this.#conversation) outcome = await this.#conversation.conclude(outcome, wasRefused)
      this.#stage = 'finished'
      if (this.#cleanUps) await this.#cleanUps.run()
      this.#stopCounting()
      if (this.#delegate) await this.#settle(this.#delegate, outcome)
      else this.#deliver(outcome)
    } catch (error) {
      this.#deliver({ error: toProtocolError(error, this.#services.report) })
    } finally {
      this.#stage = 'finished'
      this.#stopCounting()
      untrack()
    }
  }

  async #timeOut(ms: number): Promise<void> {
    const message = `The request took longer than its timeoutMs (${ms}). Whether it took effect is unknown.`
    const outcome = this.fail(
      this.method === 'tools/call' ? new ToolError(message) : new ProtocolError(ErrorCode.InternalError, message),
    )
    const kept = this.#conversation?.keep(outcome)
    const settled = this.#delegate ? this.#settle(this.#delegate, outcome) : this.#deliver(outcome)
    this.#abort(message, 'TimeoutError')
    await Promise.all([kept, settled]).catch((error) => this.report(error))
  }

  async #settle(delegate: Delegate, { result, error }: Outcome): Promise<void> {
    if (this.#isSettled) return
    this.#isSettled = true
    await delegate.settle(
      error ? { error: error.toJSON() } : { result: { ...result, resultType: result.resultType ?? 'complete' } },
    )
  }

  /** Sends the response, or none for a request that was cancelled. Only the first call counts. */
  #deliver(outcome: Outcome | undefined): void {
    if (this.#isAnswered) return
    this.#isAnswered = true
    if (this.#answerListeners) for (const listener of this.#answerListeners) listener(outcome)
    const responder = this.#transport
    if (!outcome) responder.end()
    else if (outcome.error) responder.end(this.#encodeError(outcome.error), outcome.error)
    else if (OPEN_STREAM in outcome.result) (outcome.result[OPEN_STREAM] as (responder: Responder) => void)(responder)
    else responder.end(encodeResult(this.id, outcome.json))
  }

  #encodeError(error: ProtocolError): string {
    try {
      return encodeError(this.id, error)
    } catch (unserializable) {
      return encodeError(this.id, toProtocolError(unserializable, this.#services.report))
    }
  }

  #abort(why: string, name?: 'TimeoutError'): void {
    this.cancellation.abort(why, name)
    this.#slot?.releaseEventually()
  }

  #startCounting(): void {
    const isRunning = this.#questionsWaiting === 0 && !this.#isAnswered && !this.#delegate
    if (isRunning) this.#slot ??= new CallSlot(this.#services.calls, this.rateKey, this.weight)
  }

  #stopCounting(): void {
    this.#slot?.release()
    this.#slot = undefined
  }
}
