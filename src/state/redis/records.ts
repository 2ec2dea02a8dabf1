import type { Holding, Standing } from '../caps/ledger.ts'
import { PAGE_RECORDS, pagesOf, type Records, type StoredText } from '../database/storage.ts'
import { type Connection, script } from './connection.ts'

/**
 * Every script is given these two keys, and then those of its records.
 * ledger: a hash from a record's key to "standing bytes owner". An entry outlives an expired record until it is listed.
 * state:  the hash that the log also uses. Its field record_bytes is the sum of the ledger's bytes.
 */
const PRELUDE = `
  local ledger, state = KEYS[1], KEYS[2]
  local function entry(key)
    return string.match(redis.call('HGET', ledger, key) or '', '^(%S+) (%d+) (.*)$')
  end
  local function note(key, standing, bytes, owner)
    local _, before = entry(key)
    redis.call('HSET', ledger, key, standing .. ' ' .. bytes .. ' ' .. owner)
    redis.call('HINCRBY', state, 'record_bytes', bytes - (before or 0))
  end
  local function remove(key)
    local _, bytes = entry(key)
    if bytes then
      redis.call('HDEL', ledger, key)
      redis.call('HINCRBY', state, 'record_bytes', -bytes)
    end
    return redis.call('DEL', key)
  end`

const CREATE = script(`${PRELUDE}
  local key, text, ttl, standing, bytes, owner = KEYS[3], unpack(ARGV)
  if not redis.call('SET', key, text, 'NX', 'PX', ttl) then return 0 end
  note(key, standing, bytes, owner)
  return 1`)

const IS_UNLISTED = script(`${PRELUDE}
  return redis.call('PTTL', KEYS[3]) ~= -2 and not entry(KEYS[3])`)

const TOUCH = script(`${PRELUDE}
  local found = {}
  for i = 1, #KEYS - 2 do
    local key, least, most = KEYS[i + 2], ARGV[2 * i - 1], ARGV[2 * i]
    found[i] = redis.call('GET', key)
    local left = found[i] and redis.call('PTTL', key)
    if left and (left < tonumber(least) or left > tonumber(most)) then
      redis.call('PEXPIRE', key, most)
      local standing, bytes, owner = entry(key)
      if standing == 'unused' or standing == 'spent' then note(key, 'live', bytes, owner) end
    end
  end
  return found`)

const COMPARE_AND_SET = script(`${PRELUDE}
  local key, text, ttl, standing, bytes, expected = KEYS[3], unpack(ARGV)
  if redis.call('GETRANGE', key, 0, #expected - 1) ~= expected then return 0 end
  redis.call('SET', key, text, 'PX', ttl)
  local before, _, owner = entry(key)
  if before then note(key, before == 'durable' and before or standing, bytes, owner) end
  return 1`)

const DELETE = script(`${PRELUDE}
  return remove(KEYS[3])`)

const TOTALS = script(`${PRELUDE}
  return { redis.call('HLEN', ledger), redis.call('HGET', state, 'record_bytes') or 0 }`)

/** Gives the next cursor and one page of the ledger, from which it removes the records that have expired. */
const LIST = script(`${PRELUDE}
  local cursor, fields = unpack(redis.call('HSCAN', ledger, ARGV[1], 'COUNT', ${PAGE_RECORDS}))
  local page = {}
  for i = 1, #fields, 2 do
    local left = redis.call('PTTL', fields[i])
    if left == -2 then remove(fields[i]) else page[#page + 1] = { fields[i], fields[i + 1], left } end
  end
  return { cursor, page }`)

const EVICT = script(`${PRELUDE}
  for i, standing in ipairs(ARGV) do
    if entry(KEYS[i + 2]) == standing then remove(KEYS[i + 2]) end
  end`)

type LedgerPage = [cursor: string, entries: [key: string, entry: string, msLeft: number][]]

function storedText(text: string): StoredText {
  const space = text.indexOf(' ')
  return { version: Number(text.slice(0, space)), json: text.slice(space + 1) }
}

/** Each record is one string, its version and its JSON with a space between, which Redis expires by itself. */
export function redisRecords(connection: Connection, prefix: string): Records {
  const start = `${prefix}:record:`
  const keysOf = (...keys: string[]) => [`${prefix}:ledger`, `${prefix}:state`, ...keys.map((key) => start + key)]
  const listFrom = (cursor: string) => connection.run<LedgerPage>(LIST, keysOf(), [cursor])
  let swept = '0'
  return {
    async create({ key, json, ttlMs, standing, bytes }, owner) {
      return (await connection.run(CREATE, keysOf(key), [`1 ${json}`, `${ttlMs}`, standing, `${bytes}`, owner])) === 1
    },
    async get(key) {
      const text = await connection.send<string | null>('GET', start + key)
      return text === null ? undefined : storedText(text)
    },
    async isOfFirstRelease(key) {
      return (await connection.run(IS_UNLISTED, keysOf(key))) === 1
    },
    async touch(lifetimes) {
      const keys = [...lifetimes.keys()]
      const ranges: string[] = []
      for (const { least, most } of lifetimes.values()) ranges.push(String(least), String(most))
      const texts = await connection.run<(string | null)[]>(TOUCH, keysOf(...keys), ranges)
      const found = new Map<string, StoredText>()
      for (const [index, key] of keys.entries()) if (texts[index]) found.set(key, storedText(texts[index]))
      return found
    },
    async compareAndSet({ key, json, ttlMs, standing, bytes }, version) {
      const values = [`${version + 1} ${json}`, `${ttlMs}`, standing, `${bytes}`, `${version} `]
      return (await connection.run(COMPARE_AND_SET, keysOf(key), values)) === 1
    },
    async delete(key) {
      return (await connection.run(DELETE, keysOf(key))) === 1
    },
    // One page a sweep is enough: a ledger that grows faster is listed whole when it seems to crowd the store.
    async sweep() {
      const [next] = await listFrom(swept)
      swept = next
    },
    async totals() {
      const [records, bytes] = await connection.run<[number, string]>(TOTALS, keysOf())
      return { records, bytes: Number(bytes) }
    },
    async list() {
      // By key, because a scan may give an entry twice.
      const holdings = new Map<string, Holding>()
      let cursor = '0'
      do {
        const [next, entries] = await listFrom(cursor)
        const now = Date.now()
        for (const [name, entry, msLeft] of entries) {
          const key = name.slice(start.length)
          const [standing, bytes, owner] = entry.split(' ') as [Standing, string, string]
          holdings.set(key, { key, owner: owner || undefined, standing, bytes: Number(bytes), recency: now + msLeft })
        }
        cursor = next
      } while (cursor !== '0')
      return [...holdings.values()]
    },
    async evict(holdings) {
      for (const page of pagesOf(holdings)) {
        const standings = page.map(({ standing }) => standing)
        await connection.run(EVICT, keysOf(...page.map(({ key }) => key)), standings)
      }
    },
  }
}
