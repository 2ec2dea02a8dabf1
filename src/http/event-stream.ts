import { KEEP_ALIVE } from '../protocol/sse.ts'
import type { Awaitable } from '../runtime/awaitable.ts'
import { LONGEST_TIMER_MS } from '../runtime/timers.ts'
import type { HttpAdapter, HttpHeaders, HttpStream } from './adapter.ts'

/** Past this, a writer that awaits is held back. */
const HIGH_WATER_BYTES = 65_536
/** A reader may hold a writer back for this long. Keep-alives are the writes that find it out. */
const STALLED_MS = 30_000
/** A reader that stays this far behind for `GRACE_MS` is disconnected; the grace lets a quick one take a burst. */
const BEHIND_BYTES = 1_048_576
const GRACE_MS = 2000

export const EVENT_STREAM_HEADERS: Readonly<HttpHeaders> = {
  'content-type': 'text/event-stream',
  'cache-control': 'no-cache, no-transform',
  'x-accel-buffering': 'no',
}

/** A caller's account of the bytes that they have yet to read. */
export interface UnreadAccount {
  readonly hasReadTooLittle: boolean
  /** Counts bytes until the returned function is called. */
  countUnread(bytes: number): () => void
}

/** A response of server-sent events, with keep-alives, back-pressure, and an end for a reader that falls behind. */
export class EventStream {
  readonly #stream: HttpStream
  readonly #keepAlive: ReturnType<typeof setInterval>
  readonly #account: UnreadAccount
  #heldSince: number | undefined
  #behindSince: number | undefined
  #open = true
  /** Goes out with the first write, however empty, so that a proxy passes the headers on at once. */
  #opening = KEEP_ALIVE

  constructor(adapter: HttpAdapter, headers: HttpHeaders, keepAliveMs: number, account: UnreadAccount) {
    this.#account = account
    this.#stream = adapter.stream(Object.assign(headers, EVENT_STREAM_HEADERS))
    this.#keepAlive = setInterval(keepAlive, Math.min(keepAliveMs, LONGEST_TIMER_MS), this)
  }

  get gone(): boolean {
    return !this.#open || this.#stream.gone
  }

  write(event: string): Awaitable<void> {
    if (!this.#open) return
    const stream = this.#stream
    if (stream.gone) return this.end()
    if (this.#isHopeless(stream.buffered)) {
      this.#close()
      return stream.destroy()
    }
    stream.write(this.#opening + event)
    this.#opening = ''
    if (stream.buffered <= HIGH_WATER_BYTES) return
    const drained = stream.drained()
    void drained.then(this.#account.countUnread(event.length))
    return drained
  }

  end(event?: string): void {
    if (this.#close()) this.#stream.end(event)
  }

  #isHopeless(buffered: number): boolean {
    if (buffered <= BEHIND_BYTES) this.#behindSince = undefined
    if (buffered <= HIGH_WATER_BYTES) {
      this.#heldSince = undefined
      return false
    }
    const now = Date.now()
    this.#heldSince ??= now
    if (now - this.#heldSince > STALLED_MS || this.#account.hasReadTooLittle) return true
    if (buffered <= BEHIND_BYTES) return false
    this.#behindSince ??= now
    return now - this.#behindSince > GRACE_MS || buffered > BEHIND_BYTES * 64
  }

  #close(): boolean {
    const wasOpen = this.#open
    this.#open = false
    clearInterval(this.#keepAlive)
    return wasOpen
  }
}

function keepAlive(stream: EventStream): void {
  stream.write(KEEP_ALIVE)
}
