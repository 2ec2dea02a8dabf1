import { setTimeout as sleep } from 'node:timers/promises'
import { loadDriver } from '../database/driver.ts'
import { closedError, failure } from '../database/failure.ts'
import type { Query, Row } from '../database/sql.ts'

/** A `DatabaseSync` of node:sqlite, or a `Database` of better-sqlite3. */
export interface SqliteDatabase {
  exec(sql: string): unknown
  prepare(sql: string): unknown
  close(): unknown
}

interface Statement {
  /** False where better-sqlite3 refuses `all`. */
  readonly reader?: boolean
  all(...parameters: unknown[]): Row[]
  run(...parameters: unknown[]): unknown
}

type Driver = new (path: string, options: { timeout: number }) => SqliteDatabase

const SQLITE_BUSY = 5
const LONGEST_PAUSE_MS = 20

/** Opens a file with no busy time-out: the driver would wait for a lock by blocking the whole process. */
export async function openFile(path: string): Promise<SqliteDatabase> {
  const builtIn = process.getBuiltinModule?.('node:sqlite') as { DatabaseSync: Driver } | undefined
  const Database = builtIn?.DatabaseSync ?? (await loadDriver<{ default: Driver }>('better-sqlite3', '12')).default
  try {
    return new Database(path, { timeout: 0 })
  } catch (cause) {
    throw failure(`The SQLite file ${path}`, cause)
  }
}

function isBusy(error: unknown): boolean {
  const { code, errcode = 0 } = error as { code?: string; errcode?: number }
  return (errcode & 0xff) === SQLITE_BUSY || String(code).startsWith('SQLITE_BUSY')
}

/** Prepares each statement once, and waits for other workers' locks without blocking. */
export class Connection {
  readonly #database: SqliteDatabase
  readonly #timeoutMs: number
  readonly #statements = new Map<string, Statement>()
  closed = false

  constructor(database: SqliteDatabase, timeoutMs: number) {
    this.#database = database
    this.#timeoutMs = timeoutMs
  }

  readonly query: Query = (sql, ...parameters) => this.whenFree(() => this.run(sql, ...parameters))

  /** Runs `work` at once, and again for as long as it meets a lock. */
  async whenFree<T>(work: () => T): Promise<T> {
    const deadline = performance.now() + this.#timeoutMs
    for (let pause = 1; ; pause = Math.min(pause + 1, LONGEST_PAUSE_MS)) {
      try {
        if (this.closed) throw closedError()
        return work()
      } catch (cause) {
        if (!isBusy(cause) || performance.now() > deadline) throw failure('SQLite', cause)
      }
      await sleep(pause)
    }
  }

  run(sql: string, ...parameters: unknown[]): Row[] {
    let statement = this.#statements.get(sql)
    if (!statement) {
      statement = this.#database.prepare(sql) as Statement
      this.#statements.set(sql, statement)
    }
    if (statement.reader !== false) return statement.all(...parameters)
    statement.run(...parameters)
    return []
  }

  /** IMMEDIATE takes the write lock at the start; DEFERRED takes it at the first write, if there is one. */
  transaction<T>(mode: 'IMMEDIATE' | 'DEFERRED', work: () => T): Promise<T> {
    return this.whenFree(() => {
      this.run(`BEGIN ${mode}`)
      try {
        const result = work()
        this.run('COMMIT')
        return result
      } catch (error) {
        try {
          this.run('ROLLBACK')
        } catch {
          // Some errors, such as a full disk, have already rolled back.
        }
        throw error
      }
    })
  }
}
