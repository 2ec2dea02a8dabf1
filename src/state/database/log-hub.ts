import type { Hub, HubListener, HubPage } from '../hub.ts'
import { toJson } from '../json.ts'
import { Batcher } from './batcher.ts'
import { storedName } from './name.ts'
import type { Settings } from './options.ts'
import { eventOf, Reader } from './reader.ts'
import type { Log, NewEvent } from './storage.ts'

/** Publishers need not wait, so a database slower than they are would otherwise fill this process's memory. */
const MOST_WAITING_BYTES = 256 * 2 ** 20
/** Until twice that much waits, a topic with less than this is still served, so that a flood fails only its own events. */
const QUIET_TOPIC_BYTES = 2 ** 20
const EVENT_OVERHEAD_BYTES = 256
/** The share of a cap that a worker appends before it trims, without waiting for the next sweep. */
const TRIM_EVERY = 0.05

/** The hub over any database. */
export class LogHub implements Hub {
  readonly #log: Log
  readonly #settings: Settings
  readonly #appends = new Batcher((events: NewEvent[]) => this.#append(events))
  readonly #heads = new Batcher<void, number>(async () => (await this.#log.bounds()).head)
  readonly #waitingByTopic = new Map<string, number>()
  #reader: Reader | undefined
  #stopped = false
  #waitingBytes = 0
  #untrimmed = 0

  constructor(log: Log, settings: Settings) {
    this.#log = log
    this.#settings = settings
  }

  async publish(topic: string, data: unknown): Promise<void> {
    const json = toJson(data)
    const bytes = json.length + EVENT_OVERHEAD_BYTES
    const isQuiet = (this.#waitingByTopic.get(topic) ?? 0) + bytes <= QUIET_TOPIC_BYTES
    if (this.#waitingBytes > MOST_WAITING_BYTES * (isQuiet ? 2 : 1)) {
      throw new Error('256 MiB of events are already waiting for the database. Publish less, or await each publish.')
    }
    this.#countWaiting(topic, bytes)
    try {
      await this.#appends.add({ topic: storedName(topic), json }, bytes)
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
    const gap = after !== undefined && !(await this.#reaches(position))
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

  async #reaches(position: number): Promise<boolean> {
    return (await this.#log.get(position)) !== undefined || (await this.#log.bounds()).floor === position
  }

  async #append(events: NewEvent[]): Promise<void> {
    await this.#log.append(events)
    const { maxEvents, maxBytes } = this.#settings
    for (const { json } of events) this.#untrimmed += Math.max(1 / maxEvents, json.length / maxBytes)
    if (this.#untrimmed < TRIM_EVERY) return
    this.#untrimmed = 0
    // The events are written, so their publishers must not hear of this failure. The sweep meets and reports it.
    await this.#log.trim().catch(() => {})
  }
}
