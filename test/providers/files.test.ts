import { execFileSync } from 'node:child_process'
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, truncateSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { Registry } from 'pipit-mcp'
import { files } from 'pipit-mcp/node'
import { connect, everyRevision } from 'pipit-mcp/testing'
import { expect, onTestFinished, test, vi } from 'vitest'

const BASE = 'docs://handbook/'
const TEMPLATE = { type: 'ref/resource', uri: `${BASE}{+path}` }

/** A folder with these files, inside a temporary one that stands for the rest of the disk. */
function folderOf(contents) {
  const outside = mkdtempSync(join(tmpdir(), 'pipit-files-'))
  onTestFinished(() => rmSync(outside, { recursive: true }))
  const root = join(outside, 'handbook')
  const write = (path, body) => {
    mkdirSync(dirname(join(root, path)), { recursive: true })
    writeFileSync(join(root, path), body)
  }
  for (const [path, body] of Object.entries(contents)) write(path, body)
  return { root, write }
}

async function clientOf(root, options, onError) {
  const client = await connect(new Registry('docs', '1', { onError }).mount(files(root, { uri: BASE, ...options })))
  onTestFinished(() => client.close())
  return client
}

const urisOf = async (client) => (await client.listResources()).resources.map(({ uri }) => uri)
const read = async (client, path) => (await client.readResource(BASE + path)).contents[0]

test('a folder is listed, read and completed on every revision', async () => {
  const { root } = folderOf({ 'welcome.md': '# Hello', 'people/holiday-policy.md': 'Rest.' })
  await everyRevision(new Registry('docs', '1').mount(files(root, { uri: BASE })), async (client) => {
    expect((await client.listResources()).resources).toEqual([
      { uri: `${BASE}people/holiday-policy.md`, name: 'people/holiday-policy.md', mimeType: 'text/markdown' },
      { uri: `${BASE}welcome.md`, name: 'welcome.md', mimeType: 'text/markdown' },
    ])
    expect(await read(client, 'welcome.md')).toEqual({
      uri: `${BASE}welcome.md`,
      mimeType: 'text/markdown',
      text: '# Hello',
    })
    const { completion } = await client.complete(TEMPLATE, { name: 'path', value: 'policy hol' })
    expect(completion.values).toEqual(['people/holiday-policy.md'])
  })
})

test.each([
  ['data.JSON', '{"id":9007199254740993}', 'application/json', 'text'],
  ['main.ts', 'export {}', 'text/typescript', 'text'],
  ['logo.svg', '<svg/>', 'image/svg+xml', 'text'],
  ['Makefile', 'all:\r\n', 'text/plain', 'text'],
  ['empty.txt', '', 'text/plain', 'text'],
  ['logo.png', Buffer.from([0x89, 0x50]), 'image/png', 'blob'],
  ['plain.pdf', '%PDF-1.4', 'application/pdf', 'blob'],
  ['latin1.csv', Buffer.from('café', 'latin1'), 'text/csv', 'blob'],
  ['core', Buffer.from([0, 1]), 'application/octet-stream', 'blob'],
])('%s is read whole, with its type', async (name, body, mimeType, form) => {
  const client = await clientOf(folderOf({ [name]: body }).root)
  const sent = form === 'text' ? body : Buffer.from(body).toString('base64')
  expect(await read(client, name)).toEqual({ uri: BASE + name, mimeType, [form]: sent })
})

test('a byte order mark is no part of the text', async () => {
  const client = await clientOf(folderOf({ 'notes.txt': '\ufeffHello' }).root)
  expect((await read(client, 'notes.txt')).text).toBe('Hello')
})

test('every listed URI reads its own file, whatever the name', async () => {
  const names = [
    'a b.md',
    '100%.md',
    '%41.md',
    'A.md',
    'c#.md',
    'why?.md',
    'a+b&c.md',
    '[id].md',
    '{x}.md',
    'é/日本.md',
    'a..b',
  ]
  const client = await clientOf(folderOf(Object.fromEntries(names.map((name) => [name, name]))).root)
  const { resources } = await client.listResources()
  expect(resources).toHaveLength(names.length)
  for (const { uri, name } of resources) expect((await client.readResource(uri)).contents[0].text).toBe(name)
})

test('nothing outside the root, hidden, or other than a file is listed, completed or read', async () => {
  const { root } = folderOf({
    'in/open.md': 'Open.',
    '.env': 'secret',
    '.git/config': 'secret',
    '../secret.md': 'secret',
  })
  const links = {
    'out.md': '../secret.md',
    up: '..',
    'env.md': '.env',
    git: '.git',
    loop: 'loop',
    'alias.md': 'in/open.md',
    '.alias': 'in',
  }
  for (const [path, target] of Object.entries(links)) symlinkSync(target, join(root, path))
  execFileSync('mkfifo', [join(root, 'pipe')])
  const client = await clientOf(root)

  expect(await urisOf(client)).toEqual([`${BASE}alias.md`, `${BASE}in/open.md`])
  expect((await client.complete(TEMPLATE, { name: 'path', value: 'secret' })).completion.values).toEqual([])
  expect((await read(client, 'alias.md')).text).toBe('Open.')
  const absolute = encodeURIComponent(join(root, '../secret.md'))
  const refused = [
    'out.md',
    'up/secret.md',
    '.env',
    '%2Eenv',
    'env.md',
    '.git/config',
    'git/config',
    '.alias/open.md',
    'loop',
  ]
  refused.push(
    '../secret.md',
    '..%2Fsecret.md',
    absolute,
    'in',
    'in/',
    'in/open.md/x',
    'pipe',
    'a%00b',
    'x'.repeat(5000),
  )
  for (const path of refused) await expect(read(client, path), path).rejects.toMatchObject({ code: -32602 })
})

test.each(['a b.md', 'c#.md', 'why?.md', 'é/日本.md', 'caf\u00e9.md'])(
  '%s is read as a person types it',
  async (path) => {
    const client = await clientOf(folderOf({ [path.normalize('NFD')]: 'Found.' }).root)
    expect((await read(client, path)).text).toBe('Found.')
  },
)

test('what the filter leaves out is not listed, completed or read, by any path', async () => {
  const { root, write } = folderOf({ 'keys.md': '', 'private/keys.md': 'secret' })
  symlinkSync('private', join(root, 'door'))
  const client = await clientOf(root, { filter: (path) => !path.startsWith('private/') })
  const completed = async () => (await client.complete(TEMPLATE, { name: 'path', value: 'keys' })).completion
  expect(await urisOf(client)).toEqual([`${BASE}keys.md`])
  expect(await completed()).toMatchObject({ values: ['keys.md'], total: 1 })
  for (const path of ['private/keys.md', '%70rivate/keys.md', 'door/keys.md']) {
    await expect(read(client, path)).rejects.toThrow('Unknown resource')
  }
  write('more-keys.md', '')
  await expect.poll(completed).toMatchObject({ values: ['keys.md', 'more-keys.md'] })
})

test('lists that are asked for at once share one run of the filter, and a filter that has thrown is asked again', async () => {
  const filter = vi.fn(() => true).mockImplementationOnce(() => JSON.parse(''))
  const client = await clientOf(folderOf({ 'a.md': '', 'b.md': '' }).root, { filter }, () => {})
  expect(await urisOf(client)).toEqual([])
  filter.mockClear()
  const lists = await Promise.all([1, 2, 3].map(() => client.request('resources/list', {})))
  expect(lists.map(({ resources }) => (resources as unknown[]).length)).toEqual([2, 2, 2])
  expect(filter).toHaveBeenCalledTimes(2)
})

test.each([
  ['name', ({ name }) => name !== 'in/secret.csv'],
  ['URI', ({ uri }) => uri !== `${BASE}in/secret.csv`],
  ['type', ({ mimeType }) => mimeType === 'text/markdown'],
])("a mount's filter by %s judges a read as it does the list", async (_, filter) => {
  const folder = files(folderOf({ 'in/open.md': 'Open.', 'in/secret.csv': 'secret' }).root, { uri: BASE })
  await using client = await connect(new Registry('docs', '1').mount(folder, { filter }))
  expect(await urisOf(client)).toEqual([`${BASE}in/open.md`])
  expect((await read(client, 'in/open.md')).text).toBe('Open.')
  for (const path of [
    'in/secret.csv',
    'in/%73ecret.csv',
    'in%2Fsecret.csv',
    'in//secret.csv',
    'in/./secret.csv',
    'in/secret.csv/',
  ]) {
    await expect(read(client, path), path).rejects.toMatchObject({ code: -32602 })
  }
})

test('a listener hears of a changed file, and of added and removed ones', async () => {
  const { root, write } = folderOf({ 'a b.md': 'One.' })
  const client = await clientOf(root)
  await client.listResources()
  const heard = []
  const listening = client.listen({ resourcesListChanged: true, resourceSubscriptions: [`${BASE}a%20b.md`] })
  await listening.ready
  void (async () => {
    for await (const { method, params } of listening) heard.push(params.uri ?? method)
  })()

  write('a b.md', 'Two.')
  await expect.poll(() => heard).toContain(`${BASE}a%20b.md`)
  expect((await read(client, 'a%20b.md')).text).toBe('Two.')
  write('new/b.md', '')
  await expect.poll(() => heard).toContain('notifications/resources/list_changed')
  rmSync(join(root, 'a b.md'))
  await expect.poll(() => urisOf(client)).toEqual([`${BASE}new/b.md`])
  listening.close()
})

test('a file past maxBytes is refused unread, with its size', async () => {
  const { root } = folderOf({ 'film.mp4': '', 'note.txt': '12345' })
  truncateSync(join(root, 'film.mp4'), 2 ** 33)
  await expect(read(await clientOf(root), 'film.mp4')).rejects.toThrow(/8589934592 bytes.*maxBytes/)
  await expect(read(await clientOf(root, { maxBytes: 4 }), 'note.txt')).rejects.toThrow('maxBytes')
  expect((await read(await clientOf(root, { maxBytes: 5 }), 'note.txt')).text).toBe('12345')
})

test('past maxListed the files nearest the root are listed, the rest are still served, and the author is told', async () => {
  const { root } = folderOf({ 'a/b/deep.md': 'Deep.', 'a/mid.md': '', 'top.md': '' })
  const onError = vi.fn()
  const client = await clientOf(root, { maxListed: 2 }, onError)
  expect(await urisOf(client)).toEqual([`${BASE}a/mid.md`, `${BASE}top.md`])
  await client.listResources()
  expect(onError).toHaveBeenCalledOnce()
  expect(onError.mock.calls[0][0].message).toMatch(/3 files.*maxListed/)
  expect((await client.complete(TEMPLATE, { name: 'path', value: 'deep' })).completion.values).toEqual(['a/b/deep.md'])
  expect((await read(client, 'a/b/deep.md')).text).toBe('Deep.')
})

test('the root may be a URL, the URI may lack its slash, and a mount may prefix and guard it', async () => {
  const folder = files(pathToFileURL(folderOf({ 'a.md': 'A.' }).root), { uri: 'docs://handbook' })
  const registry = new Registry('docs', '1').mount(folder, { prefix: 'hr', scopes: ['hr'] })
  await using staff = await connect(registry, { principal: { subject: 'ada', scopes: ['hr'] } })
  await using stranger = await connect(registry)
  expect(await urisOf(staff)).toEqual(['docs://hr/handbook/a.md'])
  expect((await staff.readResource('docs://hr/handbook/a.md')).contents[0]).toMatchObject({
    uri: 'docs://hr/handbook/a.md',
    text: 'A.',
  })
  await expect(stranger.readResource('docs://hr/handbook/a.md')).rejects.toThrow('insufficient_scope')
})

test('a missing folder and bad options are refused at once, by name', () => {
  const { root } = folderOf({ 'a.md': '' })
  expect(() => files(join(root, 'none'), { uri: BASE })).toThrow(/none.*not a folder/)
  expect(() => files(join(root, 'a.md'), { uri: BASE })).toThrow('not a folder')
  expect(() => files(root, { url: BASE })).toThrow('Did you mean "uri"?')
  for (const uri of [undefined, 'handbook', 'docs://{path}', 'docs://a?b'])
    expect(() => files(root, { uri })).toThrow('docs://handbook/')
  expect(() => files(root, { uri: BASE, maxBytes: -1 })).toThrow('maxBytes')
})
