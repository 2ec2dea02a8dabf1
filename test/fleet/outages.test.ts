// A database that is away for longer than a task's lease, while every worker lives. The cases run side by side.
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { test } from 'vitest'
import { lacking, startDatabase } from '../support/databases.ts'
import { startWorker, temporaryFolder } from './processes.ts'
import { ACCEPT, modernCaller, outcome } from './wire.ts'

const OUTAGE_MS = 30_000

/** Each starts an outage, and gives the function that ends it. */
const FAULTS = {
  'is killed and restarted': async (database) => {
    await database.stop()
    return () => database.start()
  },
  'is frozen': (database) => database.freeze(),
}

for (const KIND of ['redis', 'postgres']) {
  test.concurrent.for(Object.keys(FAULTS))(
    `when ${KIND} %s, no task fails, no result is lost, and no call stays at 409`,
    { timeout: 180_000, skip: Boolean(lacking(KIND)) },
    async (fault, { expect, onTestFinished }) => {
      const eventually = (value) => expect.poll(value, { timeout: 30_000, interval: 100 })
      const database = await startDatabase(KIND)
      onTestFinished(() => database.remove())
      const LEDGER = join(temporaryFolder(onTestFinished), 'ledger')
      writeFileSync(LEDGER, '')
      const ledger = () => readFileSync(LEDGER, 'utf8').split('\n').slice(0, -1).sort()
      const letGo = (name) => writeFileSync(`${LEDGER}.${name}`, '')
      const env = { KIND, STATE: database.target, LEDGER }
      const [runner, other] = await Promise.all(
        [0, 1].map(() => startWorker('test/fleet/worker.js', env, onTestFinished)),
      )
      const [atRunner, atOther] = [runner, other].map(({ url }) => modernCaller(() => url))

      const startTask = async (name) => (await atRunner.call('job', name)).result.taskId
      const [during, after] = [await startTask('during'), await startTask('after')]
      const poll = async (taskId) => (await outcome(atOther.ask('tasks/get', { taskId }))).result
      expect(await poll(after)).toMatchObject({ status: 'working' })

      // Three calls have charged when the outage comes: one then ends, one asks again, and one asks for the first time.
      const confirmed = async (name) => ({
        requestState: (await atRunner.call('pay', name)).result.requestState,
        inputResponses: { confirm: ACCEPT },
      })
      const retries = { ending: await confirmed('ending'), asking: await confirmed('asking') }
      const replies = [
        atRunner.call('pay', 'ending', retries.ending),
        atRunner.call('pay', 'asking', retries.asking),
        atRunner.call('hold', 'first'),
      ]
      const charges = ['charged asking', 'charged ending', 'charged first']
      await eventually(ledger).toEqual(charges)

      const end = await FAULTS[fault](database)
      let held: { requestState: string }
      try {
        const outage = sleep(OUTAGE_MS)
        for (const name of ['during', 'ending', 'asking', 'first']) letGo(name)
        const [ending, asking, first] = await Promise.all(replies)
        expect(ending.text).toBe('Paid ending.')
        expect(asking).toMatchObject({ status: 503, error: { data: { repeatable: true } } })
        held = first.result
        expect(await poll(after)).toBeUndefined()
        expect((await atOther.call('hold', 'refused')).status).toBe(503)
        await outage
      } finally {
        await end()
      }

      // The other worker is asked at once, before the runner's next heartbeat.
      await eventually(() => poll(after)).toBeDefined()
      expect(await poll(after)).toMatchObject({ status: 'working' })
      const resultOf = async (taskId) => (await poll(taskId)).result?.content[0].text
      await eventually(() => resultOf(during)).toBe('Finished during.')
      letGo('after')
      await eventually(() => resultOf(after)).toBe('Finished after.')

      const textOf = async (...call) => (await atOther.call(...call)).text
      const receipt = ({ requestState }) => ({ requestState, inputResponses: { receipt: ACCEPT } })
      await eventually(() => textOf('pay', 'ending', retries.ending)).toBe('Paid ending.')
      await eventually(() => textOf('hold', 'first', receipt(held))).toBe('Paid first.')
      const askAgain = async () => (await atOther.call('pay', 'asking', retries.asking)).result
      await eventually(askAgain).toHaveProperty('inputRequests.receipt')
      expect(await textOf('pay', 'asking', receipt(await askAgain()))).toBe('Paid asking.')
      expect(ledger()).toEqual(charges)
    },
  )
}
