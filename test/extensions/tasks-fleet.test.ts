import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { Client } from 'pipit-mcp'
import { openTask, taskClient } from 'pipit-mcp/tasks'
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest'
import { startWorker, temporaryFolder } from '../fleet/processes.ts'
import { lacking, startDatabase } from '../support/databases.ts'

const SCRIPT = fileURLToPath(new URL('task-worker.js', import.meta.url))
const NEVER_MS = 600_000
const eventually = (check) => vi.waitFor(check, { timeout: 15_000, interval: 20 })

describe.skipIf(lacking('redis'))('tasks across processes on Redis', () => {
  let redis
  beforeAll(async () => {
    redis = await startDatabase('redis')
  })
  afterAll(() => redis.remove())

  /** Starts a tool as a task at one worker, and gives its handle at another. */
  async function started(tool, leaseMs) {
    const ledger = join(temporaryFolder(), 'ledger')
    writeFileSync(ledger, '')
    const env = { STATE: redis.target, LEDGER: ledger, LEASE_MS: String(leaseMs) }
    const [runner, other] = await Promise.all([startWorker(SCRIPT, env), startWorker(SCRIPT, env)])
    const clientAt = ({ url }, token = 'ada') => {
      const client = new Client(url, { token, extensions: [taskClient()], onAsk: () => ({ action: 'accept' }) })
      onTestFinished(() => client.close())
      return client
    }
    const { id } = (await clientAt(runner).callTool(tool, {}, { task: 'handle' })).task
    const notes = () => readFileSync(ledger, 'utf8').split('\n').slice(0, -1)
    const at = (worker, token) => openTask(clientAt(worker, token), id)
    return { runner, other, clientAt, at, task: at(other), notes, ledger }
  }

  test('one is answered at another worker, and its result survives a restart of both', async () => {
    const { runner, other, task, at, notes } = await started('book', NEVER_MS)
    await expect(at(other, 'bob').get()).rejects.toMatchObject({ code: -32602 })
    expect((await task.result()).content[0].text).toBe('Booked.')
    await Promise.all([runner.stop('SIGKILL'), other.stop('SIGKILL')])
    const result = task.result()
    await other.start()
    expect((await result).content[0].text).toBe('Booked.')
    expect(notes()).toEqual(['started'])
  })

  test('one is cancelled at another worker', async () => {
    const { task, notes } = await started('hang', NEVER_MS)
    await task.cancel()
    await eventually(() => expect(notes()).toEqual(['started', 'aborted']))
    expect(await task.get()).toMatchObject({ status: 'cancelled' })
  })

  test('one whose worker is killed fails, and is not run again when that worker is back', async () => {
    const { runner, task, at, notes } = await started('hang', 1500)
    await eventually(() => expect(notes()).toEqual(['started']))
    expect(await task.get()).toMatchObject({ status: 'working' })
    await runner.stop('SIGKILL')
    await runner.start()
    await expect(task.result()).rejects.toMatchObject({
      code: -32603,
      message: expect.stringContaining('not run again'),
    })
    expect(await at(runner).get()).toMatchObject({ status: 'failed' })
    expect(notes()).toEqual(['started'])
  })

  test('a listener that never polls hears of the death', async () => {
    const { runner, other, clientAt, task } = await started('hang', 1500)
    const heard = clientAt(other).listen({ taskIds: [task.id] })
    await heard.ready
    await runner.stop('SIGKILL')
    expect((await heard.next()).value.params).toMatchObject({ taskId: task.id, status: 'failed' })
  })

  test('a worker that only stalled cannot undo the failure', async () => {
    const { runner, task, at, notes, ledger } = await started('stall', 1500)
    await expect(task.result()).rejects.toThrow('stopped responding')
    const failed = await task.get()
    writeFileSync(`${ledger}.go`, '')
    await eventually(() => expect(notes()).toEqual(['finished']))
    expect(await at(runner).get()).toEqual(failed)
    expect(await runner.stop('SIGTERM')).toBe(0)
    expect(await task.get()).toEqual(failed)
  })

  test('a worker that shuts down fails its tasks without waiting for the lease', async () => {
    const { runner, task, notes } = await started('hang', NEVER_MS)
    expect(await runner.stop('SIGTERM')).toBe(0)
    expect(await task.get()).toMatchObject({ status: 'failed', statusMessage: expect.stringContaining('shut down') })
    expect(notes()).toEqual(['started', 'aborted'])
  })
})
