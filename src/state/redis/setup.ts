// Opening: marks the format, and refuses a server that would only fail under use.
import { failure } from '../database/failure.ts'
import { FORMAT } from '../database/storage.ts'
import { type Connection, isReply, script } from './connection.ts'

/** Tries every command that the backend uses on a scratch key, and gives the names of those that are refused. */
const TRY_COMMANDS = script(`
  local key, refused = KEYS[1], {}
  for _, command in ipairs({
    { 'TIME' }, { 'SET', key, 0 }, { 'GET', key }, { 'GETRANGE', key, 0, 0 }, { 'PTTL', key }, { 'PEXPIRE', key, 1 },
    { 'HSET', key, 0, 0 }, { 'HGET', key, 0 }, { 'HINCRBY', key, 0, 0 }, { 'HDEL', key, 0 }, { 'HLEN', key },
    { 'HSCAN', key, 0 }, { 'ZADD', key, 0, 0 }, { 'ZREM', key, 0 }, { 'ZRANGEBYLEX', key, '-', '+' },
    { 'XADD', key, '1-0', 0, 0 }, { 'XRANGE', key, '-', '+' }, { 'XLEN', key }, { 'XTRIM', key, 'MAXLEN', 0 },
    { 'XDEL', key, '1-0' }, { 'XREAD', 'STREAMS', key, 0 },
  }) do
    redis.call('DEL', key)
    local reply = redis.pcall(unpack(command))
    if type(reply) == 'table' and reply.err then refused[#refused + 1] = command[1] end
  end
  redis.call('DEL', key)
  return refused`)

const CLUSTER_REPLIES = ['CROSSSLOT', 'MOVED', 'CLUSTERDOWN']

function unfit(reason: string): Error {
  return failure('Redis', new Error(reason))
}

async function checkCommands(connection: Connection, prefix: string): Promise<void> {
  // The script names the other keys too, as the real ones do: a cluster refuses that, and so does a narrow ACL.
  const keys = ['scratch', 'state', 'log', 'topics', 'bodies', 'ledger', 'record:key'].map(
    (name) => `${prefix}:${name}`,
  )
  let refused: string[]
  try {
    refused = await connection.run<string[]>(TRY_COMMANDS, keys)
  } catch (error) {
    const { cause } = error as Error
    if (CLUSTER_REPLIES.some((code) => isReply(cause, code)))
      throw unfit('it is a cluster. Use a server with one primary.')
    if (isReply(cause, 'READONLY')) throw unfit('it is a read-only replica. Give the address of the primary.')
    throw error
  }
  if (refused.length > 0) throw unfit(`it refuses ${refused.join(', ')}. Allow these commands in the user's ACL.`)
}

async function checkEviction(connection: Connection): Promise<void> {
  // An ACL may well keep INFO from us.
  const info = await connection.send<string>('INFO', 'memory').catch(() => '')
  const policy = /^maxmemory_policy:(\S+)/m.exec(info)?.[1] ?? 'noeviction'
  if (policy === 'noeviction' || /^maxmemory:0\s/m.test(info)) return
  throw unfit(
    `its maxmemory-policy is ${policy}, so it may drop sessions and questions that are in use. ` +
      'Set the policy to noeviction, or accept that with the option allowEviction.',
  )
}

/** Gives the format found, having set it if there was none. */
export async function prepareRedis(connection: Connection, prefix: string, allowEviction: boolean): Promise<number> {
  await checkCommands(connection, prefix)
  if (!allowEviction) await checkEviction(connection)
  await connection.send('SET', `${prefix}:format`, String(FORMAT), 'NX')
  return Number(await connection.send('GET', `${prefix}:format`))
}
