import {
  type Fields,
  type InputRequest,
  type JsonRpcError,
  type LogMessage,
  type Progress,
  ProtocolError,
} from '../../../index.ts'
import type { Usage } from '../upstream/usage.ts'
import type { Listener, Party, Turn } from './party.ts'

/** What a caller makes of a turn's questions: the answers by their keys, or why there are none. */
export interface Answers {
  readonly responses?: Fields
  readonly refusal?: JsonRpcError
}

/** Questions that a legacy upstream asks together arrive within this time, and make one turn. */
const GATHER_MS = 5

/** Something that the call waits for its caller to do. */
interface Wait {
  readonly reply: Fields
  resolve(responses: Fields): void
  reject(error: unknown): void
}

/**
 * Stands in for a modern caller while the upstream's call runs on. To each of the caller's requests it looks like a
 * modern upstream: it gives a turn with questions, and goes on when the next request brings their answers.
 */
export class HeldCall implements Party {
  readonly #controller = new AbortController()
  readonly #usage: Usage
  #isCancelled = false
  /** Cancels the latest request to the upstream. A call has one at a time. */
  #cancelRequest: ((reason: Error) => void) | undefined
  #unshown: Wait[] = []
  #shown: Wait[] = []
  #outcome: { turn: Turn } | { thrown: unknown } | undefined
  /** The request that is waiting for the next turn. */
  #attached: { listener: Listener; resolve(turn: Turn): void; reject(error: unknown): void } | undefined

  constructor(usage: Usage) {
    this.#usage = usage
  }

  get signal(): AbortSignal {
    return this.#controller.signal
  }

  /** Whether its last turn has gone to the caller, who has yet to come back. */
  get isWaiting(): boolean {
    return this.#shown.length > 0
  }

  /** Runs the call, and gives its first turn. */
  start(listener: Listener, work: (standIn: Party) => Promise<Fields>): Promise<Turn> {
    const first = this.#attach(listener)
    this.#usage.begin()
    work(this).then(
      (reply) => this.#end({ turn: { reply } }),
      (thrown) => this.#end(thrown instanceof ProtocolError ? { turn: { error: thrown.toJSON() } } : { thrown }),
    )
    return first
  }

  /** Hands the answers on, and gives the next turn. */
  resume({ responses = {}, refusal }: Answers, listener: Listener): Promise<Turn> {
    for (const { resolve, reject } of this.#takeShown()) {
      if (refusal) reject(new ProtocolError(refusal.code, refusal.message, { data: refusal.data }))
      else resolve(responses)
    }
    const next = this.#attach(listener)
    this.#giveTurn()
    return next
  }

  readonly onAbort = (listener: (reason: Error) => void): void => {
    this.#cancelRequest = listener
    if (this.#isCancelled) listener(this.signal.reason)
  }

  cancel(): void {
    this.#isCancelled = true
    this.#controller.abort()
    this.#cancelRequest?.(this.signal.reason)
    for (const { reject } of [...this.#takeShown(), ...this.#unshown.splice(0)]) reject(this.signal.reason)
  }

  progress(progress: Progress): void {
    this.#attached?.listener.progress(progress)
  }

  log(message: LogMessage): void {
    this.#attached?.listener.log(message)
  }

  ask(inputRequests: Record<string, InputRequest>): Promise<Fields> {
    return this.#waitFor({ resultType: 'input_required', inputRequests })
  }

  take(_number: number, turn: () => Promise<Turn>): Promise<Turn> {
    return turn()
  }

  async asTask(ttlMs: unknown, work: () => Promise<Fields>): Promise<Fields> {
    await this.#waitFor({ resultType: 'task', ttlMs })
    return work()
  }

  #waitFor(reply: Fields): Promise<Fields> {
    return new Promise((resolve, reject) => {
      this.signal.throwIfAborted()
      this.#unshown.push({ reply, resolve, reject })
      setTimeout(() => this.#giveTurn(), GATHER_MS)
    })
  }

  #attach(listener: Listener): Promise<Turn> {
    return new Promise((resolve, reject) => {
      this.#attached = { listener, resolve, reject }
      listener.onAbort(() => this.#attached?.listener === listener && this.cancel())
    })
  }

  #end(outcome: { turn: Turn } | { thrown: unknown }): void {
    this.#outcome = outcome
    if (this.isWaiting) this.#usage.countWaiting(-1)
    this.#usage.end()
    this.#giveTurn()
  }

  #takeShown(): Wait[] {
    if (this.isWaiting && !this.#outcome) this.#usage.countWaiting(-1)
    return this.#shown.splice(0)
  }

  #giveTurn(): void {
    const attached = this.#attached
    const outcome = this.#outcome
    if (!attached || !(outcome || this.#unshown.length > 0)) return
    this.#attached = undefined
    if (!outcome) attached.resolve({ reply: this.#show() })
    else if ('turn' in outcome) attached.resolve(outcome.turn)
    else attached.reject(outcome.thrown)
  }

  #show(): Fields {
    this.#shown = this.#unshown
    this.#unshown = []
    this.#usage.countWaiting(1)
    const questions = this.#shown.flatMap(({ reply }) => Object.entries(reply.inputRequests ?? {}))
    return { ...this.#shown[0]?.reply, inputRequests: Object.fromEntries(questions) }
  }
}
