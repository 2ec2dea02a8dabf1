import { writeJson } from '../../../index.ts'
import { type EventOccurrence, isFields } from '../wire.ts'
import { invalidResponse } from './client.ts'

/** An event, a gap, or only a new position. */
export interface Arrival {
  readonly cursor: string | null
  readonly event?: EventOccurrence
  readonly isGap?: boolean
  readonly size: number
}

/** With this much unread, a subscription asks for no more until half of it has been read. */
const MOST_UNREAD_CHARS = 8 * 2 ** 20
const ARRIVAL_CHARS = 256
/** At least this many of the latest ids are remembered, to drop duplicates by. */
const REMEMBERED_IDS = 10_000

/** What has arrived for one subscription and has not been read, without duplicates. */
export class Inbox {
  #cursor: string | null
  #arrivals: (Arrival | undefined)[] = []
  #read = 0
  #chars = 0
  #ids = new Set<string>()
  #olderIds = new Set<string>()
  readonly #waiting: (() => void)[] = []

  constructor(cursor: string | null) {
    this.#cursor = cursor
  }

  /** The position after everything that has arrived. */
  get cursor(): string | null {
    return this.#cursor
  }

  get isFull(): boolean {
    return this.#chars > MOST_UNREAD_CHARS
  }

  get hasRoom(): boolean {
    return this.#chars <= MOST_UNREAD_CHARS / 2
  }

  /** Throws for what is no event. */
  addEvent(given: unknown, position: unknown): void {
    if (!isFields(given) || typeof given.eventId !== 'string' || !isFields(given.data)) {
      throw invalidResponse('The server sent an event without an "eventId" or "data".')
    }
    if (!this.#isNew(given.eventId)) {
      this.advance(position)
      return
    }
    const event = { ...given, cursor: this.#cursorOf(position) } as EventOccurrence & { cursor: string | null }
    this.#add({ cursor: event.cursor, event, size: ARRIVAL_CHARS + writeJson(given).length })
  }

  /** Notes a new position, which may lie after a gap. */
  advance(position: unknown, isGap = false): void {
    const cursor = this.#cursorOf(position)
    if (cursor === this.#cursor && !isGap) return
    const last = this.#arrivals.at(-1)
    if (last && !last.event) {
      this.#arrivals.pop()
      this.#chars -= last.size
    }
    this.#add({ cursor, isGap: isGap || last?.isGap === true, size: ARRIVAL_CHARS })
  }

  /** Gives up the position, because the server no longer takes it. */
  startOver(): void {
    this.#add({ cursor: null, isGap: true, size: ARRIVAL_CHARS })
  }

  /** The next arrival. With `positionOnly`, only if it is neither an event nor a gap. */
  take(positionOnly = false): Arrival | undefined {
    const arrival = this.#arrivals[this.#read]
    if (!arrival || (positionOnly && (arrival.event || arrival.isGap))) return undefined
    this.#arrivals[this.#read++] = undefined
    if (this.#read * 2 >= this.#arrivals.length) {
      this.#arrivals = this.#arrivals.slice(this.#read)
      this.#read = 0
    }
    this.#chars -= arrival.size
    this.wake()
    return arrival
  }

  /** Resolves when something is added or taken, or at `wake`. */
  changed(): Promise<void> {
    return new Promise((resolve) => this.#waiting.push(resolve))
  }

  wake(): void {
    while (this.#waiting.length > 0) this.#waiting.shift()?.()
  }

  #add(arrival: Arrival): void {
    this.#cursor = arrival.cursor
    this.#chars += arrival.size
    this.#arrivals.push(arrival)
    this.wake()
  }

  #cursorOf(position: unknown): string | null {
    return typeof position === 'string' ? position : this.#cursor
  }

  #isNew(id: string): boolean {
    if (this.#ids.has(id) || this.#olderIds.has(id)) return false
    if (this.#ids.add(id).size === REMEMBERED_IDS) {
      this.#olderIds = this.#ids
      this.#ids = new Set()
    }
    return true
  }
}
