// Emits the declarations, and keeps those that a public import reaches: most of the others describe internals.
import { execSync } from 'node:child_process'
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { dirname, join, relative, sep } from 'node:path'

const { exports } = JSON.parse(readFileSync('package.json', 'utf8'))

execSync('tsc -p tsconfig.build.json', { stdio: 'inherit' })

const RELATIVE_IMPORT = /((?:from |import[ (]|declare module )['"])(\.[^'"]+)\.ts(?=['"])/g

const entries = Object.values(exports).flatMap(({ types }) => (types && existsSync(types) ? join(types) : []))
const reached = new Set(entries)
const texts = new Map()
for (const file of reached) {
  texts.set(file, readFileSync(file, 'utf8'))
  for (const [, , path] of texts.get(file).matchAll(RELATIVE_IMPORT)) {
    reached.add(join(dirname(file), `${path}.d.ts`))
  }
}

// Each folder takes a block of disk, so all but the entry points go into one: server/hooks.d.ts becomes server.hooks.d.ts.
const placeOf = (file) =>
  entries.includes(file) ? file : join('dist/types', relative('dist/types', file).replaceAll(sep, '.'))

rmSync('dist/types', { recursive: true })
for (const [file, text] of texts) {
  const place = placeOf(file)
  const moved = text.replace(RELATIVE_IMPORT, (_, start, path) => {
    const target = relative(dirname(place), placeOf(join(dirname(file), `${path}.d.ts`))).replaceAll(sep, '/')
    return `${start}${target.startsWith('.') ? '' : './'}${target.replace(/\.d\.ts$/, '.ts')}`
  })
  mkdirSync(dirname(place), { recursive: true })
  writeFileSync(place, moved)
}
