// The events of a type that reads them from a source of the author's own.
import type { ExtensionHost } from '../../../index.ts'
import { Pause } from '../pause.ts'
import { isTurnOver, nextTurn } from '../turns.ts'
import type { EventType } from './event-type.ts'
import type { SourcePage } from './options.ts'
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

export class DurableSource implements Source {
  readonly #host: ExtensionHost
  readonly #type: () => EventType
  readonly #pollMs: number
  readonly #waiting = new Set<Pause>()
  #wakes = 0

  constructor(host: ExtensionHost, type: () => EventType, pollMs: number) {
    this.#host = host
    this.#type = type
    this.#pollMs = pollMs
  }

  /** Has every follower read again now. */
  wake(): void {
    this.#wakes++
    for (const pause of this.#waiting) pause.wake()
  }

  async read(subscriber: Subscriber, from: Position, limit: number): Promise<Page> {
    const type = this.#type()
    const { args, principal, tenant } = subscriber
    const page = (await type.options.read?.(from.cursor, args, { principal, tenant, limit })) as SourcePage
    if (!Array.isArray(page?.events) || typeof page.cursor !== 'string') {
      throw new TypeError(
        `The "read" of event type "${type.name}" must give { events, cursor }, with a string as the cursor.`,
      )
    }
    if (from.cursor === null) return emptyPage(page.cursor)
    const entries: Entry[] = []
    let truncated = page.truncated === true
    let cursor = from.cursor
    let chars = 0
    for (const [place, given] of page.events.entries()) {
      while (isTurnOver()) await nextTurn()
      const { event, size } = await type.check(given)
      cursor = place === page.events.length - 1 ? page.cursor : (given.cursor ?? cursor)
      if (!type.matches(event.data, subscriber, this.#host)) continue
      if (Date.parse(event.timestamp) < (from.notBefore ?? Number.NEGATIVE_INFINITY)) truncated = true
      else {
        entries.push({ event, cursor })
        chars += size
      }
    }
    if (limit > 1 && chars > pageChars(this.#host.limits.messageBytes)) return this.read(subscriber, from, limit >> 1)
    // A source that promises more without moving would be read in a tight loop.
    const hasMore = (page.hasMore ?? page.events.length >= limit) && page.cursor !== from.cursor
    return { truncated, start: entries.length > 0 ? from.cursor : page.cursor, entries, cursor: page.cursor, hasMore }
  }

  async follow(subscriber: Subscriber, from: Position, take: TakePage, signal: AbortSignal): Promise<void> {
    const wakes = this.#wakes
    const page = await this.read(subscriber, from, PAGE_EVENTS)
    await take(page)
    if (page.hasMore || wakes !== this.#wakes) return
    const pause = new Pause(signal)
    this.#waiting.add(pause)
    await pause.wait(this.#pollMs)
    this.#waiting.delete(pause)
  }
}
