import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync, writeFileSync } from 'node:fs'
import { userInfo } from 'node:os'
import { join } from 'node:path'
import { Client } from 'pipit-mcp'
import { describe, expect, onTestFinished, test } from 'vitest'
import { findProgram, freePort, lacking } from '../support/databases.ts'
import { startWorker, temporaryFolder } from './processes.ts'

/** Runs examples/fleet as its guide says, but on a free port. */
async function startExample() {
  const folder = temporaryFolder()
  const start = (n) =>
    startWorker('examples/fleet/worker.js', { STATE: join(folder, 'state.db'), SOCKET: join(folder, `${n}.sock`) })
  const workers = await Promise.all([1, 2, 3].map(start))

  const address = `127.0.0.1:${await freePort()}`
  const origin = `http://${address}`
  const configuration = readFileSync('examples/fleet/nginx.conf', 'utf8')
  writeFileSync(join(folder, 'nginx.conf'), configuration.replace('127.0.0.1:8080', address))
  const args = ['-p', '.', '-e', 'stderr', '-c', 'nginx.conf', '-g', `user ${userInfo().username};`]
  const nginx = spawn(findProgram('nginx'), args, { cwd: folder, stdio: 'ignore' })
  const exited = once(nginx, 'exit')
  onTestFinished(async () => {
    nginx.kill()
    await exited
  })
  const health = async () => (await fetch(`${origin}/health`)).json()
  await expect.poll(health, { timeout: 15_000 }).toEqual({ database: 'up' })
  return { workers, url: `${origin}/mcp` }
}

async function connected(url, protocolVersion, onAsk = async () => {}) {
  const client = new Client(url, {
    protocolVersion,
    onAsk: () => onAsk().then(() => ({ action: 'accept', content: {} })),
  })
  onTestFinished(() => client.close())
  await client.initialize()
  return client
}

async function expectBooking(client, city) {
  expect((await client.callTool('book', { city })).content[0].text).toContain(`Booked ${city}, ticket`)
}

const missing = lacking('nginx', 'sqlite')

describe.skipIf(missing)(`the fleet example behind nginx${missing && ` (needs ${missing})`}`, () => {
  test('confirms a booking on every revision that can ask', async () => {
    const { url } = await startExample()
    for (const version of ['2025-06-18', '2025-11-25', '2026-07-28']) {
      await expectBooking(await connected(url, version), 'Lima')
    }
    const oldest = await connected(url, '2024-11-05')
    expect((await oldest.listTools()).tools).toHaveLength(1)
  })

  test('fails no call while its workers restart in turn', async () => {
    const { url, workers } = await startExample()
    // Thinking for this long, some person is still being asked when a worker begins to drain.
    const think = () => new Promise((resolve) => setTimeout(resolve, 400))
    const clients = await Promise.all(
      ['2025-11-25', '2026-07-28'].flatMap((version) => [connected(url, version), connected(url, version, think)]),
    )
    let restarting = true
    const restart = async () => {
      for (const worker of workers) {
        expect(await worker.stop('SIGTERM')).toBe(0)
        await worker.start()
      }
    }
    await Promise.all([
      restart().finally(() => {
        restarting = false
      }),
      ...clients.map(async (client) => {
        while (restarting) await expectBooking(client, 'Oslo')
      }),
    ])
  })
})
