import { readJson } from '../protocol/json.ts'
import { checkOptions } from '../runtime/options.ts'
import { FanOut } from './fan-out.ts'
import type { Hub, HubEvent, HubListener, HubPage } from './hub.ts'
import { toJson } from './json.ts'
import { RETENTION_OPTIONS, type Retention, type RetentionSettings, retentionOf } from './retention.ts'

/** Linked twice: through the whole log for trimming, and through its topic for reading. */
interface Entry {
  readonly position: number
  readonly topic: string
  readonly json: string
  readonly time: number
  next: Entry | undefined
  nextInTopic: Entry | undefined
}

/** The hub of a single process. It holds no timer: old events go when it is next used. */
export class MemoryHub implements Hub {
  readonly #retention: RetentionSettings
  readonly #listeners = new FanOut()
  readonly #topics = new Map<string, { oldest: Entry; newest: Entry }>()
  readonly #undelivered: Entry[] = []
  #oldest: Entry | undefined
  #newest: Entry | undefined
  #position = 0
  #trimmed = 0
  #bytes = 0
  #name: string | undefined

  constructor(retention: Retention = {}) {
    checkOptions('MemoryHub', retention, RETENTION_OPTIONS)
    this.#retention = retentionOf(retention)
  }

  publish(topic: string, data: unknown): void {
    const json = toJson(data)
    const time = Date.now()
    const entry: Entry = { position: ++this.#position, topic, json, time, next: undefined, nextInTopic: undefined }
    this.#append(entry)
    this.#trim(time)
    if (this.#listeners.has(topic)) this.#deliver(entry)
  }

  head(): string {
    return this.#prefix + this.#position
  }

  read(topic: string, after?: string): HubPage {
    this.#trim(Date.now())
    const position = after === undefined ? this.#trimmed : this.#positionOf(after)
    const events: HubEvent[] = []
    for (let entry = this.#topics.get(topic)?.oldest; entry; entry = entry.nextInTopic) {
      if (entry.position > position) events.push(this.#eventOf(entry))
    }
    return { events, gap: position < this.#trimmed }
  }

  subscribe(topic: string, listener: HubListener): () => void {
    return this.#listeners.add(topic, listener, this.#position)
  }

  /** Tells this hub's cursors from those of an earlier process. Made late: workerd has no randomness at start-up. */
  get #prefix(): string {
    this.#name ??= `${crypto.randomUUID().slice(0, 8)}-`
    return this.#name
  }

  /** A cursor that this hub never gave counts as older than everything. */
  #positionOf(cursor: string): number {
    const position = Number.parseInt(cursor.slice(this.#prefix.length), 10)
    return cursor === this.#prefix + position && position <= this.#position ? position : -1
  }

  #eventOf(entry: Entry): HubEvent {
    return { cursor: this.#prefix + entry.position, data: readJson(entry.json) }
  }

  #append(entry: Entry): void {
    if (this.#newest) this.#newest.next = entry
    else this.#oldest = entry
    this.#newest = entry
    this.#bytes += entry.json.length

    const ends = this.#topics.get(entry.topic)
    if (ends) {
      ends.newest.nextInTopic = entry
      ends.newest = entry
    } else this.#topics.set(entry.topic, { oldest: entry, newest: entry })
  }

  #trim(now: number): void {
    const { maxAgeMs, maxEvents, maxBytes } = this.#retention
    for (let entry = this.#oldest; entry; entry = entry.next) {
      if (now - entry.time <= maxAgeMs && this.#position - this.#trimmed <= maxEvents && this.#bytes <= maxBytes) return
      this.#oldest = entry.next
      this.#trimmed = entry.position
      this.#bytes -= entry.json.length
      const ends = this.#topics.get(entry.topic)
      if (ends && entry.nextInTopic) ends.oldest = entry.nextInTopic
      else this.#topics.delete(entry.topic)
    }
    this.#newest = undefined
  }

  /** What a listener publishes waits its turn, so that every listener sees the same order. */
  #deliver(entry: Entry): void {
    if (this.#undelivered.push(entry) > 1) return
    try {
      for (const next of this.#undelivered) this.#listeners.deliver(next.topic, next.position, this.#eventOf(next))
    } finally {
      this.#undelivered.length = 0
    }
  }
}
