import { ErrorCode, ProtocolError } from '../protocol/errors.ts'
import { encodeError, type RequestId } from '../protocol/messages.ts'
import type { Principal } from '../protocol/principal.ts'
import { messageEvent } from '../protocol/sse.ts'
import type { Fields } from '../protocol/types.ts'
import { type Awaitable, attempt } from '../runtime/awaitable.ts'
import type { FairLimit } from '../runtime/fair-limit.ts'
import { type Report, toProtocolError } from '../server/errors.ts'
import type { MessageOrigin } from '../server/request/client-context.ts'
import type { RequestLog } from '../server/request/log.ts'
import type { Responder } from '../server/request/responder.ts'
import type { OpenTransport, Transport } from '../server/request/transport.ts'
import type { PendingWork, WorkTracker } from '../server/request/work.ts'
import type { Callers } from '../server/sessions/callers.ts'
import type { HttpAdapter, HttpHead, HttpHeaders } from './adapter.ts'
import { clientAddress } from './addresses.ts'
import { EVENT_STREAM_HEADERS, EventStream } from './event-stream.ts'
import { checkMirroredArguments } from './mirrors.ts'

/** What the responses of one endpoint share. */
export interface ResponseServices {
  readonly tracker: WorkTracker
  readonly transport: OpenTransport
  readonly callers: Callers
  /** The bytes that have been sent and not yet read, by whom they are for. */
  readonly unread: FairLimit
  readonly keepAliveMs: number
  readonly trustedProxies: number
  /** The `WWW-Authenticate` value of a 403 for want of these scopes, where the endpoint has `auth`. */
  readonly scopeChallenge: ((request: HttpHead, scopes: readonly string[]) => string) | undefined
  readonly log: RequestLog | undefined
  readonly report: Report
}

/** Legacy errors go out with 200, since a 404 there means that the session has ended. */
const MODERN_STATUS: Partial<Record<number, number>> = {
  [ErrorCode.MethodNotFound]: 404,
  [ErrorCode.HeaderMismatch]: 400,
  [ErrorCode.MissingCapability]: 400,
  [ErrorCode.UnsupportedVersion]: 400,
}

/** A smaller response fits in the socket's own buffer, so it takes none of our memory however slowly it is read. */
const LARGE_RESPONSE_CHARS = 65_536
const HELD_MESSAGES = 16
/** Too short for a person to notice, and long enough for a call that only asks a nearby database. */
const HELD_MS = 10
const RELEASED: string[] = []
const SETTLED = Promise.resolve()

/** One HTTP request, who sent it, and its response: JSON until there is something to stream. */
export class HttpRequestContext implements MessageOrigin, Responder {
  readonly adapter: HttpAdapter
  /** What every response to this request carries. */
  readonly headers: HttpHeaders = {}
  /** Its `MCP-Protocol-Version` header. */
  readonly version: string | undefined
  readonly #services: ResponseServices
  #principal: Principal | undefined
  #isModern = false
  #bodyChars = 0
  #id: RequestId | undefined
  #stream: EventStream | undefined
  #held: string[] | undefined
  #releaseTimer: ReturnType<typeof setTimeout> | undefined

  constructor(services: ResponseServices, adapter: HttpAdapter) {
    this.#services = services
    this.adapter = adapter
    this.version = adapter.header('mcp-protocol-version')
  }

  get isHttp(): boolean {
    return true
  }

  get transport(): Transport {
    return this.#services.transport
  }

  get principal(): Principal | undefined {
    return this.#principal
  }

  get bodyChars(): number {
    return this.#bodyChars
  }

  /** The request that a refusal answers, once that is known. */
  get id(): RequestId | undefined {
    return this.#id
  }

  get remoteAddress(): string | undefined {
    return clientAddress(this.adapter, this.#services.trustedProxies)
  }

  /** Whose share of a limit it counts against. */
  get holder(): string {
    return this.#services.callers.holderOf(this, this.adapter.header('mcp-session-id'))
  }

  get query(): URLSearchParams {
    const { target } = this.adapter
    return new URLSearchParams(target.includes('?') ? target.slice(target.indexOf('?')) : '')
  }

  get tracker(): WorkTracker {
    return this.#services.tracker
  }

  authenticated(principal: Principal): void {
    this.#principal = principal
  }

  parsed(id: RequestId | undefined, bodyChars: number): void {
    this.#id = id
    this.#bodyChars = bodyChars
  }

  /** The request is of the modern revision, whose errors have statuses of their own. */
  useModernRules(): void {
    this.#isModern = true
  }

  checkMirroredArguments(inputSchema: Fields, args: unknown): void {
    if (this.#isModern) checkMirroredArguments(this.adapter, inputSchema, args)
  }

  /** Throws if the caller has left their share of `limits.unreadBytes` unread. */
  requireRoomToAnswer(): void {
    if (this.hasReadTooLittle) throw this.#tooMuchUnread('This request was not started.', 429)
  }

  get streams(): boolean {
    return /text\/event-stream|text\/\*|\*\/\*/i.test(this.adapter.header('accept') ?? '*/*')
  }

  get closing(): boolean {
    return this.#services.tracker.closing
  }

  /** The response as a stream of events, which starts it if need be. */
  get stream(): EventStream {
    this.#stream ??= new EventStream(this.adapter, this.headers, this.#services.keepAliveMs, this)
    return this.#stream
  }

  /** Runs a step of the HTTP rules, and answers with whatever it throws or rejects with. */
  guard(step: () => Awaitable<unknown>): void {
    attempt(step, (error) => this.refuse(error))
  }

  refuse(thrown: unknown): void {
    const error = toProtocolError(thrown, this.#services.report)
    this.#services.log?.({
      origin: this,
      outcome: 'refused',
      error: { code: error.code, status: this.#statusOf(error) },
    })
    if (this.#stream && this.id === undefined) this.#stream.end()
    else this.end(encodeError(this.id, error), error)
  }

  empty(status: number): void {
    this.adapter.respond(status, this.headers)
  }

  send(text: string, canWait?: boolean): Awaitable<void> {
    return this.hold(text, this, canWait) ? undefined : this.stream.write(messageEvent(text))
  }

  /**
   * Keeps the first messages until the end of the turn, or for `HELD_MS` while all of them can wait, and says whether it
   * kept this one. If the response has come by then they all go out as one body, with no stream to keep alive or resume;
   * if not, they are sent through `responder`.
   */
  hold(text: string, responder: Responder, canWait = false): boolean {
    if (this.#stream || this.#held === RELEASED) return false
    this.#held ??= []
    if (this.#held.push(text) === HELD_MESSAGES) this.release(responder)
    else if (canWait) this.#releaseTimer ??= setTimeout(() => this.release(responder), HELD_MS)
    else void SETTLED.then(() => this.release(responder))
    return true
  }

  release(responder: Responder): void {
    for (const text of this.#takeHeld()) responder.send(text)
  }

  end(text?: string, error?: ProtocolError): void {
    const isLarge = text !== undefined && text.length > LARGE_RESPONSE_CHARS
    if (isLarge && this.hasReadTooLittle) {
      // This one is no 429, which would invite the client to run it again.
      const refusal = this.#tooMuchUnread('This request ran, but its result was dropped.', 200)
      this.end(encodeError(this.#id, refusal), refusal)
      return
    }
    this.#write(text, error)
    if (isLarge && this.adapter.onFlushed) this.adapter.onFlushed(this.countUnread(text.length))
  }

  /** Counts bytes against the caller's share of `limits.unreadBytes`, until the returned function is called. */
  countUnread(bytes: number): () => void {
    const { holder } = this
    const { unread } = this.#services
    unread.add(holder, bytes)
    return () => unread.remove(holder, bytes)
  }

  get hasReadTooLittle(): boolean {
    const { unread } = this.#services
    return unread.isContended && !unread.admits(this.holder)
  }

  #tooMuchUnread(consequence: string, status: number): ProtocolError {
    const message = `Your share of limits.unreadBytes (${this.#services.unread.limit}) is waiting for you to read it. ${consequence}`
    return new ProtocolError(status === 429 ? ErrorCode.RateLimited : ErrorCode.InternalError, message, { status })
  }

  #write(text: string | undefined, error: ProtocolError | undefined): void {
    const held = this.#takeHeld()
    if (this.#stream) this.#stream.end(text && messageEvent(text))
    else if (held.length > 0 || text === undefined) {
      const events = (text === undefined ? held : [...held, text]).reduce((all, one) => all + messageEvent(one), '')
      this.adapter.respond(200, Object.assign(this.headers, EVENT_STREAM_HEADERS), events)
    } else {
      this.headers['content-type'] = 'application/json'
      this.adapter.respond(error ? this.#explain(error) : 200, this.headers, text)
    }
  }

  /** On the modern revision, hanging up is how a client cancels. */
  track(work: PendingWork): () => void {
    const { tracker } = this.#services
    tracker.add(work)
    // The listener lasts as long as the response, and must not keep a finished call and its request in memory.
    let tracked: PendingWork | undefined = work
    this.adapter.onHangUp(() => tracked?.cancel())
    return () => {
      if (tracked) tracker.delete(tracked)
      tracked = undefined
    }
  }

  #takeHeld(): string[] {
    const held = this.#held ?? RELEASED
    this.#held = RELEASED
    if (this.#releaseTimer) clearTimeout(this.#releaseTimer)
    return held
  }

  /** Gives an error's status, and adds the headers that go with it. */
  #explain(error: ProtocolError): number {
    const { code, status, data } = error
    const { scopeChallenge } = this.#services
    const { scopes, retryAfterMs = 1000 } = (data ?? {}) as { scopes?: string[]; retryAfterMs?: number }
    if (code === ErrorCode.InsufficientScope && scopeChallenge && Array.isArray(scopes)) {
      this.headers['www-authenticate'] = scopeChallenge(this.adapter, scopes)
    }
    if (status === 429 || status === 503) this.headers['retry-after'] = String(Math.ceil(Number(retryAfterMs) / 1000))
    if (status === 405) this.headers.allow ??= 'POST'
    return this.#statusOf(error)
  }

  #statusOf({ code, status }: ProtocolError): number {
    return status ?? (this.#isModern ? MODERN_STATUS[code] : undefined) ?? 200
  }
}
