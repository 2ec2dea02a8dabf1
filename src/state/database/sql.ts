import type { RetentionSettings } from '../retention.ts'
import { FORMAT, INLINE_BYTES, type Log, type LogEntry, PAGE_ENTRIES } from './storage.ts'

export type Row = Record<string, unknown>
/** Runs one statement, whose parameters are written `?`. */
export type Query = (sql: string, ...parameters: unknown[]) => Promise<Row[]>

/** Where SQLite and PostgreSQL differ within the statements that they share. */
export interface Dialect {
  /** A type for 64 bits. */
  readonly integer: string
  /** Milliseconds since 1970. */
  readonly now: string
  /** Ends a SELECT of rows to delete, so that sweeps wait neither for each other nor for writers. */
  readonly skipLocked: string
  /** A condition that holds for one trimming worker at a time. */
  readonly soleTrimmer: string
  /** Selects the keys and integer values of a JSON object that is given as a parameter. */
  readonly entries: string
  /** Selects the integers of a JSON array that is given as a parameter. */
  readonly integers: string
}

/** The tables under one prefix, and the statements that both SQL databases take. */
export class Tables {
  /** One row with the format and the log's head. It also counts all events and bytes, since the first release trims by that. */
  readonly state: string
  readonly events: string
  readonly records: string
  /** Each record's owner and standing. */
  readonly ledger: string
  readonly #prefix: string
  readonly #dialect: Dialect

  constructor(prefix: string, dialect: Dialect) {
    this.state = `"${prefix}_state"`
    this.events = `"${prefix}_events"`
    this.records = `"${prefix}_records"`
    this.ledger = `"${prefix}_ledger"`
    this.#prefix = prefix
    this.#dialect = dialect
  }

  /** To be run under a lock, in one transaction. */
  get schema(): string {
    const { integer, now } = this.#dialect
    const number = `${integer} NOT NULL`
    return `
      CREATE TABLE IF NOT EXISTS ${this.state} (
        format ${number}, head ${number}, previous ${number}, events ${number}, bytes ${number});
      CREATE TABLE IF NOT EXISTS ${this.events} (
        position ${integer} PRIMARY KEY, previous ${number}, events_before ${number}, bytes_before ${number},
        topic TEXT NOT NULL, size ${number}, data TEXT NOT NULL);
      CREATE INDEX IF NOT EXISTS "${this.#prefix}_events_topic" ON ${this.events} (topic, position);
      CREATE TABLE IF NOT EXISTS ${this.records} (
        key TEXT PRIMARY KEY, version ${number}, expires ${number}, data TEXT NOT NULL);
      CREATE INDEX IF NOT EXISTS "${this.#prefix}_records_expires" ON ${this.records} (expires);
      INSERT INTO ${this.state} SELECT ${FORMAT}, ${now} * 1000, 0, 0, 0 WHERE NOT EXISTS (SELECT 1 FROM ${this.state});`
  }

  /** The ledger's own columns. A spare standing holds only while the record's expiry is still `expires`. */
  get ledgerColumns(): string {
    return `owner TEXT NOT NULL, standing TEXT NOT NULL, expires ${this.#dialect.integer} NOT NULL`
  }

  async format(query: Query): Promise<number> {
    const [row] = await query(`SELECT format FROM ${this.state}`)
    return Number(row?.format)
  }

  /** One page of the log, without waiting. */
  async entriesAfter(query: Query, position: number): Promise<LogEntry[]> {
    const rows = await query(
      `SELECT position, previous, topic, CASE WHEN size > ${INLINE_BYTES} THEN '' ELSE data END AS data
       FROM ${this.events} WHERE position > ? ORDER BY position LIMIT ${PAGE_ENTRIES}`,
      position,
    )
    return rows.map((row) => ({
      position: Number(row.position),
      previous: Number(row.previous),
      topic: row.topic as string,
      json: row.data as string,
    }))
  }

  sharedLog(query: Query, retention: RetentionSettings): Omit<Log, 'append' | 'next'> {
    const { state, events } = this
    const { now, soleTrimmer, integers } = this.#dialect
    const caps = [retention.maxAgeMs, retention.maxEvents, retention.maxBytes].map((cap) =>
      Math.min(Math.floor(cap), 2 ** 50),
    )
    const previousOfFirst = (condition: string): string =>
      `coalesce((SELECT previous FROM ${events} WHERE ${condition} ORDER BY position LIMIT 1), head)`
    const totals = `SELECT count(*) AS events, sum(size) AS bytes FROM ${events}`
    // The window gives its rows oldest first. Ordering them again would have it computed for the whole log.
    const trim = `
      WITH total AS MATERIALIZED (${totals})
      DELETE FROM ${events} WHERE ${soleTrimmer} AND position < coalesce(
        (SELECT position FROM (
           SELECT position, count(*) OVER older - 1 AS older_events, sum(size) OVER older - size AS older_bytes
           FROM ${events} WINDOW older AS (ORDER BY position ROWS UNBOUNDED PRECEDING)) AS counted
         WHERE position >= (${now} - ?) * 1000
           AND older_events >= (SELECT events FROM total) - ? AND older_bytes >= (SELECT bytes FROM total) - ?
         LIMIT 1),
        (SELECT head + 1 FROM ${state}))`
    return {
      async bounds() {
        const [row] = await query(`SELECT head, ${previousOfFirst('TRUE')} AS floor FROM ${state}`)
        return { floor: Number(row?.floor), head: Number(row?.head) }
      },
      async totals() {
        const [row] = await query(totals)
        return { events: Number(row?.events), bytes: Number(row?.bytes) }
      },
      async reaches(position) {
        const range = `${previousOfFirst('TRUE')} AND ${previousOfFirst('position > ?')}`
        return (await query(`SELECT 1 FROM ${state} WHERE ? BETWEEN ${range}`, position, position)).length > 0
      },
      async get(position) {
        const [row] = await query(`SELECT data FROM ${events} WHERE position = ?`, position)
        return row?.data as string | undefined
      },
      async read(topic, after, limit) {
        const rows = await query(
          `SELECT position, data FROM ${events} WHERE topic = ? AND position > ? ORDER BY position LIMIT ?`,
          topic,
          after,
          limit,
        )
        return rows.map((row) => ({ position: Number(row.position), json: row.data as string }))
      },
      async drop(positions) {
        await query(`DELETE FROM ${events} WHERE position IN (${integers})`, JSON.stringify(positions))
      },
      async trim() {
        await query(trim, ...caps)
      },
    }
  }
}
