import { unavailable } from '../../protocol/errors.ts'
import type { Principal } from '../../protocol/principal.ts'
import { FairLimit } from '../../runtime/fair-limit.ts'
import { LONGEST_TIMER_MS } from '../../runtime/timers.ts'
import type { Limits } from '../limits.ts'
import type { Revocations } from '../sessions/revocations.ts'

/** A stream that takes a place within `limits.streams`. */
export interface SlotHolder {
  readonly principal: Principal | undefined
  readonly holder: string
  /** Called when the stream reaches `limits.streamMs`, or when its token expires or is revoked. */
  expire(): void
}

/** The streams that are open on this worker. */
export class StreamSlots {
  readonly #limit: FairLimit
  readonly #streamMs: number
  readonly #revocations: Revocations
  readonly #timers = new Map<SlotHolder, ReturnType<typeof setTimeout> | undefined>()

  constructor({ streams, streamMs }: Limits, revocations: Revocations) {
    this.#revocations = revocations
    this.#limit = new FairLimit(streams)
    this.#streamMs = streamMs
  }

  /** Gives the stream a place, or throws the error that refuses it. */
  take(stream: SlotHolder): void {
    if (!this.#limit.admits(stream.holder)) {
      throw unavailable(`Your share of limits.streams (${this.#limit.limit}) is open on this worker already.`)
    }
    this.#limit.add(stream.holder)
    this.#revocations.watch(stream)
    const ms = Math.min(this.#streamMs, (stream.principal?.expiresAt ?? Number.POSITIVE_INFINITY) - Date.now())
    this.#timers.set(
      stream,
      Number.isFinite(ms) ? setTimeout(() => stream.expire(), Math.min(ms, LONGEST_TIMER_MS)) : undefined,
    )
  }

  /** Says whether the stream still had its place. */
  release(stream: SlotHolder): boolean {
    clearTimeout(this.#timers.get(stream))
    if (!this.#timers.delete(stream)) return false
    this.#limit.remove(stream.holder)
    this.#revocations.forget(stream)
    return true
  }
}
