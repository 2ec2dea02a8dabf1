import { isObject, isRequestId, type RequestId } from '../../protocol/messages.ts'
import type { Principal } from '../../protocol/principal.ts'
import type { ProtocolVersion } from '../../protocol/revisions.ts'
import {
  type ClientCapabilities,
  type Fields,
  type Implementation,
  LOG_LEVELS,
  RELATED_REQUEST,
} from '../../protocol/types.ts'
import { type Awaitable, adopt, andThen, attempt } from '../../runtime/awaitable.ts'
import { forwarded } from '../conversation/forwarded.ts'
import { elicitation, type FormQuestion, rootsListing, sampling, type UrlQuestion } from '../conversation/questions.ts'
import type { Exchange } from '../exchange.ts'
import type { Answered, Observed, Operation } from '../hooks.ts'
import { Notifier } from '../notifications/notifier.ts'
import { Unsubscribing } from '../notifications/unsubscribing.ts'
import type { Scope, ScopedExchange } from '../scope.ts'
import type { Callers } from '../sessions/callers.ts'
import { type Handles, handlesOf, Session } from '../sessions/session.ts'
import type { ClientContext } from './client-context.ts'
import type { Outcome } from './outcome.ts'
import type { ServerRequest } from './request.ts'
import type { Transport } from './transport.ts'

/** The exchange of one request in one registry. Each member is made when it is read, so an unused one costs nothing. */
export class RequestExchange implements ScopedExchange {
  readonly #request: ServerRequest
  readonly #callers: Callers
  readonly #scope: Scope
  readonly #outer: ScopedExchange | undefined
  #context: unknown
  #uri: string | undefined

  constructor(request: ServerRequest, callers: Callers, scope: Scope, outer?: ScopedExchange) {
    this.#request = request
    this.#callers = callers
    this.#scope = scope
    this.#outer = outer
  }

  get signal(): AbortSignal {
    return this.#request.cancellation.signal
  }

  get onAbort(): Exchange['onAbort'] {
    return (listener) =>
      this.#request.cancellation.onAbort((reason) => attempt<unknown>(() => listener(reason), this.report))
  }

  get principal(): Principal | undefined {
    return this.#personalClient().origin.principal
  }

  get caller(): string {
    return this.#callers.keyOf(this.principal)
  }

  get tenant(): string | undefined {
    return this.#callers.tenantOf(this.principal)
  }

  get rateKey(): string {
    this.#request.limitCaching('personal')
    return this.#request.rateKey
  }

  get context(): unknown {
    return this.#context
  }

  get uri(): string | undefined {
    return this.#uri
  }

  get query(): URLSearchParams {
    return this.#personalClient().origin.query ?? new URLSearchParams()
  }

  get revision(): ProtocolVersion {
    return this.#request.client.revision.version
  }

  get clientCapabilities(): ClientCapabilities {
    return this.#personalClient().capabilities
  }

  get clientInfo(): Implementation | undefined {
    return this.#personalClient().info
  }

  get requestId(): RequestId {
    this.#request.limitCaching('personal')
    return this.#request.id
  }

  get meta(): Fields {
    this.#request.limitCaching('personal')
    return isObject(this.rawMeta) ? this.rawMeta : {}
  }

  get session(): Session | undefined {
    const { legacy } = this.#request.client
    return legacy && new Session(legacy.session)
  }

  get connectionId(): string | undefined {
    const { legacy, origin } = this.#personalClient()
    return legacy?.session.id ?? origin.connectionId
  }

  get transport(): Transport {
    return this.#request.client.origin.transport
  }

  get handles(): Handles {
    return handlesOf(this.#request.storage, this.caller, this.#request.rateKey)
  }

  get notify(): Notifier {
    const tenant = this.#callers.tenantOf(this.#request.client.origin.principal) ?? null
    return new Notifier(this.#scope.announcer, this.#callers.hasTenants ? { namespace: tenant } : undefined)
  }

  get progress(): Exchange['progress'] {
    return (progress, total, message) => {
      const request = this.#request
      if (!Number.isFinite(progress) || !(total === undefined || Number.isFinite(total))) {
        throw new TypeError('ex.progress takes a number, and optionally a total and a message.')
      }
      const progressToken = (this.rawMeta as Fields | undefined)?.progressToken
      if (!(request.delegate || isRequestId(progressToken)) || !request.advanceTo(progress)) return
      if (!request.client.revision.progressMessage) message = undefined
      return request.notify('notifications/progress', { progressToken, progress, total, message })
    }
  }

  get log(): Exchange['log'] {
    return (level, data, logger) => {
      const severity = LOG_LEVELS.indexOf(level)
      if (severity < 0) throw new TypeError(`ex.log takes a level first: one of ${LOG_LEVELS.join(', ')}.`)
      const wanted = this.#request.client.logLevel
      if (wanted === undefined || severity < LOG_LEVELS.indexOf(wanted)) return
      const _meta = { [RELATED_REQUEST]: this.#request.id }
      const sent = data instanceof Error ? String(data) : data
      return this.#request.notify('notifications/message', { level, logger, data: sent ?? null, _meta })
    }
  }

  get ask(): Exchange['ask'] {
    return ((key: string, question: FormQuestion | UrlQuestion) =>
      this.#request.conversation.ask(key, elicitation(key, question))) as Exchange['ask']
  }

  get sample(): Exchange['sample'] {
    return (key, question) => this.#request.conversation.ask(key, sampling(key, question))
  }

  get roots(): Exchange['roots'] {
    return (key, question = {}) => this.#request.conversation.ask(key, rootsListing(question))
  }

  get forward(): Exchange['forward'] {
    const request = this.#request
    return (key, question) => request.conversation.ask(key, forwarded(key, question, request.client.revision))
  }

  get round(): number {
    return this.#request.round
  }

  get logLevel(): Exchange['logLevel'] {
    return this.#request.client.logLevel
  }

  get once(): Exchange['once'] {
    return (key, step) => this.#request.conversation.once(key, step) as Promise<never>
  }

  get defer(): Exchange['defer'] {
    return (cleanUp) => this.#request.defer(cleanUp)
  }

  get onSessionEnd(): Exchange['onSessionEnd'] {
    return (listener) => this.#request.client.legacy?.onEnd(listener) ?? (() => undefined)
  }

  get onUnsubscribe(): Exchange['onUnsubscribe'] {
    return (listener) => Unsubscribing.of(this.#request).add(listener)
  }

  get report(): Exchange['report'] {
    return (error) => this.#request.report(error)
  }

  get disconnect(): Exchange['disconnect'] {
    return () => this.#request.responder?.disconnect?.()
  }

  get detach(): Exchange['detach'] {
    return (result, delegate) => this.#request.detach(result, delegate)
  }

  get openStream(): Exchange['openStream'] {
    return (start) => this.#request.openStream(start)
  }

  // What follows is for the catalog, and is described in `ScopedExchange`.

  get scope(): Scope {
    return this.#scope
  }

  get outer(): ScopedExchange | undefined {
    return this.#outer
  }

  get rawMeta(): unknown {
    return this.#request.params._meta
  }

  fork(scope?: Scope): RequestExchange {
    const ex = new RequestExchange(this.#request, this.#callers, scope ?? this.#scope, scope ? this : this.#outer)
    ex.#context = this.#context
    return ex
  }

  makeContext(): Awaitable<void> {
    return andThen(adopt(this.#scope.hooks.context?.(this as Exchange as Exchange<undefined>)), (context) => {
      this.#context = context
    })
  }

  reading(uri: string): RequestExchange {
    const ex = this.#uri === undefined ? this : this.fork()
    ex.#uri = uri
    return ex
  }

  callHandler(handler: (args: never, ex: never) => unknown, args: Fields, timeoutMs?: number): Awaitable<unknown> {
    this.#request.enterHandler()
    const value = adopt(handler(args as never, this as never))
    if (timeoutMs !== undefined && value instanceof Promise) this.#request.limitTime(value, timeoutMs)
    return value
  }

  passLimit(limit: object, count: () => void): void {
    this.#request.passLimit(limit, count)
  }

  get neededScopes(): readonly string[] | undefined {
    return this.#request.neededScopes
  }

  noteScopes(scopes: readonly string[]): void {
    this.#request.noteScopes(scopes)
  }

  preventCaching(): void {
    this.#request.limitCaching('none')
  }

  describe({ method, params }: Operation, item: string | undefined): Observed {
    const { origin, revision, legacy } = this.#request.client
    const { principal, isHttp } = origin
    return {
      id: this.#request.id,
      method,
      params,
      isKnown: true,
      item,
      revision: revision.version,
      principal,
      sessionId: legacy?.session.id,
      isHttp,
    }
  }

  onAnswer(listener: (answer: Answered) => void): void {
    this.#request.onAnswer((outcome) => attempt<unknown>(() => adopt(listener(toAnswered(outcome))), this.report))
  }

  /** The client, for a member whose value may make the result differ from one caller to the next. */
  #personalClient(): ClientContext {
    this.#request.limitCaching('personal')
    return this.#request.client
  }
}

function toAnswered(outcome: Outcome | undefined): Answered {
  if (!outcome) return {}
  return outcome.error
    ? { error: outcome.error.toJSON() }
    : { json: outcome.json, isError: outcome.result.isError === true }
}
