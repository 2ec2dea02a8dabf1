import { isObject, isRequestId, type RequestId } from '../protocol/messages.ts'
import type { Principal } from '../protocol/principal.ts'
import type { ProtocolVersion } from '../protocol/revisions.ts'
import {
  type ClientCapabilities,
  type Fields,
  type Implementation,
  LOG_LEVELS,
  type LogLevel,
  RELATED_REQUEST,
} from '../protocol/types.ts'
import type { Awaitable } from '../runtime/awaitable.ts'
import type { Schema } from '../schema/schema.ts'
import type { Call } from './call.ts'
import { conversationOf } from './conversation/conversation.ts'
import {
  type Answer,
  type ContentOf,
  elicitation,
  type FormQuestion,
  type RootsAnswer,
  type RootsQuestion,
  rootsListing,
  type SampleAnswer,
  type SampleQuestion,
  sampling,
  type UrlQuestion,
} from './conversation/questions.ts'
import type { Delegate } from './delegate.ts'
import { Notifier } from './notifications/notifier.ts'
import { type Handles, handlesOf, Session } from './session.ts'

/** A value's type once it has been through JSON, which makes a `Date` a string and drops methods. */
type AfterJson<T> = T extends { toJSON(): infer Json }
  ? Json
  : T extends string | number
    ? T
    : T extends (...args: never) => unknown
      ? undefined
      : T extends readonly (infer Entry)[]
        ? Entry[] extends T
          ? AfterJson<Entry>[]
          : { [Key in keyof T]: AfterJson<T[Key]> }
        : T extends object
          ? { [Key in keyof T]: AfterJson<T[Key]> }
          : T

interface Ask {
  <S extends Schema | undefined = undefined>(key: string, question: FormQuestion<S>): Promise<Answer<ContentOf<S>>>
  (key: string, question: UrlQuestion): Promise<Answer<undefined>>
}

/**
 * A handler's view of its request. Each member is made when it is read, so an unused one costs nothing, and each
 * function can be destructured.
 */
export class Exchange<out Context = unknown> {
  readonly #call: Call

  constructor(call: Call) {
    this.#call = call
  }

  /** Aborts when the client cancels, or when the server stops waiting at shutdown. */
  get signal(): AbortSignal {
    return this.#call.signal
  }

  /** The authenticated caller. Reading it keeps the result out of public caches. */
  get principal(): Principal | undefined {
    return this.#personal().principal
  }

  /** A key for what this caller owns, the same across their tokens and distinct across tenants. Empty if anonymous. */
  get caller(): string {
    return this.#personal().caller
  }

  /** Whom rate limits count: the principal, else the session, else the remote address. */
  get rateKey(): string {
    return this.#call.rateKey
  }

  /** What the registry's `context` option made for this request. */
  get context(): Context {
    return this.#call.context as Context
  }

  get revision(): ProtocolVersion {
    return this.#call.peer.revision.version
  }

  get clientCapabilities(): ClientCapabilities {
    return this.#personal().peer.capabilities
  }

  /** What the client says it is. Nothing vouches for that. */
  get clientInfo(): Implementation | undefined {
    return this.#personal().peer.info
  }

  get requestId(): RequestId {
    return this.#call.id
  }

  /** The request's `_meta`. */
  get meta(): Fields {
    const meta = this.#personal().params._meta
    return isObject(meta) ? meta : {}
  }

  /** The values of a legacy client's session. The modern revision has no sessions: use `handles`. */
  get session(): Session | undefined {
    const { session } = this.#call.peer
    return session && new Session(session as never)
  }

  get handles(): Handles {
    return handlesOf(this.#call.core.storage, this.caller)
  }

  /** Like `registry.notify`, for the caller's tenant alone. */
  get notify(): Notifier {
    const { core, principal } = this.#call
    return new Notifier(core, core.options.namespace && { namespace: core.namespaceOf(principal) ?? null })
  }

  /** Reports progress, if the client asked for it. A value that does not rise is dropped. Await it to let a slow client keep up. */
  get progress(): (progress: number, total?: number, message?: string) => Awaitable<void> {
    return (progress, total, message) => {
      const call = this.#call
      if (!Number.isFinite(progress) || !(total === undefined || Number.isFinite(total))) {
        throw new TypeError('ex.progress takes a number, and optionally a total and a message.')
      }
      const progressToken = (call.params._meta as Fields | undefined)?.progressToken
      if (progress <= call.lastProgress || !(call.delegate || isRequestId(progressToken))) return
      call.lastProgress = progress
      if (!call.peer.revision.progressMessage) message = undefined
      return call.notify('notifications/progress', { progressToken, progress, total, message })
    }
  }

  /** Sends a log message, if the client asked for this level. Await it to let a slow client keep up. */
  get log(): (level: LogLevel, data: unknown, logger?: string) => Awaitable<void> {
    return (level, data, logger) => {
      const severity = LOG_LEVELS.indexOf(level)
      if (severity < 0) throw new TypeError(`ex.log takes a level first: one of ${LOG_LEVELS.join(', ')}.`)
      const wanted = this.#call.peer.logLevel
      if (wanted === undefined || severity < LOG_LEVELS.indexOf(wanted)) return
      const _meta = { [RELATED_REQUEST]: this.#call.id }
      const sent = data instanceof Error ? String(data) : data
      return this.#call.notify('notifications/message', { level, logger, data: sent ?? null, _meta })
    }
  }

  /** Asks the person, with a form or by sending them to a URL. Only `action: 'accept'` is consent. */
  get ask(): Ask {
    return ((key: string, question: FormQuestion | UrlQuestion) =>
      conversationOf(this.#call).ask(key, elicitation(key, question))) as Ask
  }

  /** Asks the client's model. */
  get sample(): (key: string, question: SampleQuestion) => Promise<SampleAnswer> {
    return (key, question) => conversationOf(this.#call).ask(key, sampling(key, question))
  }

  /** Asks which folders the client is working in. */
  get roots(): (key: string, question?: RootsQuestion) => Promise<RootsAnswer> {
    return (key, question = {}) => conversationOf(this.#call).ask(key, rootsListing(question))
  }

  /** Runs a step once, however often questions make the handler run. Its result is passed through JSON. */
  get once(): <T>(key: string, step: () => T | PromiseLike<T>) => Promise<AfterJson<T>> {
    return (key, step) => conversationOf(this.#call).once(key, step) as Promise<never>
  }

  /** Registers clean-up for when the handler is done, whatever its outcome. The last registered runs first. */
  get defer(): (cleanUp: () => unknown) => void {
    return (cleanUp) => this.#call.defer(cleanUp)
  }

  /** Hands an error to `onError` without failing the request, and gives its id. */
  get report(): (error: unknown) => string {
    return (error) => this.#call.core.report(error, this.#call.method)
  }

  /** Frees the connection during a long call, on revisions whose clients come back for the rest. Elsewhere it does nothing. */
  get disconnect(): () => void {
    return () => this.#call.reply?.disconnect?.()
  }

  /** For extensions: answers the request with `result` now, while the handler goes on and reports to `delegate`. */
  get detach(): (result: object, delegate: Delegate) => Promise<void> {
    return (result, delegate) => this.#call.detach(result, delegate)
  }

  #personal(): Call {
    this.#call.personal = true
    return this.#call
  }
}
