import { isObject, type JsonRpcNotification, type JsonRpcResponse } from '../../protocol/messages.ts'
import { type Fields, RELATED_REQUEST } from '../../protocol/types.ts'
import { InFlight } from '../../runtime/in-flight.ts'
import { invalidResponse, isRpcError, ServerError } from '../errors.ts'
import { mayConverse } from '../methods.ts'
import type { Operation } from '../operations/operation.ts'
import type { OutgoingRequest } from '../transports/transport.ts'
import { metaOf } from './messages.ts'

/** Gets the notifications of the subscription that a request opens. */
export type Subscriber = (notification: JsonRpcNotification) => void

export interface PendingRequest extends OutgoingRequest {
  readonly subscriber: Subscriber | undefined
  succeed(result: Fields): void
}

/** The requests of one connection that await a response, by id. It works out which one a message is about. */
export class PendingRequests extends InFlight<unknown, PendingRequest> {
  /** Settles the request that a response is for. Returns the server's error if it is for none. */
  respond({ id, result, error }: JsonRpcResponse, origin?: OutgoingRequest, status?: number): ServerError | undefined {
    const hasId = id !== undefined && id !== null
    // A refusal on a request's own stream is that request's, whatever id it bears.
    const request = this.get(origin && error && (status !== undefined || !hasId) ? origin.id : id)
    // A response with an unknown id is a late one, to a request that was cancelled.
    if (!request) return isRpcError(error) && !hasId ? this.#blame(new ServerError(error)) : undefined
    if (isRpcError(error)) request.fail(new ServerError(error, status))
    else if (isObject(result)) request.succeed(result)
    else request.fail(invalidResponse(`The response to ${request.method} has no valid "result" or "error".`))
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

  /** A server that cannot read a request cannot name it. With one request in flight, that is the one. */
  #blame(error: ServerError): ServerError | undefined {
    const [only, another] = this.values()
    if (!only || another || only.subscriber) return error
    only.fail(error)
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
