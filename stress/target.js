// Starts the server in a process of its own, under a memory cap, and watches over it.
import assert from 'node:assert/strict'
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { createInterface } from 'node:readline'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { Client } from 'pipit-mcp'

export const CAP_MIB = { heap: 512, resident: 1024 }

export function serverCommand(transport, settings, flags = []) {
  const server = fileURLToPath(new URL('server.js', import.meta.url))
  const args = ['--expose-gc', `--max-old-space-size=${CAP_MIB.heap}`, ...flags, server]
  return { command: process.execPath, args: [...args, transport, JSON.stringify(settings)] }
}

export const textOf = (result) => result.content[0].text

/** The server's figures after a collection. It fails if the server has masked any exception. */
export async function measure(client) {
  const figures = JSON.parse(textOf(await client.callTool('measure')))
  assert.deepEqual(figures.errors, [])
  return figures
}

/** Polls until `check` stops throwing, and gives what it returns. */
export async function eventually(check) {
  for (const deadline = Date.now() + 20_000; ; await sleep(100)) {
    try {
      return await check()
    } catch (error) {
      if (Date.now() > deadline) throw error
    }
  }
}

/** The server's figures, once no handler is running and no timers are left but those of `openStreams` legacy streams. */
export function atRest(client, openStreams = 0) {
  return eventually(async () => {
    const figures = await measure(client)
    assert.deepEqual({ running: figures.running, timers: figures.timers }, { running: 0, timers: 2 * openStreams })
    return figures
  })
}

/** Runs `scenario` against an HTTP server, which must outlive it. */
export async function withServer(settings, scenario, flags) {
  const { command, args } = serverCommand('http', settings, flags)
  const child = spawn(command, args, { stdio: ['pipe', 'pipe', 'inherit'] })
  const died = once(child, 'exit').then(([code, signal]) => assert.fail(`The server ended with ${code ?? signal}.`))
  const [url] = await Promise.race([once(createInterface(child.stdout), 'line'), died])
  const client = new Client(url, { cache: false })
  try {
    return await Promise.race([scenario({ url, client }), died])
  } finally {
    await client.close()
    child.kill()
  }
}

/** Runs `load` while an ordinary legacy client keeps calling. Each of its calls must be answered, in its one session. */
export async function withBystander(url, load, options) {
  let handshakes = 0
  const onTraffic = ({ message }) => message.method === 'initialize' && handshakes++
  const client = new Client(url, { protocolVersion: '2025-11-25', onTraffic, ...options })
  const waits = []
  let isOver = false
  async function call() {
    const began = performance.now()
    assert.equal(textOf(await client.callTool('add', { a: waits.length, b: 1 })), String(waits.length + 1))
    waits.push(performance.now() - began)
  }
  async function keepCalling() {
    while (!isOver) await sleep(10).then(call)
  }
  try {
    await call()
    const loaded = load().finally(() => {
      isOver = true
    })
    const [figures] = await Promise.all([loaded, keepCalling()])
    assert.equal(handshakes, 1, 'The bystander lost its session.')
    waits.sort((a, b) => a - b)
    const [median, p99] = [0.5, 0.99].map((share) => waits[Math.floor(waits.length * share)])
    return { ...figures, 'bystander calls': waits.length, 'bystander median, ms': median, 'bystander p99, ms': p99 }
  } finally {
    await client.close()
  }
}

/** Runs `job(0)` to `job(count - 1)`, so many at a time. */
export async function inParallel(count, lanes, job) {
  let next = 0
  async function lane() {
    while (next < count) await job(next++)
  }
  await Promise.all(Array.from({ length: lanes }, lane))
}
