import { ErrorCode, ProtocolError } from '../protocol/errors.ts'
import { checkOptions, type OptionNames } from '../runtime/options.ts'
import type { Exchange } from './exchange.ts'
import type { Middleware, Operation } from './hooks.ts'
import { scoped } from './scope.ts'

/** Past this many callers in one period, the oldest half is forgotten early. */
const MAX_CALLERS = 100_000

interface Bucket {
  tokens: number
  filledAt: number
}

/** A token bucket for each caller: `limit` requests at once, refilled evenly over `perMs`. */
export class RateLimiter {
  readonly #limit: number
  readonly #perMs: number
  readonly #setting: string
  // A bucket left alone for a period is full, and so the same as none. Two generations forget those without a timer.
  #recent = new Map<string, Bucket>()
  #older = new Map<string, Bucket>()
  #turnedAt = 0

  constructor(limit: number, perMs: number, setting: string) {
    this.#limit = limit
    this.#perMs = perMs
    this.#setting = setting
  }

  /** Counts one request, or throws the error that refuses it. */
  take(caller: string): void {
    if (this.#limit === Number.POSITIVE_INFINITY) return
    const now = performance.now()
    const bucket = this.#recent.get(caller) ?? this.#admit(caller, now)
    const perToken = this.#perMs / this.#limit
    bucket.tokens = Math.min(Math.max(this.#limit, 1), bucket.tokens + (now - bucket.filledAt) / perToken)
    bucket.filledAt = now
    if (bucket.tokens >= 1) {
      bucket.tokens--
      return
    }
    const retryAfterMs = Math.ceil((1 - bucket.tokens) * perToken)
    throw new ProtocolError(
      ErrorCode.RateLimited,
      `Over the rate limit: ${this.#setting} is ${this.#limit}. Try again in ${retryAfterMs} ms.`,
      { data: { retryAfterMs }, status: 429 },
    )
  }

  #admit(caller: string, now: number): Bucket {
    const bucket = this.#older.get(caller) ?? { tokens: Math.max(this.#limit, 1), filledAt: now }
    if (now - this.#turnedAt > this.#perMs || this.#recent.size >= MAX_CALLERS) {
      this.#older = this.#recent
      this.#recent = new Map()
      this.#turnedAt = now
    }
    this.#recent.set(caller, bucket)
    return bucket
  }
}

/** The options of `rateLimit`. */
export interface RateLimitOptions<Context = unknown> {
  /** Requests that one caller may make in `perMs`, on this worker. */
  limit: number
  /** Default: 1,000. */
  perMs?: number | undefined
  /** Whose allowance a request counts against; `undefined` lets it pass. Default: `ex.rateKey`. */
  key?: ((request: Operation, ex: Exchange<Context>) => string | undefined) | undefined
}

const OPTIONS: OptionNames<RateLimitOptions> = { limit: true, perMs: true, key: true }

/**
 * Middleware that refuses a caller's requests past a rate, with HTTP 429. A call counts once, however many questions it has.
 *
 * @example
 * registry.use(rateLimit({ limit: 100, perMs: 60_000 }))
 */
export function rateLimit<Context = unknown>(options: RateLimitOptions<Context>): Middleware<Context> {
  checkOptions('rateLimit()', options, OPTIONS)
  const { limit, perMs = 1000, key = (_request, ex) => ex.rateKey } = options
  if (!(limit > 0 && perMs > 0)) throw new TypeError('rateLimit needs a limit and a perMs above zero.')
  const limiter = new RateLimiter(limit, perMs, `the number of requests allowed in ${perMs} ms`)
  return (request, ex, next) => {
    scoped(ex).passLimit(limiter, () => {
      const caller = key(request, ex)
      if (caller !== undefined) limiter.take(caller)
    })
    return next()
  }
}
