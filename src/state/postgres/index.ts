import { checkedUrl, loadDriver } from '../database/driver.ts'
import { openBackend } from '../database/open.ts'
import { type Backend, type BackendOptions, settingsOf } from '../database/options.ts'
import type { PostgresPool } from './connections.ts'
import { postgresStorage } from './storage.ts'

export type { Backend, BackendOptions, PostgresPool }

async function newPool(url: string, timeoutMs: number): Promise<PostgresPool> {
  const connectionString = checkedUrl(url, ['postgres', 'postgresql'])
  const { default: pg } = await loadDriver<{ default: { Pool: new (options: object) => PostgresPool } }>('pg', '8')
  // The server must give up too, or statements stuck behind a lock would pile up and run long after their 503.
  const limits = { connectionTimeoutMillis: timeoutMs, statement_timeout: Math.ceil(timeoutMs) }
  return new pg.Pool({ connectionString, max: 6, keepAlive: true, ...limits })
}

/**
 * Shared state for workers on any number of machines, in PostgreSQL. Needs the package pg.
 * From a pool of your own it keeps one connection for LISTEN, and borrows others as needed.
 */
export async function openPostgres(target: string | PostgresPool, options: BackendOptions = {}): Promise<Backend> {
  const settings = settingsOf(options)
  const owned = typeof target === 'string'
  if (
    !owned &&
    (typeof target?.totalCount !== 'number' || (target as { options?: { max?: number } }).options?.max === 1)
  ) {
    throw new TypeError(
      'openPostgres needs a URL, or a Pool of the package pg that allows two connections or more. Check that it is set.',
    )
  }
  return openBackend(
    postgresStorage(owned ? await newPool(target, settings.timeoutMs) : target, owned, settings),
    settings,
  )
}
