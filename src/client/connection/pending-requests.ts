import { ErrorCode, quote } from '../../protocol/errors.ts'
import { isObject, type JsonRpcNotification, type JsonRpcResponse } from '../../protocol/messages.ts'
import { type Fields, RELATED_REQUEST } from '../../protocol/types.ts'
import { InFlight } from '../../runtime/in-flight.ts'
import { invalidResponse, isRpcError, ServerError } from '../errors.ts'
import { mayConverse } from '../methods.ts'
import type { Operation } from '../operations/operation.ts'
import type { OutgoingRequest } from '../transports/transport.ts'
import { metaOf, ownId } from './messages.ts'

/** How long a response has to follow an error that names no request. */
const BLAME_MS = 1000

/** Gets the notifications of the subscription that a request opens. */
export type Subscriber = (notification: JsonRpcNotification) => void

export interface PendingRequest extends OutgoingRequest {
  readonly subscriber: Subscriber | undefined
  succeed(result: Fields): void
}

/** The requests of one connection that await a response, by id. It works out which one a message is about. */
export class PendingRequests extends InFlight<unknown, PendingRequest> {
  /** Notifications that the server may yet answer with an error, as some do although they should not. */
  #notifications = 0
  readonly #blamed = new WeakSet<PendingRequest>()

  override get(id: unknown): PendingRequest | undefined {
    return super.get(ownId(id))
  }

  notificationSent(): void {
    this.#notifications++
  }

  /** Settles the request that a response is for. Returns the server's error if it names no request. */
  respond({ id, result, error }: JsonRpcResponse): ServerError | undefined {
    if (id === undefined || id === null) return isRpcError(error) ? new ServerError(error) : undefined
    this.#notifications = 0
    const request = this.get(id)
    // A response with an unknown id is a late one, to a request that was cancelled.
    if (!request) return undefined
    // Go writes an absent error as one whose fields are empty.
    const hasError = isObject(error) ? Boolean(error.code || error.message || !result) : Boolean(error)
    if (hasError)
      request.fail(
        isRpcError(error) ? new ServerError(error) : invalidResponse(`${request.method} failed: ${quote(error)}`),
      )
    else if (isObject(result)) request.succeed(result)
    else if (!mayConverse(request.method) && !request.method.endsWith('/list')) request.succeed({})
    else request.fail(invalidResponse(`The response to ${request.method} has no valid "result" or "error".`))
  }

  /**
   * A server that cannot read a request cannot name it. With one request in flight the error is taken to be that one's,
   * unless its response follows at once. Returns whether there was such a request.
   */
  blame(error: ServerError): boolean {
    const [only, another] = this.values()
    if (!only || another || only.subscriber) return false
    if (error.code !== ErrorCode.ParseError && this.#notifications > 0) {
      this.#notifications--
      return false
    }
    if (only.method === 'server/discover') only.fail(error)
    else if (!this.#blamed.has(only)) {
      this.#blamed.add(only)
      const timer = setTimeout(() => only.fail(error), BLAME_MS)
      only.operation.onEnd(() => clearTimeout(timer))
    }
    return true
  }

  /** The operations that a question or log may belong to. On a shared stream, only a Pipit server says which. */
  candidatesFor(message: JsonRpcNotification, origin: OutgoingRequest | undefined): Operation[] {
    const related = metaOf(message)[RELATED_REQUEST]
    const known = origin ?? this.get(related)
    if (known || related !== undefined) return known ? [known.operation] : []
    const all = this.values().filter(({ subscriber }) => !subscriber)
    const conversing = all.filter(({ method }) => mayConverse(method))
    return (conversing.length > 0 ? conversing : all).map(({ operation }) => operation)
  }
}

/** An option on which all the candidates agree. Another call's handler could send its yes to the wrong question. */
export function sharedOption<Name extends 'onAsk' | 'onRequest' | 'onLog' | 'logLevel'>(
  candidates: Operation[],
  name: Name,
): Operation['options'][Name] {
  const own = candidates[0]?.options[name]
  return candidates.every(({ options }) => options[name] === own) ? own : undefined
}
