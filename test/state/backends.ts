import pg from 'pg'
import { MemoryHub, MemorySessionStore } from 'pipit-mcp'
import { openPostgres } from 'pipit-mcp/postgres'
import { openRedis } from 'pipit-mcp/redis'
import { openSqlite } from 'pipit-mcp/sqlite'
import { afterAll, beforeAll, describe, expect, onTestFinished } from 'vitest'
import { type Database, KINDS, type Kind, lacking, startDatabase } from '../support/databases.ts'

export const OPEN = { sqlite: openSqlite, redis: openRedis, postgres: openPostgres }

/** A suite with a database of its own, skipped by name where the machine lacks it. */
export function describeOn(kind: Kind, suite: (database: () => Database) => void) {
  const missing = lacking(kind)
  describe.skipIf(missing)(missing ? `${kind} (needs ${missing})` : kind, () => {
    let database: Database
    beforeAll(async () => {
      database = await startDatabase(kind)
    })
    afterAll(() => database?.remove())
    suite(() => database)
  })
}

export const newPrefix = () => `t${crypto.randomUUID().slice(0, 8)}`

/** Opens a backend until the end of the test. */
export async function opened(kind: Kind, target, options = {}) {
  const backend = await OPEN[kind](target, { onError() {}, ...options })
  onTestFinished(() => backend.close())
  return backend
}

/** A suite for memory and for each database. `open` gives two workers' views of a new backend with these caps. */
export function describeOnEveryBackend(suite: (open: (caps?: object) => Promise<object[]>) => void) {
  describe('memory', () =>
    suite(async ({ maxRecords, maxStoreBytes, ...retention } = {}) => {
      const sessionStore = new MemorySessionStore({ maxRecords, maxBytes: maxStoreBytes })
      return Array(2).fill({ sessionStore, hub: new MemoryHub(retention) })
    }))
  for (const kind of KINDS) {
    describeOn(kind, (database) =>
      suite(async (caps) => {
        const options = { prefix: newPrefix(), timeoutMs: 20_000, ...caps }
        return [await opened(kind, database().target, options), await opened(kind, database().target, options)]
      }),
    )
  }
}

/** Runs statements on PostgreSQL, each in a transaction of its own, and gives the last one's rows. */
export async function runSql(target: string, ...statements: string[]) {
  const client = new pg.Client(target)
  await client.connect()
  try {
    let rows = []
    for (const statement of statements) rows = (await client.query(statement)).rows
    return rows
  } finally {
    await client.end()
  }
}

/** Uses each kind of operation once. */
export async function expectToWork({ hub, sessionStore }) {
  const name = crypto.randomUUID()
  const list = await heard(hub, name)
  await hub.publish(name, 1)
  await expect.poll(() => list).toEqual([1])
  expect((await hub.read(name)).events).toHaveLength(1)
  await sessionStore.create(name, 1, 60_000, { owner: 'ann' })
  await sessionStore.compareAndSet(name, 1, 2, 60_000, true)
  expect(await sessionStore.touch(name, 60_000)).toEqual({ value: 2, version: 2 })
  expect(await sessionStore.delete(name)).toBe(true)
}

/** Subscribes, and gives the list that fills with the events' data and the word "gap". */
export async function heard(hub, topic: string) {
  const list: unknown[] = []
  await hub.subscribe(topic, { event: ({ data }) => list.push(data), gap: () => list.push('gap') })
  return list
}
