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
  /** Adds all or none, and makes them visible in the order of their positions. */
  append(events: readonly NewEvent[]): Promise<void>
  /** The position before the oldest event retained, and that of the latest one. */
  bounds(): Promise<{ floor: number; head: number }>
  /** The entries after a position, as soon as there are any; or none, after a while. */
  next(position: number): Promise<LogEntry[]>
  /** One event's JSON, if the log holds that position. */
  get(position: number): Promise<string | undefined>
  read(topic: string, after: number): Promise<{ position: number; json: string }[]>
  /** Removes the oldest events until the rest are within retention. */
  trim(): Promise<void>
}

export interface StoredText {
  readonly version: number
  readonly json: string
}

/** How long a record must live from now. A write gives it `most`; a touch writes only if it is outside the range. */
export interface Lifetime {
  readonly least: number
  readonly most: number
}

/** A `SessionStore` of text, timed by the database's clock. */
export interface Records {
  create(key: string, json: string, lifetime: Lifetime): Promise<boolean>
  get(key: string): Promise<StoredText | undefined>
  /** Gives the records that exist. */
  touch(lifetimes: ReadonlyMap<string, Lifetime>): Promise<Map<string, StoredText>>
  compareAndSet(key: string, version: number, json: string, lifetime: Lifetime): Promise<boolean>
  delete(key: string): Promise<boolean>
  /** Removes expired records, where the database does not. */
  sweep?(): Promise<void>
}

/** The layout of tables and keys. Raise it with any change that a running older worker would misread. */
export const FORMAT = 1

/** All that differs from one database to the next. Every promise settles within the time-out. */
export interface Storage {
  readonly log: Log
  readonly records: Records
  /** Creates what is missing, safely beside other workers doing the same, and gives the format found. */
  prepare(): Promise<number>
  /** Also ends a waiting `Log.next`. */
  close(): Promise<void>
}
