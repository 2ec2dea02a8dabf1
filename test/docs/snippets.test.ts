// Every ```ts block of the manual is type-checked against the built package, and run as a program of its own.
// ```ts check is not run; ```ts postgres (or redis, or sqlite) is run with a real DATABASE_URL.
import { execFile } from 'node:child_process'
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { transformSync } from 'esbuild'
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import { lacking, startDatabase } from '../support/databases.ts'

const root = fileURLToPath(new URL('../..', import.meta.url))
const folder = join(root, '.cache/snippets')
const pages = ['README.md', ...readdirSync(join(root, 'docs')).map((name) => `docs/${name}`)].filter((page) =>
  page.endsWith('.md'),
)
const textOf = (page) => readFileSync(join(root, page), 'utf8')

const snippets = pages.flatMap((page) =>
  [...textOf(page).matchAll(/^```ts ?(\w*)\n(.*?)^```$/gms)].map(([, mode, code], index) => ({
    name: `${page.replace(/^docs\/|\.md$/g, '')}-${index + 1}`,
    mode,
    code,
  })),
)

/** Gives what a program printed if it failed, and nothing if it passed. */
function failureOf(args, env) {
  return new Promise((resolve) => {
    const options = { cwd: folder, env: { ...process.env, ...env }, timeout: 25_000 }
    execFile(process.execPath, args, options, (error, stdout, stderr) =>
      resolve(error ? `${error.message}\n${stdout}${stderr}` : ''),
    ).stdin.end()
  })
}

beforeAll(() => {
  mkdirSync(folder, { recursive: true })
  for (const { name, code } of snippets) {
    writeFileSync(join(folder, `${name}.ts`), code)
    writeFileSync(join(folder, `${name}.js`), transformSync(code, { loader: 'ts', target: 'node20' }).code)
  }
})

afterAll(() => rmSync(folder, { recursive: true }))

test('every snippet type-checks', async () => {
  const compilerOptions = {
    strict: true,
    noEmit: true,
    module: 'nodenext',
    target: 'esnext',
    types: ['node'],
    skipLibCheck: true,
  }
  writeFileSync(join(folder, 'tsconfig.json'), JSON.stringify({ compilerOptions, include: ['*.ts'] }))
  expect(await failureOf([join(root, 'node_modules/typescript/bin/tsc')])).toBe('')
})

test.for(snippets.filter(({ mode }) => mode !== 'check'))('$name runs', async ({ name, mode }, { skip }) => {
  if (mode && lacking(mode)) skip()
  const database = mode ? await startDatabase(mode) : undefined
  onTestFinished(() => database?.remove())
  expect(await failureOf([`${name}.js`], { DATABASE_URL: database?.target })).toBe('')
})

test.each(pages)('the links of %s lead somewhere', (page) => {
  const links = [...textOf(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)]
  const anchorsOf = (file) =>
    [...textOf(file).matchAll(/^#+ (.*)$/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    )
  const broken = links.filter(([, path, anchor]) => {
    const file = path ? join(dirname(page), path) : page
    return !existsSync(join(root, file)) || (anchor && !anchorsOf(file).includes(anchor))
  })
  expect(broken.map(([link]) => link)).toEqual([])
})
