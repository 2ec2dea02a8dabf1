import type { InputRequest } from '../../protocol/input.ts'
import type { JsonRpcError } from '../../protocol/messages.ts'
import type { Fields } from '../../protocol/types.ts'
import type { Awaitable } from '../../runtime/awaitable.ts'

/** Stands in for the client while a handler goes on after its request was answered. See `ex.detach`. */
export interface Delegate {
  /** Aborts the handler's `ex.signal`. */
  readonly signal?: AbortSignal
  /** Gets the client's answer to a question. The answer is validated afterwards, like any other. */
  ask(key: string, request: InputRequest): Promise<unknown>
  /** Takes the handler's progress and log notifications. */
  notify?(method: string, params: Fields): Awaitable<void>
  /** The server is shutting down, and will not wait for the handler. It does wait for this. */
  stop?(): Awaitable<void>
  /** Takes what the client would have been sent, once. */
  settle(outcome: { result: Fields; error?: undefined } | { error: JsonRpcError; result?: undefined }): Awaitable<void>
}
