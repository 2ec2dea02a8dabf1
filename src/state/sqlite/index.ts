import { openBackend } from '../database/open.ts'
import { type Backend, type BackendOptions, settingsOf } from '../database/options.ts'
import { openFile, type SqliteDatabase } from './connection.ts'
import { sqliteStorage } from './storage.ts'

export type { Backend, BackendOptions, SqliteDatabase }

/**
 * Shared state for the workers of one machine, in a file on a local disk or in your own open database.
 * A path is opened with node:sqlite, or with the package better-sqlite3 where Node has no such module.
 */
export async function openSqlite(target: string | SqliteDatabase, options: BackendOptions = {}): Promise<Backend> {
  const settings = settingsOf('openSqlite', options)
  const owned = typeof target === 'string'
  // SQLite takes an empty path for a private temporary file, which no other worker would see.
  if (owned ? target.trim() === '' : typeof target?.prepare !== 'function') {
    throw new TypeError('openSqlite needs the path of a file, or an open database. Check that the path is set.')
  }
  return openBackend(sqliteStorage(owned ? await openFile(target) : target, owned, settings), settings)
}
