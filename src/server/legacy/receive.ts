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
import { type Awaitable, andThen } from '../../runtime/awaitable.ts'
import type { Core } from '../core.ts'
import { dispatch } from '../dispatch.ts'
import { toProtocolError } from '../outcome.ts'
import { claimsModern, type Peer, type Sender } from '../peer.ts'
import type { Reply } from '../reply.ts'
import { type LegacySession, legacyPeer, negotiate } from './session.ts'

/** One message, or a batch whose entries have yet to be checked. */
export type Incoming = JsonRpcMessage | unknown[]

export function toIncoming(value: unknown): Incoming {
  return Array.isArray(value) ? value : toMessage(value)
}

export function isInitialize(incoming: Incoming): incoming is JsonRpcRequest & { method: 'initialize' } {
  return !Array.isArray(incoming) && isRequest(incoming) && incoming.method === 'initialize'
}

/** Acts on what came, and says whether a response will go through `reply`. Throws if none of it could be taken. */
export function receive(
  core: Core,
  sender: Sender,
  session: LegacySession,
  incoming: Incoming,
  reply: Reply,
): Awaitable<boolean> {
  if (Array.isArray(incoming)) return receiveBatch(core, legacyPeer(sender, session), incoming, reply)
  if (!isRequest(incoming)) return andThen(accept(core, session, incoming), () => false)
  const { method, params } = incoming
  const handshake = method === 'initialize' ? negotiate(core, params ?? {}) : session.value.handshake
  if (!handshake && method !== 'ping') throw invalidRequest('Send "initialize" first.')
  dispatch(core, legacyPeer(sender, session, handshake), incoming, reply)
  return true
}

/** Takes an answer or a notification to the call that it concerns, on whichever worker. */
function accept(core: Core, session: LegacySession, message: JsonRpcMessage): Awaitable<void> {
  if (isResponse(message)) return core.relay.send(session, { type: 'answer', response: message })
  const id = message.params?.requestId
  if (message.method === 'notifications/cancelled' && isRequestId(id))
    return core.relay.send(session, { type: 'cancel', id })
}

function receiveBatch(core: Core, peer: Peer, values: unknown[], reply: Reply): Awaitable<boolean> {
  const { batch, messageBytes } = core.limits
  if (!peer.revision.batches) throw invalidRequest('This revision has no batches. Send one message at a time.')
  if (values.length === 0) throw invalidRequest('A batch must not be empty.')
  if (values.length > batch) throw invalidRequest(`The batch has more messages than limits.batch (${batch}).`)

  const responses = new Responses(reply, messageBytes)
  const accepted: Awaitable<void>[] = []
  for (const value of values) {
    try {
      const message = toMessage(value)
      if (!isRequest(message)) accepted.push(accept(core, peer.session as LegacySession, message))
      else if (isInitialize(message) || claimsModern(message)) throw invalidRequest('This request cannot be batched.')
      else dispatch(core, peer, message, responses.expect(message.id))
    } catch (error) {
      responses.expect(idOf(value)).end(encodeError(idOf(value), toProtocolError(error, core)))
    }
  }
  if (!responses.seal()) return Promise.all(accepted).then(() => false)
  void Promise.allSettled(accepted)
  return true
}

/** Gathers the responses to a batch into one message, within the size limit. */
class Responses {
  readonly #reply: Reply
  readonly #limit: number
  readonly #texts: (string | undefined)[] = []
  #length = 0
  /** Starts at one, which `seal` takes away, so that early responses do not end the batch. */
  #missing = 1

  constructor(reply: Reply, limit: number) {
    this.#reply = reply
    this.#limit = limit
  }

  expect(id: RequestId | undefined): Reply {
    const reply = this.#reply
    const place = this.#texts.push(undefined) - 1
    this.#missing++
    return {
      streams: reply.streams,
      closing: reply.closing,
      get gone() {
        return reply.gone
      },
      send: (text) => reply.send(text),
      track: (work) => reply.track(work),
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
    this.#reply.end(texts.length > 0 ? `[${texts.join(',')}]` : undefined)
  }

  #tooLarge(): ProtocolError {
    const message = `The batch's results are larger than limits.messageBytes (${this.#limit}).`
    return new ProtocolError(ErrorCode.InternalError, message)
  }
}
