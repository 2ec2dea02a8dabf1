import { ErrorCode, ProtocolError, quote } from '../protocol/errors.ts'
import type { Awaitable } from '../runtime/awaitable.ts'
import { checkOptions, type OptionNames } from '../runtime/options.ts'

/** A record as read. Its value is shared with other readers: never change it in place. */
export interface Stored<T = unknown> {
  readonly value: T
  /** Starts at 1 and rises with every write. */
  readonly version: number
}

/** What a store with caps needs to know of a new record, to share its room fairly. A store without caps ignores it. */
export interface RecordOptions {
  /** The caller whose share the record counts against. Without one it is the server's own, and is not refused. */
  readonly owner?: string | undefined
  /**
   * What may become of the record when the store is full.
   * - `unused`, the default: little is lost if it is evicted. It becomes `live` when it is touched or replaced.
   * - `live`: somebody is at work with it. Only one of the biggest holders can lose it.
   * - `durable`: it is never evicted.
   */
  readonly standing?: 'unused' | 'live' | 'durable' | undefined
}

const RECORD_OPTIONS: OptionNames<RecordOptions> = { owner: true, standing: true }

/** Refuses a misspelt option or standing, which would leave a record open to eviction. */
export function checkRecordOptions(options: RecordOptions): void {
  checkOptions('SessionStore.create', options, RECORD_OPTIONS)
  const { standing = 'unused' } = options
  if (standing === 'unused' || standing === 'live' || standing === 'durable') return
  throw new TypeError(`SessionStore.create: the standing ${quote(standing)} is not "unused", "live" or "durable".`)
}

/** A store's refusal of a write that does not fit its caps. Nothing was written, and the caller is sent the message. */
export class StoreFullError extends ProtocolError {
  override readonly name: string = 'StoreFullError'

  constructor(message: string) {
    super(ErrorCode.RateLimited, message, { status: 429 })
  }
}

/**
 * Versioned JSON records with expiry, shared by every worker. Each method is atomic and may answer synchronously.
 * An expired record is the same as an absent one. A store that cannot be reached rejects promptly.
 * One that has no room for a write throws `StoreFullError`.
 */
export interface SessionStore {
  /** Writes a record unless the key is taken; says whether it did. */
  create(key: string, value: unknown, ttlMs: number, options?: RecordOptions): Awaitable<boolean>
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
