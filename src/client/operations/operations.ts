import { InFlight } from '../../runtime/in-flight.ts'
import { LONGEST_TIMER_MS } from '../../runtime/timers.ts'
import { Operation, type OperationOptions, type Timeouts } from './operation.ts'

/** A client's operations in progress. They share one timer, and one listener on each abort signal. */
export class Operations {
  readonly #defaults: Timeouts
  readonly #all = new InFlight<unknown, Operation>()
  readonly #bySignal = new WeakMap<AbortSignal, InFlight<unknown, Operation>>()
  #timer: ReturnType<typeof setTimeout> | undefined
  #timerAt = Infinity

  constructor(defaults: Timeouts) {
    checkTimeouts(defaults)
    this.#defaults = defaults
  }

  start(method: string, options: OperationOptions = {}): Operation {
    const { signal } = options
    signal?.throwIfAborted()
    checkTimeouts(options)
    const operation = new Operation(this, method, options, this.#defaults)
    this.#all.set(operation.id, operation)
    this.watch(operation)
    if (signal) {
      const sharing = this.#bySignal.get(signal) ?? new InFlight<unknown, Operation>()
      sharing.set(operation.id, operation)
      if (sharing.size === 1) {
        this.#bySignal.set(signal, sharing)
        signal.addEventListener('abort', this.#aborted)
      }
    }
    return operation
  }

  /** Runs `work` as one operation. */
  async run<T>(
    method: string,
    options: OperationOptions | undefined,
    work: (operation: Operation) => Promise<T>,
  ): Promise<T> {
    const operation = this.start(method, options)
    try {
      return await work(operation)
    } finally {
      operation.end()
    }
  }

  /** Makes sure that the timer fires no later than the operation's deadline. */
  watch(operation: Operation): void {
    if (operation.deadline >= this.#timerAt || operation.isOver) return
    clearTimeout(this.#timer)
    this.#timerAt = operation.deadline
    this.#timer = setTimeout(this.#sweep, Math.min(Math.ceil(this.#timerAt - performance.now()), LONGEST_TIMER_MS))
  }

  forget(operation: Operation): void {
    this.#all.delete(operation.id)
    const signal = operation.cancelledBy
    const sharing = signal && this.#bySignal.get(signal)
    sharing?.delete(operation.id)
    if (signal && sharing?.size === 0) {
      this.#bySignal.delete(signal)
      signal.removeEventListener('abort', this.#aborted)
    }
    if (this.#all.size > 0) return
    clearTimeout(this.#timer)
    this.#timerAt = Infinity
  }

  failAll(error: unknown): void {
    for (const operation of this.#all.values()) operation.fail(error)
  }

  readonly #aborted = (event: Event): void => {
    const signal = event.target as AbortSignal
    for (const operation of this.#bySignal.get(signal)?.values() ?? []) operation.fail(signal.reason)
  }

  readonly #sweep = (): void => {
    this.#timerAt = Infinity
    const now = performance.now()
    for (const operation of this.#all.values()) {
      if (operation.deadline <= now) operation.fail(operation.timeout())
      else this.watch(operation)
    }
  }
}

export function checkTimeouts({ timeoutMs, totalTimeoutMs }: Timeouts): void {
  if (timeoutMs !== undefined) checkTimeout('timeoutMs', timeoutMs)
  if (totalTimeoutMs !== undefined) checkTimeout('totalTimeoutMs', totalTimeoutMs)
}

function checkTimeout(name: string, ms: unknown): void {
  if (typeof ms !== 'number') throw new TypeError(`${name} must be a number of milliseconds, not ${typeof ms}.`)
  if (!(ms > 0)) throw new RangeError(`${name} must be above 0. Use Infinity for no limit.`)
}
