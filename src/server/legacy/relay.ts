import type { Awaitable } from '../../protocol/awaitable.ts'
import { ErrorCode } from '../../protocol/errors.ts'
import { InFlight } from '../../protocol/in-flight.ts'
import type { InputRequest } from '../../protocol/input.ts'
import { encodeNotification, encodeRequest, type JsonRpcResponse, type RequestId } from '../../protocol/messages.ts'
import { RELATED_REQUEST } from '../../protocol/types.ts'
import type { Hub } from '../../state/hub.ts'
import type { Call } from '../call.ts'
import type { Limits } from '../limits.ts'
import type { Running, Work } from '../reply.ts'
import { followOnDemand } from '../shared-state.ts'
import type { LegacySession } from './session.ts'

const TOPIC = 'sessions'

/** News for a session's stream. */
export type StreamSignal =
  /** A message for an HTTP+SSE client. */
  | { type: 'message'; text: string }
  | { type: 'watch'; interests: string[]; version: number }
  /** A stream has opened, which replaces any older one. */
  | { type: 'opened'; stream: string }

export type Signal =
  | StreamSignal
  | { type: 'cancel'; id: RequestId }
  | { type: 'answer'; response: JsonRpcResponse }
  /** Asks whether any worker is still writing this journal. */
  | { type: 'probe'; journal: string }
  | { type: 'end' }

/** A session's stream, as the relay sees it. */
export interface Signalled {
  signal(signal: StreamSignal): void
  stop(): void
}

interface Waiting {
  readonly session: string
  readonly call: Call
  settle(response: Partial<JsonRpcResponse>): void
}

/** A session's messages arrive at any worker. This takes each to the one that holds its call, question or stream. */
export class Relay {
  /** Call before holding anything of a stored session. */
  readonly follow: () => Awaitable<void>
  readonly streams = new Map<string, Signalled>()
  /** What to do when a journal is probed, by its topic. */
  readonly journals = new InFlight<string, () => void>()
  readonly #hub: Hub
  readonly #calls = new InFlight<string, InFlight<RequestId | undefined, Work>>()
  readonly #questions = new InFlight<RequestId | null | undefined, Waiting>()
  /** The size of the requests that waiting questions keep in memory. */
  #heldChars = 0
  #sweepCredit = 0

  constructor(hub: Hub) {
    this.#hub = hub
    this.follow = followOnDemand(hub, TOPIC, {
      event: ({ data }) => this.#apply(...(data as [string, Signal])),
      gap: () => {
        this.failQuestions('the server lost track of its messages.')
        for (const stream of [...this.streams.values()]) stream.stop()
      },
    })
  }

  /** A call that has not asked yet still may. */
  get awaitsAnswers(): boolean {
    return this.#calls.size > 0
  }

  send({ key, storage }: LegacySession, signal: Signal): Awaitable<void> {
    // The other signals concern every worker, or must keep their place in the hub's order.
    const forOneWorker = signal.type !== 'end' && signal.type !== 'opened' && signal.type !== 'watch'
    const done = (!storage || forOneWorker) && this.#apply(key, signal)
    if (storage && !done) return this.#hub.publish(TOPIC, [key, signal])
  }

  /** Lets the session cancel this work and `running` wait for it, until the returned function is called. */
  track({ key }: LegacySession, work: Work, running: Running): () => void {
    running.add(work)
    const calls = this.#calls.get(key) ?? new InFlight()
    calls.set(work.id, work)
    this.#calls.set(key, calls)
    return () => {
      running.delete(work)
      if (calls.get(work.id) === work && calls.delete(work.id) && calls.size === 0) this.#calls.delete(key)
    }
  }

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
    })
  }

  /** Ends the wait for answers that can no longer come: one session's, or everybody's. */
  failQuestions(why: string, session?: LegacySession): void {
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

  /** Says whether what the signal is for was found here. */
  #apply(session: string, signal: Signal): boolean {
    switch (signal.type) {
      case 'cancel': {
        const work = this.#calls.get(session)?.get(signal.id)
        work?.cancel()
        return work !== undefined
      }
      case 'answer': {
        const waiting = this.#questions.get(signal.response.id)
        if (waiting?.session === session) waiting.settle(signal.response)
        return waiting !== undefined
      }
      case 'probe': {
        const showAlive = this.journals.get(signal.journal)
        showAlive?.()
        return showAlive !== undefined
      }
      case 'end':
        for (const work of this.#calls.get(session)?.values() ?? []) work.cancel()
        this.streams.get(session)?.stop()
        return false
      default: {
        const stream = this.streams.get(session)
        stream?.signal(signal)
        return stream !== undefined
      }
    }
  }
}

const TIMED_OUT = noAnswer('limits.idleMs ran out.')

function noAnswer(message: string): Partial<JsonRpcResponse> {
  return { error: { code: ErrorCode.InternalError, message } }
}
