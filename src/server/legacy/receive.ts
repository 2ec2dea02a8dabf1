// What a legacy client may send within its session: requests, answers, cancellations, and batches of those.

import { ErrorCode, invalidRequest, ProtocolError } from '../../protocol/errors.ts'
import {
  encodeError,
  idOf,
  isRequest,
  isRequestId,
  isResponse,
  type JsonRpcMessage,
  type JsonRpcRequest,
  type RequestId,
  toMessage,
} from '../../protocol/messages.ts'
import type { Revision } from '../../protocol/revisions.ts'
import { type Awaitable, andThen } from '../../runtime/awaitable.ts'
import { type Report, toProtocolError } from '../errors.ts'
import type { Limits } from '../limits.ts'
import { claimsModern, type MessageOrigin } from '../request/client-context.ts'
import type { Dispatcher } from '../request/dispatch.ts'
import type { Responder } from '../request/responder.ts'
import { SessionClient } from './client.ts'
import { negotiate } from './handshake.ts'
import { forgetRoots } from './kept-roots.ts'
import type { Relay } from './relay.ts'
import type { LegacySession } from './session-record.ts'

/** One message, or a batch whose entries have yet to be checked. */
export type ReceivedMessage = JsonRpcMessage | unknown[]

export function toReceivedMessage(value: unknown): ReceivedMessage {
  return Array.isArray(value) ? value : toMessage(value)
}

export function isInitialize(received: ReceivedMessage): received is JsonRpcRequest & { method: 'initialize' } {
  return !Array.isArray(received) && isRequest(received) && received.method === 'initialize'
}

/** Acts on what came, and says whether a response will go through `responder`. Throws if none of it could be taken. */
export type Receive = (
  origin: MessageOrigin,
  session: LegacySession,
  received: ReceivedMessage,
  responder: Responder,
) => Awaitable<boolean>

export function legacyReceiver(
  dispatcher: Dispatcher,
  relay: Relay,
  served: readonly Revision[],
  limits: Limits,
  report: Report,
): Receive {
  /** Takes an answer or a notification to the call that it concerns, on whichever worker. */
  function accept(session: LegacySession, message: JsonRpcMessage): Awaitable<void> {
    if (isResponse(message)) return relay.send(session, { type: 'answer', response: message })
    if (message.method === 'notifications/roots/list_changed') return forgetRoots(session)
    const id = message.params?.requestId
    if (message.method === 'notifications/cancelled' && isRequestId(id))
      return relay.send(session, { type: 'cancel', id })
  }

  function receiveBatch(client: SessionClient, values: unknown[], responder: Responder): Awaitable<boolean> {
    const { batch, messageBytes } = limits
    if (!client.revision.batches) throw invalidRequest('This revision has no batches. Send one message at a time.')
    if (values.length === 0) throw invalidRequest('A batch must not be empty.')
    if (values.length > batch) throw invalidRequest(`The batch has more messages than limits.batch (${batch}).`)

    const responses = new Responses(responder, messageBytes)
    const accepted: Awaitable<void>[] = []
    for (const value of values) {
      try {
        const message = toMessage(value)
        if (!isRequest(message)) accepted.push(accept(client.session, message))
        else if (isInitialize(message) || claimsModern(message)) throw invalidRequest('This request cannot be batched.')
        else dispatcher.dispatch(client, message, responses.expect(message.id))
      } catch (error) {
        responses.expect(idOf(value)).end(encodeError(idOf(value), toProtocolError(error, report)))
      }
    }
    if (!responses.seal()) return Promise.all(accepted).then(() => false)
    void Promise.allSettled(accepted)
    return true
  }

  return (origin, session, received, responder) => {
    if (Array.isArray(received)) {
      // Each request of a batch answers for its own part of the body, not for the whole of it.
      const { principal, remoteAddress, isHttp, transport, query, bodyChars = 0 } = origin
      const part = { principal, remoteAddress, isHttp, transport, query, bodyChars: bodyChars / received.length }
      return receiveBatch(new SessionClient(part, session, session.value.handshake, relay), received, responder)
    }
    if (!isRequest(received)) return andThen(accept(session, received), () => false)
    const { method, params } = received
    const handshake = method === 'initialize' ? negotiate(served, params ?? {}) : session.value.handshake
    if (!handshake && method !== 'ping') throw invalidRequest('Send "initialize" first.')
    dispatcher.dispatch(new SessionClient(origin, session, handshake, relay), received, responder)
    return true
  }
}

/** Gathers the responses to a batch into one message, within the size limit. */
class Responses {
  readonly #responder: Responder
  readonly #limit: number
  readonly #texts: (string | undefined)[] = []
  #length = 0
  /** Starts at one, which `seal` takes away, so that early responses do not end the batch. */
  #missing = 1

  constructor(responder: Responder, limit: number) {
    this.#responder = responder
    this.#limit = limit
  }

  expect(id: RequestId | undefined): Responder {
    const responder = this.#responder
    const place = this.#texts.push(undefined) - 1
    this.#missing++
    return {
      streams: responder.streams,
      closing: responder.closing,
      get gone() {
        return responder.gone
      },
      send: (text, canWait) => responder.send(text, canWait),
      track: (work) => responder.track(work),
      end: (text) => {
        const fits = this.#length + (text?.length ?? 0) <= this.#limit
        if (fits) this.#length += text?.length ?? 0
        this.#texts[place] = fits ? text : encodeError(id, this.#tooLarge())
        this.#settle()
      },
    }
  }

  /** Says whether the batch is owed any response. */
  seal(): boolean {
    if (this.#texts.length > 0) this.#settle()
    return this.#texts.length > 0
  }

  #settle(): void {
    if (--this.#missing > 0) return
    const texts = this.#texts.filter((text) => text !== undefined)
    this.#responder.end(texts.length > 0 ? `[${texts.join(',')}]` : undefined)
  }

  #tooLarge(): ProtocolError {
    const message = `The batch's results are larger than limits.messageBytes (${this.#limit}).`
    return new ProtocolError(ErrorCode.InternalError, message)
  }
}
