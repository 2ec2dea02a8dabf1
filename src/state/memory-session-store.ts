import { toJson } from './json.ts'
import type { SessionStore, Stored } from './session-store.ts'
import { positive } from './settings.ts'

/** The caps of a `MemorySessionStore`. */
export interface MemorySessionStoreOptions {
  /** Default: 100,000. */
  readonly maxRecords?: number
  /** Counted as the length of the keys and of the values' JSON. Default: 128 MiB. */
  readonly maxBytes?: number
}

class Slot {
  readonly key: string
  json = ''
  version = 0
  /** Only while it is among the latest read. */
  parsed: Stored | undefined
  bytes = 0
  expires = 0
  queue!: Queue
  older: Slot | undefined
  newer: Slot | undefined

  constructor(key: string) {
    this.key = key
  }
}

/** Slots from the longest idle to the latest, as a linked list: a Map is slow to find its first key after deletions. */
class Queue {
  oldest: Slot | undefined
  #newest: Slot | undefined
  size = 0
  bytes = 0

  push(slot: Slot): void {
    slot.queue = this
    slot.older = this.#newest
    slot.newer = undefined
    if (this.#newest) this.#newest.newer = slot
    else this.oldest = slot
    this.#newest = slot
    this.size++
    this.bytes += slot.bytes
  }

  remove({ older, newer, bytes }: Slot): void {
    if (older) older.newer = newer
    else this.oldest = newer
    if (newer) newer.older = older
    else this.#newest = older
    this.size--
    this.bytes -= bytes
  }
}

/** Without a share of their own, newcomers to a store full of abandoned sessions would only evict each other. */
const NEWCOMERS_SHARE = 0.05

/** How much JSON is kept parsed as well. Parsed, it can take twenty times the room. */
const PARSED_BYTES = 2 ** 20

/**
 * The session store of a single process. When full it evicts spent and never-used records first, then the longest idle, so a
 * flood cannot push out people at work. It holds no timer: expired records go when it is next written to.
 */
export class MemorySessionStore implements SessionStore {
  readonly #maxRecords: number
  readonly #maxBytes: number
  readonly #slots = new Map<string, Slot>()
  readonly #spent = new Queue()
  readonly #unused = new Queue()
  readonly #used = new Queue()
  /** In the order in which they give up their records. */
  readonly #queues = [this.#spent, this.#unused, this.#used]
  readonly #parsed: Slot[] = []
  #parsedBytes = 0

  constructor({ maxRecords = 100_000, maxBytes = 128 * 2 ** 20 }: MemorySessionStoreOptions = {}) {
    this.#maxRecords = Math.ceil(positive('maxRecords', maxRecords))
    this.#maxBytes = positive('maxBytes', maxBytes)
  }

  create(key: string, value: unknown, ttlMs: number): boolean {
    const now = Date.now()
    if (this.#find(key, now)) return false
    const json = this.#textOf(key, value)
    const slot = new Slot(key)
    this.#slots.set(key, slot)
    this.#write(slot, json, ttlMs, this.#unused, now)
    return true
  }

  get(key: string): Stored | undefined {
    const slot = this.#find(key, Date.now())
    return slot && this.#read(slot)
  }

  touch(key: string, ttlMs: number): Stored | undefined {
    const now = Date.now()
    const slot = this.#find(key, now)
    if (!slot) return undefined
    slot.expires = now + ttlMs
    slot.queue.remove(slot)
    this.#used.push(slot)
    return this.#read(slot)
  }

  compareAndSet(key: string, version: number, value: unknown, ttlMs: number, isSpent = false): boolean {
    const now = Date.now()
    const slot = this.#find(key, now)
    if (!slot || slot.version !== version) return false
    const json = this.#textOf(key, value)
    slot.queue.remove(slot)
    this.#write(slot, json, ttlMs, isSpent ? this.#spent : this.#used, now)
    return true
  }

  delete(key: string): boolean {
    const slot = this.#find(key, Date.now())
    this.#drop(slot)
    return slot !== undefined
  }

  #find(key: string, now: number): Slot | undefined {
    const slot = this.#slots.get(key)
    if (!slot || slot.expires > now) return slot
    this.#drop(slot)
    return undefined
  }

  #read(slot: Slot): Stored {
    if (slot.parsed) return slot.parsed
    if (this.#parsedBytes > PARSED_BYTES) {
      for (const earlier of this.#parsed.splice(0)) earlier.parsed = undefined
      this.#parsedBytes = 0
    }
    this.#parsed.push(slot)
    this.#parsedBytes += slot.bytes
    slot.parsed = { value: JSON.parse(slot.json), version: slot.version }
    return slot.parsed
  }

  #drop(slot: Slot | undefined): void {
    if (!slot) return
    slot.queue.remove(slot)
    this.#slots.delete(slot.key)
    // The list of parsed slots may hold it for a while yet, and counts only the size at which it was read.
    slot.json = ''
  }

  /** Gives a slot that is in no queue its new value. */
  #write(slot: Slot, json: string, ttlMs: number, queue: Queue, now: number): void {
    slot.json = json
    slot.parsed = undefined
    slot.bytes = slot.key.length + json.length
    slot.version++
    slot.expires = now + ttlMs
    this.#makeRoom(slot.bytes, now)
    queue.push(slot)
  }

  #textOf(key: string, value: unknown): string {
    const json = toJson(value)
    const bytes = key.length + json.length
    if (bytes <= this.#maxBytes) return json
    throw new RangeError(
      `A record of ${bytes} bytes cannot fit a MemorySessionStore of ${this.#maxBytes}. Store less, or raise maxBytes.`,
    )
  }

  #makeRoom(bytes: number, now: number): void {
    const queues = this.#queues
    for (const queue of queues) while (queue.oldest && queue.oldest.expires <= now) this.#drop(queue.oldest)

    while (
      this.#slots.size > this.#maxRecords ||
      this.#spent.bytes + this.#unused.bytes + this.#used.bytes + bytes > this.#maxBytes
    ) {
      const queue = queues.find((queue) => this.#exceedsShare(queue)) ?? queues.findLast(({ oldest }) => oldest)
      this.#drop(queue?.oldest)
    }
  }

  #exceedsShare({ size, bytes }: Queue): boolean {
    return Math.max(size / this.#maxRecords, bytes / this.#maxBytes) >= NEWCOMERS_SHARE
  }
}
