import type { Awaitable } from '../../runtime/awaitable.ts'
import { LONGEST_TIMER_MS } from '../../runtime/timers.ts'
import { ClientError } from '../errors.ts'
import type { CallOptions, ForwardOptions } from '../options.ts'

export const DEFAULT_TIMEOUT_MS = 60_000
const DEFAULT_TOTAL_TIMEOUT_MS = 600_000

/** Every finished operation aborts with this one error, since making an error takes longer than a whole call. */
const ENDED = new ClientError('closed', 'The call has ended.')

export const NO_TIMEOUTS: CallOptions = { timeoutMs: Infinity, totalTimeoutMs: Infinity }

const SERIES = Symbol('series')

/** A call's options, with those that only the client itself sets. */
export interface OperationOptions extends CallOptions, ForwardOptions {
  [SERIES]?: { latest?: Operation }
  /** The user did not ask for it, so it must not make anybody sign in. */
  readonly background?: boolean
  /** It asks which revisions the server has, in a way that legacy servers do not know. */
  readonly isProbe?: boolean
}

export const BACKGROUND: OperationOptions = { background: true }

/** Options under which calls, one after another, share one total time-out. */
export function inSeries(options: CallOptions | undefined): OperationOptions {
  return { [SERIES]: {}, ...options }
}

export type Timeouts = Pick<CallOptions, 'timeoutMs' | 'totalTimeoutMs'>

/** Keeps the timer that fails an operation at its deadline. */
interface Scheduler {
  watch(operation: Operation): void
  forget(operation: Operation): void
}

let count = 0

/** The time-outs and the cancellation of one call or handshake, over however many requests it takes. */
export class Operation {
  readonly id = ++count
  readonly method: string
  readonly options: OperationOptions
  /** Kept apart from the options, which their owner may change for a later call. */
  readonly cancelledBy: AbortSignal | undefined
  /** Ends the step in progress. Steps never overlap, so one slot does the work of a costlier `AbortSignal`. */
  #interrupt: ((error: unknown) => void) | undefined
  #hangUp: (() => void) | undefined
  failed = false
  isOver = false
  /** The `auth` option was asked for better credentials, and had none. */
  signInFailed = false
  #error: unknown = ENDED
  #controller: AbortController | undefined
  readonly #scheduler: Scheduler
  readonly #idleMs: number
  readonly #totalMs: number
  #idleAt: number
  #totalAt: number
  #holds = 0
  /** Starts as NaN: a field that turns from a whole number into a fraction can leave Node 20 unoptimized for good. */
  #heldAt = Number.NaN
  #endListeners: Set<() => void> | undefined
  #followers: Operation[] | undefined

  constructor(scheduler: Scheduler, method: string, options: OperationOptions, defaults: Timeouts) {
    this.#scheduler = scheduler
    this.method = method
    this.options = options
    this.cancelledBy = options.signal
    this.#idleMs = options.timeoutMs ?? defaults.timeoutMs ?? DEFAULT_TIMEOUT_MS
    this.#totalMs =
      options.totalTimeoutMs ?? defaults.totalTimeoutMs ?? Math.max(DEFAULT_TOTAL_TIMEOUT_MS, this.#idleMs)
    const now = performance.now()
    this.#idleAt = now + this.#idleMs
    this.#totalAt = now + this.#totalMs
    const series = options[SERIES]
    if (!series) return
    if (series.latest) this.#totalAt = series.latest.#totalAt
    // Checked here, because each quick request of a series would be over before the timer fired.
    if (this.#totalAt < now) throw this.timeout()
    series.latest = this
  }

  get deadline(): number {
    return this.#holds > 0 ? Infinity : Math.min(this.#idleAt, this.#totalAt)
  }

  /** Aborts when the operation is over, however it ended. */
  get signal(): AbortSignal {
    this.#controller ??= new AbortController()
    if (this.isOver) this.#controller.abort(this.#error)
    return this.#controller.signal
  }

  /** Sets what ends the step in progress, should the operation fail. */
  onFailure(interrupt: (error: unknown) => void): void {
    this.#interrupt = interrupt
  }

  /** Returns the function that removes the listener. Unlike a signal, it takes any number of them without a warning. */
  onEnd(listener: () => void): () => void {
    this.#endListeners ??= new Set()
    this.#endListeners.add(listener)
    return () => this.#endListeners?.delete(listener)
  }

  /** Sets what drops the HTTP request in progress. */
  onHangUp(hangUp: () => void): void {
    this.#hangUp = hangUp
  }

  markSignInFailed(): void {
    this.signInFailed = true
  }

  hangUp(): void {
    this.#hangUp?.()
  }

  /** The server showed a sign of life, so the idle time-out starts anew. */
  touch(): void {
    this.#idleAt = performance.now() + this.#idleMs
  }

  /** Stops both time-outs until `release`. Holds nest. */
  hold(): void {
    if (this.#holds++ > 0) return
    this.#heldAt = performance.now()
    for (const follower of this.#followers ?? []) follower.hold()
  }

  release(): void {
    if (--this.#holds > 0) return
    this.#totalAt += performance.now() - this.#heldAt
    this.touch()
    this.#scheduler.watch(this)
    for (const follower of this.#followers ?? []) follower.release()
  }

  /** Waits for something that may take a person's time, with the time-outs stopped. */
  async held<T>(step: Awaitable<T>): Promise<T> {
    this.hold()
    try {
      return await step
    } finally {
      this.release()
    }
  }

  /** From now on this operation's time-outs stop whenever the leader's do. */
  follow(leader: Operation): void {
    leader.#followers ??= []
    leader.#followers.push(this)
    if (leader.#holds > 0) this.hold()
  }

  /** Settles as `step` does, unless the operation fails first. */
  wait<T>(step: Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      this.#interrupt = reject
      step.then(resolve, reject)
      if (this.failed) reject(this.#error)
    })
  }

  sleep(ms: number, until: Promise<void> = new Promise(() => {})): Promise<void> {
    return this.within(ms, until)
  }

  /** Waits for `step`, but resolves to `undefined` after so long. */
  async within<T>(ms: number, step: Promise<T>): Promise<T | undefined> {
    let timer: ReturnType<typeof setTimeout> | undefined
    const late = new Promise<undefined>((resolve) => {
      timer = setTimeout(() => resolve(undefined), Math.min(ms, LONGEST_TIMER_MS))
    })
    try {
      return await this.wait(Promise.race([step, late]))
    } finally {
      clearTimeout(timer)
    }
  }

  throwIfFailed(): void {
    if (this.failed) throw this.#error
  }

  fail(error: unknown): void {
    if (this.failed) return
    this.failed = true
    this.#error = error
    this.#interrupt?.(error)
    this.hangUp()
    this.end()
  }

  /** The error for whichever time-out comes first. */
  timeout(): ClientError {
    const why =
      this.#totalAt < this.#idleAt
        ? `did not finish within ${this.#totalMs} ms. Raise totalTimeoutMs`
        : `had no answer or progress for ${this.#idleMs} ms. Raise timeoutMs`
    return new ClientError('timeout', `${this.method} ${why} if it needs longer.`)
  }

  end(): void {
    if (this.isOver) return
    this.isOver = true
    this.#scheduler.forget(this)
    this.#controller?.abort(this.#error)
    if (this.#endListeners) for (const listener of this.#endListeners) listener()
  }
}
