import { ErrorCode, type ProtocolError } from '../protocol/errors.ts'
import { encodeError, type RequestId } from '../protocol/messages.ts'
import type { Principal } from '../protocol/principal.ts'
import { messageEvent } from '../protocol/sse.ts'
import { type Awaitable, attempt } from '../runtime/awaitable.ts'
import type { Core } from '../server/core.ts'
import { toProtocolError } from '../server/outcome.ts'
import type { Sender } from '../server/peer.ts'
import type { Reply, Running, Work } from '../server/reply.ts'
import type { Uploads } from './body.ts'
import { EVENT_STREAM_HEADERS, EventStream } from './event-stream.ts'
import type { Gate } from './gate.ts'
import type { HttpHeaders, HttpShell } from './shell.ts'

/** What all the requests to one endpoint share. */
export interface Site {
  readonly core: Core
  readonly running: Running
  readonly uploads: Uploads
  readonly gate: Gate | undefined
  readonly publicUrl: URL | undefined
  readonly keepAliveMs: number
}

/** Legacy errors go out with 200, since a 404 there means that the session has ended. */
const MODERN_STATUS: Partial<Record<number, number>> = {
  [ErrorCode.MethodNotFound]: 404,
  [ErrorCode.HeaderMismatch]: 400,
  [ErrorCode.MissingCapability]: 400,
  [ErrorCode.UnsupportedVersion]: 400,
}

const HELD_MESSAGES = 16
const RELEASED: string[] = []
const SETTLED = Promise.resolve()

/** One HTTP request, who sent it, and its response: JSON until there is something to stream. */
export class Visit implements Sender, Reply {
  readonly site: Site
  readonly shell: HttpShell
  /** What every response to this request carries. */
  readonly headers: HttpHeaders = {}
  /** Its `MCP-Protocol-Version` header. */
  readonly version: string | undefined
  principal: Principal | undefined
  modern = false
  bodyChars = 0
  /** The request that a refusal answers, once that is known. */
  id: RequestId | undefined
  #stream: EventStream | undefined
  #held: string[] | undefined

  constructor(site: Site, shell: HttpShell) {
    this.site = site
    this.shell = shell
    this.version = shell.header('mcp-protocol-version')
  }

  get remoteAddress(): string | undefined {
    return this.shell.remoteAddress
  }

  get streams(): boolean {
    return /text\/event-stream|text\/\*|\*\/\*/i.test(this.shell.header('accept') ?? '*/*')
  }

  get closing(): boolean {
    return this.site.running.closing
  }

  /** The response as a stream of events, which starts it if need be. */
  get stream(): EventStream {
    this.#stream ??= new EventStream(this.shell, this.headers, this.site.keepAliveMs)
    return this.#stream
  }

  /** Runs a step of the HTTP rules, and answers with whatever it throws or rejects with. */
  guard(step: () => Awaitable<unknown>): void {
    attempt(step, (error) => this.refuse(error))
  }

  refuse(thrown: unknown): void {
    const error = toProtocolError(thrown, this.site.core)
    if (this.#stream && this.id === undefined) this.#stream.end()
    else this.end(encodeError(this.id, error), error)
  }

  empty(status: number): void {
    this.shell.respond(status, this.headers)
  }

  send(text: string): Awaitable<void> {
    return this.hold(text, this) ? undefined : this.stream.write(messageEvent(text))
  }

  /**
   * Keeps the first messages until the end of the turn, and says whether it kept this one. If the response has come by
   * then they all go out as one body, with no stream to keep alive or resume; if not, they are sent through `reply`.
   */
  hold(text: string, reply: Reply): boolean {
    if (this.#stream || this.#held === RELEASED) return false
    if (!this.#held) {
      this.#held = []
      void SETTLED.then(() => this.release(reply))
    }
    if (this.#held.push(text) === HELD_MESSAGES) this.release(reply)
    return true
  }

  release(reply: Reply): void {
    for (const text of this.#takeHeld()) reply.send(text)
  }

  end(text?: string, error?: ProtocolError): void {
    const held = this.#takeHeld()
    if (this.#stream) this.#stream.end(text && messageEvent(text))
    else if (held.length > 0 || text === undefined) {
      const events = (text === undefined ? held : [...held, text]).reduce((all, one) => all + messageEvent(one), '')
      this.shell.respond(200, Object.assign(this.headers, EVENT_STREAM_HEADERS), events)
    } else {
      this.headers['content-type'] = 'application/json'
      this.shell.respond(error ? this.#explain(error) : 200, this.headers, text)
    }
  }

  /** On the modern revision, hanging up is how a client cancels. */
  track(work: Work): () => void {
    const { running } = this.site
    running.add(work)
    // The listener lasts as long as the response, and must not keep a finished call and its request in memory.
    let tracked: Work | undefined = work
    this.shell.onHangUp(() => tracked?.cancel())
    return () => {
      if (tracked) running.delete(tracked)
      tracked = undefined
    }
  }

  #takeHeld(): string[] {
    const held = this.#held ?? RELEASED
    this.#held = RELEASED
    return held
  }

  /** Gives an error's status, and adds the headers that go with it. */
  #explain({ code, status, data }: ProtocolError): number {
    const { gate } = this.site
    const { scopes, retryAfterMs = 1000 } = (data ?? {}) as { scopes?: string[]; retryAfterMs?: number }
    if (code === ErrorCode.InsufficientScope && gate && scopes) {
      this.headers['www-authenticate'] = gate.scopeChallenge(this.shell, scopes)
    }
    if (status === 429 || status === 503) this.headers['retry-after'] = String(Math.ceil(retryAfterMs / 1000))
    if (status === 405) this.headers.allow ??= 'POST'
    return status ?? (this.modern ? MODERN_STATUS[code] : undefined) ?? 200
  }
}
