// One Pipit worker, on the backend that BACKEND and TARGET name.
import { Registry } from '../../dist/index.js'
import { serve } from '../../dist/node.js'
import { openPostgres } from '../../dist/postgres.js'
import { openRedis } from '../../dist/redis.js'
import { openSqlite } from '../../dist/sqlite.js'
import { CONFIG_URI, INFO, SMALL_TEXT } from '../servers/catalog.js'
import { sum } from '../servers/schemas.js'
import { add, tally } from './tally.js'

const OPEN = { memory: () => ({}), sqlite: openSqlite, redis: openRedis, postgres: openPostgres }

export async function http() {
  const backend = await OPEN[process.env.BACKEND](process.env.TARGET)
  const registry = new Registry(INFO.name, INFO.version, { ...backend })
    .tool('add', { input: sum }, add)
    .tool('tally', {}, tally)
    .tool('touch', {}, async () => {
      await registry.notify.resourceUpdated(CONFIG_URI)
      return 'Touched'
    })
    .resource(CONFIG_URI, { name: 'config' }, () => SMALL_TEXT)
  return (await serve(registry, { port: 0 })).url
}
