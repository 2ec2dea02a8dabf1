import { checkedUrl, loadDriver } from '../database/driver.ts'
import { openBackend } from '../database/open.ts'
import { type Backend, type BackendOptions, settingsOf } from '../database/options.ts'
import { FORMAT, IDLE_MS } from '../database/storage.ts'
import { type Client, Connection } from './connection.ts'
import { redisLog } from './log.ts'
import { redisRecords } from './records.ts'

export type { Backend, BackendOptions }

/** What `createClient` of the package redis returns, connected or not. */
export interface RedisClient {
  readonly options?: { readonly socket?: object }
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
 * A client of your own lends its address, credentials and TLS settings to the backend's two connections.
 */
export async function openRedis(target: string | RedisClient, options: BackendOptions = {}): Promise<Backend> {
  const settings = settingsOf(options)
  const create = await clientMaker(target, settings.timeoutMs)
  const connection = new Connection(create, settings.timeoutMs)
  const blocking = new Connection(create, settings.timeoutMs + IDLE_MS)
  return openBackend(
    {
      log: redisLog(connection, blocking, settings),
      records: redisRecords(connection, settings.prefix),
      async prepare() {
        await connection.send('SET', `${settings.prefix}:format`, String(FORMAT), 'NX')
        return Number(await connection.send('GET', `${settings.prefix}:format`))
      },
      async close() {
        blocking.close()
        connection.close()
      },
    },
    settings,
  )
}
