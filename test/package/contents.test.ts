import { execFileSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { publint } from 'publint'
import { beforeAll, expect, test } from 'vitest'
import manifest from '../../package.json' with { type: 'json' }
import { INSTALL_MS, type Installed, installed } from '../support/installed.ts'

let places: Installed
beforeAll(async () => {
  places = await installed()
}, INSTALL_MS)

const inBare = (command, ...args) => execFileSync(command, args, { cwd: places.bare, encoding: 'utf8' })
const evaluate = (source, cwd = places.bare) =>
  execFileSync(process.execPath, ['--input-type=module', '-e', source], { cwd, encoding: 'utf8' }).trim()

test('takes at most 7 MiB of disk with its dependencies', () => {
  expect(Number.parseInt(inBare('du', '-sk', 'node_modules'), 10)).toBeLessThanOrEqual(7 * 1024)
})

test.for(Object.keys(manifest.exports).filter((subpath) => !subpath.endsWith('.json')))(
  '%s imports, and only ./otel needs its peer for that',
  (subpath) => {
    const cwd = subpath === './otel' ? places.folder : places.bare
    const names = evaluate(`console.log(Object.keys(await import('pipit-mcp${subpath.slice(1)}')).length)`, cwd)
    expect(Number(names)).toBeGreaterThan(0)
  },
)

test('validates by plain JSON Schema with no other package installed', () => {
  const output = evaluate(`
    import { Client, Registry } from 'pipit-mcp'
    const input = { type: 'object', properties: { n: { not: { const: 13 } } }, unevaluatedProperties: false }
    const client = new Client(new Registry('r', '1').tool('t', { input }, () => 'ok'))
    for (const n of [12, 13]) console.log((await client.callTool('t', { n })).isError === true)
    await client.close()`)
  expect(output).toBe('false\ntrue')
})

test('the command runs with no other package installed', () => {
  expect(inBare('node_modules/.bin/pipit', '--version')).toBe(`${manifest.version}\n`)
})

test('publint finds nothing', async () => {
  const tarball = new Uint8Array(readFileSync(places.tarball)).buffer
  expect((await publint({ pack: { tarball }, level: 'suggestion' })).messages).toEqual([])
})

test('ships the licences of what it bundles', () => {
  const licences = readFileSync(join(places.bare, 'node_modules/pipit-mcp/dist/THIRD-PARTY-LICENSES.txt'), 'utf8')
  expect(licences.split('\n')).toEqual(expect.arrayContaining(['commander', '@clack/prompts', 'preact']))
  expect(licences).toMatch(/@cfworker\/json-schema\s+MIT License\s+Copyright .* Jeremy Danyow\s+Permission is hereby/)
})
