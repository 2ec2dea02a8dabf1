import { execFile } from 'node:child_process'
import { copyFile, readFile, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { PROTOCOL_VERSIONS } from 'pipit-mcp'
import { beforeAll, expect, test } from 'vitest'
import manifest from '../../package.json' with { type: 'json' }
import { INSTALL_MS, REPOSITORY, scratch } from '../support/installed.ts'

const run = promisify(execFile)
const program = await readFile(new URL('walk-through.ts.txt', import.meta.url), 'utf8')

let cwd = ''
beforeAll(async () => {
  cwd = await scratch()
  await copyFile(new URL('observer.js', import.meta.url), join(cwd, 'observer.js'))
}, INSTALL_MS)

test.for(PROTOCOL_VERSIONS)('runs on %s, and the official clients get the same completions', async (revision) => {
  await writeFile(join(cwd, `${revision}.ts`), program.replace("'2026-07-28'", `'${revision}'`))
  const { stdout, stderr } = await run(process.execPath, ['--import=tsx', '--import=./observer.js', `${revision}.ts`], {
    cwd,
  })
  const completions = [
    ['rust', 'ruby'],
    ['eu-west', 'eu-north'],
    ['python', 'rust', 'go', 'ruby'],
  ]
  const official = { '2.x': completions, '1.x': completions, '1.x over HTTP+SSE': completions }
  expect(JSON.parse(stdout)).toEqual({ revision, completions, sum: '42', official })
  expect(stderr).toBe('')
})

async function typeErrors(name, source, options) {
  const compilerOptions = { strict: true, noEmit: true, target: 'es2022', types: ['node'], ...options }
  await writeFile(join(cwd, `${name}.ts`), source)
  await writeFile(join(cwd, `${name}.json`), JSON.stringify({ compilerOptions, files: [`${name}.ts`] }))
  const tsc = join(REPOSITORY, 'node_modules/.bin/tsc')
  return run(tsc, ['-p', `${name}.json`], { cwd }).then(
    () => '',
    (error) => error.stdout || error.message,
  )
}

const RESOLUTIONS = [
  { moduleResolution: 'nodenext', module: 'nodenext' },
  { moduleResolution: 'bundler', module: 'esnext' },
]

test.for(RESOLUTIONS)(
  'type-checks under $moduleResolution, where a wrong name or argument does not',
  async (options) => {
    const mistakes = `
    // @ts-expect-error
    await client.callTool('subtract', { a: 1, b: 2 })
    // @ts-expect-error
    await client.callTool('add', { a: '1', b: 2 })`
    expect(await typeErrors(options.module, program + mistakes, { ...options, skipLibCheck: true })).toBe('')
  },
)

test.for(RESOLUTIONS)('every declaration file checks under $moduleResolution', async (options) => {
  const subpaths = Object.keys(manifest.exports).filter((subpath) => !subpath.endsWith('.json'))
  const source = subpaths.map((subpath, index) => `export * as part${index} from 'pipit-mcp${subpath.slice(1)}'\n`)
  expect(await typeErrors(`all-${options.module}`, source.join(''), { ...options, skipLibCheck: false })).toBe('')
})

test('what the package makes can be exported from a project that emits declarations', async () => {
  const source = `
    import { Client, choices, Extension, fetchHandler, image, Registry, rateLimit } from 'pipit-mcp'
    import { anonymous, bearer, oauth } from 'pipit-mcp/auth'
    import { nodeHandler, paths, serve, stdio } from 'pipit-mcp/node'
    import { openTask, tasks } from 'pipit-mcp/tasks'
    import { connect } from 'pipit-mcp/testing'
    import { z } from 'zod'

    const input = z.object({ a: z.number() })
    export const extension = new Extension('com.example/search').method('search/query', { params: input }, () => ({}))
    export const registry = new Registry('a', '1')
      .tool('add', { input, output: input }, (sum) => sum)
      .prompt('review', { input }, () => '')
      .extension(extension)
      .extension(tasks())
    export const client = new Client<typeof registry>('http://127.0.0.1/mcp')
    export const add = () => client.callTool('add', { a: 1 })
    export const bound = client.callTool.bind(client)
    export const made = [
      [choices(['a']), paths('.'), image('', 'image/png'), rateLimit({ limit: 1 })],
      [fetchHandler(registry), nodeHandler(registry), serve(registry), stdio({ command: 'a' }), connect(registry)],
      [anonymous(), bearer({ verify: () => undefined }), oauth(), openTask(client, 'a')],
      [client.listTools(), client.listen({}), client.request('search/query', { a: 1 }), registry.notify],
    ] as const`
  expect(await typeErrors('exported', source, { ...RESOLUTIONS[0], skipLibCheck: true, declaration: true })).toBe('')
})
