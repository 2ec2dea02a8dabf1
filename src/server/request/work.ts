import type { RequestId } from '../../protocol/messages.ts'
import type { Awaitable } from '../../runtime/awaitable.ts'
import { InFlight } from '../../runtime/in-flight.ts'
import { withinTime } from '../../runtime/timers.ts'

/** A call or a stream that outlasts the turn in which it began. */
export interface PendingWork {
  readonly id?: RequestId
  /** A stream that would never end by itself, so that shutting down does not wait for it. */
  readonly endless: boolean
  /** The client no longer wants it, and is sent nothing more. */
  cancel(): void
  /** The server is ending it, and tells the client so. Shutting down waits for a promise. */
  stop(): Awaitable<void>
}

/** A transport's unfinished work. */
export class WorkTracker {
  readonly #calls = new InFlight<PendingWork, PendingWork>()
  readonly #streams = new Set<PendingWork>()
  #onIdle: (() => void) | undefined
  #drained: Promise<void> | undefined
  #stopped = false

  get closing(): boolean {
    return this.#drained !== undefined
  }

  add(work: PendingWork): void {
    if (work.endless) this.#streams.add(work)
    else this.#calls.set(work, work)
    if (this.#stopped) queueMicrotask(() => work.stop())
  }

  delete(work: PendingWork): void {
    if (work.endless) this.#streams.delete(work)
    else if (this.#calls.delete(work) && this.#calls.size === 0) this.#onIdle?.()
  }

  /** Gives calls up to `ms` to finish, then stops whatever is left. */
  drain(ms: number): Promise<void> {
    this.#drained ??= this.#idle(ms).then(async () => {
      this.#stopped = true
      await Promise.allSettled([...this.#calls.values(), ...this.#streams].map((work) => work.stop()))
    })
    return this.#drained
  }

  async #idle(ms: number): Promise<void> {
    if (this.#calls.size === 0) return
    const idle = new Promise<void>((resolve) => {
      this.#onIdle = resolve
    })
    await withinTime(idle, ms)
  }
}
