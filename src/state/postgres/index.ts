import { checkedUrl, loadDriver } from '../database/driver.ts'
import { openBackend } from '../database/open.ts'
import { type Backend, type BackendOptions, type Settings, settingsOf } from '../database/options.ts'
import type { PostgresPool } from './connections.ts'
import { postgresStorage } from './storage.ts'

export type { Backend, BackendOptions, PostgresPool }

/** PgBouncer refuses a connection that starts with a setting which it does not track. */
function isRefusedByPooler(error: unknown): boolean {
  return error instanceof Error && error.message.includes('unsupported startup parameter: statement_timeout')
}

async function openUrl(url: string, settings: Settings): Promise<Backend> {
  const connectionString = checkedUrl(url, ['postgres', 'postgresql'])
  const { default: pg } = await loadDriver<{ default: { Pool: new (options: object) => PostgresPool } }>('pg', '8')
  const poolOptions = { connectionString, max: 6, keepAlive: true, connectionTimeoutMillis: settings.timeoutMs }
  const open = (options: object) => openBackend(postgresStorage(new pg.Pool(options), true, settings), settings)
  try {
    // The server must give up too, or statements stuck behind a lock would pile up and run long after their 503.
    return await open({ ...poolOptions, statement_timeout: Math.ceil(settings.timeoutMs) })
  } catch (error) {
    if (!isRefusedByPooler(error)) throw error
    return open(poolOptions)
  }
}

/**
 * Shared state for workers on any number of machines, in PostgreSQL. Needs the package pg.
 * From a pool of your own it keeps one connection for LISTEN, and borrows others as needed.
 *
 * @example
 * const backend = await openPostgres('postgres://app@db.internal/app')
 * const registry = new Registry('catalog', '1.0', { ...backend })
 */
export async function openPostgres(target: string | PostgresPool, options: BackendOptions = {}): Promise<Backend> {
  const settings = settingsOf('openPostgres', options)
  if (typeof target === 'string') return openUrl(target, settings)
  if (typeof target?.totalCount !== 'number' || (target as { options?: { max?: number } }).options?.max === 1) {
    throw new TypeError(
      'openPostgres needs a URL, or a Pool of the package pg that allows two connections or more. Check that it is set.',
    )
  }
  return openBackend(postgresStorage(target, false, settings), settings)
}
