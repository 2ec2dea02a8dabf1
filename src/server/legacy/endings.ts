import { adopt, andThen, attempt } from '../../runtime/awaitable.ts'
import type { Stored } from '../../state/session-store.ts'
import { interestIn, RESOURCE_UPDATED } from '../notifications/notice.ts'
import type { Transport } from '../request/transport.ts'
import { inBackground } from '../sessions/backends.ts'
import type { LegacySession } from './session-record.ts'

/** What waits on this worker for one session, or one of its subscriptions, to end. */
interface Waiting {
  readonly listeners: Set<() => unknown>
  /** By URI, with the version of the session's record that first had it. */
  readonly subscriptions: Map<string, { readonly since: number; end(): void }>
  stopChecking(): void
}

/** Tells code on this worker when a session or a subscription ends, at whichever worker that happens. */
export class Endings {
  readonly #bySession = new Map<string, Waiting>()
  readonly #report: (error: unknown) => unknown

  constructor(report: (error: unknown) => unknown) {
    this.#report = report
  }

  /** Gives the function that removes the listener. */
  onSessionEnd(session: LegacySession, transport: Transport, listener: () => unknown): () => void {
    const { key } = session
    const { listeners } = this.#waitingFor(session, transport)
    listeners.add(listener)
    return () => void (listeners.delete(listener) && this.#forgetIfDone(key))
  }

  /** For a subscription that the session's record has by now. It replaces an earlier one to the same URI. */
  onUnsubscribe(session: LegacySession, transport: Transport, uri: string, end: () => void): void {
    const { subscriptions } = this.#waitingFor(session, transport)
    const earlier = subscriptions.get(uri)
    subscriptions.set(uri, { since: session.version, end })
    earlier?.end()
  }

  /** The session's record, at this version, has only these interests. */
  watching(key: string, interests: readonly string[], version: number): void {
    const subscriptions = this.#bySession.get(key)?.subscriptions
    if (!subscriptions) return
    const kept = new Set(interests)
    for (const [uri, { since, end }] of subscriptions) {
      if (version <= since || kept.has(interestIn(RESOURCE_UPDATED, uri))) continue
      subscriptions.delete(uri)
      end()
    }
    this.#forgetIfDone(key)
  }

  ended(key: string): void {
    const waiting = this.#bySession.get(key)
    if (!waiting) return
    this.#bySession.delete(key)
    waiting.stopChecking()
    for (const { end } of waiting.subscriptions.values()) end()
    for (const listener of waiting.listeners) attempt<unknown>(() => adopt(listener()), this.#report)
  }

  #waitingFor(session: LegacySession, transport: Transport): Waiting {
    const waiting = this.#bySession.get(session.key) ?? {
      listeners: new Set(),
      subscriptions: new Map(),
      stopChecking: this.#check(session, transport),
    }
    this.#bySession.set(session.key, waiting)
    return waiting
  }

  /** A connection's session ends with it. A stored one may also expire, of which nobody is told. */
  #check({ key, storage }: LegacySession, transport: Transport): () => void {
    if (!storage) return transport.onClose(() => this.ended(key))
    const endIfGone = (stored: Stored | undefined): void => (stored ? undefined : this.ended(key))
    const timer = setInterval(() => inBackground(() => andThen(storage.store.get(key), endIfGone)), storage.ttlMs / 3)
    timer.unref?.()
    return () => clearInterval(timer)
  }

  #forgetIfDone(key: string): void {
    const waiting = this.#bySession.get(key)
    if (waiting?.listeners.size === 0 && waiting.subscriptions.size === 0) this.ended(key)
  }
}
