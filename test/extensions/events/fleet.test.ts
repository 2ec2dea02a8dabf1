import { expect, onTestFinished, test } from 'vitest'
import { startWorker } from '../../fleet/processes.ts'
import { lacking, startDatabase } from '../../support/databases.ts'
import { clientOf, collect, eventually, range, startReceiver } from './setting.ts'

const EVENTS = 10_000
const BATCH = 250
const PATIENCE_MS = 120_000

for (const KIND of ['redis', 'postgres'] as const) {
  test(`on ${KIND}, through kill -9 of both workers and the database, each subscriber gets every event or is told of the gap`, {
    timeout: 240_000,
    skip: Boolean(lacking(KIND)),
  }, async () => {
    const database = await startDatabase(KIND)
    onTestFinished(() => database.remove())
    const { origin, webhook } = await startReceiver()
    const env = { KIND, STATE: database.target, RECEIVER: origin }
    const workers = await Promise.all([0, 1].map(() => startWorker('test/extensions/events/worker.js', env)))
    const clients = workers.map(({ url }) => clientOf(url, { token: 'ada' }))
    const subscribers = await Promise.all(
      clients.flatMap((client) =>
        Object.entries({ poll: 1, push: 1, webhook: 100 }).map(async ([delivery, every]) => ({
          every,
          ...(await collect(client, { delivery, webhook, arguments: { every } })),
        })),
      ),
    )

    const restart = (worker) => worker.stop('SIGKILL').then(worker.start)
    const faults = new Map([
      [2500, () => restart(workers[0])],
      [5000, () => database.stop().then(database.start)],
      [7500, () => restart(workers[1])],
    ])
    let fault: Promise<void> | undefined
    for (let first = 0; first < EVENTS; first += BATCH) {
      // A fault strikes while the batch is under way. A batch that fails is emitted again, under the same ids.
      if (faults.has(first)) fault = Promise.resolve(fault).then(faults.get(first))
      await eventually(async () => {
        const result = await clients[(first / BATCH) % 2]?.callTool('emit', { numbers: range(BATCH, first) })
        expect(result?.isError).toBeFalsy()
      }, PATIENCE_MS)
    }
    await fault

    for (const { seen, every } of subscribers) {
      await eventually(() => expect(seen).toContain(EVENTS - every), PATIENCE_MS)
      const numbers = seen.filter((n) => n !== 'gap') as number[]
      expect(numbers.filter((n, place) => n <= (numbers[place - 1] ?? -1))).toEqual([])
      const isUntold = (n, place) =>
        n !== 'gap' && seen[place - 1] !== 'gap' && n !== Number(seen[place - 1] ?? -every) + every
      expect(seen.filter(isUntold)).toEqual([])
      expect(numbers.length).toBeGreaterThan(EVENTS / every / 2)
    }
  })
}
