import { within } from '../database/failure.ts'
import type { Settings } from '../database/options.ts'
import { type Dialect, Tables } from '../database/sql.ts'
import { sqlRecords, storedText, type WriteBoth } from '../database/sql-records.ts'
import { IDLE_MS, type Log, PAGE_ENTRIES, type Records, type Storage } from '../database/storage.ts'
import { poll, WakeUp } from '../database/wake-up.ts'
import { Connections, ignore, type PostgresPool } from './connections.ts'
import { postgresSetup } from './setup.ts'

const NOW = '(extract(epoch FROM statement_timestamp()) * 1000)::bigint'

/** A pooler may not carry notifications, so readers behind one look this often. */
const POLL_MS = 20

/** The log and the records in four tables. A pool that we did not make stays open. */
export function postgresStorage(pool: PostgresPool, owned: boolean, settings: Settings): Storage {
  const { prefix, timeoutMs } = settings
  const connections = new Connections(pool, timeoutMs)
  const dialect: Dialect = {
    integer: 'bigint',
    now: NOW,
    skipLocked: 'FOR UPDATE SKIP LOCKED',
    soleTrimmer: `(SELECT pg_try_advisory_xact_lock(hashtext(current_schema() || ' ${prefix} trim')))`,
    entries: 'SELECT key, value::bigint FROM json_each_text(?)',
    integers: 'SELECT value::bigint FROM json_array_elements_text(?)',
  }
  const tables = new Tables(prefix, dialect)
  const wakeUp = new WakeUp()
  pool.on('error', ignore)
  return {
    log: postgresLog(connections, tables, wakeUp, settings),
    records: postgresRecords(connections, tables, dialect),
    ...postgresSetup(connections, tables, prefix),
    async close() {
      connections.close()
      wakeUp.wake()
      if (owned) await within(timeoutMs, pool.end()).catch(ignore)
      else pool.off('error', ignore)
    },
  }
}

function postgresLog(connections: Connections, tables: Tables, wakeUp: WakeUp, settings: Settings): Log {
  const channel = `${settings.prefix}_events`
  let isPooled: boolean | undefined
  // The state's row stays locked until the commit, so events appear in the order of their positions. With a sequence,
  // a slow transaction could add an event behind a reader.
  const append = `
    WITH batch AS (
      SELECT topic, data, n, octet_length(data) AS size, sum(octet_length(data)) OVER (ORDER BY n) AS bytes
      FROM unnest(?::text[], ?::text[]) WITH ORDINALITY AS given (topic, data, n)
    ), total AS (
      SELECT max(n) AS events, max(bytes) AS bytes FROM batch
    ), start AS (
      UPDATE ${tables.state} AS s
      SET previous = s.head, head = greatest(s.head, ${NOW} * 1000) + total.events,
          events = s.events + total.events, bytes = s.bytes + total.bytes
      FROM total
      RETURNING s.previous, s.head - total.events AS position,
                s.events - total.events AS events, s.bytes - total.bytes AS bytes
    ), added AS (
      INSERT INTO ${tables.events}
      SELECT start.position + n, CASE n WHEN 1 THEN start.previous ELSE start.position + n - 1 END,
             start.events + n - 1, start.bytes + batch.bytes - size, topic, size, data
      FROM start, batch
    )
    SELECT position, pg_notify('${channel}', '') FROM start`
  return {
    ...tables.sharedLog(connections.query, settings),
    async append(events) {
      const [start] = await connections.query(
        append,
        events.map((event) => event.topic),
        events.map((event) => event.json),
      )
      if (isPooled) wakeUp.wake()
      return Number(start?.position) + events.length
    },
    async next(position) {
      isPooled ??= await connections.isPooled()
      if (isPooled) return poll(wakeUp, POLL_MS, () => tables.entriesAfter(connections.query, position))
      await connections.listen(channel, () => wakeUp.wake())
      await wakeUp.wait(IDLE_MS)
      const entries = await tables.entriesAfter(connections.queryListener, position)
      if (entries.length === PAGE_ENTRIES) wakeUp.wake()
      return entries
    },
  }
}

function postgresRecords(connections: Connections, tables: Tables, dialect: Dialect): Records {
  // Rows are locked in the order of their keys, so that two workers' batches cannot deadlock.
  const touch = `
    WITH found AS (
      SELECT r.*, shortest, longest
      FROM unnest(?::text[], ?::bigint[], ?::bigint[]) AS given (key, shortest, longest),
           LATERAL (SELECT * FROM ${tables.records} WHERE key = given.key LIMIT 1) AS r
      WHERE expires > ${NOW}
    ), due AS (
      SELECT r.key, longest FROM found JOIN ${tables.records} AS r USING (key)
      WHERE found.expires - ${NOW} NOT BETWEEN shortest AND longest
      ORDER BY r.key FOR UPDATE OF r
    ), extended AS (
      UPDATE ${tables.records} AS r SET expires = ${NOW} + longest FROM due WHERE r.key = due.key
    )
    SELECT key, version, data FROM found`
  const writeBoth: WriteBoth = async ([write, ...values], [note, ...noteValues]) => {
    const both = `WITH written AS (${write} RETURNING key, expires), noted AS (${note}) SELECT 1 FROM written`
    return (await connections.query(both, ...values, ...noteValues)).length > 0
  }
  return {
    ...sqlRecords(tables, dialect, connections.query, writeBoth),
    async touch(lifetimes) {
      const ranges = [...lifetimes.values()]
      const rows = await connections.query(
        touch,
        [...lifetimes.keys()],
        ranges.map((range) => range.least),
        ranges.map((range) => range.most),
      )
      return new Map(rows.map((row) => [row.key as string, storedText(row)]))
    },
  }
}
