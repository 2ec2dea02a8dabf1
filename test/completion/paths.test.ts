import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { afterAll, expect, test } from 'vitest'
import { paths } from '../../src/node/paths.ts'

const base = mkdtempSync(join(tmpdir(), 'pipit-paths-'))
const root = join(base, 'docs')
afterAll(() => rmSync(base, { recursive: true }))

function write(file) {
  mkdirSync(dirname(join(root, file)), { recursive: true })
  writeFileSync(join(root, file), '')
}

const VISIBLE = [
  'guides/intro.md',
  'guides/Install.md',
  'guides/deep/er.md',
  'Re\u0301sume\u0301s/Łódź.md',
  'guides.md',
]
for (const file of [...VISIBLE, '.env', '.git/config', 'guides/.draft.md', '../docs-private/secret.md']) write(file)
const LINKS = {
  'links/folder': '../guides',
  'links/file': '../guides.md',
  'links/top': '..',
  'links/above': '../..',
  'links/sibling': '../../docs-private',
  'links/secret': join(base, 'docs-private/secret.md'),
  'links/git': '../.git',
  'links/config': '../.git/config',
  'links/env': '../.env',
  'links/broken': 'nowhere',
  'links/loop': 'loop',
  'links/.hidden': '../guides',
  '../docs-private/back': '../docs',
  '../current': 'docs',
}
mkdirSync(join(root, 'links'))
for (const [link, target] of Object.entries(LINKS)) symlinkSync(target, join(root, link))

const complete = paths(root)

test.each([
  ['', ['guides/', 'guides.md', 'links/', 'Re\u0301sume\u0301s/']],
  ['guides', ['guides/', 'guides.md']],
  ['guides/', ['guides/deep/', 'guides/Install.md', 'guides/intro.md']],
  ['guides/IN', ['guides/Install.md', 'guides/intro.md']],
  ['./guides//deep/', ['guides/deep/er.md']],
  [' Guides/int ', ['guides/intro.md']],
  ['résumés/lodz', ['Re\u0301sume\u0301s/Łódź.md']],
  ['links/', ['links/file', 'links/folder/', 'links/top/']],
  ['links/folder/d', ['links/folder/deep/']],
])('%j completes to %j', async (typed, values) => {
  expect(await complete(typed)).toEqual({ values, total: values.length, hasMore: false })
})

test.each([
  ...[
    '..',
    '../',
    '../docs/',
    '../docs-private/',
    'guides/../../',
    ' ../',
    '．．/',
    '..\\',
    '%2e%2e/',
    '/',
    `${root}/`,
  ],
  ...['.', '.e', '.git/', 'guides/.', 'links/.hidden/', 'links/git/', 'links/top/.git/', 'links/top/../'],
  ...['links/above/', 'links/above/docs/', 'links/sibling/', 'links/SIBLING/', 'links/sibling/back/'],
  ...['missing/', 'guides.md/', 'links/loop/', 'links/broken/', 'a\0b/', '*', `${'x'.repeat(1000)}/`],
])('%j has no suggestions', async (typed) => {
  expect(await complete(typed)).toEqual({ values: [], total: 0, hasMore: false })
})

test('the root may be a symlink, a file URL, or inside a dot folder', async () => {
  expect((await paths(join(base, 'current'))('links/fi')).values).toEqual(['links/file'])
  expect((await paths(pathToFileURL(root))('li')).values).toEqual(['links/'])
  expect((await paths(join(root, '.git'))('')).values).toEqual(['config'])
})

test('a big folder gives the first 100, the exact total, and new files at once', async () => {
  const names = Array.from({ length: 2000 }, (_, index) => `file-${String(index).padStart(4, '0')}`)
  for (const name of names) write(`../big/${name}`)
  const big = paths(join(base, 'big'))
  expect(await big('file')).toEqual({ values: names.slice(0, 100), total: 2000, hasMore: true })
  write('../big/file')
  expect(await big('file')).toEqual({ values: ['file', ...names.slice(0, 99)], total: 2001, hasMore: true })
})

test('a root that is no folder is an error that names it', async () => {
  await expect(paths(join(base, 'absent'))('')).rejects.toThrow(/cannot open the folder .*absent/)
  await expect(paths(join(root, 'guides.md'))('')).rejects.toThrow(/cannot open the folder .*guides\.md/)
  for (const unset of [undefined, '']) expect(() => paths(unset)).toThrow(/needs a folder/)
})
