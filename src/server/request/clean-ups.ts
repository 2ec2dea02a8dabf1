import { withinTime } from '../../runtime/timers.ts'

/** How long a handler has to give way at shutdown before its clean-up runs regardless. */
const STOPPING_MS = 1000

/** What a request's code has left to be done when its handler has ended, with `ex.defer`. */
export class CleanUps {
  readonly #steps: (() => unknown)[] = []
  readonly #report: (error: unknown) => unknown

  constructor(report: (error: unknown) => unknown) {
    this.#report = report
  }

  add(step: () => unknown): void {
    this.#steps.push(step)
  }

  /** Runs each step once, the last added first. One that fails is reported, and the others still run. */
  async run(): Promise<void> {
    for (const step of this.#steps.splice(0).reverse()) {
      try {
        await step()
      } catch (error) {
        this.#report(error)
      }
    }
  }

  /** At shutdown, runs them when the handler has ended, or when it has had its time to. */
  async runAfter(handled: Promise<void> | undefined): Promise<void> {
    if (this.#steps.length === 0) return
    await withinTime(handled, STOPPING_MS)
    await this.run()
  }
}
