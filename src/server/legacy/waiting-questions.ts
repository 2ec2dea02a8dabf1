import { ErrorCode } from '../../protocol/errors.ts'
import type { InputRequest } from '../../protocol/input.ts'
import { JsonText, objectJson } from '../../protocol/json-text.ts'
import { encodeNotification, type JsonRpcResponse, type RequestId } from '../../protocol/messages.ts'
import { RELATED_REQUEST } from '../../protocol/types.ts'
import { FairLimit } from '../../runtime/fair-limit.ts'
import { InFlight } from '../../runtime/in-flight.ts'
import type { Limits } from '../limits.ts'
import type { Asker } from '../request/client-context.ts'
import { inBackground } from '../sessions/backends.ts'
import { type LegacySession, withoutRecord } from './session-record.ts'

interface WaitingQuestion {
  readonly session: string
  readonly holder: string
  readonly asker: Asker
  settle(response: Partial<JsonRpcResponse>): void
}

/** A sweep reads every question, so it waits until each new one has paid for this many. */
const SWEEP_CREDIT = 16

/** The questions that this worker has pushed to legacy clients, until they are answered. */
export class WaitingQuestions {
  readonly #questions = new InFlight<RequestId | null | undefined, WaitingQuestion>()
  readonly #limit: FairLimit
  readonly #idleMs: number
  #sweepCredit = 0

  constructor({ questions, idleMs }: Limits) {
    this.#limit = new FairLimit(questions)
    this.#idleMs = idleMs
  }

  /** Pushes a question on the call's stream. The person has for as long as a session may sit idle. */
  ask(session: LegacySession, question: InputRequest, asker: Asker): Promise<Partial<JsonRpcResponse>> {
    return new Promise((resolve, reject) => {
      const { rateKey: holder, weight, responder } = asker
      if (!responder) return asker.onAbort(reject)
      if (!session.storage && responder.closing) return resolve(noAnswer('the connection is closing.'))
      if (!this.#makeRoom(holder, weight)) {
        return resolve(noAnswer(`your share of limits.questions (${this.#limit.limit}) is waiting on this worker.`))
      }
      const id = crypto.randomUUID()
      const text = encodeQuestion(id, question, asker.id)
      const forget = (): boolean => {
        clearTimeout(timer)
        if (this.#questions.get(id)) this.#limit.remove(holder, weight)
        return this.#questions.delete(id)
      }
      const settle: WaitingQuestion['settle'] = (response) => forget() && resolve(response)
      const timer = setTimeout(settle, this.#idleMs, TIMED_OUT)
      this.#questions.set(id, { session: session.key, holder, asker, settle })
      this.#limit.add(holder, weight)
      asker.onAbort((reason) => forget() && reject(reason))
      asker.defer(
        () => forget() && asker.responder?.send(encodeNotification('notifications/cancelled', { requestId: id })),
      )
      responder.send(text)
      // The session must last as long as the question, however long the call has run already.
      inBackground(() => withoutRecord(session).reload())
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
   * A question holds its whole call. A caller whose share is taken therefore loses the older half of those of their own
   * questions whose clients have hung up; anybody's go only when the worker is nearly full.
   */
  #makeRoom(holder: string, weight: number): boolean {
    const limit = this.#limit
    this.#sweepCredit += SWEEP_CREDIT * weight
    if (limit.admits(holder) || this.#sweepCredit < this.#questions.size) return limit.admits(holder)
    this.#sweepCredit = 0
    const isNearlyFull = limit.total >= limit.limit * 0.9
    const abandoned = this.#questions
      .values()
      .filter((one) => one.asker.responder?.gone && (isNearlyFull || one.holder === holder))
    for (const { settle } of abandoned.slice(0, Math.ceil(abandoned.length / 2))) {
      settle(noAnswer('its client hung up, and others needed the room.'))
    }
    return limit.admits(holder)
  }
}

/** The question as a request that names its call. The JSON of a declared form is made once, and reused here. */
function encodeQuestion(id: string, { method, params }: InputRequest, call: RequestId): string {
  const _meta = { ...(params as { _meta?: object })._meta, [RELATED_REQUEST]: call }
  const tagged = new JsonText(objectJson(Object.assign({}, params, { _meta })))
  return objectJson({ jsonrpc: '2.0', id, method, params: tagged })
}

const TIMED_OUT = noAnswer('limits.idleMs ran out.')

function noAnswer(message: string): Partial<JsonRpcResponse> {
  return { error: { code: ErrorCode.InternalError, message } }
}
