import type { FairLimit } from '../../runtime/fair-limit.ts'

/** How long a handler that has been aborted keeps its slot, if it does not end. */
const ABORTED_MS = 30_000

/** The part of its caller's share of `limits.calls` that one running request takes, until it is released. */
export class CallSlot {
  readonly #calls: FairLimit
  readonly #holder: string
  #weight: number
  #timer: ReturnType<typeof setTimeout> | undefined

  constructor(calls: FairLimit, holder: string, weight: number) {
    this.#calls = calls
    this.#holder = holder
    this.#weight = weight
    calls.add(holder, weight)
  }

  /** For a handler that has been aborted, and may never end. */
  releaseEventually(): void {
    this.#timer ??= setTimeout(() => this.release(), ABORTED_MS)
    this.#timer.unref?.()
  }

  release(): void {
    if (this.#timer) clearTimeout(this.#timer)
    this.#calls.remove(this.#holder, this.#weight)
    this.#weight = 0
  }
}
