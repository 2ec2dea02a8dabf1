import { setImmediate as nextTurn } from 'node:timers/promises'
import type { Holding, Standing } from '../caps/ledger.ts'
import type { Dialect, Query, Row, Tables } from './sql.ts'
import { PAGE_RECORDS, pagesOf, type Records, type StoredText } from './storage.ts'

type Statement = Parameters<Query>

/**
 * Runs two statements as one, and says whether the first wrote a record. The second is for the ledger, and finds that
 * record's key and expiry in the table `written`.
 */
export type WriteBoth = (write: Statement, note: Statement) => Promise<boolean>

export function storedText(row: Row): StoredText {
  return { version: Number(row.version), json: row.data as string }
}

function holdingOf(row: Row): Holding {
  return {
    key: row.key as string,
    owner: (row.owner as string) || undefined,
    standing: row.standing as Standing,
    bytes: Number(row.bytes),
    recency: Number(row.expires),
  }
}

/** The records, in the statements that both SQL databases take. Deleting one deletes its row of the ledger too. */
export function sqlRecords(
  tables: Tables,
  dialect: Dialect,
  query: Query,
  writeBoth: WriteBoth,
): Omit<Records, 'touch'> {
  const { records, ledger } = tables
  const { now, skipLocked, entries } = dialect
  const changes = async (...[sql, ...values]: Statement) => (await query(`${sql} RETURNING 1`, ...values)).length > 0
  const deleteWhere = (condition: string, ...values: unknown[]) =>
    changes(
      `DELETE FROM ${records} WHERE key IN (SELECT key FROM ${records} WHERE ${condition} LIMIT ${PAGE_RECORDS} ${skipLocked})`,
      ...values,
    )

  const insert = `
    INSERT INTO ${records} VALUES (?, 1, ${now} + ?, ?) ON CONFLICT (key)
    DO UPDATE SET version = 1, expires = excluded.expires, data = excluded.data WHERE ${records}.expires <= ${now}`
  // Without a WHERE, SQLite would read ON CONFLICT as part of a join.
  const noteInserted = `
    INSERT INTO ${ledger} SELECT key, ?, ?, expires FROM written WHERE TRUE ON CONFLICT (key)
    DO UPDATE SET owner = excluded.owner, standing = excluded.standing, expires = excluded.expires`
  const replace = `
    UPDATE ${records} SET version = version + 1, expires = ${now} + ?, data = ?
    WHERE key = ? AND version = ? AND expires > ${now}`
  const noteSpent = `
    UPDATE ${ledger} SET standing = 'spent', expires = (SELECT expires FROM written)
    WHERE key = (SELECT key FROM written) AND standing <> 'durable'`
  const findUnlisted = `
    SELECT 1 FROM ${records} AS r
    WHERE key = ? AND expires > ${now} AND NOT EXISTS (SELECT 1 FROM ${ledger} AS l WHERE l.key = r.key)`
  const listAfter = `
    SELECT r.key, l.owner, r.expires, length(r.key) + octet_length(r.data) AS bytes,
           CASE WHEN l.standing = 'durable' OR l.expires = r.expires THEN l.standing ELSE 'live' END AS standing
    FROM ${ledger} AS l JOIN ${records} AS r ON r.key = l.key
    WHERE l.key > ? AND r.key > ? AND r.expires > ${now} ORDER BY l.key LIMIT ${PAGE_RECORDS}`

  return {
    create: ({ key, json, ttlMs, standing }, owner) =>
      writeBoth([insert, key, ttlMs, json], [noteInserted, owner, standing]),
    async get(key) {
      const [row] = await query(`SELECT version, data FROM ${records} WHERE key = ? AND expires > ${now}`, key)
      return row && storedText(row)
    },
    isOfFirstRelease: async (key) => (await query(findUnlisted, key)).length > 0,
    compareAndSet({ key, json, ttlMs, standing }, version) {
      const write: Statement = [replace, ttlMs, json, key, version]
      return standing === 'spent' ? writeBoth(write, [noteSpent]) : changes(...write)
    },
    delete: (key) => changes(`DELETE FROM ${records} WHERE key = ? AND expires > ${now}`, key),
    async sweep() {
      while (await deleteWhere(`expires <= ${now}`)) await nextTurn()
    },
    async totals() {
      const [row] = await query(
        `SELECT count(*) AS records, sum(length(key) + octet_length(data)) AS bytes FROM ${records}`,
      )
      return { records: Number(row?.records), bytes: Number(row?.bytes) }
    },
    async list() {
      const holdings: Holding[] = []
      for (;;) {
        const after = holdings.at(-1)?.key ?? ''
        const rows = await query(listAfter, after, after)
        holdings.push(...rows.map(holdingOf))
        if (rows.length < PAGE_RECORDS) return holdings
        await nextTurn()
      }
    },
    async evict(holdings) {
      for (const page of pagesOf(holdings)) {
        const expiries = Object.fromEntries(page.map(({ key, recency }) => [key, recency]))
        await deleteWhere(`(key, expires) IN (${entries})`, JSON.stringify(expiries))
        await nextTurn()
      }
    },
  }
}
