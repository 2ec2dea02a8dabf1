import { setTimeout as sleep } from 'node:timers/promises'
import { describe, test } from 'vitest'
import { lacking, startDatabase } from '../support/databases.ts'
import { heard, OPEN } from './backends.ts'

const HOUR = 3_600_000
const OUTAGE_MS = 30_000

/** Each begins an outage, and gives the function that ends it. */
const OUTAGES = {
  down: (database) => database.stop().then(() => database.start),
  frozen: (database) => database.freeze(),
}

for (const kind of ['redis', 'postgres']) {
  describe.skipIf(lacking(kind)).concurrent(kind, () => {
    test.for(Object.keys(OUTAGES))(
      'is %s for 30 s: every operation fails meanwhile, and all recover with nothing lost',
      { timeout: 120_000 },
      async (outage, { expect, onTestFinished }) => {
        const database = await startDatabase(kind)
        onTestFinished(database.remove)
        const open = () => OPEN[kind](database.target, { onError() {} })
        const [a, b] = [await open(), await open()]
        onTestFinished(() => Promise.all([a.close(), b.close()]))
        const list = await heard(b.hub, 'topic')
        await a.sessionStore.create('key', 'kept', HOUR, { owner: 'ann' })
        await a.hub.publish('topic', 1)
        await expect.poll(() => list).toEqual([1])

        const end = await OUTAGES[outage](database)
        try {
          // The outage ends only after these have settled, so none of them can have waited it out.
          for (const until = Date.now() + OUTAGE_MS; Date.now() < until; await sleep(500)) {
            const outcomes = await Promise.allSettled([
              a.sessionStore.get('key'),
              a.sessionStore.touch('key', HOUR),
              a.sessionStore.create(crypto.randomUUID(), 0, HOUR, { owner: 'ann' }),
              a.sessionStore.compareAndSet('absent', 1, 0, HOUR),
              a.hub.publish('other', 0),
              a.hub.read('topic'),
            ])
            for (const { reason } of outcomes) expect(reason?.message).toMatch(/could not be used/)
          }
        } finally {
          await end()
        }

        for (const { sessionStore } of [a, b]) {
          await expect.poll(() => sessionStore.touch('key', HOUR)).toEqual({ value: 'kept', version: 1 })
        }
        expect(await a.sessionStore.create('new', 0, HOUR, { owner: 'ann' })).toBe(true)
        await a.hub.publish('topic', 2)
        await expect.poll(() => list).toEqual([1, 2])
      },
    )
  })
}
