import type { InputRequest } from '../protocol/input.ts'
import type { Revision } from '../protocol/revisions.ts'
import type { Fields, Progress, Result } from '../protocol/types.ts'
import { answerAll } from './answers.ts'
import type { Connector } from './connection/connector.ts'
import { callListener, clientClosed } from './errors.ts'
import { NO_TIMEOUTS } from './operations/operation.ts'
import type { Operations } from './operations/operations.ts'
import type { CallOptions, Settings } from './options.ts'

/** A request as a client extension sees it, before it is sent. */
export interface ClientRequest {
  method: string
  params: Fields
}

/** What an extension can do on behalf of the call that it wraps. */
export interface CallContext {
  options: CallOptions
  /** The target, if it is a URL. */
  url: URL | undefined
  /** Waits so long, or only for `until`. Rejects as soon as the call's signal aborts or the client closes. */
  sleep(ms: number, until?: Promise<void>): Promise<void>
  /** Tells the call's `onProgress`. What that throws goes to the client's `onError`. */
  progress(progress: Progress): void
  /** Puts questions to the call's handlers, and resolves to `inputResponses`. Aborting `signal` withdraws them. */
  answer(inputRequests: Record<string, InputRequest>, signal?: AbortSignal): Promise<Fields>
}

type Next = (request?: ClientRequest) => Promise<Result & Fields>

export interface Around<Context> {
  /** Runs around each request once the client is connected. Each `next` has time-outs of its own. */
  around?: ((request: ClientRequest, next: Next, context: Context) => Promise<Result>) | undefined
}

export function contextOf(
  method: string,
  options: CallOptions,
  settings: Settings,
  operations: Operations,
  connector: Connector,
): CallContext {
  return {
    options,
    url: connector.endpoint?.url,
    async sleep(ms, until) {
      if (connector.isClosed) throw clientClosed()
      await operations.run(method, { ...NO_TIMEOUTS, signal: options.signal }, (pause) => pause.sleep(ms, until))
    },
    progress: (progress) => callListener(settings, options.onProgress, progress),
    answer: (inputRequests, signal) =>
      operations.run(method, options, (operation) => {
        signal?.throwIfAborted()
        signal?.addEventListener('abort', () => operation.fail(signal.reason), { signal: operation.signal })
        return answerAll(inputRequests, operation, settings, connector.connection?.revision as Revision)
      }),
  }
}

/** Sends a request through each extension's `around`, the first one outermost. */
export async function runAround<Context>(
  extensions: readonly Around<Context>[],
  request: ClientRequest,
  context: Context,
  send: (request: ClientRequest) => Promise<Fields>,
): Promise<Fields> {
  const [first, ...rest] = extensions
  if (!first?.around) return send(request)
  return (await first.around(
    request,
    (changed = request) => runAround(rest, changed, context, send),
    context,
  )) as Fields
}
