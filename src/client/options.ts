import type { ElicitParams, ElicitResult, Root, SampleParams, SampleResult } from '../protocol/input.ts'
import type { JsonRpcMessage, JsonRpcNotification } from '../protocol/messages.ts'
import type { ProtocolVersion } from '../protocol/revisions.ts'
import type { ClientCapabilities, Fields, Implementation, LogLevel, LogMessage, Progress } from '../protocol/types.ts'
import type { Awaitable } from '../runtime/awaitable.ts'
import type { OptionNames } from '../runtime/options.ts'
import type { ClientAuth } from './client-auth.ts'

/** Comes with a question. The signal aborts when its answer is no longer wanted. */
export interface AskContext {
  signal: AbortSignal
}

/** A request that the server makes of the client, such as `elicitation/create`. */
export interface ServerRequest {
  method: string
  params: Fields
}

/** One message between client and server. */
export interface Traffic {
  direction: 'sent' | 'received'
  message: JsonRpcMessage
}

/** What can be set for a whole client, and again for one call. */
interface SharedOptions {
  /** Puts the server's question to the person. Legacy servers ask only if the client itself has this handler. */
  onAsk?: ((params: ElicitParams, context: AskContext) => Awaitable<ElicitResult>) | undefined
  /**
   * Answers, unchecked, whatever the server asks that no other handler takes. A `ProtocolError` that it throws goes to
   * a legacy server as the answer. The client declares only the `capabilities` that it is given for this handler.
   */
  onRequest?: ((request: ServerRequest, context: AskContext) => Awaitable<object>) | undefined
  onLog?: ((message: LogMessage) => void) | undefined
  /** The least severe level that `onLog` gets. Default: `info`. */
  logLevel?: LogLevel | undefined
  /** How long the server may stay silent; progress starts it anew. Default: one minute. */
  timeoutMs?: number | undefined
  /** How long a call may take in all, not counting the person's time. Default: ten minutes, or `timeoutMs` if longer. */
  totalTimeoutMs?: number | undefined
  /** `false` asks the server even where an earlier result is still fresh by its `ttlMs`. */
  cache?: boolean | undefined
}

interface BuiltInCallOptions extends SharedOptions {
  /** Cancels the call, which then rejects with the signal's reason. */
  signal?: AbortSignal | undefined
  onProgress?: ((progress: Progress) => void) | undefined
  /** Gets the notifications that a streaming method sends on a modern request. Each starts `timeoutMs` anew. */
  onNotification?: ((notification: JsonRpcNotification) => void) | undefined
  /** The schema of `arguments`, which says what is repeated in headers. Default: the tool's, from `listTools()`. */
  inputSchema?: Fields | undefined
  /** Further fields for the request's `_meta`. */
  meta?: Fields | undefined
  /** Has `request` refuse unless the client has the extension `id`. The refusal calls it by `name`. */
  needs?: { id: string; name: string } | undefined
}

/** The options of one call. An extension adds its own by declaration merging, and names them in `callOptions`. */
export interface CallOptions extends BuiltInCallOptions {}

/** The options of `client.complete`. */
export interface CompleteOptions extends CallOptions {
  /** The other arguments, as far as they are filled in. */
  arguments?: Record<string, string | number | bigint | boolean | undefined> | undefined
}

/** The options of `client.forward`. */
export interface ForwardOptions extends Omit<BuiltInCallOptions, 'onAsk' | 'cache' | 'needs'> {
  /** What this request declares on the modern revision, exactly as given. Default: what the client declares. */
  capabilities?: ClientCapabilities | undefined
  /** The bearer token of this request alone. Default: the client's. */
  token?: string | undefined
  /** Is given the function that cancels the request. Passing `ex.onAbort` costs less than passing `ex.signal`. */
  onAbort?: ((cancel: (reason: unknown) => void) => void) | undefined
}

/** What an extension tells the server, and what it has the client accept. */
export interface ExtensionDeclaration {
  /** Declared, with `settings`, in `capabilities.extensions`. */
  id?: string | undefined
  settings?: Fields | undefined
  /** Legacy servers are not told of it. */
  modernOnly?: boolean | undefined
  /** The parameter that `Mcp-Name` repeats, by method. */
  nameParams?: Record<string, string> | undefined
  /** Further values of `resultType` that are accepted. */
  resultTypes?: string[] | undefined
  /** The names of the options that it adds to a call. */
  callOptions?: string[] | undefined
}

/** A client's options as its parts read them. Only `Client` itself runs an extension's `around`. */
export interface Settings extends SharedOptions {
  /** The one revision to speak. Left out, the newest that the server knows is negotiated. */
  protocolVersion?: ProtocolVersion | undefined
  info?: Implementation | undefined
  /** Sent with every HTTP request, and only to the target's origin. */
  headers?: Record<string, string | undefined> | Iterable<readonly [string, string]> | undefined
  /** A bearer token, or a function that gives the current one. */
  token?: string | (() => Awaitable<string>) | undefined
  auth?: ClientAuth | undefined
  /** Makes every HTTP request, in place of the runtime's own means. */
  fetch?: typeof fetch | undefined
  onSample?: ((params: SampleParams, context: AskContext) => Awaitable<SampleResult>) | undefined
  roots?: readonly Root[] | ((context: AskContext) => Awaitable<readonly Root[]>) | undefined
  /** Refines what the handlers declare, as in `{ sampling: { tools: {} } }` or `{ elicitation: { form: {} } }`. */
  capabilities?: ClientCapabilities | undefined
  /** The largest message that is taken from the server. Default: 16 MiB. */
  messageBytes?: number | undefined
  /** Gets faults that belong to no call, such as a stray line on a server's stdout. Default: `console.error`. */
  onError?: ((error: Error) => void) | undefined
  /** Called when a connection ends: the program exits, the session is lost, or the client is closed. */
  onDisconnect?: ((reason: Error) => void) | undefined
  onTraffic?: ((traffic: Traffic) => void) | undefined
  extensions?: readonly ExtensionDeclaration[] | undefined
}

const TIMEOUTS = { timeoutMs: true, totalTimeoutMs: true } as const
const HANDLERS = { onRequest: true, onLog: true, logLevel: true } as const
const SHARED: OptionNames<SharedOptions> = { ...TIMEOUTS, ...HANDLERS, onAsk: true, cache: true }
const PER_CALL = { signal: true, onProgress: true, onNotification: true, inputSchema: true, meta: true } as const

export const SIGNAL_OPTION: OptionNames<Pick<CallOptions, 'signal'>> = { signal: true }
export const CALL_OPTIONS: OptionNames<BuiltInCallOptions> = { ...PER_CALL, ...SHARED, needs: true }
export const FORWARD_OPTIONS: OptionNames<ForwardOptions> = {
  ...PER_CALL,
  ...TIMEOUTS,
  ...HANDLERS,
  capabilities: true,
  token: true,
  onAbort: true,
}
export const CLIENT_OPTIONS: OptionNames<Settings> = {
  ...SHARED,
  protocolVersion: true,
  info: true,
  headers: true,
  token: true,
  auth: true,
  fetch: true,
  onSample: true,
  roots: true,
  capabilities: true,
  messageBytes: true,
  onError: true,
  onDisconnect: true,
  onTraffic: true,
  extensions: true,
}
