import { closedError, failure, within } from '../database/failure.ts'
import type { Query, Row } from '../database/sql.ts'

/** A `Pool` of the package pg. */
export interface PostgresPool {
  readonly totalCount: number
  connect(): Promise<unknown>
  on(event: 'error', listener: () => void): unknown
  off(event: 'error', listener: () => void): unknown
  end(): Promise<void>
}

type Statement = string | { text: string; values: unknown[] }

interface Client {
  /** The server process's id, as the other end gave it when the connection was made. */
  readonly processID: number
  query(statement: Statement): Promise<{ rows: Row[] }>
  on(event: 'error' | 'notification', listener: () => void): unknown
  off(event: 'error', listener: () => void): unknown
  release(destroy: boolean): void
}

/** For 'error' events: the queries that an error concerns are rejected with it, and the pool replaces the client. */
export function ignore(): void {}

/**
 * Statements are unnamed on purpose. A named one keeps the plan made while its table was empty, as these tables often
 * are, and then scans every row under load until the next ANALYZE.
 */
function numbered(sql: string, values: unknown[]): Statement {
  let count = 0
  return { text: sql.replaceAll('?', () => `$${++count}`), values }
}

/** Queries over a pool, each within the time-out. A connection on which anything failed is never used again. */
export class Connections {
  readonly #pool: PostgresPool
  readonly #timeoutMs: number
  #listener: Client | undefined
  #closed = false

  constructor(pool: PostgresPool, timeoutMs: number) {
    this.#pool = pool
    this.#timeoutMs = timeoutMs
  }

  readonly query: Query = (sql, ...values) => this.#once(numbered(sql, values))

  /** Runs several statements as one transaction. */
  async script(sql: string): Promise<void> {
    await this.#once(sql)
  }

  /** Whether a pooler such as PgBouncer stands before the server. It tells its clients process ids of its own. */
  async isPooled(): Promise<boolean> {
    const [client, [row]] = await this.#borrow('SELECT pg_backend_pid() AS id')
    this.#giveBack(client)
    return row?.id !== client.processID
  }

  /** Makes sure of a listening connection. `wake` is also called when it begins or breaks, as notices may be missed. */
  async listen(channel: string, wake: () => void): Promise<void> {
    if (this.#listener) return
    const [client] = await this.#borrow(`LISTEN "${channel}"`)
    client.on('notification', wake)
    client.on('error', wake)
    this.#listener = client
    if (this.#closed) this.#dropListener()
    wake()
  }

  /** Queries on the listening connection, which shows that it still lives. */
  readonly queryListener: Query = async (sql, ...values) => {
    try {
      if (!this.#listener) throw closedError()
      return (await within(this.#timeoutMs, this.#listener.query(numbered(sql, values)))).rows
    } catch (cause) {
      this.#dropListener()
      throw failure('PostgreSQL', cause)
    }
  }

  close(): void {
    this.#closed = true
    this.#dropListener()
  }

  #dropListener(): void {
    this.#listener?.release(true)
    this.#listener = undefined
  }

  async #once(statement: Statement): Promise<Row[]> {
    const [client, rows] = await this.#borrow(statement)
    this.#giveBack(client)
    return rows
  }

  #giveBack(client: Client): void {
    client.off('error', ignore)
    client.release(false)
  }

  /** Takes a connection and runs a first statement on it. The caller releases it, unless this rejects. */
  async #borrow(statement: Statement): Promise<[Client, Row[]]> {
    let client: Client | undefined
    let abandoned = false
    const run = async (): Promise<Row[]> => {
      if (this.#closed) throw closedError()
      const taken = (await this.#pool.connect()) as Client
      // The caller has been told of a failure, so the statement must not run after all.
      if (abandoned) {
        taken.release(false)
        return []
      }
      client = taken
      client.on('error', ignore)
      return (await client.query(statement)).rows
    }
    try {
      const rows = await within(this.#timeoutMs, run())
      return [client as Client, rows]
    } catch (cause) {
      abandoned = true
      client?.release(true)
      throw failure('PostgreSQL', cause)
    }
  }
}
