import type { Settings } from '../database/options.ts'
import { type Dialect, type Row, Tables } from '../database/sql.ts'
import { sqlRecords, storedText, type WriteBoth } from '../database/sql-records.ts'
import type { Log, Records, Storage, StoredText } from '../database/storage.ts'
import { poll, WakeUp } from '../database/wake-up.ts'
import { Connection, type SqliteDatabase } from './connection.ts'

const DIALECT: Dialect = {
  integer: 'INTEGER',
  now: `CAST(round(unixepoch('subsec') * 1000) AS INTEGER)`,
  skipLocked: '',
  soleTrimmer: 'TRUE',
  entries: 'SELECT key, value FROM json_each(?)',
  integers: 'SELECT value FROM json_each(?)',
}

/** SQLite cannot wake another process, so readers look this often. */
const POLL_MS = 5

/** The log and the records in one file. A database that we did not open keeps its pragmas, and stays open. */
export function sqliteStorage(database: SqliteDatabase, owned: boolean, settings: Settings): Storage {
  const connection = new Connection(database, settings.timeoutMs)
  const tables = new Tables(settings.prefix, DIALECT)
  const wakeUp = new WakeUp()
  return {
    log: sqliteLog(connection, tables, wakeUp, settings),
    records: sqliteRecords(connection, tables),
    async prepare() {
      if (owned)
        await connection.whenFree(() => database.exec('PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL'))
      await connection.transaction('IMMEDIATE', () => {
        const known = connection.run('SELECT 1 FROM sqlite_master WHERE name = ?', `${settings.prefix}_state`)
        if (known.length === 0) database.exec(tables.schema)
      })
      return tables.format(connection.query)
    },
    async upgrade() {
      // A trigger, since a database that we did not open may have its foreign keys turned off.
      const ledger = `
        CREATE TABLE IF NOT EXISTS ${tables.ledger} (key TEXT PRIMARY KEY, ${tables.ledgerColumns}) WITHOUT ROWID;
        CREATE TRIGGER IF NOT EXISTS "${settings.prefix}_records_deleted" AFTER DELETE ON ${tables.records}
        BEGIN DELETE FROM ${tables.ledger} WHERE key = old.key; END`
      await connection.transaction('IMMEDIATE', () => database.exec(ledger))
    },
    async close() {
      connection.closed = true
      wakeUp.wake()
      if (owned) database.close()
    },
  }
}

function sqliteLog(connection: Connection, tables: Tables, wakeUp: WakeUp, settings: Settings): Log {
  const readState = `SELECT head, events, bytes FROM ${tables.state}`
  const writeState = `UPDATE ${tables.state} SET head = ?, events = ?, bytes = ?`
  const insert = `INSERT INTO ${tables.events} VALUES (?, ?, ?, ?, ?, ?, ?)`
  return {
    ...tables.sharedLog(connection.query, settings),
    async append(events) {
      const last = await connection.transaction('IMMEDIATE', () => {
        const state = connection.run(readState)[0] as Row
        const now = Date.now() * 1000
        let head = Number(state.head)
        let count = Number(state.events)
        let bytes = Number(state.bytes)
        for (const { topic, json } of events) {
          const position = Math.max(head + 1, now)
          connection.run(insert, position, head, count++, bytes, topic, json.length, json)
          head = position
          bytes += json.length
        }
        connection.run(writeState, head, count, bytes)
        return head
      })
      wakeUp.wake()
      return last
    },
    next: (position) => poll(wakeUp, POLL_MS, () => tables.entriesAfter(connection.query, position)),
  }
}

function sqliteRecords(connection: Connection, tables: Tables): Records {
  const select = `SELECT version, expires, data FROM ${tables.records} WHERE key = ?`
  const extend = `UPDATE ${tables.records} SET expires = ? WHERE key = ?`
  const writeBoth: WriteBoth = ([write, ...values], [note, ...noteValues]) =>
    connection.transaction('IMMEDIATE', () => {
      const [row] = connection.run(`${write} RETURNING key, expires`, ...values)
      if (row)
        connection.run(`WITH written (key, expires) AS (VALUES (?, ?)) ${note}`, row.key, row.expires, ...noteValues)
      return row !== undefined
    })
  return {
    ...sqlRecords(tables, DIALECT, connection.query, writeBoth),
    touch: (lifetimes) =>
      connection.transaction('DEFERRED', () => {
        const found = new Map<string, StoredText>()
        for (const [key, { least, most }] of lifetimes) {
          const [row] = connection.run(select, key)
          const now = Date.now()
          const left = Number(row?.expires) - now
          if (!row || left <= 0) continue
          if (left < least || left > most) connection.run(extend, now + most, key)
          found.set(key, storedText(row))
        }
        return found
      }),
  }
}
