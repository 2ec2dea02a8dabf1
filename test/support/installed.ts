// The package as a user gets it: packed and installed outside the checkout, once per test run, on first use.
import { execFile } from 'node:child_process'
import { existsSync } from 'node:fs'
import { cp, mkdir, mkdtemp, readFile, realpath, rename, rm, symlink, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'

export const REPOSITORY = fileURLToPath(new URL('../..', import.meta.url))

/** For the hook that awaits `installed()`: the first caller builds, packs and installs. */
export const INSTALL_MS = 240_000

export interface Installed {
  /** An ESM project with the package installed. The repository's development packages resolve from it too. */
  folder: string
  /** An ESM project that has the package and its dependencies, and nothing else. */
  bare: string
  /** The `pipit` command in `folder`. */
  pipit: string
  tarball: string
}

const run = promisify(execFile)

/** Vitest's global setup: names the folder that this run's workers share, and removes it afterwards. */
export async function setup() {
  const root = await realpath(await mkdtemp(join(tmpdir(), 'pipit-installed-')))
  process.env.PIPIT_INSTALLED = root
  return () => rm(root, { recursive: true, force: true })
}

export async function installed(): Promise<Installed> {
  const root = process.env.PIPIT_INSTALLED as string
  const folder = join(root, 'development/project')
  const pipit = join(folder, 'node_modules/.bin/pipit')
  const places = { folder, pipit, bare: join(root, 'bare'), tarball: join(root, 'pipit-mcp.tgz') }
  const outcome = join(root, 'outcome')

  const isFirst = await writeFile(join(root, 'lock'), '', { flag: 'wx' }).then(
    () => true,
    () => false,
  )
  if (isFirst) {
    await writeFile(`${outcome}.draft`, await install(root, places).then(() => '', String))
    await rename(`${outcome}.draft`, outcome)
  }
  while (!existsSync(outcome)) await sleep(100)
  const failure = await readFile(outcome, 'utf8')
  if (failure) throw new Error(`The package could not be installed. ${failure}`)
  return places
}

/** A new folder of a test's own, from which the installed package and the development packages resolve. */
export async function scratch(): Promise<string> {
  return mkdtemp(join((await installed()).folder, 'scratch-'))
}

/** Copies what a clone would have, with changes that are not yet committed. */
export async function copyCheckout(to: string) {
  const filter = (path: string) => !/(^|[/\\])(node_modules|dist|\.git|\.cache)$/.test(path.slice(REPOSITORY.length))
  await cp(REPOSITORY, to, { recursive: true, filter })
}

/** Runs npm without the settings that the `npm test` around us exports for the checkout. */
export function npm(args: string[], cwd: string) {
  const own = /^npm_(package_|lifecycle_|config_(local_prefix|allow_scripts)$)/
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !own.test(name)))
  return run('npm', args, { cwd, env })
}

async function install(root: string, { folder, bare, tarball }: Installed) {
  // Packing builds, so it is done in a copy: other tests are running the checkout's dist/.
  const source = join(root, 'source')
  await copyCheckout(source)
  await symlink(join(REPOSITORY, 'node_modules'), join(source, 'node_modules'))
  const { stdout } = await npm(['pack', '--silent'], source)
  await rename(join(source, stdout.trim().split('\n').at(-1) as string), tarball)

  await mkdir(bare)
  await writeFile(join(bare, 'package.json'), '{ "private": true, "type": "module" }')
  await npm(['install', '--prefer-offline', '--no-audit', '--no-fund', tarball], bare)

  await cp(bare, folder, { recursive: true, verbatimSymlinks: true })
  await symlink(join(REPOSITORY, 'node_modules'), join(folder, '../node_modules'))
}
