import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, mkdtempSync, readFileSync, realpathSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { stdio } from 'pipit-mcp/node'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { clientOf, failure, LEGACY, MODERN } from './mock-server.ts'

const PROGRAM = fileURLToPath(new URL('mock-program.js', import.meta.url))
const program = (habit, ...rest) => ({ command: process.execPath, args: [PROGRAM, habit, ...rest] })
const said = async (client, ...call) => (await client.callTool(...call)).content[0].text

function pidFile() {
  const folder = mkdtempSync(join(tmpdir(), 'pipit-client-'))
  onTestFinished(() => rmSync(folder, { recursive: true }))
  const path = join(folder, 'pids')
  return { path, read: () => readFileSync(path, 'utf8').trim().split('\n').map(Number) }
}

function isRunning(pid) {
  try {
    process.kill(pid, 0)
    // In a container with no init, an orphan that has ended stays a zombie.
    return !existsSync('/proc') || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'))
  } catch {
    return false
  }
}

describe('discovery over stdio', () => {
  test.for([
    ['errs', 1],
    ['anonymous', 1],
    ['empty', 1],
    ['silent', 1],
    ['exits', 2],
    ['errs-then-exits', 2],
    ['chokes', 2],
  ])('falls back from a server that %s, in %i start(s)', async ([habit, starts]) => {
    const pids = pidFile()
    const client = clientOf(stdio(program(habit, pids.path)), { timeoutMs: 6000 })
    const pid = Number(await said(client, 'pid'))
    expect(client.revision).toBe(LEGACY)
    expect(pids.read()).toHaveLength(starts)
    expect(pids.read().filter(isRunning)).toEqual([pid])
  })

  test('takes a modern server for modern, though it is slow to start', async () => {
    const pids = pidFile()
    const client = clientOf(stdio(program('slow-modern', pids.path)))
    await client.initialize()
    expect(client.revision).toBe(MODERN)
    expect(pids.read()).toHaveLength(1)
  })

  test('reaches a server with no legacy revision, though it was started anew for its silence', async () => {
    const pids = pidFile()
    const targets = [stdio(program('chokes', pids.path)), stdio(program('modern-only', pids.path))]
    const client = clientOf({ connect: (receiver) => targets.shift().connect(receiver) }, { timeoutMs: 6000 })
    await client.initialize()
    expect(client.revision).toBe(MODERN)
    expect(pids.read()).toHaveLength(2)
  })

  test('names a command that cannot be started', async () => {
    const error = await failure(clientOf(stdio({ command: 'no-such-pipit-program' })).initialize())
    expect(error).toMatchObject({ code: 'unreachable', cause: { code: 'ENOENT' } })
    expect(error.message).toContain('no-such-pipit-program')
  })

  test('gives the exit code of a program that never serves', async () => {
    const client = clientOf(stdio({ command: process.execPath, args: ['-e', 'process.exit(7)'] }))
    await expect(client.initialize()).rejects.toThrow('exited with code 7')
  })
})

describe('a stdio server', () => {
  test('has its stray lines skipped and reported, and its stderr passed on', async () => {
    const faults = []
    let stderr = ''
    const target = stdio({ ...program('errs'), stderr: (text) => (stderr += text) })
    const client = clientOf(target, { onError: ({ message }) => faults.push(message) })
    expect(await said(client, 'chatter')).toBe('done')
    expect(faults).toEqual([expect.stringContaining('Listening on port 3000'), expect.stringContaining('level')])
    await expect.poll(() => stderr).toBe('to stderr\n')
  })

  test('fails only the call whose result is too large', async () => {
    const client = clientOf(stdio(program('errs')), { messageBytes: 100_000 })
    const pid = await said(client, 'pid')
    const [error, small] = await Promise.all([
      failure(client.callTool('big', { size: 3_000_000 })),
      said(client, 'big', { size: 90_000 }),
    ])
    expect(error.code).toBe('too-large')
    expect(small).toHaveLength(90_000)
    expect(await said(client, 'pid')).toBe(pid)
  })

  test('fails only the call whose result nests too deep', async () => {
    const client = clientOf(stdio(program('errs')), { onTraffic: () => {} })
    const pid = await said(client, 'pid')
    expect((await failure(client.callTool('deep'))).code).toBe('too-large')
    expect(await said(client, 'pid')).toBe(pid)
  })

  test('that crashes fails the calls in flight, and is started again for the next', async () => {
    const client = clientOf(stdio(program('errs')))
    const pid = await said(client, 'pid')
    const errors = await Promise.all([failure(client.callTool('hang')), failure(client.callTool('crash'))])
    for (const error of errors)
      expect(error).toMatchObject({ code: 'closed', message: expect.stringContaining('exited with code 3') })
    expect(await said(client, 'pid')).not.toBe(pid)
  })

  test('gets the variables and folder that it was given, and none of our secrets', async () => {
    vi.stubEnv('PIPIT_TEST_SECRET', 'hunter2')
    onTestFinished(() => vi.unstubAllEnvs())
    const client = clientOf(stdio({ ...program('errs'), env: { GIVEN: 'yes' }, cwd: tmpdir() }))
    const env = JSON.parse(await said(client, 'env'))
    expect(env).toMatchObject({ GIVEN: 'yes', PATH: process.env.PATH })
    expect(env).not.toHaveProperty('PIPIT_TEST_SECRET')
    expect(await said(client, 'cwd')).toBe(realpathSync(tmpdir()))
  })

  test("never has one call's question put to another call's handler", async () => {
    const client = clientOf(stdio(program('errs')), { onAsk: () => ({ action: 'cancel' }) })
    const ask = (action, related) => said(client, 'ask', { message: action, related }, { onAsk: () => ({ action }) })
    expect(await ask('accept')).toBe('accept')
    expect(await Promise.all([ask('accept', true), ask('decline', true)])).toEqual(['accept', 'decline'])
    expect(await Promise.all([ask('accept'), ask('decline')])).toEqual(['cancel', 'cancel'])
    const [, custom] = await Promise.all([ask('accept'), client.request('example/ask', { message: 'Delete?' })])
    expect(custom.content[0].text).toBe('cancel')
  })
})

describe.skipIf(process.platform === 'win32')('the process tree', () => {
  test.for(['errs', 'lingers', 'stubborn'])('behind a wrapper ends on close, when the server %s', async (habit) => {
    const args = ['-c', '"$0" "$1" "$2"; true', process.execPath, PROGRAM, habit]
    const client = clientOf(stdio({ command: 'sh', args }))
    const pid = Number(await said(client, 'pid'))
    expect(isRunning(pid)).toBe(true)
    await client.close()
    await expect.poll(() => isRunning(pid)).toBe(false)
  })

  test('ends when the client is closed during the handshake', async () => {
    const pids = pidFile()
    const client = clientOf(stdio(program('chokes', pids.path)))
    const connecting = failure(client.initialize())
    await expect.poll(pids.read, { timeout: 10_000 }).toHaveLength(1)
    await client.close()
    expect((await connecting).code).toBe('closed')
    expect(pids.read().filter(isRunning)).toEqual([])
  })

  const LAST_LISTENER = `process.on('SIGINT', function leave() {
    if (process.listenerCount('SIGINT') > 1) return
    process.off('SIGINT', leave).kill(process.pid, 'SIGINT')
  })`

  test.for([
    ['', ''],
    [', beside a library that acts only as the last listener', LAST_LISTENER],
    [
      ', and lets the first signal pass',
      `process.once('SIGINT', () => setTimeout(process.kill, 50, process.pid, 'SIGINT'))`,
    ],
  ])('ends when our own process is interrupted%s', async ([, setUp]) => {
    const host = `
      ${setUp}
      import { Client } from 'pipit-mcp'
      import { stdio } from 'pipit-mcp/node'
      const client = new Client(stdio(${JSON.stringify(program('lingers'))}))
      console.log((await client.callTool('pid')).content[0].text)`
    const child = spawn(process.execPath, ['--input-type=module', '-e', host], { stdio: ['ignore', 'pipe', 'inherit'] })
    const pid = Number(String((await once(child.stdout, 'data'))[0]))
    onTestFinished(() => child.kill('SIGTERM'))
    child.kill('SIGINT')
    expect(await once(child, 'exit')).toEqual([null, 'SIGINT'])
    await expect.poll(() => isRunning(pid), { timeout: 10_000 }).toBe(false)
  })
})
