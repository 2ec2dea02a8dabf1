import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { desk } from '../proxy/desk.js'
import { clientOf, isRunning, LEGACY, program, served, textOf } from '../proxy/support.ts'
import { heard, here, pipit, start, useInstalled } from './command.ts'

useInstalled()

const DESK = program('desk-stdio.js', LEGACY)

function config(name, mcpServers) {
  writeFileSync(join(here.folder, name), JSON.stringify({ mcpServers }))
  return name
}

async function serving(...args) {
  const running = start('serve', '--port', '0', ...args)
  const [, url] = await heard(running, 'stdout', /MCP endpoint +(\S+)/)
  return { ...running, url }
}

test('list and call take a config file, and a server that fails is named', async () => {
  const file = config('mcp.json', { 'my desk': DESK, gone: { command: 'pipit-has-no-such-program' } })
  const { code, stdout, stderr } = await pipit('list', file, 'tools')
  expect([code, stdout, stderr]).toEqual([
    0,
    expect.stringContaining('my_desk_book'),
    expect.stringMatching(/^pipit: .*"gone".*\n$/),
  ])
})

test("call starts only the tool's own server, and ends it", async () => {
  const file = config('call.json', { 'my desk': DESK, my: DESK, gone: { command: 'pipit-has-no-such-program' } })
  const { code, stdout, stderr } = await pipit('call', file, 'my_desk_pid')
  expect([code, stderr, isRunning(stdout)]).toEqual([0, '', false])
  expect(await pipit('call', file, 'pid')).toMatchObject({
    code: 4,
    stderr: expect.stringContaining('It has my_desk_'),
  })
})

test('a config file is served with the console, and a signal ends its programs', async () => {
  const { url, child, ended } = await serving(config('served.json', { d: DESK }))
  const pid = await textOf(clientOf(url), 'd_pid')
  expect((await fetch(new URL('/console', url))).status).toBe(200)
  child.kill('SIGTERM')
  await ended
  expect(isRunning(pid)).toBe(false)
})

test.each([
  [[], ['1', '1']],
  [['--share'], ['1', '2']],
])('a program is served over HTTP under its own name, with %j', async (flags, counts) => {
  const { url } = await serving(...flags, '--', DESK.command, ...DESK.args)
  const [one, two] = [0, 1].map(() => clientOf(url, { protocolVersion: LEGACY }))
  expect([await textOf(one, 'count'), await textOf(two, 'count')]).toEqual(counts)
  expect(one.serverInfo).toMatchObject({ name: 'desk', version: '2.0' })
})

test('a URL is served on stdio, with its instructions and its questions', async () => {
  const { stdio } = await import('pipit-mcp/node')
  const { url } = await served(desk({ instructions: 'Be brief.' }))
  const client = clientOf(stdio({ command: here.pipit, args: ['serve', new URL(url).origin, '--stdio'] }), {
    protocolVersion: '2025-06-18',
    onAsk: () => ({ action: 'accept', content: { seats: 2 } }),
  })
  expect(await textOf(client, 'book', { city: 'Lima' })).toMatch(/^2 to Lima/)
  expect(client.instructions).toBe('Be brief.')
})

test('a config file that names a gateway for itself starts no endless chain', async () => {
  const file = config('self.json', { d: DESK, self: { command: here.pipit, args: ['serve', 'self.json', '--stdio'] } })
  const { stdout, stderr } = await pipit('list', file, 'tools')
  expect(stderr).toContain('a gateway for this same file')
  expect([stdout.includes('d_pid'), stdout.includes('self_')]).toEqual([true, false])
})

test.each([
  [() => [config('bad.json', { a: { args: [] } })], 2, /server "a": "command" is missing/],
  [() => [config('watched.json', {}), '--watch'], 2, /--watch is for a module/],
  [() => ['shop.js', '--share'], 2, /A module is served as it is/],
  [() => ['--', 'pipit-has-no-such-program'], 3, /Cannot start/],
  [() => [], 2, /Name a server/],
])('what cannot be served is refused at once (%#)', async (args, code, message) => {
  expect(await pipit('serve', ...args())).toMatchObject({ code, stderr: expect.stringMatching(message) })
})
