import { IDLE_MS, INLINE_BYTES, type Log, PAGE_ENTRIES } from '../database/storage.ts'
import type { RetentionSettings } from '../retention.ts'
import { type Connection, script } from './connection.ts'

/**
 * state:  a hash of the head, and of the bytes retained.
 * log:    a stream whose ids are the positions. An entry's fields are previous, topic, size and data.
 * topics: a sorted set of "topic position". Positions have 16 digits, so text order is their order.
 * bodies: a hash of the events too long for the stream, by position.
 */
const KEYS = ['state', 'log', 'topics', 'bodies']

const PRELUDE = `
  local state, log, topics, bodies = unpack(KEYS)
  local function text(number) return string.format('%.0f', number) end
  local time = redis.call('TIME')
  local now = time[1] * 1000000 + time[2]
  local head = redis.call('HGET', state, 'head')
  if not head then
    head = text(now)
    redis.call('HSET', state, 'head', head)
  end
  local function get(position)
    local entry = redis.call('XRANGE', log, position, position)[1]
    return entry ~= nil and (entry[2][8] ~= '' and entry[2][8] or redis.call('HGET', bodies, position))
  end`

const APPEND = script(`${PRELUDE}
  local bytes = 0
  for i = 1, #ARGV, 2 do
    local topic, data, size = ARGV[i], ARGV[i + 1], #ARGV[i + 1]
    local position = text(math.max(head + 1, now))
    if size > ${INLINE_BYTES} then
      redis.call('HSET', bodies, position, data)
      data = ''
    end
    redis.call('XADD', log, position .. '-0', 'previous', head, 'topic', topic, 'size', size, 'data', data)
    redis.call('ZADD', topics, 0, topic .. ' ' .. position)
    head, bytes = position, bytes + size
  end
  redis.call('HSET', state, 'head', head)
  redis.call('HINCRBY', state, 'bytes', bytes)
  return head`)

const BOUNDS = script(`${PRELUDE}
  local oldest = redis.call('XRANGE', log, '-', '+', 'COUNT', 1)[1]
  return { oldest and oldest[2][2] or head, head }`)

const TOTALS = script(`${PRELUDE}
  return { redis.call('XLEN', log), redis.call('HGET', state, 'bytes') or 0 }`)

const REACHES = script(`${PRELUDE}
  local function previousOfFirst(from)
    local entry = redis.call('XRANGE', log, from, '+', 'COUNT', 1)[1]
    return tonumber(entry and entry[2][2] or head)
  end
  local position = tonumber(ARGV[1])
  return previousOfFirst('-') <= position and position <= previousOfFirst(text(position + 1))`)

const DROP = script(`${PRELUDE}
  for _, position in ipairs(ARGV) do
    local entry = redis.call('XRANGE', log, position, position)[1]
    if entry then
      redis.call('XDEL', log, entry[1])
      redis.call('HDEL', bodies, position)
      redis.call('ZREM', topics, entry[2][4] .. ' ' .. position)
      redis.call('HINCRBY', state, 'bytes', -entry[2][6])
    end
  end`)

const GET = script(`${PRELUDE}
  return get(ARGV[1])`)

const READ = script(`${PRELUDE}
  local topic, after, events = ARGV[1], ARGV[2], {}
  local from, to = '(' .. topic .. ' ' .. after, '(' .. topic .. '!'
  for i, member in ipairs(redis.call('ZRANGEBYLEX', topics, from, to, 'LIMIT', 0, ARGV[3])) do
    local position = string.sub(member, #topic + 2)
    events[i] = { position, get(position) }
  end
  return events`)

/** Trims one page, so that Redis serves others in between. Returns 1 if there may be more to trim. */
const TRIM = script(`${PRELUDE}
  local oldest, maxEvents, maxBytes = now - ARGV[1] * 1000, tonumber(ARGV[2]), tonumber(ARGV[3])
  local count, bytes = redis.call('XLEN', log), tonumber(redis.call('HGET', state, 'bytes') or 0)
  local members = {}
  for _, entry in ipairs(redis.call('XRANGE', log, '-', '+', 'COUNT', ${PAGE_ENTRIES})) do
    local position, fields = string.sub(entry[1], 1, -3), entry[2]
    if tonumber(position) >= oldest and count <= maxEvents and bytes <= maxBytes then break end
    if fields[8] == '' then redis.call('HDEL', bodies, position) end
    members[#members + 1] = fields[4] .. ' ' .. position
    count, bytes = count - 1, bytes - fields[6]
  end
  if #members == 0 then return 0 end
  redis.call('ZREM', topics, unpack(members))
  redis.call('XTRIM', log, 'MAXLEN', count)
  redis.call('HSET', state, 'bytes', text(bytes))
  return #members == ${PAGE_ENTRIES} and 1 or 0`)

type Fields = [unknown, previous: string, unknown, topic: string, unknown, size: string, unknown, json: string]
type Streams = [[name: string, entries: [id: string, fields: Fields][]]] | null

/** The log as one stream. `blocking` is the reader's own connection, on which nothing else could be sent. */
export function redisLog(
  connection: Connection,
  blocking: Connection,
  prefix: string,
  settings: RetentionSettings,
): Log {
  const keys = KEYS.map((name) => `${prefix}:${name}`)
  const caps = [settings.maxAgeMs, settings.maxEvents, settings.maxBytes].map((cap) => String(Math.min(cap, 2 ** 50)))
  const follow = ['XREAD', 'COUNT', `${PAGE_ENTRIES}`, 'BLOCK', `${IDLE_MS}`, 'STREAMS', `${prefix}:log`]
  return {
    async append(events) {
      const values: string[] = []
      for (const { topic, json } of events) values.push(topic, json)
      return Number(await connection.run(APPEND, keys, values))
    },
    async bounds() {
      const [floor, head] = await connection.run<string[]>(BOUNDS, keys)
      return { floor: Number(floor), head: Number(head) }
    },
    async totals() {
      const [events, bytes] = await connection.run<[number, string]>(TOTALS, keys)
      return { events, bytes: Number(bytes) }
    },
    async reaches(position) {
      return (await connection.run(REACHES, keys, [String(position)])) === 1
    },
    async drop(positions) {
      await connection.run(DROP, keys, positions.map(String))
    },
    async next(position) {
      const streams = await blocking.send<Streams>(...follow, `${position}-0`)
      return (streams?.[0][1] ?? []).map(([id, [, previous, , topic, , , , json]]) => ({
        position: Number.parseInt(id, 10),
        previous: Number(previous),
        topic,
        json,
      }))
    },
    async get(position) {
      return (await connection.run<string | null>(GET, keys, [String(position)])) ?? undefined
    },
    async read(topic, after, limit) {
      const events = await connection.run<[string, string][]>(READ, keys, [topic, String(after), String(limit)])
      return events.map(([position, json]) => ({ position: Number(position), json }))
    },
    async trim() {
      while (await connection.run(TRIM, keys, caps));
    },
  }
}
