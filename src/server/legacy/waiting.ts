import { ErrorCode } from '../../protocol/errors.ts'
import type { InputRequest } from '../../protocol/input.ts'
import { encodeNotification, encodeRequest, type JsonRpcResponse, type RequestId } from '../../protocol/messages.ts'
import { RELATED_REQUEST } from '../../protocol/types.ts'
import { InFlight } from '../../runtime/in-flight.ts'
import type { Call } from '../call.ts'
import type { Limits } from '../limits.ts'
import { inBackground } from '../shared-state.ts'
import { type LegacySession, unread } from './session.ts'

interface Waiting {
  readonly session: string
  readonly call: Call
  settle(response: Partial<JsonRpcResponse>): void
}

/** The questions that this worker has pushed to legacy clients, until they are answered. */
export class WaitingQuestions {
  readonly #questions = new InFlight<RequestId | null | undefined, Waiting>()
  /** The size of the requests that they keep in memory. */
  #heldChars = 0
  #sweepCredit = 0

  /** Pushes a question on the call's stream. The person has for as long as a session may sit idle. */
  ask(session: LegacySession, { method, params }: InputRequest, call: Call): Promise<Partial<JsonRpcResponse>> {
    return new Promise((resolve, reject) => {
      if (call.abortReason) throw call.abortReason
      if (!session.storage && call.reply?.closing) return resolve(noAnswer('the connection is closing.'))
      const { limits } = call.core
      const chars = call.peer.sender.bodyChars ?? 0
      if (!this.#makeRoom(limits, chars)) {
        return resolve(noAnswer(`this worker has limits.questions (${limits.questions}) questions waiting.`))
      }
      const id = crypto.randomUUID()
      const text = encodeRequest(id, method, { _meta: { [RELATED_REQUEST]: call.id }, ...params })
      const forget = (): boolean => {
        clearTimeout(timer)
        if (this.#questions.get(id)) this.#heldChars -= chars
        return this.#questions.delete(id)
      }
      const settle: Waiting['settle'] = (response) => forget() && resolve(response)
      const timer = setTimeout(settle, limits.idleMs, TIMED_OUT)
      call.onAbort((reason) => forget() && reject(reason))
      call.defer(() => forget() && call.reply?.send(encodeNotification('notifications/cancelled', { requestId: id })))
      this.#questions.set(id, { session: session.key, call, settle })
      this.#heldChars += chars
      call.reply?.send(text)
      // The session must last as long as the question, however long the call has run already.
      inBackground(() => unread(session).reload())
    })
  }

  /** Says whether the question that this answers is waiting here. Only its own session can answer it. */
  answer(session: string, response: JsonRpcResponse): boolean {
    const waiting = this.#questions.get(response.id)
    if (waiting?.session === session) waiting.settle(response)
    return waiting !== undefined
  }

  /** Ends the wait for answers that can no longer come: one session's, or everybody's. */
  fail(why: string, session?: LegacySession): void {
    for (const waiting of this.#questions.values()) {
      if (!session || waiting.session === session.key) waiting.settle(noAnswer(why))
    }
  }

  /**
   * A question holds its whole call, so past the limits those whose clients have gone end, the oldest first. A sweep
   * reads every question: it frees a tenth of the room, and waits until new ones have paid for it.
   */
  #makeRoom({ questions, messageBytes }: Limits, chars: number): boolean {
    const exceeds = (share: number): boolean =>
      this.#questions.size >= questions * share || this.#heldChars > messageBytes * share
    this.#sweepCredit += 16 + chars / 1024
    if (exceeds(1) && this.#sweepCredit >= this.#questions.size) {
      this.#sweepCredit = 0
      for (const { call, settle } of this.#questions.values()) {
        if (call.reply?.gone) settle(noAnswer('its client hung up, and others needed the room.'))
        if (!exceeds(0.9)) break
      }
    }
    return this.#questions.size < questions
  }
}

const TIMED_OUT = noAnswer('limits.idleMs ran out.')

function noAnswer(message: string): Partial<JsonRpcResponse> {
  return { error: { code: ErrorCode.InternalError, message } }
}
