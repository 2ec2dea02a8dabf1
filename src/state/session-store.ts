import type { Awaitable } from '../runtime/awaitable.ts'

/** A record as read. Its value is shared with other readers: never change it in place. */
export interface Stored<T = unknown> {
  readonly value: T
  /** Starts at 1 and rises with every write. */
  readonly version: number
}

/**
 * Versioned JSON records with expiry, shared by every worker. Each method is atomic and may answer synchronously.
 * An expired record is the same as an absent one. A store that cannot be reached rejects promptly.
 */
export interface SessionStore {
  /** Writes a record unless the key is taken; says whether it did. */
  create(key: string, value: unknown, ttlMs: number): Awaitable<boolean>
  /** Reads a record without counting as use of it. */
  get(key: string): Awaitable<Stored | undefined>
  /** Reads a record and keeps it for `ttlMs` from now, in one round trip. The version stays. */
  touch(key: string, ttlMs: number): Awaitable<Stored | undefined>
  /**
   * Replaces a record and restarts its expiry, only if it is still at `version`; says whether it did.
   * `isSpent` tells a store that evicts that nobody is at work with this record any more.
   */
  compareAndSet(key: string, version: number, value: unknown, ttlMs: number, isSpent?: boolean): Awaitable<boolean>
  /** Removes a record; says whether there was one. */
  delete(key: string): Awaitable<boolean>
}
