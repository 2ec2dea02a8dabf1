import type { Awaitable } from '../../runtime/awaitable.ts'
import type { RecordOptions } from '../session-store.ts'

/** What may become of a record in a full store. A `spent` one was last written with `isSpent`. */
export type Standing = NonNullable<RecordOptions['standing']> | 'spent'

/** Whether little is lost if such a record is evicted. It stays so only until it is touched or replaced. */
export function isSpare(standing: Standing): boolean {
  return standing === 'unused' || standing === 'spent'
}

/** A record without its value. */
export interface Holding {
  readonly key: string
  readonly owner: string | undefined
  readonly standing: Standing
  /** Of its key and its JSON. */
  readonly bytes: number
  /** Higher for a record that was used later. */
  readonly recency: number
}

/** A store's account of who holds what. */
export interface Ledger {
  /** A quick count, which may be too high but never too low. */
  totals(): Awaitable<{ records: number; bytes: number }>
  /** Every record that counts against the caps and has not expired. */
  list(): Awaitable<Holding[]>
  /** Removes records that `list` gave. One that was spare and has been used since then stays. */
  evict(holdings: readonly Holding[]): Awaitable<void>
}

/** A write that asks for room. */
export interface Write {
  readonly key: string
  readonly bytes: number
  /** False when it replaces a record, which keeps its owner. */
  readonly isNew: boolean
  readonly owner?: string | undefined
  readonly standing?: Standing | undefined
}

/** One bound on a store: the number of its records, or their bytes. */
export interface Cap {
  /** The option that sets it. */
  readonly option: string
  readonly limit: number
  /** How much of it a record takes. */
  sizeOf(record: { readonly bytes: number }): number
}
