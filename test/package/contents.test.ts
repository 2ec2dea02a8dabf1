import { execFileSync } from 'node:child_process'
import { beforeAll, expect, test } from 'vitest'
import { INSTALL_MS, type Installed, installed } from '../support/installed.ts'

let places: Installed
beforeAll(async () => {
  places = await installed()
}, INSTALL_MS)

test('takes at most 4 MiB of disk with its dependencies', () => {
  const kib = Number.parseInt(execFileSync('du', ['-sk', 'node_modules'], { cwd: places.bare, encoding: 'utf8' }), 10)
  expect(kib).toBeLessThanOrEqual(4096)
})
