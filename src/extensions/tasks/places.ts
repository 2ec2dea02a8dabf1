import { ErrorCode, ProtocolError } from '../../index.ts'
import type { Settings } from './options.ts'

/** Counts one worker's unfinished tasks. No caller may have more than remain free, so a few cannot take them all. */
export class Places {
  readonly #settings: Settings
  readonly #byCaller = new Map<string, number>()
  #taken = 0

  constructor(settings: Settings) {
    this.#settings = settings
  }

  /** Takes a place, or throws a 429. Gives the function that frees it. */
  take(caller: string): () => void {
    const { perCaller, perWorker } = this.#settings
    const held = this.#byCaller.get(caller) ?? 0
    if (held >= perCaller) {
      throw refusal(`You have ${held} unfinished tasks, which is the perCaller limit. Wait for one, or cancel it.`)
    }
    if (held >= perWorker - this.#taken) {
      throw refusal(
        `This worker has ${this.#taken} unfinished tasks, ${held} of them yours, and keeps what is left of its perWorker limit (${perWorker}) for other callers. Wait for one to end.`,
      )
    }
    this.#count(caller, 1)
    return () => this.#count(caller, -1)
  }

  #count(caller: string, change: number): void {
    const held = (this.#byCaller.get(caller) ?? 0) + change
    if (held > 0) this.#byCaller.set(caller, held)
    else this.#byCaller.delete(caller)
    this.#taken += change
  }
}

function refusal(message: string): ProtocolError {
  return new ProtocolError(ErrorCode.RateLimited, message, { status: 429 })
}
