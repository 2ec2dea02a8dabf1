// Where a type's events come from: the hub, or the author's own `read`. Poll, push and webhooks all read through this.
import type { Fields, Principal, StreamedNotification } from '../../../index.ts'
import type { EventOccurrence } from '../wire.ts'

/** Who is reading, with their validated arguments. */
export interface Subscriber {
  readonly args: Fields
  readonly principal: Principal | undefined
  readonly tenant: string | undefined
}

/** An event at its place in a source. Subscribers on one worker share it. */
export interface Entry {
  readonly event: EventOccurrence
  /** A position from which nothing after this event is missed. */
  readonly cursor: string
  /** Made by the first stream that sends it. */
  notification?: StreamedNotification
}

/** A run of one subscriber's events. */
export interface Page {
  /** Events before `start` were skipped or lost. */
  readonly truncated: boolean
  /** The position before the entries. */
  readonly start: string
  readonly entries: readonly Entry[]
  /** The position after them. */
  readonly cursor: string
  readonly hasMore: boolean
}

/** Where reading begins. */
export interface Position {
  /** `null` is now. */
  readonly cursor: string | null
  /** Events from before this time, in milliseconds since 1970, are skipped. */
  readonly notBefore?: number | undefined
}

export type TakePage = (page: Page) => Promise<void>

export interface Source {
  read(subscriber: Subscriber, from: Position, limit: number): Promise<Page>
  /** Hands over pages, one at a time, until it has to be called again from the position that they have led to. */
  follow(subscriber: Subscriber, from: Position, take: TakePage, signal: AbortSignal): Promise<void>
}

/** The events of one page, unless a poll asks for another number. */
export const PAGE_EVENTS = 100

/** A page stays this small, so that it fits in a message even if every character takes three bytes. */
export function pageChars(messageBytes: number): number {
  return Math.min(messageBytes / 4, 2 ** 22)
}

export function emptyPage(cursor: string): Page {
  return { truncated: false, start: cursor, entries: [], cursor, hasMore: false }
}
