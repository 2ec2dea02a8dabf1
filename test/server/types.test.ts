import { spawnSync } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { expect, test } from 'vitest'

const path = (relative) => fileURLToPath(new URL(relative, import.meta.url))

test('handlers, sources and questions are typed from their declarations', { timeout: 120_000 }, () => {
  const tsc = path('../../node_modules/typescript/bin/tsc')
  const { status, stdout } = spawnSync(process.execPath, [tsc, '-p', path('types')], { encoding: 'utf8' })
  expect({ status, stdout }).toEqual({ status: 0, stdout: '' })
})
