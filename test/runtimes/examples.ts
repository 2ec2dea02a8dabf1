// Runs the programs of examples/runtimes against the packed package.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, readFileSync } from 'node:fs'
import { cp, mkdir, symlink } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { createInterface } from 'node:readline'
import { build } from 'esbuild'
import { describe, test } from 'vitest'
import { REPOSITORY, scratch } from '../support/installed.ts'

const EXAMPLES = join(REPOSITORY, 'examples/runtimes')
const MISSING = 'run `npm ci --prefix examples/runtimes` first'

export const commandOf = (name) => join(EXAMPLES, 'node_modules/.bin', name)

export const WORKERD = [
  commandOf('workerd'),
  'serve',
  'workerd.capnp',
  '--socket-addr=http=127.0.0.1:0',
  '--control-fd=1',
]

const { dependencies } = JSON.parse(readFileSync(join(EXAMPLES, 'package.json'), 'utf8'))
const isInstalled = Object.keys(dependencies).every((name) => existsSync(join(EXAMPLES, 'node_modules', name)))

/** A suite that needs the side package. Without it, it is skipped by name, and in CI it fails. */
export function describeInstalled(name, suite) {
  if (isInstalled) return describe(name, suite)
  if (process.env.CI !== 'true') return describe.skip(`${name} (${MISSING})`, suite)
  test(name, () => Promise.reject(new Error(`CI must run the examples: ${MISSING}.`)))
}

/** A copy of the examples, from which the packed package and the frameworks resolve. */
export async function copyExamples() {
  const folder = await scratch()
  await cp(EXAMPLES, folder, { recursive: true, filter: (path) => path !== join(EXAMPLES, 'node_modules') })
  for (const name of isInstalled ? Object.keys(dependencies) : []) {
    const link = join(folder, 'node_modules', name)
    await mkdir(dirname(link), { recursive: true })
    await symlink(join(EXAMPLES, 'node_modules', name), link)
  }
  return folder
}

/** Bundles NAME.js as NAME.bundle.js. It fails if anything that it reaches imports a module of Node's. */
export function bundle(folder, name, conditions = []) {
  const files = { entryPoints: [`${name}.js`], outfile: `${name}.bundle.js`, absWorkingDir: folder }
  return build({ ...files, conditions, bundle: true, format: 'esm', platform: 'browser' })
}

/** Keeps the runtimes from looking for updates, reporting crashes, or writing outside the folder. */
export function quietEnvironment(folder) {
  const deno = { DENO_NO_UPDATE_CHECK: '1', DENO_DIR: join(folder, '.deno') }
  const bun = { DO_NOT_TRACK: '1', BUN_RUNTIME_TRANSPILER_CACHE_PATH: '0' }
  const inspector = { MCP_INSPECTOR_SECRET_STORE: 'memory' }
  return { PATH: process.env.PATH, HOME: folder, NO_COLOR: '1', PORT: '0', ...deno, ...bun, ...inspector }
}

/** Starts a server, and waits for the line on which it names its port. */
export async function start(folder, [command, ...args]) {
  const child = spawn(command, args, { cwd: folder, env: quietEnvironment(folder), stdio: ['ignore', 'pipe', 'pipe'] })
  let errors = ''
  child.stderr.on('data', (chunk) => {
    errors += chunk
  })
  const exited = once(child, 'exit')
  const [line] = await Promise.race([once(createInterface(child.stdout), 'line'), exited])
  const [, port] = /:(\d+)(\/mcp|\})$/.exec(line) ?? []
  if (!port) throw new Error(`${command} did not start: ${line}\n${errors}`)
  // After SIGTERM, workerd waits for its open requests.
  const stop = () => child.kill('SIGKILL') && exited
  return { origin: `http://127.0.0.1:${port}`, errors: () => errors, stop }
}
