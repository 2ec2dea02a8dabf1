import { backoffMs, ErrorCode, type ExtensionHost, ProtocolError } from '../../../index.ts'
import { Pause } from '../pause.ts'
import { DurableSource } from './durable.ts'
import { EmittedSource } from './emitted.ts'
import type { EventType } from './event-type.ts'
import type { Settings } from './options.ts'
import type { Page, Position, Source, Subscriber } from './source.ts'

/** A stream or a webhook: a subscription that lasts, on the worker that serves it. */
export interface Follower {
  readonly subscriber: Subscriber
  /** Aborts when it has ended. */
  readonly signal: AbortSignal
  /** The position after all that it has taken. */
  readonly cursor: string
  take(page: Page): Promise<void>
  /** Reading has failed, and will be tried again. */
  failed?(error: ProtocolError): void
  /** Ends it, and tells its client why. */
  terminate(error: ProtocolError): void
}

/** A follower that is behind lets the worker serve others after so many pages in a row. */
const PAGES_PER_TURN = 10

/** An event type in service on this worker: its latest declaration, its source, and its followers. */
export class Channel {
  readonly source: Source
  readonly #host: ExtensionHost
  readonly #recheckMs: number
  readonly #followers = new Set<Follower>()
  #type: EventType
  #ending: ProtocolError | undefined
  #rechecks: ReturnType<typeof setInterval> | undefined

  constructor(host: ExtensionHost, type: EventType, settings: Settings) {
    this.#host = host
    this.#type = type
    this.#recheckMs = settings.recheckMs
    this.source = type.options.read
      ? new DurableSource(host, () => this.#type, settings.pollMs)
      : new EmittedSource(host, () => this.#type, settings.heartbeatMs)
  }

  get type(): EventType {
    return this.#type
  }

  /** Takes a new declaration that the followers can go on with. */
  update(type: EventType): void {
    this.#type = type
    this.recheck()
  }

  /** Ends every subscription, and any that is just starting. */
  end(error: ProtocolError): void {
    this.#ending = error
    for (const follower of this.#followers) follower.terminate(error)
  }

  /** Ends the subscriptions of those who may no longer have them. */
  recheck(): void {
    for (const follower of this.#followers) void this.#check(follower)
  }

  /** Gives a follower its events until it ends. After a failure it goes on from the follower's cursor. Never rejects. */
  async follow(follower: Follower, notBefore: Position['notBefore']): Promise<void> {
    if (this.#ending) return follower.terminate(this.#ending)
    const { subscriber, signal } = follower
    let failures = 0
    const take = (page: Page): Promise<void> => {
      failures = 0
      if (!page.hasMore) notBefore = undefined
      return follower.take(page)
    }
    this.#add(follower)
    // Once it is among the followers, so that no revocation falls between this check and the next.
    await this.#check(follower)
    for (let rounds = 1; !signal.aborted; rounds++) {
      try {
        await this.source.follow(subscriber, { cursor: follower.cursor, notBefore }, take, signal)
        if (rounds % PAGES_PER_TURN === 0) await new Pause(signal, true).wait(0)
      } catch (thrown) {
        const error = this.errorFor(thrown)
        if (error.code !== ErrorCode.InternalError && error.code !== ErrorCode.RateLimited) follower.terminate(error)
        else follower.failed?.(error)
        await new Pause(signal).wait(backoffMs(Math.min(failures++, 5)))
      }
    }
    this.#remove(follower)
  }

  /** What a client is told of a failure. An exception is reported, and known to the client only by its id. */
  errorFor(thrown: unknown): ProtocolError {
    if (thrown instanceof ProtocolError) return thrown
    return new ProtocolError(ErrorCode.InternalError, `Internal error ${this.#host.report(thrown)}.`)
  }

  /** Access that cannot be found out is not assumed. */
  #check(follower: Follower): Promise<void> {
    return this.#type
      .requireAccess(follower.subscriber, this.#host)
      .catch((error) => follower.terminate(this.errorFor(error)))
  }

  #add(follower: Follower): void {
    if (this.#followers.add(follower).size > 1) return
    this.#rechecks = setInterval(() => this.recheck(), this.#recheckMs)
    this.#rechecks.unref?.()
  }

  #remove(follower: Follower): void {
    this.#followers.delete(follower)
    if (this.#followers.size === 0) clearInterval(this.#rechecks)
  }
}
