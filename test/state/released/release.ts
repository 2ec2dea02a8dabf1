// The release that first wrote format 1, built from this repository's history.
import { execFileSync, spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { cpSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { createInterface } from 'node:readline'
import { buildSync } from 'esbuild'
import { afterAll, beforeAll, onTestFinished } from 'vitest'

const COMMIT = '7cbc69b'

const ENTRY_POINTS = {
  index: 'src/index.ts',
  node: 'src/node/index.ts',
  sqlite: 'src/state/sqlite/index.ts',
  redis: 'src/state/redis/index.ts',
  postgres: 'src/state/postgres/index.ts',
  tasks: 'src/extensions/tasks/index.ts',
  'sha256-node': 'src/node/sha256.ts',
  'send-node': 'src/client/send/node.ts',
}

/** Whether this checkout lacks the release's commit, as a shallow clone does. In CI it must not. */
export function lacksHistory() {
  if (spawnSync('git', ['cat-file', '-e', COMMIT]).status === 0) return false
  if (process.env.CI === 'true') throw new Error(`CI must not skip these tests: clone the history back to ${COMMIT}.`)
  console.warn(`Skipping the tests of the stored format: this checkout lacks the commit ${COMMIT}.`)
  return true
}

/** Builds the release for a suite, and gives the function that starts one of its workers. */
export function useRelease() {
  let folder: string
  beforeAll(() => {
    folder = mkdtempSync(join(tmpdir(), 'pipit-release-'))
    execFileSync('git', ['archive', '-o', join(folder, 'source.tar'), COMMIT, 'src', 'package.json'])
    execFileSync('tar', ['xf', 'source.tar'], { cwd: folder })
    symlinkSync(resolve('node_modules'), join(folder, 'node_modules'), 'junction')
    for (const name of ['shop.js', 'worker.js']) cpSync(join(import.meta.dirname, name), join(folder, name))
    buildSync({
      absWorkingDir: folder,
      entryPoints: ENTRY_POINTS,
      outdir: 'dist',
      bundle: true,
      splitting: true,
      format: 'esm',
      platform: 'node',
      target: 'node20',
      packages: 'external',
      external: ['#*'],
    })
  })
  afterAll(() => rmSync(folder, { recursive: true }))

  return async (kind: string, target: string, prefix: string) => {
    const child = spawn(process.execPath, ['worker.js', kind, target, prefix], {
      cwd: folder,
      stdio: ['pipe', 'pipe', 'inherit'],
    })
    onTestFinished(() => void child.kill())
    const exited = once(child, 'exit')
    const [url] = await Promise.race([once(createInterface(child.stdout), 'line'), exited])
    if (typeof url !== 'string') throw new Error('The released worker did not start.')
    return { url, stop: () => child.stdin.end() && exited }
  }
}
