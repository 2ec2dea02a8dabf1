// Opening: creates what is missing, and refuses a database that would only fail under use.
import { failure } from '../database/failure.ts'
import type { Tables } from '../database/sql.ts'
import type { Storage } from '../database/storage.ts'
import type { Connections } from './connections.ts'

const INSUFFICIENT_PRIVILEGE = '42501'

function unfit(reason: string): Error {
  return failure('PostgreSQL', new Error(reason))
}

async function checkServer({ query }: Connections): Promise<void> {
  const [server] = await query(`
    SELECT current_setting('transaction_read_only') AS read_only, current_setting('server_encoding') AS encoding,
           current_setting('transaction_isolation') AS isolation`)
  if (server?.read_only === 'on') throw unfit('it is read-only, as a replica is. Give the address of the primary.')
  // SQL_ASCII stores the bytes that it is given.
  if (server?.encoding !== 'UTF8' && server?.encoding !== 'SQL_ASCII') {
    throw unfit(`its encoding is ${server?.encoding}, which cannot hold all text. Use a database in UTF8.`)
  }
  if (server?.isolation === 'repeatable read' || server?.isolation === 'serializable') {
    throw unfit(
      `its isolation level is ${server.isolation}, under which workers' writes fail when they meet. ` +
        `Run: ALTER ROLE CURRENT_USER SET default_transaction_isolation = 'read committed'`,
    )
  }
}

async function checkPrivileges({ query }: Connections, { state, events, records, ledger }: Tables): Promise<void> {
  const needs = [
    [state, 'SELECT', 'UPDATE'],
    [events, 'SELECT', 'INSERT', 'DELETE'],
    [records, 'SELECT', 'INSERT', 'UPDATE', 'DELETE'],
    [ledger, 'SELECT', 'INSERT', 'UPDATE'],
  ].flatMap(([name, ...privileges]) => privileges.map((privilege) => ({ name, privilege })))
  const lacking = await query(
    `SELECT format('GRANT %s ON %s TO %I;', string_agg(privilege, ', '), name, current_user) AS statement
     FROM json_to_recordset(?) AS needs (name text, privilege text)
     WHERE NOT has_table_privilege(name, privilege) GROUP BY name ORDER BY name`,
    JSON.stringify(needs),
  )
  if (lacking.length > 0)
    throw unfit(`its role lacks privileges. Run: ${lacking.map((row) => row.statement).join(' ')}`)
}

export function postgresSetup(
  connections: Connections,
  tables: Tables,
  prefix: string,
): Pick<Storage, 'prepare' | 'upgrade'> {
  async function createUnlessFound(table: string, statements: string): Promise<void> {
    // Looking first lets workers run as a role that may not create tables.
    const [found] = await connections.query('SELECT to_regclass(?) AS name', table)
    if (found?.name) return
    try {
      // IF NOT EXISTS alone fails when two workers create a table at the same moment.
      await connections.script(`SELECT pg_advisory_xact_lock(hashtext('${prefix} schema')); ${statements}`)
    } catch (error) {
      const cause = (error as Error).cause as NodeJS.ErrnoException
      if (cause.code !== INSUFFICIENT_PRIVILEGE) throw error
      throw unfit(
        `its role may not create the table ${table} (${cause.message}). ` +
          'Open the backend once as a role that may create tables, and that owns any which exist under this prefix.',
      )
    }
  }

  return {
    async prepare() {
      await checkServer(connections)
      await createUnlessFound(tables.state, tables.schema)
      return tables.format(connections.query)
    },
    async upgrade() {
      // The state's one row has no key, and a published table cannot be updated unless its rows can be identified.
      await createUnlessFound(
        tables.ledger,
        `CREATE TABLE IF NOT EXISTS ${tables.ledger} (
           key TEXT PRIMARY KEY REFERENCES ${tables.records} ON DELETE CASCADE, ${tables.ledgerColumns});
         ALTER TABLE ${tables.state} REPLICA IDENTITY FULL`,
      )
      await checkPrivileges(connections, tables)
    },
  }
}
