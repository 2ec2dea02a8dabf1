// The events of `emit`: one topic of the hub for each type, which gives every worker the same order and cursors.
import type { ExtensionHost, HubEvent } from '../../../index.ts'
import { Pause } from '../pause.ts'
import { isTurnOver, nextTurn } from '../turns.ts'
import { type CheckedEvent, EVENT_BYTES, type EventType } from './event-type.ts'
import {
  type Entry,
  emptyPage,
  PAGE_EVENTS,
  type Page,
  type Position,
  pageChars,
  type Source,
  type Subscriber,
  type TakePage,
} from './source.ts'

/** An event in the hub. */
export interface Emitted extends CheckedEvent {
  /** When it was emitted. */
  readonly time: number
  /** Its tenant. `null` is the callers that have none, and `true` is everybody. */
  readonly to: string | null | true
}

/** Published while a type has followers, so that their cursors stay within the hub's retention when no event comes. */
const MARKER = null

/** The most events that one read looks through for a subscriber who matches few of them. */
const MOST_SCANNED = 5000
/** The hub parses all that it is asked for in one go, so a read asks for about this much at a time. */
const BATCH_CHARS = 2 ** 21
/** Bounds a batch of events that are much larger than any that this worker has seen. */
const BATCH_EVENTS = 250
/** A follower that is this far behind lets go of live events, and catches up from the hub. */
const QUEUE_CHARS = 2 ** 20

export class EmittedSource implements Source {
  readonly #host: ExtensionHost
  readonly #type: () => EventType
  readonly #topic: string
  readonly #markerMs: number
  #followers = 0
  #markers: ReturnType<typeof setInterval> | undefined
  #hasSeenMarker = false
  /** The hub hands an event to all of a worker's followers in a row, and they share its entry. */
  #latest: Entry | undefined
  /** The size of the largest event that this worker has published or read, or 0 before the first. */
  #largest = 0

  constructor(host: ExtensionHost, type: () => EventType, markerMs: number) {
    this.#host = host
    this.#type = type
    this.#topic = `events:${type().name}`
    this.#markerMs = markerMs
  }

  async publish(emitted: Emitted): Promise<void> {
    this.#largest = Math.max(this.#largest, emitted.size)
    await this.#host.hub.publish(this.#topic, emitted)
  }

  /** A follower passes `seen`, which gets the cursor of everything that was looked at. */
  async read(subscriber: Subscriber, from: Position, limit: number, seen?: Set<string>): Promise<Page> {
    // Asked first: if nothing follows the cursor afterwards, nothing lay between it and this head.
    const head = await this.#host.hub.head()
    if (from.cursor === null) return emptyPage(head)
    const entries: Entry[] = []
    let room = pageChars(this.#host.limits.messageBytes)
    let truncated = false
    let start = from.cursor
    let cursor = from.cursor
    for (let scanned = 0; scanned < MOST_SCANNED; ) {
      // A poll's first batch is a request's ordinary work, and does not queue behind the followers.
      while ((scanned > 0 || seen) && isTurnOver()) await nextTurn()
      const fitting = Math.ceil(BATCH_CHARS / (this.#largest || EVENT_BYTES))
      const wanted = Math.min(Math.max(limit + 1, scanned), fitting, BATCH_EVENTS)
      const { events, afterGap } = await this.#readHub(cursor, wanted)
      // A page can tell only of a gap before its first event.
      if (afterGap !== undefined && entries.length > 0) break
      if (afterGap !== undefined) truncated = true
      if (events.length === 0 && (scanned === 0 || afterGap !== undefined)) return { ...emptyPage(head), truncated }
      if (afterGap !== undefined) start = afterGap
      for (const { cursor: next, data } of events) {
        if (data !== MARKER && this.#isFor(subscriber, data)) {
          const isFull = entries.length === limit || (entries.length > 0 && data.size > room)
          if (isFull) return { truncated, start, entries, cursor, hasMore: true }
          if (entries.length === 0 && data.time < (from.notBefore ?? 0)) {
            truncated = true
            start = next
          } else {
            entries.push({ event: data.event, cursor: next })
            room = Math.max(0, room - data.size)
          }
        }
        cursor = next
        seen?.add(next)
      }
      if (events.length < wanted) return { truncated, start, entries, cursor, hasMore: false }
      scanned += events.length
    }
    return { truncated, start, entries, cursor, hasMore: true }
  }

  async follow(subscriber: Subscriber, from: Position, take: TakePage, signal: AbortSignal): Promise<void> {
    const pause = new Pause(signal)
    const live = { entries: [] as Entry[], chars: 0, cursor: '', hasNews: false, isBroken: false }
    const stop = await this.#host.hub.subscribe(this.#topic, {
      event: ({ cursor, data }) => {
        if (live.isBroken) return
        const emitted = data as Emitted | typeof MARKER
        live.cursor = cursor
        if (emitted === MARKER) this.#hasSeenMarker = true
        else if (this.#isFor(subscriber, emitted)) {
          if (this.#latest?.cursor !== cursor) this.#latest = { event: emitted.event, cursor }
          live.entries.push(this.#latest)
          live.chars += emitted.size
          live.isBroken = live.chars > QUEUE_CHARS
        } else return
        live.hasNews = true
        pause.wake()
      },
      gap() {
        live.isBroken = true
        pause.wake()
      },
    })
    this.#countFollowers(1)
    try {
      // An event that is published during this read may also arrive live.
      const seen = new Set<string>()
      let page = await this.read(subscriber, from, PAGE_EVENTS, seen)
      await take(page)
      while (!page.hasMore && !signal.aborted && (live.hasNews || !live.isBroken)) {
        if (!live.hasNews) await pause.wait()
        if (!live.hasNews) continue
        const entries = seen.size > 0 ? live.entries.filter(({ cursor }) => !seen.has(cursor)) : live.entries
        Object.assign(live, { entries: [], chars: 0, hasNews: false })
        if (seen.has(live.cursor)) continue
        seen.clear()
        page = { truncated: false, start: page.cursor, entries, cursor: live.cursor, hasMore: false }
        await take(page)
      }
    } finally {
      stop()
      this.#countFollowers(-1)
    }
  }

  /**
   * The hub has no cursor for the place just after a gap. Ours is the lost cursor, a space, and the cursor of the first
   * event that was left. As long as that event is still the first, nothing more has been lost, and no new gap is reported.
   */
  async #readHub(cursor: string, limit: number): Promise<{ events: HubEvent<Emitted | null>[]; afterGap?: string }> {
    const [after = '', knownFirst] = cursor.split(' ')
    const page = await this.#host.hub.read(this.#topic, after, limit)
    const events = page.events.slice(0, limit) as HubEvent<Emitted | null>[]
    const first = events[0]?.cursor
    for (const { data } of events) this.#largest = Math.max(this.#largest, data?.size ?? 0)
    return page.gap && (!first || first !== knownFirst) ? { events, afterGap: `${after} ${first}` } : { events }
  }

  #isFor(subscriber: Subscriber, { to, event }: Emitted): boolean {
    const isTheirs = to === true || to === (subscriber.tenant ?? null)
    return isTheirs && this.#type().matches(event.data, subscriber, this.#host)
  }

  #countFollowers(change: number): void {
    this.#followers += change
    if (this.#followers === 0 || this.#markers) return
    this.#markers = setInterval(() => this.#mark(), this.#markerMs)
    this.#markers.unref?.()
  }

  /** Any worker's marker serves them all. The hub reports its own failure. */
  #mark(): void {
    const isNeeded = !this.#hasSeenMarker
    this.#hasSeenMarker = false
    if (this.#followers === 0) {
      clearInterval(this.#markers)
      this.#markers = undefined
    } else if (isNeeded) (async () => this.#host.hub.publish(this.#topic, MARKER))().catch(() => {})
  }
}
