// Each of these installs every development package, so they run only where CI=true.
import { execFileSync } from 'node:child_process'
import { existsSync } from 'node:fs'
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import manifest from '../../package.json' with { type: 'json' }
import { copyCheckout, INSTALL_MS, npm } from '../support/installed.ts'

describe.runIf(process.env.CI === 'true')('from a git repository (needs CI=true)', { timeout: INSTALL_MS }, () => {
  let root = ''
  const git = (...args) =>
    execFileSync('git', ['-c', 'user.name=test', '-c', 'user.email=test@example.com', ...args], { cwd: root })

  beforeAll(async () => {
    root = await mkdtemp(join(tmpdir(), 'pipit-git-'))
    await copyCheckout(join(root, 'origin'))
    for (const args of [['init'], ['add', '-A'], ['commit', '--no-gpg-sign', '-m', 'Copy']])
      git('-C', 'origin', '-c', 'init.defaultBranch=main', ...args)
  })
  afterAll(() => rm(root, { recursive: true, force: true }))

  test('npm installs a working package from its URL', async () => {
    const cwd = join(root, 'user')
    await mkdir(cwd)
    await writeFile(join(cwd, 'package.json'), '{ "private": true, "type": "module" }')
    await npm(['install', '--prefer-offline', `git+${pathToFileURL(join(root, 'origin'))}`], cwd)
    await writeFile(
      join(cwd, 'registry.js'),
      `import { Registry } from 'pipit-mcp'
       export default new Registry('r', '1').resource('x://{word}', { complete: { word: ['one', 'two'] } }, () => '')`,
    )
    const pipit = (...args) => execFileSync('node_modules/.bin/pipit', args, { cwd, encoding: 'utf8' })
    expect(pipit('--version')).toBe(`${manifest.version}\n`)
    expect(pipit('complete', 'registry.js', 'x://{word}', 'word', 't')).toBe('two\n')
    expect(existsSync(join(cwd, 'node_modules/pipit-mcp/dist/types/index.d.ts'))).toBe(true)
  })

  test('npm install in a fresh clone builds the package and compiles nothing native', async () => {
    git('clone', '--quiet', 'origin', 'installing')
    await npm(['install', '--prefer-offline'], join(root, 'installing'))
    expect(existsSync(join(root, 'installing/dist/cli.js'))).toBe(true)
    expect(existsSync(join(root, 'installing/node_modules/better-sqlite3/build'))).toBe(false)
  })

  test('npm start alone in a fresh clone shows completions', async () => {
    git('clone', '--quiet', 'origin', 'starting')
    expect((await npm(['start', '--prefer-offline'], join(root, 'starting'))).stdout).toContain(
      'São Paulo, Rio de Janeiro',
    )
  })
})
