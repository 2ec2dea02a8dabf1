import type { Ledger, Standing } from '../caps/ledger.ts'

/** An event on its way in. Here and below, topics and keys are short and printable ASCII. */
export interface NewEvent {
  readonly topic: string
  readonly json: string
}

/** An event as every worker's reader sees it. */
export interface LogEntry {
  readonly position: number
  /** The position before it, by which a reader knows that it has skipped nothing. */
  readonly previous: number
  readonly topic: string
  /** Empty when longer than `INLINE_BYTES`, so that only the workers that listen to the topic fetch it. */
  readonly json: string
}

export const INLINE_BYTES = 4096
/** The most entries that `Log.next` gives at once. */
export const PAGE_ENTRIES = 500
/** About how long `Log.next` waits. A silent connection is thus found out. */
export const IDLE_MS = 1000

/**
 * One log for all topics. A position is the database's time in microseconds, raised where needed to pass the one
 * before, so a database that has lost its latest writes does not give their positions to other events.
 */
export interface Log {
  /** Adds all or none, at positions that follow each other, and makes them visible in that order. Gives the last. */
  append(events: readonly NewEvent[]): Promise<number>
  /** The position before the oldest event retained, and that of the latest one. */
  bounds(): Promise<{ floor: number; head: number }>
  /** How much it holds. */
  totals(): Promise<{ events: number; bytes: number }>
  /** Whether a position was this log's, and no event after it has been trimmed. Those that were dropped do not count. */
  reaches(position: number): Promise<boolean>
  /** The entries after a position, as soon as there are any; or none, after a while. */
  next(position: number): Promise<LogEntry[]>
  /** One event's JSON, if the log holds that position. */
  get(position: number): Promise<string | undefined>
  read(topic: string, after: number, limit: number): Promise<{ position: number; json: string }[]>
  /** Removes events from anywhere in the log. */
  drop(positions: readonly number[]): Promise<void>
  /** Removes the oldest events until the rest are within retention. */
  trim(): Promise<void>
}

export interface StoredText {
  readonly version: number
  readonly json: string
}

/** How long a record must live from now. A touch writes only if it is outside the range, and then gives it `most`. */
export interface Lifetime {
  readonly least: number
  readonly most: number
}

/** The most records that one statement lists or removes, so that the database serves others in between. */
export const PAGE_RECORDS = 1000

export function* pagesOf<T>(items: readonly T[]): Generator<T[]> {
  for (let start = 0; start < items.length; start += PAGE_RECORDS) yield items.slice(start, start + PAGE_RECORDS)
}

/** A record on its way in. */
export interface NewRecord {
  readonly key: string
  readonly json: string
  /** Of the key and the JSON together. */
  readonly bytes: number
  readonly ttlMs: number
  readonly standing: Standing
}

/**
 * A `SessionStore` of text, timed by the database's clock. The ledger lies beside the records, so that workers of the
 * first release can share them. A record that such a worker made is not in it, and is neither counted nor evicted.
 */
export interface Records extends Ledger {
  /** `owner` is empty for a record that has none. */
  create(record: NewRecord, owner: string): Promise<boolean>
  get(key: string): Promise<StoredText | undefined>
  /** Whether there is such a record outside the ledger, which means that the first release made it. */
  isOfFirstRelease(key: string): Promise<boolean>
  /** Gives the records that exist. */
  touch(lifetimes: ReadonlyMap<string, Lifetime>): Promise<Map<string, StoredText>>
  /** A durable record stays durable. */
  compareAndSet(record: NewRecord, version: number): Promise<boolean>
  delete(key: string): Promise<boolean>
  /** Removes what expired records leave behind. */
  sweep(): Promise<void>
}

/** The layout of tables and keys. Raise it with any change that a running older worker would misread. */
export const FORMAT = 1

/** All that differs from one database to the next. Every promise settles within the time-out. */
export interface Storage {
  readonly log: Log
  readonly records: Records
  /** Creates what is missing, safely beside other workers doing the same, and gives the format found. */
  prepare(): Promise<number>
  /** Adds what state of this format has gained since its first release, and checks that the database can serve. */
  upgrade?(): Promise<void>
  /** Also ends a waiting `Log.next`. */
  close(): Promise<void>
}
