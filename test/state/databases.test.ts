import { execFile } from 'node:child_process'
import { cpSync, mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { inspect, promisify } from 'node:util'
import pg from 'pg'
import { createClient } from 'redis'
import { describe, expect, onTestFinished, test } from 'vitest'
import { freePort, KINDS, sqliteDatabase } from '../support/databases.ts'
import { describeOn, heard, newPrefix, OPEN, opened } from './backends.ts'

const HOUR = 3_600_000
const OPENER = { sqlite: 'openSqlite', redis: 'openRedis', postgres: 'openPostgres' }

const runNode = (code, options = {}) =>
  promisify(execFile)(process.execPath, ['--input-type=module', '-e', code], options)

function overSql(own, rows) {
  return {
    own,
    alive: async () => (await rows('SELECT 1')).length === 1,
    setFormat: (prefix) => rows(`UPDATE ${prefix}_state SET format = 99 RETURNING 1`),
    expiry: async (prefix) => (await rows(`SELECT expires FROM ${prefix}_records`))[0].expires,
    leftovers: (prefix) =>
      rows(
        `SELECT key FROM ${prefix}_records UNION ALL SELECT key FROM ${prefix}_ledger UNION ALL SELECT topic FROM ${prefix}_events`,
      ),
  }
}

/** A user's own connection to each database, and a look inside through it. */
const CONNECT = {
  async sqlite(target) {
    const database = sqliteDatabase(target)
    database.exec('PRAGMA busy_timeout = 5000')
    onTestFinished(() => database.close())
    return overSql(database, async (sql) => database.prepare(sql).all())
  },
  async postgres(target) {
    const pool = new pg.Pool({ connectionString: target })
    onTestFinished(() => pool.end())
    return overSql(pool, async (sql) => (await pool.query(sql)).rows)
  },
  async redis(target) {
    const client = await createClient({ url: `${target}/0` }).connect()
    onTestFinished(() => client.destroy())
    return {
      own: client,
      alive: async () => (await client.ping()) === 'PONG',
      setFormat: (prefix) => client.set(`${prefix}:format`, '99'),
      expiry: (prefix) => client.pExpireTime(`${prefix}:record:key`),
      leftovers: async (prefix) => [
        ...(await client.keys(`${prefix}:*`)).filter((key) => !/:(format|state|log)$/.test(key)),
        ...(await client.xRange(`${prefix}:log`, '-', '+')),
      ],
    }
  },
}

for (const kind of KINDS) {
  describeOn(kind, (database) => {
    const open = (options = {}) => opened(kind, database().target, { prefix: newPrefix(), ...options })

    test('workers that start together share one new state, and exit once they close it', async () => {
      const [prefix, start] = [newPrefix(), Date.now() + 1500]
      const worker = `
        import { ${OPENER[kind]} as open } from 'pipit-mcp/${kind}'
        await new Promise((resolve) => setTimeout(resolve, ${start} - Date.now()))
        const { hub, close } = await open(${JSON.stringify(database().target)}, { prefix: '${prefix}', timeoutMs: 20000 })
        await hub.subscribe('topic', { event() {}, gap() {} })
        hub.publish('topic', 'not awaited')
        await close()`
      await Promise.all([1, 2, 3, 4].map(() => runNode(worker)))
      expect((await (await open({ prefix })).hub.read('topic')).events).toHaveLength(4)
    })

    test('prefixes keep servers apart', async () => {
      const [a, b] = [await open(), await open({ prefix: '2-other' })]
      await a.sessionStore.create('key', 1, HOUR)
      await a.hub.publish('topic', 1)
      expect(await b.sessionStore.get('key')).toBeUndefined()
      expect((await a.hub.read('topic')).events).toHaveLength(1)
      expect((await b.hub.read('topic')).events).toEqual([])
    })

    test('refuses state of another format', async () => {
      const prefix = newPrefix()
      await open({ prefix })
      await (await CONNECT[kind](database().target)).setFormat(prefix)
      await expect(open({ prefix })).rejects.toThrow(/has format 99.*another prefix/)
    })

    test("works over the user's own connection, and leaves it open", async () => {
      const { own, alive } = await CONNECT[kind](database().target)
      const prefix = newPrefix()
      const [a, b] = [await opened(kind, own, { prefix }), await open({ prefix })]
      const list = await heard(a.hub, 'topic')
      await b.hub.publish('topic', 1)
      await a.sessionStore.create('key', 1, HOUR)
      await expect.poll(() => list).toEqual([1])
      expect(await b.sessionStore.get('key')).toEqual({ value: 1, version: 1 })
      await a.close()
      await expect(a.sessionStore.get('key')).rejects.toThrow(/closed/)
      expect(await alive()).toBe(true)
    })

    test('expired records and old topics leave nothing behind', async () => {
      const { leftovers } = await CONNECT[kind](database().target)
      const prefix = newPrefix()
      const { hub, sessionStore, close } = await open({ prefix })
      await Promise.all(Array.from({ length: 1200 }, (_, n) => hub.publish(`stream:${n}`, 'x'.repeat(n * 5))))
      await sessionStore.create('key', 1, 50)
      await close()
      expect((await leftovers(prefix)).length).toBeGreaterThanOrEqual(1200)
      await open({ prefix, maxAgeMs: 50, sweepMs: 50 })
      await expect.poll(() => leftovers(prefix)).toEqual([])
    })

    test('keeps the latest events that fit in maxBytes', async () => {
      const { hub } = await open({ maxBytes: 25_000 })
      for (const letter of 'abcd') await hub.publish('topic', letter.repeat(10_000))
      expect((await hub.read('topic')).events.map(({ data }) => data[0])).toEqual(['c', 'd'])
    })

    test('a touch that would barely move the expiry writes nothing', async () => {
      const { expiry } = await CONNECT[kind](database().target)
      const prefix = newPrefix()
      const { sessionStore } = await open({ prefix })
      await sessionStore.create('key', 1, HOUR, { standing: 'live' })
      const first = Number(await expiry(prefix))
      await new Promise((resolve) => setTimeout(resolve, 20))
      const touched = Date.now()
      await sessionStore.touch('key', HOUR)
      expect(Number(await expiry(prefix))).toBe(first)
      expect(first).toBeGreaterThanOrEqual(touched + HOUR)
    })

    test('workers that extend the same records in opposite orders both succeed', async () => {
      const prefix = newPrefix()
      const [a, b] = [await open({ prefix }), await open({ prefix })]
      const keys = Array.from({ length: 200 }, (_, n) => `key${n}`)
      for (const key of keys) await a.sessionStore.create(key, key, HOUR)
      for (const ttlMs of [2 * HOUR, 5 * HOUR + 0.5, Number.POSITIVE_INFINITY]) {
        const found = await Promise.all([
          ...keys.map((key) => a.sessionStore.touch(key, ttlMs)),
          ...keys.toReversed().map((key) => b.sessionStore.touch(key, 2 * ttlMs)),
        ])
        expect(found.map((stored) => stored?.value)).toEqual([...keys, ...keys.toReversed()])
      }
    })
  })
}

describe.each(KINDS)('opening %s', (kind) => {
  test.each([undefined, '', {}])('refuses the target %j', async (target) => {
    await expect(OPEN[kind](target)).rejects.toThrow(/Check that .* is set/)
  })

  test('refuses an option that it does not know', async () => {
    await expect(OPEN[kind]('unused', { prefx: 'a' })).rejects.toThrow(`${OPENER[kind]}: there is no option "prefx"`)
  })

  test('refuses a prefix that is not a plain name', async () => {
    await expect(OPEN[kind]('unused', { prefix: 'a"; DROP' })).rejects.toThrow(/lower-case letters/)
  })

  const driver = { sqlite: 'better-sqlite3', redis: 'redis', postgres: 'pg' }[kind]
  const builtIn = kind === 'sqlite' && process.getBuiltinModule?.('node:sqlite')
  test.runIf(!builtIn)('without its driver gives the install command', async () => {
    const cwd = mkdtempSync(join(tmpdir(), 'pipit-bare-'))
    onTestFinished(() => rmSync(cwd, { recursive: true }))
    for (const name of ['dist', 'package.json']) cpSync(name, join(cwd, name), { recursive: true })
    const code = `await (await import('pipit-mcp/${kind}')).${OPENER[kind]}('${kind}://127.0.0.1:${await freePort()}')`
    await expect(runNode(code, { cwd })).rejects.toThrow(`npm install ${driver}@`)
  })

  if (kind === 'sqlite') return
  test.each(['hunter2', 'hunter2/x', 'x#hunter2', 'x?hunter2', '/hunter2', 'hunter2%'])(
    'keeps the password %s out of its error',
    async (password) => {
      const error = await OPEN[kind](`${kind}://user:${password}@127.0.0.1:${await freePort()}/0`).catch(
        (error) => error,
      )
      expect(error.message).toMatch(/ECONNREFUSED|percent-encode/)
      expect(inspect(error, { depth: 9, showHidden: true })).not.toContain('hunter2')
    },
  )
})
