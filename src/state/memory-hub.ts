import { readJson } from '../protocol/json.ts'
import { checkOptions } from '../runtime/options.ts'
import { FanOut } from './fan-out.ts'
import type { Hub, HubEvent, HubListener, HubPage } from './hub.ts'
import { toJson } from './json.ts'
import { OwnedEvents, partOf, REVIEW_EVERY } from './owned-events.ts'
import { RETENTION_OPTIONS, type Retention, type RetentionSettings, retentionOf } from './retention.ts'

/** Linked through the whole log for trimming, and listed by its topic for reading. */
interface Entry {
  readonly position: number
  readonly topic: string
  readonly owner: string
  readonly part: number
  /** Empty once it has left the log. */
  json: string
  readonly time: number
  previous: Entry | undefined
  next: Entry | undefined
}

/** A topic's entries in order. Those before `start` have been trimmed. */
interface Topic {
  entries: (Entry | undefined)[]
  start: number
}

/** The place of a topic's first entry after a position. */
function placeAfter({ entries, start }: Topic, position: number): number {
  let [low, high] = [start, entries.length]
  while (low < high) {
    const middle = (low + high) >>> 1
    if ((entries[middle] as Entry).position > position) high = middle
    else low = middle + 1
  }
  return low
}

/** The hub of a single process. It holds no timer: old events go when it is next used. */
export class MemoryHub implements Hub {
  readonly #retention: RetentionSettings
  readonly #listeners = new FanOut()
  readonly #topics = new Map<string, Topic>()
  readonly #owned = new OwnedEvents<Entry>()
  readonly #undelivered: [Entry, HubEvent][] = []
  #oldest: Entry | undefined
  #newest: Entry | undefined
  #position = 0
  #trimmed = 0
  #events = 0
  #bytes = 0
  #unreviewed = 0
  #name: string | undefined

  constructor(retention: Retention = {}) {
    checkOptions('MemoryHub', retention, RETENTION_OPTIONS)
    this.#retention = retentionOf(retention)
  }

  publish(topic: string, data: unknown, owner = ''): void {
    const json = toJson(data)
    const time = Date.now()
    const part = partOf(this.#retention, 1, json.length)
    const position = ++this.#position
    const entry: Entry = { position, topic, owner, part, json, time, previous: this.#newest, next: undefined }
    const event = this.#listeners.has(topic) && this.#eventOf(entry)
    this.#append(entry)
    this.#unreviewed += part
    if (this.#unreviewed >= REVIEW_EVERY) this.#dropExcess()
    this.#trim(time)
    if (event) this.#deliver(entry, event)
  }

  head(): string {
    return this.#prefix + this.#position
  }

  read(topic: string, after?: string, limit: number = Number.POSITIVE_INFINITY): HubPage {
    this.#trim(Date.now())
    const position = after === undefined ? this.#trimmed : this.#positionOf(after)
    const found = this.#topics.get(topic) ?? { entries: [], start: 0 }
    const first = placeAfter(found, position)
    const events = found.entries.slice(first, first + limit).map((entry) => this.#eventOf(entry as Entry))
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
    this.#events++
    this.#bytes += entry.json.length
    if (entry.owner) this.#owned.add(entry)

    const topic = this.#topics.get(entry.topic)
    if (topic) topic.entries.push(entry)
    else this.#topics.set(entry.topic, { entries: [entry], start: 0 })
  }

  #trim(now: number): void {
    const { maxAgeMs, maxEvents, maxBytes } = this.#retention
    for (let entry = this.#oldest; entry; entry = this.#oldest) {
      if (now - entry.time <= maxAgeMs && this.#events <= maxEvents && this.#bytes <= maxBytes) return
      this.#trimmed = entry.position
      this.#unlink(entry)
      this.#dropOldestOf(entry.topic)
    }
  }

  #dropExcess(): void {
    this.#unreviewed = 0
    const dropped = this.#owned.takeExcess(this.#trimmed, partOf(this.#retention, this.#events, this.#bytes))
    for (const entry of dropped) this.#unlink(entry)
    for (const name of new Set(dropped.map(({ topic }) => topic))) {
      const entries = (this.#topics.get(name) as Topic).entries.filter((entry) => entry?.json)
      if (entries.length > 0) this.#topics.set(name, { entries, start: 0 })
      else this.#topics.delete(name)
    }
  }

  #unlink(entry: Entry): void {
    const { previous, next } = entry
    if (previous) previous.next = next
    else this.#oldest = next
    if (next) next.previous = previous
    else this.#newest = previous
    this.#events--
    this.#bytes -= entry.json.length
    entry.json = ''
  }

  #dropOldestOf(name: string): void {
    const topic = this.#topics.get(name) as Topic
    topic.entries[topic.start++] = undefined
    if (topic.start === topic.entries.length) this.#topics.delete(name)
    else if (topic.start * 2 > topic.entries.length) {
      topic.entries = topic.entries.slice(topic.start)
      topic.start = 0
    }
  }

  /** What a listener publishes waits its turn, so that every listener sees the same order. */
  #deliver(entry: Entry, event: HubEvent): void {
    if (this.#undelivered.push([entry, event]) > 1) return
    try {
      for (const [{ topic, position }, next] of this.#undelivered) this.#listeners.deliver(topic, position, next)
    } finally {
      this.#undelivered.length = 0
    }
  }
}
