import type { InputRequest } from '../protocol/input.ts'
import type { Fields, Progress, Result } from '../protocol/types.ts'
import type { Client } from './client.ts'
import type { CallOptions } from './options.ts'

export interface ClientRequest {
  method: string
  params: Fields
}

export interface ExtensionContext {
  /** For requests of the extension's own, which pass through every `around` in their turn. */
  client: Client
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

/** Adds a protocol extension, or any behaviour around requests, to a client. */
export interface ClientExtension {
  /** Declared, with `settings`, in `capabilities.extensions`. */
  id?: string
  settings?: Fields
  /** Legacy servers are not told of it. */
  modernOnly?: boolean
  /** The parameter that `Mcp-Name` repeats, by method. */
  nameParams?: Record<string, string>
  /** Further values of `resultType` that are accepted. */
  resultTypes?: string[]
  /** Runs around each request once the client is connected. Each `next` has time-outs of its own. */
  around?(
    request: ClientRequest,
    next: (request?: ClientRequest) => Promise<Result & Fields>,
    context: ExtensionContext,
  ): Promise<Result>
}

/** Sends a request through each extension's `around`, the first one outermost. */
export async function runAround(
  extensions: readonly ClientExtension[],
  request: ClientRequest,
  context: ExtensionContext,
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
