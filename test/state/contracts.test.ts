import { MemoryHub, MemorySessionStore } from 'pipit-mcp'
import { hubContract, sessionStoreContract } from 'pipit-mcp/testing'
import { createClient as createOlderClient } from 'redis5'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { KINDS, lacking, startPgBouncer } from '../support/databases.ts'
import { describeOn, newPrefix, OPEN } from './backends.ts'

const retention = { maxEvents: 1000 }

function keepsContracts(open) {
  for (const { name, run } of [...sessionStoreContract(open), ...hubContract(open, retention)]) test(name, run)
}

describe('memory', () => {
  const backend = { hub: new MemoryHub(retention), sessionStore: new MemorySessionStore() }
  keepsContracts(() => backend)
})

for (const kind of KINDS) {
  describeOn(kind, (database) => {
    function keepsContractsAt(target) {
      const options = { ...retention, prefix: newPrefix(), timeoutMs: 20_000 }
      keepsContracts(() => OPEN[kind](target(), options))
    }

    keepsContractsAt(() => database().target)

    if (kind === 'redis') {
      describe('with a client of redis 5', () => keepsContractsAt(() => createOlderClient({ url: database().target })))
    }

    if (kind === 'postgres') {
      describe.skipIf(lacking('pgbouncer')).each(['session', 'transaction'])('through PgBouncer in %s mode', (mode) => {
        let pooler: { target: string; remove(): Promise<void> }
        beforeAll(async () => {
          pooler = await startPgBouncer(database(), mode)
        })
        afterAll(() => pooler?.remove())
        keepsContractsAt(() => pooler.target)
      })
    }
  })
}

describe('the suites catch', () => {
  const run = (cases, words) => cases.find(({ name }) => name.includes(words)).run()

  test('a store that ignores versions', async () => {
    const sessionStore = new (class extends MemorySessionStore {
      override compareAndSet(key, _version, value, ttlMs) {
        return super.compareAndSet(key, this.get(key)?.version ?? 0, value, ttlMs)
      }
    })()
    const cases = sessionStoreContract(() => ({ sessionStore }))
    await expect(run(cases, 'lose no write')).rejects.toMatchObject({ code: 'ERR_ASSERTION' })
  })

  test('a hub that never admits a gap', async () => {
    const hub = new (class extends MemoryHub {
      override read(topic, after) {
        return { ...super.read(topic, after), gap: false }
      }
    })(retention)
    const cases = hubContract(() => ({ hub }), retention)
    await expect(run(cases, 'older than retention')).rejects.toMatchObject({ code: 'ERR_ASSERTION' })
  })
})
