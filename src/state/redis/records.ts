import type { Records, StoredText } from '../database/storage.ts'
import { type Connection, script } from './connection.ts'

const TOUCH = script(`
  local found = {}
  for i, key in ipairs(KEYS) do
    found[i] = redis.call('GET', key)
    if found[i] then
      local left, least, most = redis.call('PTTL', key), ARGV[2 * i - 1], ARGV[2 * i]
      if left < tonumber(least) or left > tonumber(most) then redis.call('PEXPIRE', key, most) end
    end
  end
  return found`)

const COMPARE_AND_SET = script(`
  if redis.call('GETRANGE', KEYS[1], 0, #ARGV[1] - 1) ~= ARGV[1] then return 0 end
  redis.call('SET', KEYS[1], ARGV[2], 'PX', ARGV[3])
  return 1`)

function storedText(text: string): StoredText {
  const space = text.indexOf(' ')
  return { version: Number(text.slice(0, space)), json: text.slice(space + 1) }
}

/** Each record is one string, its version and its JSON with a space between, which Redis expires by itself. */
export function redisRecords(connection: Connection, prefix: string): Records {
  const start = `${prefix}:record:`
  return {
    async create(key, json, { most }) {
      return (await connection.send('SET', start + key, `1 ${json}`, 'NX', 'PX', String(most))) !== null
    },
    async get(key) {
      const text = await connection.send<string | null>('GET', start + key)
      return text === null ? undefined : storedText(text)
    },
    async touch(lifetimes) {
      const keys = [...lifetimes.keys()]
      const ranges: string[] = []
      for (const { least, most } of lifetimes.values()) ranges.push(String(least), String(most))
      const texts = await connection.run<(string | null)[]>(
        TOUCH,
        keys.map((key) => start + key),
        ranges,
      )
      const found = new Map<string, StoredText>()
      for (const [index, key] of keys.entries()) if (texts[index]) found.set(key, storedText(texts[index]))
      return found
    },
    async compareAndSet(key, version, json, { most }) {
      const values = [`${version} `, `${version + 1} ${json}`, String(most)]
      return (await connection.run(COMPARE_AND_SET, [start + key], values)) === 1
    },
    async delete(key) {
      return (await connection.send('DEL', start + key)) === 1
    },
  }
}
