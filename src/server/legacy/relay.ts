import type { JsonRpcResponse, RequestId } from '../../protocol/messages.ts'
import type { Awaitable } from '../../runtime/awaitable.ts'
import { InFlight } from '../../runtime/in-flight.ts'
import type { Hub } from '../../state/hub.ts'
import type { PendingWork, WorkTracker } from '../request/work.ts'
import { followOnDemand } from '../sessions/backends.ts'
import type { Endings } from './endings.ts'
import type { LegacySession } from './session-record.ts'
import type { WaitingQuestions } from './waiting-questions.ts'

const TOPIC = 'sessions'

/** News for a session's stream. */
export type StreamSignal =
  /** A message for an HTTP+SSE client. */
  | { type: 'message'; text: string }
  /** A call of an HTTP+SSE client has begun or ended. Its result needs the stream, which therefore outlasts its token. */
  | { type: 'calls'; change: 1 | -1 }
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
  /** A promise means that the client is behind, and resolves when it is not. */
  signal(signal: StreamSignal): Awaitable<void>
  stop(): void
}

/** A session's messages arrive at any worker. This takes each to the one that holds its call, question or stream. */
export class Relay {
  /** Call before holding anything of a stored session. */
  readonly follow: () => Awaitable<void>
  readonly streams = new Map<string, Signalled>()
  /** What to do when a journal is probed, by its topic. */
  readonly journals = new InFlight<string, () => void>()
  readonly questions: WaitingQuestions
  readonly endings: Endings
  readonly #hub: Hub
  readonly #calls = new InFlight<string, InFlight<RequestId | undefined, PendingWork>>()

  constructor(hub: Hub, questions: WaitingQuestions, endings: Endings) {
    this.endings = endings
    this.questions = questions
    this.#hub = hub
    this.follow = followOnDemand(hub, TOPIC, {
      event: ({ data }) => this.#apply(...(data as [string, Signal])),
      gap: () => {
        this.questions.fail('the server lost track of its messages.')
        for (const stream of [...this.streams.values()]) stream.stop()
      },
    })
  }

  /** A call that has not asked yet still may. */
  get awaitsAnswers(): boolean {
    return this.#calls.size > 0
  }

  send({ key, storage, owner }: LegacySession, signal: Signal): Awaitable<void> {
    const stream = signal.type === 'message' && this.streams.get(key)
    if (stream) return stream.signal(signal)
    // The other signals concern every worker, or must keep their place in the hub's order.
    const forOneWorker = signal.type !== 'end' && signal.type !== 'opened' && signal.type !== 'watch'
    const done = (!storage || forOneWorker) && this.#apply(key, signal)
    if (storage && !done) return this.#hub.publish(TOPIC, [key, signal], owner)
  }

  /** Lets the session cancel this work and `tracker` wait for it, until the returned function is called. */
  track({ key }: LegacySession, work: PendingWork, tracker: WorkTracker): () => void {
    tracker.add(work)
    const calls = this.#calls.get(key) ?? new InFlight()
    calls.set(work.id, work)
    this.#calls.set(key, calls)
    return () => {
      tracker.delete(work)
      if (calls.get(work.id) === work && calls.delete(work.id) && calls.size === 0) this.#calls.delete(key)
    }
  }

  /** Says whether what the signal is for was found here. */
  #apply(session: string, signal: Signal): boolean {
    switch (signal.type) {
      case 'cancel': {
        const work = this.#calls.get(session)?.get(signal.id)
        work?.cancel()
        return work !== undefined
      }
      case 'answer':
        return this.questions.answer(session, signal.response)
      case 'probe': {
        const showAlive = this.journals.get(signal.journal)
        showAlive?.()
        return showAlive !== undefined
      }
      case 'end':
        for (const work of this.#calls.get(session)?.values() ?? []) work.cancel()
        this.streams.get(session)?.stop()
        this.endings.ended(session)
        return false
      default: {
        if (signal.type === 'watch') this.endings.watching(session, signal.interests, signal.version)
        const stream = this.streams.get(session)
        stream?.signal(signal)
        return stream !== undefined
      }
    }
  }
}
