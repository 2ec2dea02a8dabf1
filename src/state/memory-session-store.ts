import { readJson } from '../protocol/json.ts'
import { checkOptions, type OptionNames } from '../runtime/options.ts'
import { Admission, capsOf } from './caps/admission.ts'
import type { Holding, Ledger, Standing } from './caps/ledger.ts'
import { toJson } from './json.ts'
import { checkRecordOptions, type RecordOptions, type SessionStore, type Stored } from './session-store.ts'

/** The caps of a `MemorySessionStore`. */
export interface MemorySessionStoreOptions {
  /** Default: 100,000. */
  readonly maxRecords?: number | undefined
  /** Counted as the length of the keys and of the values' JSON. Default: 128 MiB. */
  readonly maxBytes?: number | undefined
}

const OPTIONS: OptionNames<MemorySessionStoreOptions> = { maxRecords: true, maxBytes: true }

class Slot implements Holding {
  readonly key: string
  readonly owner: string | undefined
  standing: Standing = 'unused'
  json = ''
  version = 0
  /** Only while it is among the latest read. */
  parsed: Stored | undefined
  bytes = 0
  recency = 0
  expires = 0

  constructor(key: string, owner: string | undefined) {
    this.key = key
    this.owner = owner
  }
}

/** How much JSON is kept parsed as well. Parsed, it can take twenty times the room. */
const PARSED_BYTES = 2 ** 20
/** How many records each write checks for expiry. More than one, so that they go faster than they can come. */
const SWEPT_PER_WRITE = 4

/**
 * The session store of a single process. When it is full its biggest holder gives way or is refused, so one caller's
 * flood cannot push out another's work. It holds no timer: expired records go as it is written to.
 *
 * @example
 * const registry = new Registry('catalog', '1.0', { sessionStore: new MemorySessionStore({ maxRecords: 500_000 }) })
 */
export class MemorySessionStore implements SessionStore {
  readonly #admission: Admission
  readonly #slots = new Map<string, Slot>()
  readonly #parsed: Slot[] = []
  #unswept = this.#slots.values()
  #parsedBytes = 0
  #bytes = 0
  #uses = 0

  constructor(options: MemorySessionStoreOptions = {}) {
    checkOptions('MemorySessionStore', options, OPTIONS)
    const ledger: Ledger = {
      totals: () => ({ records: this.#slots.size, bytes: this.#bytes }),
      list: () => {
        const now = Date.now()
        for (const slot of this.#slots.values()) if (slot.expires <= now) this.#drop(slot)
        return [...this.#slots.values()]
      },
      evict: (slots) => {
        for (const slot of slots) this.#drop(slot as Slot)
      },
    }
    this.#admission = new Admission(ledger, capsOf('maxBytes', options.maxRecords, options.maxBytes))
  }

  create(key: string, value: unknown, ttlMs: number, options: RecordOptions = {}): boolean {
    checkRecordOptions(options)
    if (this.#find(key)) return false
    this.#write(new Slot(key, options.owner), value, ttlMs, options.standing ?? 'unused')
    return true
  }

  get(key: string): Stored | undefined {
    const slot = this.#find(key)
    return slot && this.#read(slot)
  }

  touch(key: string, ttlMs: number): Stored | undefined {
    const now = Date.now()
    const slot = this.#find(key, now)
    if (!slot) return undefined
    this.#use(slot, now + ttlMs, 'live')
    return this.#read(slot)
  }

  compareAndSet(key: string, version: number, value: unknown, ttlMs: number, isSpent = false): boolean {
    const slot = this.#find(key)
    if (!slot || slot.version !== version) return false
    this.#write(slot, value, ttlMs, isSpent ? 'spent' : 'live')
    return true
  }

  delete(key: string): boolean {
    const slot = this.#find(key)
    if (slot) this.#drop(slot)
    return slot !== undefined
  }

  #find(key: string, now = Date.now()): Slot | undefined {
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
    slot.parsed = { value: readJson(slot.json), version: slot.version }
    return slot.parsed
  }

  #use(slot: Slot, expires: number, standing: Standing): void {
    slot.expires = expires
    slot.recency = ++this.#uses
    if (slot.standing !== 'durable') slot.standing = standing
  }

  #write(slot: Slot, value: unknown, ttlMs: number, standing: Standing): void {
    const { key, owner } = slot
    const json = toJson(value)
    const bytes = key.length + json.length
    const now = Date.now()
    this.#sweep(now)
    this.#admission.admit({ key, bytes, isNew: slot.version === 0, owner, standing }, () => {
      this.#slots.set(key, slot)
      this.#bytes += bytes - slot.bytes
      slot.bytes = bytes
      slot.json = json
      slot.parsed = undefined
      slot.version++
      this.#use(slot, now + ttlMs, standing)
    })
  }

  #drop(slot: Slot): void {
    this.#slots.delete(slot.key)
    this.#bytes -= slot.bytes
    slot.bytes = 0
    // The list of parsed slots may hold it for a while yet, and counts only the size at which it was read.
    slot.json = ''
  }

  /** Goes a few records further on an endless round of them all, and drops those that have expired. */
  #sweep(now: number): void {
    for (let step = 0; step < SWEPT_PER_WRITE; step++) {
      const { value: slot } = this.#unswept.next()
      if (!slot) this.#unswept = this.#slots.values()
      else if (slot.expires <= now) this.#drop(slot)
    }
  }
}
