// `pipit init NAME`: a new project, from the template that ships in the package.
import { cp, mkdir, mkdtemp, readdir, readFile, rm, writeFile } from 'node:fs/promises'
import { createRequire } from 'node:module'
import { tmpdir } from 'node:os'
import { basename, dirname, join, resolve } from 'node:path'
import spawn from 'cross-spawn'
import { quote } from '../protocol/errors.ts'
import { Exit, Failure, usage } from './failure.ts'

/** The fields of Pipit's own package.json that are used here. */
interface Manifest {
  version: string
  files: string[]
  devDependencies: Record<string, string>
}

const NAMED_FILES = ['README.md', 'src/registry.ts']

export async function init(path: string, { install }: { install: boolean }): Promise<void> {
  const folder = resolve(path)
  const name = packageName(basename(folder))
  await mkdir(folder, { recursive: true })
  if ((await readdir(folder)).some((entry) => entry !== '.git')) {
    throw usage(`The folder ${quote(path)} is not empty. Give the name of a new one.`)
  }
  const manifestFile = createRequire(import.meta.url).resolve('pipit-mcp/package.json')
  const root = dirname(manifestFile)
  const own: Manifest = JSON.parse(await readFile(manifestFile, 'utf8'))

  await cp(join(root, 'template'), folder, { recursive: true })
  for (const file of NAMED_FILES.map((named) => join(folder, named))) {
    await writeFile(file, (await readFile(file, 'utf8')).replace('PROJECT_NAME', name))
  }
  // npm leaves a .gitignore out of a package, so the template cannot hold one.
  await writeFile(join(folder, '.gitignore'), 'node_modules\ndist\n')
  await packInto(join(folder, 'vendor'), root, own)
  await writeFile(join(folder, 'package.json'), `${JSON.stringify(manifestFor(name, own), undefined, 2)}\n`)
  if (install) npm(['install', '--no-audit', '--no-fund'], folder)

  const steps = [
    `cd ${/^[\w./-]+$/.test(path) ? path : `"${path}"`}`,
    ...(install ? [] : ['npm install']),
    'npm run dev',
  ]
  console.log(`Made ${name}. To open it in the console:\n\n${steps.map((step) => `  ${step}\n`).join('')}`)
}

/** A folder may be called "My Server", and a package may not. */
function packageName(folderName: string): string {
  const words = folderName
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .toLowerCase()
    .match(/[a-z\d]+/g)
  return words?.join('-') ?? 'mcp-server'
}

function manifestFor(name: string, { version, devDependencies: tested }: Manifest): object {
  return {
    name,
    version: '0.1.0',
    private: true,
    type: 'module',
    scripts: {
      dev: 'pipit serve src/registry.ts --watch',
      test: 'node --import tsx --test test/registry.test.ts',
      build: 'tsc',
    },
    dependencies: { 'pipit-mcp': `file:vendor/pipit-mcp-${version}.tgz`, zod: tested.zod },
    devDependencies: { '@types/node': tested['@types/node'], tsx: tested.tsx, typescript: tested.typescript },
  }
}

/** The project gets this very copy of Pipit, which may have come from a clone or a file and not from a registry. */
async function packInto(destination: string, root: string, own: Manifest): Promise<void> {
  const copy = await mkdtemp(join(tmpdir(), 'pipit-init-'))
  try {
    for (const entry of [...own.files.filter((pattern) => !pattern.startsWith('!')), 'README.md', 'LICENSE'])
      await cp(join(root, entry), join(copy, entry), { recursive: true })
    // Without its scripts, since packing would run the build again.
    await writeFile(join(copy, 'package.json'), JSON.stringify({ ...own, scripts: undefined }, undefined, 2))
    await mkdir(destination)
    npm(['pack', '--silent', '--pack-destination', destination], copy)
  } finally {
    await rm(copy, { recursive: true, force: true })
  }
}

function npm(args: string[], cwd: string): void {
  const { status, error } = spawn.sync('npm', args, { cwd, stdio: ['ignore', 'ignore', 'inherit'] })
  if (status !== 0) throw new Failure(Exit.failed, `"npm ${args[0]}" failed in ${cwd}. ${error?.message ?? ''}`)
}
