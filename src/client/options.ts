import type { ElicitParams, ElicitResult, Root, SampleParams, SampleResult } from '../protocol/input.ts'
import type { JsonRpcMessage } from '../protocol/messages.ts'
import type { ProtocolVersion } from '../protocol/revisions.ts'
import type { ClientCapabilities, Fields, Implementation, LogLevel, LogMessage, Progress } from '../protocol/types.ts'
import type { Awaitable } from '../runtime/awaitable.ts'
import type { ClientAuth } from './client-auth.ts'

/** Comes with a question. The signal aborts when its answer is no longer wanted. */
export interface AskContext {
  signal: AbortSignal
}

/** One message between client and server. */
export interface Traffic {
  direction: 'sent' | 'received'
  message: JsonRpcMessage
}

/** What can be set for a whole client, and again for one call. */
interface SharedOptions {
  /** Puts the server's question to the person. Legacy servers ask only if the client itself has this handler. */
  onAsk?: (params: ElicitParams, context: AskContext) => Awaitable<ElicitResult>
  onLog?: (message: LogMessage) => void
  /** How long the server may stay silent; progress starts it anew. Default: one minute. */
  timeoutMs?: number
  /** How long a call may take in all, not counting the person's time. Default: ten minutes, or `timeoutMs` if longer. */
  totalTimeoutMs?: number
  /** `false` asks the server even where an earlier result is still fresh by its `ttlMs`. */
  cache?: boolean
}

export interface CallOptions extends SharedOptions {
  /** Cancels the call, which then rejects with the signal's reason. */
  signal?: AbortSignal
  onProgress?: (progress: Progress) => void
  /** Further fields for the request's `_meta`. */
  meta?: Fields
  /** Has `request` refuse unless the client has the extension `id`. The refusal calls it by `name`. */
  needs?: { id: string; name: string }
}

/** What an extension tells the server, and what it has the client accept. */
export interface ExtensionDeclaration {
  /** Declared, with `settings`, in `capabilities.extensions`. */
  id?: string
  settings?: Fields
  /** Legacy servers are not told of it. */
  modernOnly?: boolean
  /** The parameter that `Mcp-Name` repeats, by method. */
  nameParams?: Record<string, string>
  /** Further values of `resultType` that are accepted. */
  resultTypes?: string[]
}

/** A client's options as its parts read them. Only `Client` itself runs an extension's `around`. */
export interface Settings extends SharedOptions {
  /** The one revision to speak. Left out, the newest that the server knows is negotiated. */
  protocolVersion?: ProtocolVersion
  info?: Implementation
  /** Sent with every HTTP request, and only to the target's origin. */
  headers?: Record<string, string | undefined> | Iterable<readonly [string, string]>
  /** A bearer token, or a function that gives the current one. */
  token?: string | (() => Awaitable<string>)
  auth?: ClientAuth
  /** Makes every HTTP request, in place of the runtime's own means. */
  fetch?: typeof fetch
  onSample?: (params: SampleParams, context: AskContext) => Awaitable<SampleResult>
  roots?: readonly Root[] | ((context: AskContext) => Awaitable<readonly Root[]>)
  /** Refines what the handlers declare, as in `{ sampling: { tools: {} } }` or `{ elicitation: { form: {} } }`. */
  capabilities?: ClientCapabilities
  /** The least severe level that `onLog` gets. Default: `info`. */
  logLevel?: LogLevel
  /** The largest message that is taken from the server. Default: 16 MiB. */
  messageBytes?: number
  /** Gets faults that belong to no call, such as a stray line on a server's stdout. Default: `console.error`. */
  onError?: (error: Error) => void
  onTraffic?: (traffic: Traffic) => void
  extensions?: readonly ExtensionDeclaration[]
}
