import fs from 'node:fs'
import { syncBuiltinESMExports } from 'node:module'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { afterEach, expect, onTestFinished, test, vi } from 'vitest'
import { folderTree, paths } from '../../src/node/index.ts'

const SOON = { timeout: 20_000, interval: 20 }
vi.setConfig({ testTimeout: 60_000 })

afterEach(() => {
  vi.restoreAllMocks()
  syncBuiltinESMExports()
})

function treeOf(files) {
  const base = fs.mkdtempSync(join(tmpdir(), 'pipit-tree-'))
  onTestFinished(() => fs.rmSync(base, { recursive: true }))
  const at = (path) => join(base, 'root', path)
  const write = (file) => {
    fs.mkdirSync(dirname(at(file)), { recursive: true })
    fs.writeFileSync(at(file), 'text')
  }
  for (const file of files) write(file)
  const open = paths(at(''), { match: 'fuzzy' })
  return { at, write, open, all: async () => (await open('')).values.toSorted() }
}

test('quick-open finds a file anywhere in the tree, and its name counts for more than its folders', async () => {
  const { open } = treeOf(['sdk/dist/stdio.js', 'lib/stdio/a.js', 'zod/package.json', 'zod/index.js'])
  expect((await open('sdk stdio')).values).toEqual(['sdk/dist/stdio.js'])
  expect((await open('stdio')).values).toEqual(['sdk/dist/stdio.js', 'lib/stdio/a.js'])
  expect((await open('zodpkg')).values).toEqual(['zod/package.json'])
  expect((await open('./zod/in')).values[0]).toBe('zod/index.js')
})

test('dotfiles and what lies outside the root are never offered, now or later', async () => {
  const { at, write, all } = treeOf(['a/one.md', '.env', '.git/config', 'a/.draft', '../private/secret.md'])
  const links = { file: 'a/one.md', env: '.env', out: '../private', secret: '../private/secret.md', loop: '.' }
  for (const [name, target] of Object.entries(links)) fs.symlinkSync(target, at(name))
  expect(await all()).toEqual(['a/one.md', 'file'])

  for (const [name, target] of Object.entries(links)) fs.symlinkSync(target, at(`later-${name}`))
  for (const file of ['.cache/x', 'a/.swap', 'last.md']) write(file)
  await expect.poll(all, SOON).toEqual(['a/one.md', 'file', 'last.md', 'later-file'])

  const { resolve } = folderTree(at(''))
  expect(await resolve('file')).toEqual({ real: fs.realpathSync(at('a/one.md')), isFolder: false })
  for (const path of ['../private', 'out/secret.md', 'env', '.env', 'a\0']) expect(await resolve(path)).toBeUndefined()
})

test('suggestions follow files and folders that are added, renamed, replaced and removed', async () => {
  const { at, write, all } = treeOf(['a/one', 'b/c/two'])
  expect(await all()).toEqual(['a/one', 'b/c/two'])
  write('new/deep/three')
  await expect.poll(all, SOON).toEqual(['a/one', 'b/c/two', 'new/deep/three'])
  fs.renameSync(at('b'), at('d'))
  write('d/c/four')
  await expect.poll(all, SOON).toEqual(['a/one', 'd/c/four', 'd/c/two', 'new/deep/three'])
  for (const folder of ['a', 'd', 'new']) fs.rmSync(at(folder), { recursive: true })
  for (const file of ['a/five', 'd']) write(file)
  await expect.poll(all, SOON).toEqual(['a/five', 'd'])
  write('a/six')
  await expect.poll(all, SOON).toEqual(['a/five', 'a/six', 'd'])
})

test('a root that is missing is an error until it is there, and may be removed and made again', async () => {
  const { at, write, open, all } = treeOf([])
  await expect(open('')).rejects.toThrow(/cannot open the folder .*root/)
  write('one')
  expect(await all()).toEqual(['one'])
  fs.rmSync(at(''), { recursive: true })
  await expect.poll(all, SOON).toEqual([])
  write('two')
  await expect.poll(all, SOON).toEqual(['two'])
})

test('a burst of new files all arrive', async () => {
  const { write, open } = treeOf(['a/first'])
  await open('')
  for (let index = 0; index < 2500; index++) write(`a/file-${index}`)
  await expect.poll(async () => (await open('')).total, SOON).toBe(2501)
})

test('a keystroke does not read the disk', async () => {
  const { open } = treeOf(['a/one', 'b/two'])
  await open('')
  const reads = ['readdir', 'lstat', 'stat', 'realpath'].map((name) => vi.spyOn(fs.promises, name))
  expect((await open('b tw')).values[0]).toBe('b/two')
  for (const read of reads) expect(read.mock.calls.filter(([path]) => path.includes('/root/b'))).toEqual([])
})

test('changes still arrive when the system has no watchers left', async () => {
  const watch = vi.spyOn(fs, 'watch').mockImplementation(() => {
    throw Object.assign(new Error('System limit for number of file watchers reached'), { code: 'ENOSPC' })
  })
  syncBuiltinESMExports()
  const { write, all } = treeOf(['a/one'])
  expect(await all()).toEqual(['a/one'])
  expect(watch).toHaveBeenCalled()
  write('a/two')
  await expect.poll(all, SOON).toEqual(['a/one', 'a/two'])
})

test('a tree lists its files, and tells a listener of each change', async () => {
  const { at, write } = treeOf(['b', 'a/one'])
  const tree = folderTree(at(''))
  const heard = new Set()
  onTestFinished(tree.watch((path, change) => heard.add(`${change} ${path}`)))
  const files = await tree.files()
  expect(files).toEqual(['a/one', 'b'])

  write('b')
  await expect.poll(() => [...heard], SOON).toEqual(['changed b'])
  expect(await folderTree(at('')).files()).toBe(files)
  fs.renameSync(at('a/one'), at('c'))
  await expect.poll(() => [...heard].sort(), SOON).toEqual(['added c', 'changed b', 'removed a/one'])
  expect(await tree.files()).toEqual(['b', 'c'])
})

test('a wrong option is refused', () => {
  expect(() => paths('.', { mach: 'fuzzy' })).toThrow(/no option "mach". Did you mean "match"/)
  expect(() => paths('.', { match: 'glob' })).toThrow(/"glob" is not a match mode/)
})
