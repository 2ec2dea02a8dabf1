import type { InputRequest } from '../protocol/input.ts'
import type { RequestId } from '../protocol/messages.ts'
import type { Principal } from '../protocol/principal.ts'
import type { ProtocolVersion } from '../protocol/revisions.ts'
import type { ClientCapabilities, Fields, Implementation, LogLevel } from '../protocol/types.ts'
import type { Awaitable } from '../runtime/awaitable.ts'
import type { Schema } from '../schema/schema.ts'
import type {
  Answer,
  ContentOf,
  FormQuestion,
  RootsAnswer,
  RootsQuestion,
  SampleAnswer,
  SampleQuestion,
  UrlQuestion,
} from './conversation/questions.ts'
import type { Notifier } from './notifications/notifier.ts'
import type { Delegate } from './request/delegate.ts'
import type { NotificationStream } from './request/stream.ts'
import type { Transport } from './request/transport.ts'
import type { Handles, Session } from './sessions/session.ts'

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
 * A handler's view of its request. Each function can be destructured. Reading who the caller is, or anything that the
 * client said, keeps the result out of public caches.
 *
 * @example
 * registry.tool('wipe', {}, async (_args, ex) => {
 *   const { action } = await ex.ask('confirm', { message: 'Delete everything?' })
 *   return action === 'accept' ? ex.once('wipe', () => wipe(ex.caller)) : 'Nothing was deleted.'
 * })
 */
export interface Exchange<out Context = unknown> {
  /** Aborts when the client cancels, when the item's `timeoutMs` runs out, or when shutdown stops waiting. */
  readonly signal: AbortSignal
  /** Calls the listener when `signal` aborts, or at once if it has. It costs far less than reading `signal` does. */
  readonly onAbort: (listener: (reason: Error) => void) => void
  /** The authenticated caller. */
  readonly principal: Principal | undefined
  /** A key for what this caller owns, the same across their tokens and distinct across tenants. Empty if anonymous. */
  readonly caller: string
  /** The caller's tenant, by the registry's `namespace` option. */
  readonly tenant: string | undefined
  /** Whom limits count: the principal, else the remote address, else the session. */
  readonly rateKey: string
  /** What the registry's `context` option made for this request. */
  readonly context: Context
  /** In a resource's handler, the URI that is being read, without the prefix of any mount. */
  readonly uri: string | undefined
  /** The query of the endpoint's URL, as in `/mcp?resources=tool`. It is empty where there is no HTTP. */
  readonly query: URLSearchParams
  /** The revision of the protocol that the client speaks. */
  readonly revision: ProtocolVersion
  /** What the client says that it can do. */
  readonly clientCapabilities: ClientCapabilities
  /** What the client says it is. Nothing vouches for that. */
  readonly clientInfo: Implementation | undefined
  /** The request's JSON-RPC id. */
  readonly requestId: RequestId
  /** The request's `_meta`. */
  readonly meta: Fields
  /** The values of a legacy client's session. The modern revision has no sessions: use `handles`. */
  readonly session: Session | undefined
  /** Names the legacy session, or else the stdio or in-process connection. A modern request over HTTP has neither. */
  readonly connectionId: string | undefined
  /** The endpoint or connection that the request came in by. */
  readonly transport: Transport
  /** Sessions that the client names itself, on any revision. */
  readonly handles: Handles
  /** Like `registry.notify`, for the caller's tenant alone. */
  readonly notify: Notifier
  /** Reports progress, if the client asked for it. A value that does not rise is dropped. Await it to let a slow client keep up. */
  readonly progress: (progress: number, total?: number, message?: string) => Awaitable<void>
  /** Sends a log message, if the client asked for this level. Await it to let a slow client keep up. */
  readonly log: (level: LogLevel, data: unknown, logger?: string) => Awaitable<void>
  /** Asks the person, with a form or by sending them to a URL. Only `action: 'accept'` is consent. */
  readonly ask: Ask
  /** Asks the client's model. */
  readonly sample: (key: string, question: SampleQuestion) => Promise<SampleAnswer>
  /** Asks which folders the client is working in. */
  readonly roots: (key: string, question?: RootsQuestion) => Promise<RootsAnswer>
  /** For proxies: puts another server's question to the client as it is, and gives the answer without checking it. */
  readonly forward: (key: string, question: InputRequest) => Promise<Fields>
  /** 0 in a call's first run, and above that when the handler runs again for an answer. */
  readonly round: number
  /** The lowest level of log message that the client wants, or `undefined` if it wants none. */
  readonly logLevel: LogLevel | undefined
  /** Runs a step once, however often questions make the handler run. Its result is passed through JSON. */
  readonly once: <T>(key: string, step: () => T | PromiseLike<T>) => Promise<AfterJson<T>>
  /** Registers clean-up for when the handler is done, whatever its outcome. The last registered runs first. */
  readonly defer: (cleanUp: () => unknown) => void
  /** Calls the listener when a legacy client's session ends or expires. Gives the function that removes it. */
  readonly onSessionEnd: (listener: () => unknown) => () => void
  /** In a resource's `subscribe`: calls the listener when that subscription ends, or fails to start. */
  readonly onUnsubscribe: (listener: () => unknown) => void
  /** Hands an error to `onError` without failing the request, and gives its id. */
  readonly report: (error: unknown) => string
  /** Frees the connection during a long call, on revisions whose clients come back for the rest. Elsewhere it does nothing. */
  readonly disconnect: () => void
  /** For extensions: answers the request with `result` now, while the handler goes on and reports to `delegate`. */
  readonly detach: (result: object, delegate: Delegate) => Promise<void>
  /**
   * For extensions: return what this gives from a method, and its request stays open for the notifications that `start`
   * sends. It then counts against `limits.streams` and not as a running call, and does not hold up shutdown.
   */
  readonly openStream: (start: (stream: NotificationStream) => unknown) => object
}
