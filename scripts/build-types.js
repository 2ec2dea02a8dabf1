// Emits the declarations, and keeps those that a public import reaches: most of the others describe internals.
import { execSync } from 'node:child_process'
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'

const { exports } = JSON.parse(readFileSync('package.json', 'utf8'))

execSync('tsc -p tsconfig.build.json', { stdio: 'inherit' })

const reached = new Set(Object.values(exports).flatMap(({ types }) => (types && existsSync(types) ? join(types) : [])))
const texts = new Map()
for (const file of reached) {
  texts.set(file, readFileSync(file, 'utf8'))
  for (const [, path] of texts.get(file).matchAll(/(?:from |import[ (])['"](\.[^'"]+)\.ts['"]/g)) {
    reached.add(join(dirname(file), `${path}.d.ts`))
  }
}

rmSync('dist/types', { recursive: true })
for (const [file, text] of texts) {
  mkdirSync(dirname(file), { recursive: true })
  writeFileSync(file, text)
}
