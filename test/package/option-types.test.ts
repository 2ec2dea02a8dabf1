import { spawnSync } from 'node:child_process'
import { mkdirSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { publicApi } from '../../scripts/api-reference.js'
import { REPOSITORY } from '../support/installed.ts'

test('under exactOptionalPropertyTypes, every optional option accepts undefined', { timeout: 120_000 }, () => {
  const optionTypes = publicApi().flatMap(({ name: from, exports }) =>
    [...exports.keys()]
      .filter((name) => /^[A-Z].*(Options|Question|Extras)$|^(Annotated|Annotations|ToolAnnotations)$/.test(name))
      .map((name) => `import('${from}').${name}`),
  )
  const source = [
    // The keys that may be left out and may not be undefined. An error names them.
    'type Refusing<T> = T extends unknown ? { [K in keyof T]-?: {} extends Pick<T, K> ? (Record<K, undefined> extends Pick<T, K> ? never : K) : never }[keyof T] : never',
    ...optionTypes.map((type, place) => `export const check${place}: Record<Refusing<${type}>, "${type}"> = {}`),
  ]
  const folder = join(REPOSITORY, '.cache/option-types')
  mkdirSync(folder, { recursive: true })
  onTestFinished(() => rmSync(folder, { recursive: true }))
  const compilerOptions = {
    strict: true,
    exactOptionalPropertyTypes: true,
    noEmit: true,
    noErrorTruncation: true,
    module: 'nodenext',
    types: ['node'],
    skipLibCheck: true,
  }
  writeFileSync(join(folder, 'tsconfig.json'), JSON.stringify({ compilerOptions }))
  writeFileSync(join(folder, 'check.ts'), source.join('\n'))
  const { stdout } = spawnSync(process.execPath, [join(REPOSITORY, 'node_modules/typescript/bin/tsc')], {
    cwd: folder,
    encoding: 'utf8',
  })
  expect(optionTypes.length).toBeGreaterThan(40)
  expect(stdout).toBe('')
})
