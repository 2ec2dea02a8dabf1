import { unavailable } from '../../protocol/errors.ts'
import type { Principal } from '../../protocol/principal.ts'
import { LONGEST_TIMER_MS } from '../../runtime/timers.ts'
import type { Core } from '../core.ts'
import type { Work } from '../reply.ts'

/** A stream's place within `limits.streams`. It stops the stream at `limits.streamMs`, or when its token expires. */
export class Lease {
  #core: Core | undefined
  readonly #timer: ReturnType<typeof setTimeout> | undefined

  constructor(core: Core, principal: Principal | undefined, stream: Work) {
    const { streams, streamMs } = core.limits
    if (core.openStreams >= streams) throw unavailable(`This worker has limits.streams (${streams}) streams open.`)
    core.openStreams++
    this.#core = core
    const ms = Math.min(streamMs, (principal?.expiresAt ?? Number.POSITIVE_INFINITY) - Date.now())
    if (Number.isFinite(ms)) this.#timer = setTimeout(() => stream.stop(), Math.min(ms, LONGEST_TIMER_MS))
  }

  /** Says whether the lease was still held. */
  release(): boolean {
    if (!this.#core) return false
    this.#core.openStreams--
    this.#core = undefined
    clearTimeout(this.#timer)
    return true
  }
}
