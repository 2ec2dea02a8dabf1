import type { InputRequest } from '../protocol/input.ts'
import type { Revision } from '../protocol/revisions.ts'
import type { Fields, Progress, Result } from '../protocol/types.ts'
import { answerAll } from './answers.ts'
import type { Connector } from './connection/connector.ts'
import { callListener, clientClosed } from './errors.ts'
import { NO_TIMEOUTS } from './operations/operation.ts'
import { checkTimeouts, type Operations } from './operations/operations.ts'
import type { CallOptions, Settings } from './options.ts'
import type { Dispatch } from './requests/dispatch.ts'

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

/** What extensions need of the client that they are in. */
interface Extended<Client> {
  readonly client: Client
  readonly settings: Settings
  readonly operations: Operations
  readonly connector: Connector
}

/** Makes each request pass through the extensions' `around`, the first one outermost. */
export function withExtensions<Client>(
  dispatch: Dispatch,
  extensions: readonly Around<CallContext & { client: Client }>[],
  extended: Extended<Client>,
): Dispatch {
  const wrapping = extensions.filter(({ around }) => around)
  if (wrapping.length === 0) return dispatch
  return async (method, params, options = {}) => {
    // An extension may use the time-outs without calling `next`.
    checkTimeouts(options)
    await extended.connector.connected(options)
    const context = contextOf(method, options, extended)
    async function runFrom(place: number, request: ClientRequest): Promise<Fields> {
      const extension = wrapping[place]
      if (!extension?.around) return dispatch(request.method, request.params, options)
      const next: Next = (changed = request) => runFrom(place + 1, changed)
      return extension.around(request, next, context) as Promise<Fields>
    }
    return runFrom(0, { method, params })
  }
}

function contextOf<Client>(
  method: string,
  options: CallOptions,
  { client, settings, operations, connector }: Extended<Client>,
): CallContext & { client: Client } {
  return {
    client,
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
