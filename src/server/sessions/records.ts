import { invalidRequest, unavailable } from '../../protocol/errors.ts'
import { type Awaitable, andThen } from '../../runtime/awaitable.ts'
import { pause } from '../../runtime/timers.ts'
import type { RecordOptions, SessionStore, Stored } from '../../state/session-store.ts'

const ID = /^[0-9a-f-]{36}$/
const WRITE_ATTEMPTS = 50

/** Whether text from a client has the shape of an id that we issue. No other text goes into a key. */
export function isIssuedId(id: unknown): id is string {
  return typeof id === 'string' && ID.test(id)
}

/** The caller is part of the key, so somebody else's record is simply not there. */
export function recordKey(kind: 'session' | 'handle' | 'state', id: string, caller: string): string {
  return `${kind}:${id}:${caller}`
}

/** Where records go, and for how long. */
export interface RecordStorage {
  readonly store: SessionStore
  readonly ttlMs: number
}

/** A stored record with the version that this worker last saw, for compare-and-set. With no storage, it is only here. */
export class StoredRecord<T> {
  readonly id: string
  readonly key: string
  readonly storage: RecordStorage | undefined
  readonly #options: RecordOptions | undefined
  #stored: Stored<T>
  /** This object's last update that is still under way. */
  #updating: Promise<unknown> | undefined

  /** Version 0 marks a record that has not been stored yet, and that will be created with `options`. */
  constructor(storage: RecordStorage | undefined, id: string, key: string, stored: Stored<T>, options?: RecordOptions) {
    this.storage = storage
    this.id = id
    this.key = key
    this.#stored = stored
    this.#options = options
  }

  /** The caller whose share of the store and the hub it counts against. */
  get owner(): string | undefined {
    return this.#options?.owner
  }

  get value(): T {
    return this.#stored.value
  }

  get version(): number {
    return this.#stored.version
  }

  /** Reads the record again, as a use of it. Says whether it still exists. */
  reload(): Awaitable<boolean> {
    if (!this.storage) return true
    return andThen(this.storage.store.touch(this.key, this.storage.ttlMs), (stored) => {
      if (stored) this.#stored = stored as Stored<T>
      return stored !== undefined
    })
  }

  /** Stores what `change` makes of the latest value. It runs again whenever another writer got there first. */
  update(change: (value: T) => T): Awaitable<void> {
    const done = this.#updating ? this.#updating.then(() => this.#update(change, 1)) : this.#update(change, 1)
    if (done instanceof Promise) this.#updating = done.catch(() => undefined)
    return done
  }

  #update(change: (value: T) => T, attempt: number): Awaitable<void> {
    const { version } = this
    const value = change(this.value)
    return andThen(this.#write(version, value), (written) => {
      if (!written) return this.#retry(change, attempt)
      this.#stored = { value, version: version + 1 }
      return undefined
    })
  }

  #write(version: number, value: T): Awaitable<boolean> {
    if (!this.storage) return true
    const { store, ttlMs } = this.storage
    if (version === 0) return store.create(this.key, value, ttlMs, this.#options)
    return store.compareAndSet(this.key, version, value, ttlMs)
  }

  async #retry(change: (value: T) => T, attempt: number): Promise<void> {
    if (attempt === WRITE_ATTEMPTS) throw unavailable('Too many requests are changing this session at once.')
    if (attempt > 1) await pause(Math.random() * Math.min(2 ** attempt, 500))
    if (!(await this.reload())) throw invalidRequest('The session or handle has ended.', 200)
    return this.#update(change, attempt + 1)
  }
}
