// Runs the installed command, with pipes or in a real terminal.
import { spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { copyFile } from 'node:fs/promises'
import { join } from 'node:path'
import { stripVTControlCharacters } from 'node:util'
import { beforeAll, expect, onTestFinished, vi } from 'vitest'
import { INSTALL_MS, installed, REPOSITORY, scratch } from '../support/installed.ts'

export const EVERYTHING = ['--', join(REPOSITORY, 'node_modules/.bin/mcp-server-everything')]
export const HAS_TERMINAL = spawnSync('script', ['--version'], { encoding: 'utf8' }).stdout?.includes('util-linux')
export const PATIENCE = { timeout: 20_000, interval: 20 }
export const KEY = { enter: '\r', tab: '\t', up: '\x1b[A', down: '\x1b[B', ctrlC: '\x03', ctrlD: '\x04', ctrlZ: '\x1a' }

/** The test file's own folder, which holds shop.js. */
export const here = { folder: '', pipit: '' }

export function useInstalled() {
  beforeAll(async () => {
    here.folder = await scratch()
    here.pipit = (await installed()).pipit
    await copyFile(new URL('shop.js', import.meta.url), join(here.folder, 'shop.js'))
  }, INSTALL_MS)
}

export function launch(command, args, env = {}) {
  const child = spawn(command, args, {
    cwd: here.folder,
    env: { ...process.env, BROWSER: '', XDG_STATE_HOME: here.folder, ...env },
  })
  const output = { stdout: '', stderr: '' }
  for (const name of ['stdout', 'stderr']) {
    child[name].setEncoding('utf8').on('data', (text) => {
      output[name] += text
    })
  }
  const ended = once(child, 'close').then(([code]) => ({ code, ...output }))
  onTestFinished(async () => {
    child.kill()
    await ended
  })
  return { child, output, ended }
}

export function start(...args) {
  return launch(here.pipit, args)
}

export function pipit(...args) {
  const { child, ended } = start(...args)
  child.stdin.end()
  return ended
}

/** Runs a shell line in which `pipit` is the installed command. */
export function shell(line) {
  return launch('bash', ['-o', 'pipefail', '-c', line], { PATH: `${join(here.pipit, '..')}:${process.env.PATH}` }).ended
}

/** What a command that succeeds prints. */
export async function printed(...args) {
  const { code, stdout, stderr } = await pipit(...args)
  expect(code, stderr).toBe(0)
  return stdout
}

/** The matches of `pattern`, once a running command has printed it. */
export function heard(running, stream, pattern) {
  return vi.waitFor(() => {
    expect(running.output[stream]).toMatch(pattern)
    return running.output[stream].match(pattern)
  }, PATIENCE)
}

export function inTerminal(command, ...args) {
  const line = [command, ...args].map((word) => `'${word.replaceAll("'", "'\\''")}'`).join(' ')
  const env = { TERM: 'xterm', SHELL: '/bin/sh' }
  const { child, output, ended } = launch('script', ['-qefc', `stty cols 120 rows 30; exec ${line}`, '/dev/null'], env)
  let from = 0
  const sinceLastKey = () => stripVTControlCharacters(output.stdout.slice(from))
  return {
    ended,
    shows: (text) => vi.waitFor(() => expect(sinceLastKey()).toMatch(text), PATIENCE),
    /** Types, then waits for something new on the screen. */
    async type(keys, expected) {
      from = output.stdout.length
      child.stdin.write(keys)
      if (expected) await this.shows(expected)
    },
  }
}
