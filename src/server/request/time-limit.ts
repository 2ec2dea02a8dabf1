/** A handler's `timeoutMs`, which runs until its work settles. */
export class TimeLimit {
  readonly #ms: number
  readonly #onExpiry: () => void
  #timer: ReturnType<typeof setTimeout> | undefined
  #hasEnded = false

  constructor(work: Promise<unknown>, ms: number, onExpiry: () => void) {
    this.#ms = ms
    this.#onExpiry = onExpiry
    const end = (): void => {
      clearTimeout(this.#timer)
      this.#hasEnded = true
    }
    work.then(end, end)
    this.restart()
  }

  /** Gives the handler its whole time again, as after a person's answer. */
  restart(): void {
    clearTimeout(this.#timer)
    if (!this.#hasEnded) this.#timer = setTimeout(this.#onExpiry, this.#ms)
  }
}
