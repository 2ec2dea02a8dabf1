import type { Hub, HubListener, HubPage } from '../hub.ts'
import { toJson } from '../json.ts'
import { type OwnedEvent, OwnedEvents, partOf, REVIEW_EVERY } from '../owned-events.ts'
import { Batcher } from './batcher.ts'
import { storedName } from './name.ts'
import type { Settings } from './options.ts'
import { eventOf, Reader } from './reader.ts'
import { type Log, type NewEvent, pagesOf } from './storage.ts'

/** Publishers need not wait, so a database slower than they are would otherwise fill this process's memory. */
const MOST_WAITING_BYTES = 256 * 2 ** 20
/** Until twice that much waits, a topic with less than this is still served, so that a flood fails only its own events. */
const QUIET_TOPIC_BYTES = 2 ** 20
const EVENT_OVERHEAD_BYTES = 256
/**
 * An event with no owner, which is put before owned ones once a second. A cursor is valid only as far back as the oldest
 * event, so without it, dropping one owner's oldest events would turn everybody's cursors into gaps.
 */
const ANCHOR: Published = { topic: '#anchor', json: '0', owner: undefined }
const ANCHOR_EVERY_MS = 1000

interface Published extends NewEvent {
  readonly owner: string | undefined
}

/** The hub over any database. */
export class LogHub implements Hub {
  readonly #log: Log
  readonly #settings: Settings
  readonly #appends = new Batcher((events: Published[]) => this.#append(events))
  readonly #heads = new Batcher<void, number>(async () => (await this.#log.bounds()).head)
  readonly #waitingByTopic = new Map<string, number>()
  readonly #owned = new OwnedEvents<OwnedEvent>()
  #anchoredAt = Number.NEGATIVE_INFINITY
  #reader: Reader | undefined
  #stopped = false
  #waitingBytes = 0
  #unreviewed = 0

  constructor(log: Log, settings: Settings) {
    this.#log = log
    this.#settings = settings
  }

  async publish(topic: string, data: unknown, owner?: string): Promise<void> {
    const json = toJson(data)
    const bytes = json.length + EVENT_OVERHEAD_BYTES
    const isQuiet = (this.#waitingByTopic.get(topic) ?? 0) + bytes <= QUIET_TOPIC_BYTES
    if (this.#waitingBytes > MOST_WAITING_BYTES * (isQuiet ? 2 : 1)) {
      throw new Error('256 MiB of events are already waiting for the database. Publish less, or await each publish.')
    }
    this.#countWaiting(topic, bytes)
    try {
      await this.#appends.add({ topic: storedName(topic), json, owner }, bytes)
    } finally {
      this.#countWaiting(topic, -bytes)
    }
  }

  async head(): Promise<string> {
    return String(await this.#head())
  }

  async read(topic: string, after?: string, limit: number = 2 ** 31 - 1): Promise<HubPage> {
    const position = after !== undefined && /^[1-8]\d{15}$/.test(after) ? Number(after) : 0
    await this.#appends.settled()
    const rows = await this.#log.read(storedName(topic), position, limit)
    // Asked afterwards: if the log reaches back to the cursor now, it did during the read.
    const gap = after !== undefined && !(await this.#log.reaches(position))
    return { events: rows.map((row) => eventOf(row.position, row.json)), gap }
  }

  async subscribe(topic: string, listener: HubListener): Promise<() => void> {
    const head = await this.#head()
    this.#reader ??= new Reader(this.#log, head, this.#settings.onError)
    if (this.#stopped) this.#reader.stop()
    return this.#reader.listeners.add(storedName(topic), listener, head)
  }

  /** Stops delivering, and waits for the events not yet written. */
  stop(): Promise<void> {
    this.#stopped = true
    this.#reader?.stop()
    return this.#appends.settled()
  }

  #countWaiting(topic: string, bytes: number): void {
    this.#waitingBytes += bytes
    const ofTopic = (this.#waitingByTopic.get(topic) ?? 0) + bytes
    if (ofTopic > 0) this.#waitingByTopic.set(topic, ofTopic)
    else this.#waitingByTopic.delete(topic)
  }

  async #head(): Promise<number> {
    await this.#appends.settled()
    return this.#heads.add()
  }

  async #append(published: Published[]): Promise<void> {
    const needsAnchor = performance.now() - this.#anchoredAt > ANCHOR_EVERY_MS && published.some(({ owner }) => owner)
    const events = needsAnchor ? [ANCHOR, ...published] : published
    let position = (await this.#log.append(events)) - events.length
    if (needsAnchor) this.#anchoredAt = performance.now()
    for (const { json, owner } of events) {
      const part = partOf(this.#settings, 1, json.length)
      this.#unreviewed += part
      position++
      if (owner) this.#owned.add({ position, owner, part })
    }
    if (this.#unreviewed < REVIEW_EVERY) return
    this.#unreviewed = 0
    // The events are written, so their publishers must not hear of this failure. The sweep meets and reports it.
    await this.#makeRoom().catch(() => {})
  }

  async #makeRoom(): Promise<void> {
    if (!this.#owned.isEmpty) {
      const [{ floor }, { events, bytes }] = await Promise.all([this.#log.bounds(), this.#log.totals()])
      const dropped = this.#owned.takeExcess(floor, partOf(this.#settings, events, bytes))
      for (const page of pagesOf(dropped)) await this.#log.drop(page.map(({ position }) => position))
    }
    await this.#log.trim()
  }
}
