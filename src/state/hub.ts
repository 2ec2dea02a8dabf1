import type { Awaitable } from '../runtime/awaitable.ts'

/** One entry of a topic's log. Its data is shared with other readers: never change it in place. */
export interface HubEvent<T = unknown> {
  /** Opaque, printable ASCII without spaces, and valid on every worker. */
  readonly cursor: string
  readonly data: T
}

/** What a topic still holds. */
export interface HubPage {
  readonly events: readonly HubEvent[]
  /** Events after the given cursor may be lost: it is older than what is retained, or no place in this log. */
  readonly gap: boolean
}

/** Follows one topic. Neither method may throw. */
export interface HubListener {
  event(event: HubEvent): void
  /** This worker fell behind retention, so events may have been missed. Delivery goes on. */
  gap(): void
}

/**
 * An ordered log of JSON events per topic, shared by every worker. Topics need no setup and may be many and brief.
 * No event becomes visible behind a cursor already handed out. A hub that cannot be reached rejects promptly.
 */
export interface Hub {
  /**
   * Appends an event. One worker's events keep the order of the calls, awaited or not. `owner` is for an event that
   * concerns one caller alone: a crowded hub may drop the oldest events of its biggest owners, and reports no gap for that.
   */
  publish(topic: string, data: unknown, owner?: string): Awaitable<void>
  /** A cursor after every event published so far, and before every later one. It is valid for any topic. */
  head(): Awaitable<string>
  /**
   * The retained events after a cursor, oldest first; with no cursor, all of them and no gap. A hub may stop at `limit`
   * events, since the reader takes no more.
   */
  read(topic: string, after?: string, limit?: number): Awaitable<HubPage>
  /** Delivers, once each and in order, every event published after this settles. Gives the function that stops it. */
  subscribe(topic: string, listener: HubListener): Awaitable<() => void>
}
