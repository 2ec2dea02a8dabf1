const LONGEST_TIMER_MS = 2 ** 31 - 1

/** A wait that another party can cut short. It also ends, without an error, when its signal aborts. */
export class Pause {
  readonly #signal: AbortSignal
  readonly #holdsProcess: boolean
  #end: (() => void) | undefined

  /** A server's background work must not keep its process running, and a client's loop must. */
  constructor(signal: AbortSignal, holdsProcess = false) {
    this.#signal = signal
    this.#holdsProcess = holdsProcess
  }

  /** Without `ms`, only `wake` or the signal ends it. */
  async wait(ms?: number): Promise<void> {
    if (this.#signal.aborted) return
    const timer = ms === undefined ? undefined : setTimeout(this.wake, Math.min(ms, LONGEST_TIMER_MS))
    if (!this.#holdsProcess) timer?.unref?.()
    this.#signal.addEventListener('abort', this.wake)
    await new Promise<void>((resolve) => {
      this.#end = resolve
    })
    this.#signal.removeEventListener('abort', this.wake)
    clearTimeout(timer)
  }

  readonly wake = (): void => this.#end?.()
}
