import type { Settings } from '../database/options.ts'
import { type Dialect, type Row, storedText, Tables } from '../database/sql.ts'
import { IDLE_MS, type Log, type Records, type Storage, type StoredText } from '../database/storage.ts'
import { WakeUp } from '../database/wake-up.ts'
import { Connection, type SqliteDatabase } from './connection.ts'

const DIALECT: Dialect = {
  integer: 'INTEGER',
  now: `CAST(round(unixepoch('subsec') * 1000) AS INTEGER)`,
  skipLocked: '',
  soleTrimmer: 'TRUE',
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
      await connection.transaction('IMMEDIATE', () => {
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
      })
      wakeUp.wake()
    },
    async next(position) {
      for (let waited = 0; waited < IDLE_MS; waited += POLL_MS) {
        await wakeUp.wait(POLL_MS)
        const entries = await tables.entriesAfter(connection.query, position)
        if (entries.length === 0) continue
        // More may follow, but the process's other work gets a turn first.
        setImmediate(() => wakeUp.wake())
        return entries
      }
      return []
    },
  }
}

function sqliteRecords(connection: Connection, tables: Tables): Records {
  const select = `SELECT version, expires, data FROM ${tables.records} WHERE key = ?`
  const extend = `UPDATE ${tables.records} SET expires = ? WHERE key = ?`
  return {
    ...tables.sharedRecords(connection.query),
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
