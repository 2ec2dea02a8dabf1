import type { Awaitable } from '../../runtime/awaitable.ts'
import { InFlight } from '../../runtime/in-flight.ts'
import { LONGEST_TIMER_MS } from '../../runtime/timers.ts'
import { ClientError } from '../errors.ts'
import type { CallOptions, ClientOptions } from '../options.ts'

export const DEFAULT_TIMEOUT_MS = 60_000
const DEFAULT_TOTAL_TIMEOUT_MS = 600_000

/** One reason for all, since making an error takes longer than the rest of a call. */
const ENDED = new ClientError('closed', 'The call has ended.')

export const NO_TIMEOUTS: CallOptions = { timeoutMs: Infinity, totalTimeoutMs: Infinity }

const SERIES = Symbol('series')

/** A call's options, with those that only the client itself sets. */
export interface OwnOptions extends CallOptions {
  [SERIES]?: { latest?: Call }
  /** The user did not ask for it, so it must not make anybody sign in. */
  background?: boolean
}

export const BACKGROUND: OwnOptions = { background: true }

/** Options under which calls, one after another, share one total time-out. */
export function inSeries(options: CallOptions | undefined): OwnOptions {
  return { [SERIES]: {}, ...options }
}

let count = 0

/** One operation from start to outcome, over however many requests it takes: its time-outs and its cancellation. */
export class Call {
  readonly id = ++count
  readonly method: string
  readonly options: OwnOptions
  /** Kept apart from the options, which their owner may change for a later call. */
  readonly cancelledBy: AbortSignal | undefined
  /** Ends the wait for the step in progress. Steps never overlap, so one slot serves where a signal would cost. */
  interrupt: ((error: unknown) => void) | undefined
  /** Drops the HTTP request in progress. */
  hangUp: (() => void) | undefined
  /** The credentials that its latest HTTP request carried. */
  credentials: Record<string, string> | undefined
  failed = false
  isOver = false
  #error: unknown = ENDED
  #controller: AbortController | undefined
  readonly #calls: Calls
  readonly #idleMs: number
  readonly #totalMs: number
  #idleAt: number
  #totalAt: number
  #holds = 0
  /** Not 0: turning fractional would change the class's shape, after which Node 20 can fail for good to optimize calls. */
  #heldAt = Number.NaN
  #followers: Call[] | undefined

  constructor(calls: Calls, method: string, options: OwnOptions, defaults: ClientOptions) {
    this.#calls = calls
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
    // Quick calls would each be over before the timer fired.
    if (this.#totalAt < now) throw this.timeout()
    series.latest = this
  }

  get deadline(): number {
    return this.#holds > 0 ? Infinity : Math.min(this.#idleAt, this.#totalAt)
  }

  /** Aborts when the call is over, however it ended. */
  get signal(): AbortSignal {
    this.#controller ??= new AbortController()
    if (this.isOver) this.#controller.abort(this.#error)
    return this.#controller.signal
  }

  /** The server showed a sign of life. */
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
    this.#calls.watch(this)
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

  /** From now on this call's time-outs stop whenever the leader's do. */
  follow(leader: Call): void {
    leader.#followers ??= []
    leader.#followers.push(this)
    if (leader.#holds > 0) this.hold()
  }

  /** Settles as `step` does, unless the call fails first. */
  wait<T>(step: Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      this.interrupt = reject
      step.then(resolve, reject)
      if (this.failed) reject(this.#error)
    })
  }

  async sleep(ms: number, until: Promise<void> = new Promise(() => {})): Promise<void> {
    await this.within(ms, until)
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
    this.interrupt?.(error)
    this.hangUp?.()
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
    this.#calls.forget(this)
    this.#controller?.abort(this.#error)
  }
}

/** A client's calls in progress. They share one timer, and one listener on each abort signal. */
export class Calls {
  readonly #defaults: ClientOptions
  readonly #all = new InFlight<unknown, Call>()
  readonly #bySignal = new WeakMap<AbortSignal, InFlight<unknown, Call>>()
  #timer: ReturnType<typeof setTimeout> | undefined
  #timerAt = Infinity

  constructor(defaults: ClientOptions) {
    checkTimeouts(defaults)
    this.#defaults = defaults
  }

  start(method: string, options: CallOptions = {}): Call {
    const { signal } = options
    signal?.throwIfAborted()
    checkTimeouts(options)
    const call = new Call(this, method, options, this.#defaults)
    this.#all.set(call.id, call)
    this.watch(call)
    if (signal) {
      const sharing = this.#bySignal.get(signal) ?? new InFlight<unknown, Call>()
      sharing.set(call.id, call)
      if (sharing.size === 1) {
        this.#bySignal.set(signal, sharing)
        signal.addEventListener('abort', this.#aborted)
      }
    }
    return call
  }

  /** Runs `work` as one call. */
  async run<T>(method: string, options: CallOptions | undefined, work: (call: Call) => Promise<T>): Promise<T> {
    const call = this.start(method, options)
    try {
      return await work(call)
    } finally {
      call.end()
    }
  }

  /** Makes sure that the timer fires no later than the call's deadline. */
  watch(call: Call): void {
    if (call.deadline >= this.#timerAt || call.isOver) return
    clearTimeout(this.#timer)
    this.#timerAt = call.deadline
    this.#timer = setTimeout(this.#sweep, Math.min(Math.ceil(this.#timerAt - performance.now()), LONGEST_TIMER_MS))
  }

  forget(call: Call): void {
    this.#all.delete(call.id)
    const signal = call.cancelledBy
    const sharing = signal && this.#bySignal.get(signal)
    sharing?.delete(call.id)
    if (signal && sharing?.size === 0) {
      this.#bySignal.delete(signal)
      signal.removeEventListener('abort', this.#aborted)
    }
    if (this.#all.size > 0) return
    clearTimeout(this.#timer)
    this.#timerAt = Infinity
  }

  failAll(error: unknown): void {
    for (const call of this.#all.values()) call.fail(error)
  }

  readonly #aborted = (event: Event): void => {
    const signal = event.target as AbortSignal
    for (const call of this.#bySignal.get(signal)?.values() ?? []) call.fail(signal.reason)
  }

  readonly #sweep = (): void => {
    this.#timerAt = Infinity
    const now = performance.now()
    for (const call of this.#all.values()) {
      if (call.deadline <= now) call.fail(call.timeout())
      else this.watch(call)
    }
  }
}

export function checkTimeouts({ timeoutMs, totalTimeoutMs }: CallOptions): void {
  if (timeoutMs !== undefined) checkTimeout('timeoutMs', timeoutMs)
  if (totalTimeoutMs !== undefined) checkTimeout('totalTimeoutMs', totalTimeoutMs)
}

function checkTimeout(name: string, ms: unknown): void {
  if (typeof ms !== 'number') throw new TypeError(`${name} must be a number of milliseconds, not ${typeof ms}.`)
  if (!(ms > 0)) throw new RangeError(`${name} must be above 0. Use Infinity for no limit.`)
}

/** How long to wait before trying again after so many failures in a row. Jitter spreads the clients of one server. */
export function backoffMs(failures: number): number {
  return Math.min(100 * 2 ** failures, 15_000) * (0.5 + Math.random() / 2)
}
