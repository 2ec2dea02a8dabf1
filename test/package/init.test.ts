// A first minute from nothing, with the packed package.
import { execFile, spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtemp, readdir, readFile, rm, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { Client } from 'pipit-mcp'
import { stdio } from 'pipit-mcp/node'
import { expect, onTestFinished, test } from 'vitest'
import { INSTALL_MS, installed, npm } from '../support/installed.ts'

async function emptyFolder() {
  const folder = await mkdtemp(join(tmpdir(), 'pipit-init-test-'))
  onTestFinished(() => rm(folder, { recursive: true, force: true }))
  return folder
}

/** The command of a project that has nothing else installed, run as from a shell. */
async function pipit(args, cwd) {
  const env = Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) => !/^npm_(package_|lifecycle_|config_(local_prefix|allow_scripts)$)/.test(name),
    ),
  )
  return promisify(execFile)(join((await installed()).bare, 'node_modules/.bin/pipit'), args, { cwd, env })
}

test('pipit init makes a project that passes its tests, opens in the console, and builds for a host', {
  timeout: 2 * INSTALL_MS,
}, async () => {
  const parent = await emptyFolder()
  expect((await pipit(['init', 'My Café'], parent)).stdout).toContain('cd "My Café"\n  npm run dev')
  const folder = join(parent, 'My Café')
  expect((await npm(['test'], folder)).stdout).toMatch(/pass 2/)

  const { scripts } = JSON.parse(await readFile(join(folder, 'package.json'), 'utf8'))
  const [command, ...args] = scripts.dev.split(' ')
  const dev = spawn(join(folder, 'node_modules/.bin', command), [...args, '--port', '0'], { cwd: folder })
  const exited = once(dev, 'exit')
  onTestFinished(async () => void (dev.kill() && (await exited)))
  let printed = ''
  for (const stream of [dev.stdout, dev.stderr]) {
    stream.on('data', (chunk) => {
      printed += chunk
    })
  }
  await expect.poll(() => printed, { timeout: 60_000 }).toMatch(/\/console/)
  const consoleUrl = /http:\S+\/console/.exec(printed)[0]
  expect(await (await fetch(consoleUrl)).text()).toContain('Pipit console')
  await using client = new Client(new URL('/mcp', consoleUrl))
  const { completion } = await client.complete(
    { type: 'ref/prompt', name: 'plan_call' },
    { name: 'timeZone', value: 'lisbn' },
  )
  expect(completion.values[0]).toBe('Europe/Lisbon')

  await npm(['run', 'build'], folder)
  await using host = new Client(stdio({ command: process.execPath, args: [join(folder, 'dist/main.js')] }))
  expect((await host.callTool('current_time', { timeZone: 'Europe/Lisbon' })).isError).toBeUndefined()
  expect(host.serverInfo.name).toBe('my-cafe')
  expect(await readdir(join(folder, 'node_modules/pipit-mcp/docs'))).toContain('tutorial.md')
})

test('it leaves a folder that has files in it alone', { timeout: INSTALL_MS }, async () => {
  const folder = await emptyFolder()
  await writeFile(join(folder, 'README.md'), 'Mine.')
  await expect(pipit(['init', '.'], folder)).rejects.toMatchObject({
    code: 2,
    stderr: expect.stringContaining('not empty'),
  })
  expect(await readdir(folder)).toEqual(['README.md'])
})
