import type { OptionNames } from '../../runtime/options.ts'
import { checkedUrl, loadDriver } from '../database/driver.ts'
import { openBackend } from '../database/open.ts'
import { BACKEND_OPTIONS, type Backend, type BackendOptions, settingsOf } from '../database/options.ts'
import { IDLE_MS } from '../database/storage.ts'
import { type Client, Connection } from './connection.ts'
import { redisLog } from './log.ts'
import { redisRecords } from './records.ts'
import { prepareRedis } from './setup.ts'

export type { Backend, BackendOptions }

/** What `openRedis` takes. */
export interface RedisOptions extends BackendOptions {
  /** Accepts a Redis that evicts keys at its `maxmemory`, and may then lose anybody's session. Default: false. */
  readonly allowEviction?: boolean | undefined
}

const REDIS_OPTIONS: OptionNames<RedisOptions> = { ...BACKEND_OPTIONS, allowEviction: true }

/** What `createClient` of the package redis returns, connected or not. */
export interface RedisClient {
  readonly options?: { readonly socket?: object | undefined; readonly keyPrefix?: unknown } | undefined
  duplicate(overrides?: never): unknown
}

/** Replies in one known shape, and no retry, queue or timer of the driver's: `Connection` sees to those. */
const PLAIN = {
  RESP: 2,
  disableOfflineQueue: true,
  commandOptions: { timeout: undefined },
  clientSideCache: undefined,
  emitInvalidate: false,
  maintNotifications: 'disabled',
}

async function clientMaker(target: string | RedisClient, connectTimeout: number): Promise<() => Client> {
  const socket = { connectTimeout, reconnectStrategy: false, socketTimeout: undefined }
  if (typeof target === 'string') {
    const url = checkedUrl(target, ['redis', 'rediss', 'unix'])
    const { createClient } = await loadDriver<{ createClient(options: object): Client }>('redis', '6')
    return () => createClient({ ...PLAIN, url, socket: { ...socket } })
  }
  if (typeof target?.duplicate !== 'function' || !('isOpen' in target && 'select' in target)) {
    throw new TypeError(
      'openRedis needs a URL, or a client from createClient of the package redis. Check that it is set.',
    )
  }
  return () => target.duplicate({ ...PLAIN, socket: { ...target.options?.socket, ...socket } } as never) as Client
}

/**
 * Shared state for workers on any number of machines, in Redis 6.2 or later. Needs the package redis.
 * A client of your own lends its address, credentials, TLS settings and `keyPrefix` to the backend's two connections.
 *
 * @example
 * const backend = await openRedis('redis://cache.internal:6379')
 * const registry = new Registry('catalog', '1.0', { ...backend })
 */
export async function openRedis(target: string | RedisClient, options: RedisOptions = {}): Promise<Backend> {
  const settings = settingsOf('openRedis', options, REDIS_OPTIONS)
  const create = await clientMaker(target, settings.timeoutMs)
  if (typeof create().destroy !== 'function') {
    throw new Error('openRedis needs release 5 or later of the package "redis". Install it: npm install redis@6')
  }
  // The driver adds its keyPrefix only to commands that it builds itself.
  const prefix = `${(typeof target === 'string' ? '' : target.options?.keyPrefix) ?? ''}${settings.prefix}`
  const connection = new Connection(create, settings.timeoutMs)
  const blocking = new Connection(create, settings.timeoutMs + IDLE_MS)
  return openBackend(
    {
      log: redisLog(connection, blocking, prefix, settings),
      records: redisRecords(connection, prefix),
      prepare: () => prepareRedis(connection, prefix, options.allowEviction === true),
      async close() {
        blocking.close()
        connection.close()
      },
    },
    settings,
  )
}
