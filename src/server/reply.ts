// What dispatch needs from a transport.

import { type ProtocolError, unavailable } from '../protocol/errors.ts'
import type { RequestId } from '../protocol/messages.ts'
import type { Awaitable } from '../runtime/awaitable.ts'
import { InFlight } from '../runtime/in-flight.ts'

/** A call or a stream that outlasts the turn in which it began. */
export interface Work {
  readonly id?: RequestId
  /** A stream that would never end by itself, so that shutting down does not wait for it. */
  readonly endless: boolean
  /** The client no longer wants it, and is sent nothing more. */
  cancel(): void
  /** The server is ending it, and tells the client so. Shutting down waits for a promise. */
  stop(): Awaitable<void>
}

/** The way back to the client for one request. */
export interface Reply {
  /** Whether anything can go ahead of the response. */
  readonly streams: boolean
  /** The transport is shutting down, and takes no new request. */
  readonly closing: boolean
  /** The client has hung up, though it may come back for the rest. */
  readonly gone?: boolean
  /** Sends a notification or a question. A promise means that the client is behind, and resolves when it is not. */
  send(text: string): Awaitable<void>
  /** Sends the response, or none for a cancelled request. `error` is the one that `text` holds, if any. */
  end(text?: string, error?: ProtocolError): void
  /** Lets the client cancel the work and shutting down wait for it, until the returned function is called. */
  track(work: Work): () => void
  /** Drops the connection, where the client can come back for the rest. */
  disconnect?(): void
}

export function shuttingDown(): ProtocolError {
  return unavailable('The server is shutting down.')
}

/** A transport's unfinished work. */
export class Running {
  readonly #calls = new InFlight<Work, Work>()
  readonly #streams = new Set<Work>()
  #onIdle: (() => void) | undefined
  #drained: Promise<void> | undefined
  #stopped = false

  get closing(): boolean {
    return this.#drained !== undefined
  }

  add(work: Work): void {
    if (work.endless) this.#streams.add(work)
    else this.#calls.set(work, work)
    if (this.#stopped) queueMicrotask(() => work.stop())
  }

  delete(work: Work): void {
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
    let timer: ReturnType<typeof setTimeout> | undefined
    await new Promise<void>((resolve) => {
      this.#onIdle = resolve
      if (Number.isFinite(ms)) timer = setTimeout(resolve, ms)
    })
    clearTimeout(timer)
  }
}
