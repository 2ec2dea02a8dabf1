// The login's records in the registry's store. docs/login.md states their format.
import type { RecordOptions, SessionStore } from '../state/session-store.ts'

const FORMAT = 1
const WRITE_ATTEMPTS = 50

interface Versioned<T> {
  value: T
  version: number
}

/** The records of one kind, by id. Each says which format it is in. */
export class Records<T> {
  readonly #store: SessionStore
  readonly #kind: string

  constructor(store: SessionStore, kind: string) {
    this.#store = store
    this.#kind = kind
  }

  async get(id: string): Promise<T | undefined> {
    return (await this.#read(id))?.value
  }

  async create(id: string, value: T, ttlMs: number, options: RecordOptions): Promise<boolean> {
    return this.#store.create(this.#key(id), { format: FORMAT, value }, ttlMs, options)
  }

  /** Keeps the record for `ttlMs` from now, and says whether there is one. */
  async keep(id: string, ttlMs: number): Promise<boolean> {
    return (await this.#store.touch(this.#key(id), ttlMs)) !== undefined
  }

  async delete(id: string): Promise<boolean> {
    return this.#store.delete(this.#key(id))
  }

  /**
   * Stores what `change` makes of the latest value, and gives that; `undefined` if there is no such record. `change`
   * runs again whenever another writer got there first, and may throw to leave the record as it is.
   */
  async update(id: string, change: (value: T) => T, ttlOf: (value: T) => number): Promise<T | undefined> {
    for (let attempt = 1; attempt <= WRITE_ATTEMPTS; attempt++) {
      const stored = await this.#read(id)
      if (!stored) return undefined
      const value = change(stored.value)
      if (await this.#store.compareAndSet(this.#key(id), stored.version, { format: FORMAT, value }, ttlOf(value)))
        return value
    }
    throw new Error(`Too many requests are changing one of the login's ${this.#kind} records at once.`)
  }

  async #read(id: string): Promise<Versioned<T> | undefined> {
    const stored = await this.#store.get(this.#key(id))
    if (!stored) return undefined
    const { format, value } = stored.value as { format: number; value: T }
    // This is an error and not an absence, so that a worker of an older release ends nobody's sign-in.
    if (format !== FORMAT)
      throw new Error(`A ${this.#kind} record of the login has format ${format}. Upgrade this worker.`)
    return { value, version: stored.version }
  }

  #key(id: string): string {
    return `login:${this.#kind}:${id}`
  }
}

/** Whether text from a client has the shape of an id that we issue. No other text goes into a key. */
export function isRecordId(text: unknown): text is string {
  return typeof text === 'string' && /^[\w-]{22}$/.test(text)
}

/** How to store what a stranger caused. In a full store it goes first, and the biggest holder's before the others'. */
export function onBehalfOf(remoteAddress: string | undefined): RecordOptions {
  return { owner: `login:address:${remoteAddress ?? ''}`, standing: 'unused' }
}
