import { execFileSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { Extension, Registry } from 'pipit-mcp'
import { getSkill, listSkills, readSkill, SkillMismatch, skills } from 'pipit-mcp/skills'
import { connect, everyRevision } from 'pipit-mcp/testing'
import { describe, expect, onTestFinished, test } from 'vitest'
import { temporaryFolder } from '../fleet/processes.ts'

const manifest = (name, more = '') =>
  `---\nname: ${name}\ndescription: Rückerstattung für ${name}.\n${more}---\n\n# Steps\n`
const REFUNDS = manifest('refunds', 'metadata:\n  version: "2.1"\n  notes: |\n    one\n    two\nsince: 2024-01-02\n')
const URI = 'skill://refunds/SKILL.md'
const PNG = Buffer.from([0x89, 0x50, 0x4e, 0x47, 0, 0xff])
const digestOf = (body) => `sha256:${createHash('sha256').update(body).digest('hex')}`

function folderOf(files) {
  const root = join(temporaryFolder(), 'skills')
  mkdirSync(root)
  for (const [path, body] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true })
    if (body.linkTo) symlinkSync(body.linkTo, join(root, path))
    else writeFileSync(join(root, path), body)
  }
  return root
}

const registryOf = async (root, options) => new Registry('skills', '1.0').extension(await skills(root, options))

async function clientOf(registry, options) {
  const client = await connect(await registry, options)
  onTestFinished(() => client.close())
  return client
}

const urisOf = async (client) => (await client.listResources()).resources.map(({ uri }) => uri)

test('every revision lists skills, verifies their files, and reads them as plain resources', async () => {
  const files = { 'SKILL.md': REFUNDS, 'a {b} 100%.csv': '\uFEFFa;b\r\n', 'assets/logo.png': PNG, empty: '' }
  const root = folderOf(Object.fromEntries(Object.entries(files).map(([path, body]) => [`refunds/${path}`, body])))
  await everyRevision(await registryOf(pathToFileURL(root)), async (client) => {
    expect(client.capabilities.extensions).toEqual({ 'io.modelcontextprotocol/skills': { directoryRead: true } })
    const [skill] = await listSkills(client)
    expect(skill).toEqual(await getSkill(client, URI))
    expect(skill.frontmatter).toEqual({
      name: 'refunds',
      description: 'Rückerstattung für refunds.',
      metadata: { version: '2.1', notes: 'one\ntwo\n' },
      since: '2024-01-02',
    })
    expect(skill.resources.map(({ digest }) => digest)).toEqual(Object.values(files).map(digestOf))
    for (const [path, body] of Object.entries(files)) {
      expect((await readSkill(client, skill, `./${path}`)).bytes).toEqual(Buffer.from(body))
    }
    for (const { uri } of skill.resources) expect((await readSkill(client, skill, uri)).uri).toBe(uri)

    expect((await client.listResources()).resources[0]).toEqual({
      uri: URI,
      name: 'refunds',
      description: 'Rückerstattung für refunds.',
      mimeType: 'text/markdown',
      size: Buffer.byteLength(REFUNDS),
    })
    expect((await client.readResource(URI)).contents).toEqual([{ uri: URI, mimeType: 'text/markdown', text: REFUNDS }])
    await expect(getSkill(client, 'skill://refunds/empty')).rejects.toMatchObject({ code: -32602 })
  })
})

test('skills nest, under prefixes, and their directories can be read', async () => {
  const root = folderOf({
    'README.md': 'In no skill.',
    'drafts/idea.md': 'In no skill.',
    'acme/notes.md': 'In no skill.',
    'acme/refunds/SKILL.md': REFUNDS,
    'acme/refunds/more/forms/SKILL.md': manifest('forms'),
  })
  const client = await clientOf(registryOf(root))
  const [outer, inner] = ['skill://acme/refunds/SKILL.md', 'skill://acme/refunds/more/forms/SKILL.md']
  expect(await urisOf(client)).toEqual([outer, inner])
  expect((await listSkills(client)).map(({ resources }) => resources.map(({ uri }) => uri))).toEqual([
    [outer, inner],
    [inner],
  ])
  const children = async (uri) => (await client.request('resources/directory/read', { uri })).resources
  expect(await children('skill://acme')).toEqual([
    { uri: 'skill://acme/refunds', name: 'refunds', mimeType: 'inode/directory' },
  ])
  expect((await children('skill://acme/refunds')).map(({ uri }) => uri)).toEqual([outer, 'skill://acme/refunds/more'])
  for (const uri of [outer, 'skill://drafts', 'skill://'])
    await expect(children(uri)).rejects.toMatchObject({ code: -32602 })
})

test('the folder may itself be a skill', async () => {
  const root = folderOf({ 'refunds/SKILL.md': REFUNDS, 'refunds/a/b.md': '' })
  expect(await urisOf(await clientOf(registryOf(join(root, 'refunds/'))))).toEqual([URI, 'skill://refunds/a/b.md'])
})

test('a long list comes in pages', async () => {
  const names = Array.from({ length: 250 }, (_, at) => `s${1000 + at}`)
  const client = await clientOf(
    registryOf(folderOf(Object.fromEntries(names.map((name) => [`${name}/SKILL.md`, manifest(name)])))),
  )
  expect((await client.request('skills/list')).skills).toHaveLength(100)
  expect((await listSkills(client)).map(({ frontmatter }) => frontmatter.name)).toEqual(names)
  await expect(client.request('skills/list', { cursor: 'made up' })).rejects.toMatchObject({ code: -32602 })
})

test('no dotfile is served, and no symlink leads out', async () => {
  const root = folderOf({
    '../secret/key.txt': 'secret',
    '../skills-private/key.txt': 'secret',
    '.hidden/SKILL.md': manifest('hidden'),
    'shared.md': 'Shared.',
    outside: { linkTo: '../secret' },
    'refunds/SKILL.md': REFUNDS,
    'refunds/.env': 'secret',
    'refunds/.git/config': 'secret',
    'refunds/.alias': { linkTo: 'SKILL.md' },
    'refunds/env': { linkTo: '.env' },
    'refunds/git': { linkTo: '.git' },
    'refunds/key': { linkTo: '../../secret/key.txt' },
    'refunds/keys': { linkTo: '../../skills-private' },
    'refunds/dangling': { linkTo: 'nowhere' },
    'refunds/loop': { linkTo: 'loop' },
    'refunds/self': { linkTo: '.' },
    'refunds/up': { linkTo: '..' },
    'refunds/shared.md': { linkTo: '../shared.md' },
  })
  execFileSync('mkfifo', [join(root, 'refunds/pipe')])
  const client = await clientOf(registryOf(root))
  expect(await urisOf(client)).toEqual([URI, 'skill://refunds/shared.md'])
  for (const path of ['.env', 'key', '../../secret/key.txt', '%2E%2E/%2E%2E/secret/key.txt']) {
    await expect(client.readResource(`skill://refunds/${path}`)).rejects.toThrow('Unknown resource')
  }
})

test('what is served matches its digest after the file changes', async () => {
  const root = folderOf({ 'refunds/SKILL.md': REFUNDS })
  const client = await clientOf(registryOf(root))
  writeFileSync(join(root, 'refunds/SKILL.md'), 'Changed.')
  expect((await readSkill(client, await getSkill(client, URI))).text).toBe(REFUNDS)
})

test('a file fits the default message size as far as it is promised to, however it is escaped', async () => {
  const MIB = 2 ** 20
  const files = {
    escaped: Buffer.alloc(2 * MIB, 1),
    binary: Buffer.alloc(11 * MIB),
    large: Buffer.alloc(2.75 * MIB, 1),
  }
  const paths = Object.entries(files).map(([name, body]) => [`refunds/${name}`, body])
  const client = await clientOf(registryOf(folderOf({ 'refunds/SKILL.md': REFUNDS, ...Object.fromEntries(paths) })))
  const [skill] = await listSkills(client)
  for (const name of ['escaped', 'binary'])
    expect((await readSkill(client, skill, name)).bytes.equals(files[name])).toBe(true)
  await expect(readSkill(client, skill, 'large')).rejects.toThrow('messageBytes')
})

test('scopes and visibility cover the entries as well as the files', async () => {
  const root = folderOf({ 'refunds/SKILL.md': REFUNDS })
  const registry = await registryOf(root, { visible: (principal) => principal, scopes: ['skills'] })
  const codesFor = async (principal) => {
    const client = await clientOf(registry, { principal })
    const directory = client.request('resources/directory/read', { uri: 'skill://refunds' })
    const uses = [listSkills(client), getSkill(client, URI), directory, client.readResource(URI)]
    return (await Promise.allSettled(uses)).map(({ reason }) => reason?.code ?? 'ok')
  }
  expect(await codesFor(undefined)).toEqual([-32601, -32601, -32601, -32602])
  expect(await codesFor({ subject: 'ada', scopes: [] })).toEqual([403, 403, 403, 403])
  expect(await codesFor({ subject: 'ada', scopes: ['skills'] })).toEqual(['ok', 'ok', 'ok', 'ok'])
})

test.each([
  ['CRLF', REFUNDS.replaceAll('\n', '\r\n')],
  ['a byte order mark', `\uFEFF${REFUNDS}`],
  ['both', `\uFEFF${REFUNDS.replaceAll('\n', '\r\n')}`],
])('a SKILL.md saved with %s gives the same entry and text', async (_, saved) => {
  const [clean, client] = await Promise.all(
    [REFUNDS, saved].map((body) => clientOf(registryOf(folderOf({ 'refunds/SKILL.md': body })))),
  )
  const skill = await getSkill(client, URI)
  expect(skill).toEqual(await getSkill(clean, URI))
  expect((await readSkill(client, skill)).text).toBe(REFUNDS)
})

/** Serves the files beside a sound skill. Gives each skill's entry, once its SKILL.md is verified, and what was reported. */
async function besideASoundSkill(files) {
  const root = folderOf({ ...files, 'sound/SKILL.md': manifest('sound') })
  const reported = []
  const onError = ({ message }) => reported.push(message)
  const client = await clientOf(new Registry('skills', '1.0', { onError }).extension(await skills(root)))
  const all = await listSkills(client)
  for (const skill of all) expect((await readSkill(client, skill)).text).toMatch(/---\n\n# Steps\n$/)
  expect(all.at(-1).frontmatter.name).toBe('sound')
  return { root, client, reported, served: all.slice(0, -1) }
}

describe('a skill whose meaning is clear is mended, and reported', () => {
  const saved = (yaml) => `---\n${yaml}\n---\n\n# Steps\n`
  const clean = saved('name: refunds\ndescription: Pay it back.\nmetadata:\n  by: Ada')
  const FIELDS = { name: 'refunds', description: 'Pay it back.', metadata: { by: 'Ada' } }
  const describing = (written, description = written) => [clean.replace('Pay it back.', written), { description }]
  test.each([
    ['a long description', ...describing('🍵'.repeat(1068), `${'🍵'.repeat(1023)}…`)],
    ['an unquoted colon', ...describing('Use when: asked, "nicely"')],
    ['a colon in two lines', ...describing('Use when: asked\n  or: told', 'Use when: asked or: told')],
    ['a leading backtick', ...describing('`git` help')],
    ['a leading quotation', ...describing('"Refund" means this')],
    ['a nested colon', clean.replace('Ada', 'Ada: author'), { metadata: { by: 'Ada: author' } }],
    ['no space after a key', clean.replace('name: ', 'name:')],
    ['a tab', clean.replace('  by', '\tby')],
    ['a no-break space after a key', clean.replace('description: ', 'description:\u00a0')],
    ['no-break spaces as indentation', clean.replace('  by', '\u00a0\u00a0by')],
    ['no-break spaces throughout', clean.replace(/(?<!#) /g, '\u00a0')],
    ['a zero-width space', clean.replace('description', '\u200bdescription')],
    ['another name', clean.replace('refunds', 'returns')],
    ['a name in capitals', clean.replace('refunds', 'Refunds')],
    ['no name', clean.replace('name: refunds\n', '')],
    ['a blank first line', `\n${clean}`],
  ])('%s', async (_, body, fields = {}) => {
    const { root, served, reported } = await besideASoundSkill({ 'refunds/SKILL.md': body })
    expect(served.map(({ uri, frontmatter }) => [uri, frontmatter])).toEqual([[URI, { ...FIELDS, ...fields }]])
    expect(reported).toEqual([expect.stringContaining(join(root, 'refunds/SKILL.md'))])
    await expect(skills(root, { strict: true })).rejects.toThrow(reported[0])
  })

  test.each(['refunds/skill.md', 'refunds/SKILL.md.txt', 'Refunds (new)/SKILL.md'])('saved as %s', async (path) => {
    const { served, reported } = await besideASoundSkill({ [path]: clean })
    expect(served).toMatchObject([{ uri: URI, frontmatter: FIELDS }])
    expect(reported).toHaveLength(1)
  })

  test('but a no-break space within a value and a long number stay as they are', async () => {
    const body = saved('name: refunds\ndescription: Up to 10\u00a0€.\nid: 812345678901234567')
    const { served, reported } = await besideASoundSkill({ 'refunds/SKILL.md': body })
    expect(served[0].frontmatter).toMatchObject({ description: 'Up to 10\u00a0€.', id: 812345678901234567n })
    expect(reported).toEqual([])
  })

  test('but not under the name of another', async () => {
    const { served, reported } = await besideASoundSkill({
      'Refunds copy/SKILL.md': clean,
      'refunds/SKILL.md': REFUNDS,
    })
    expect(served).toMatchObject([{ uri: URI, frontmatter: { description: 'Rückerstattung für refunds.' } }])
    expect(reported).toEqual([expect.stringMatching(/Refunds copy.*in use/)])
  })

  test('but not inside another, whose template it may be', async () => {
    const template = manifest('your-name-here')
    const { client, served } = await besideASoundSkill({ 'refunds/SKILL.md': clean, 'refunds/new/SKILL.md': template })
    expect(served).toHaveLength(1)
    expect((await readSkill(client, served[0], 'new/SKILL.md')).text).toBe(template)
  })
})

describe('a broken skill is left out, with its file and the cause', () => {
  const tenfold = (name, of) => `${name}: &${name} [${Array(10).fill(`*${of}`)}]\n`
  test.each([
    ['', /first line must be "---"/],
    ['# Refunds\n', /first line must be "---"/],
    ['---\nname: refunds\n', /no closing "---"/],
    ['---\n---\n', /at least "name" and "description"/],
    ['---\n- name\n---\n', /at least "name" and "description"/],
    [manifest('refunds', 'name: other\n'), /not valid YAML.*unique.*line 4/],
    [manifest('refunds', `a: &a x\n${tenfold('b', 'a')}${tenfold('c', 'b')}${tenfold('d', 'c')}`), /alias/],
    ['---\nname: refunds\n---\n', /"description" must be text/],
    [Buffer.from(REFUNDS, 'latin1'), /not UTF-8/],
    [{ linkTo: '../../elsewhere.md' }, /not a link that leads out/],
  ])('case %#', async (body, cause) => {
    const files = { 'refunds/SKILL.md': body, 'refunds/notes.md': '', 'refunds/a/SKILL.md': manifest('a') }
    const { root, client, reported } = await besideASoundSkill({ ...files, '../elsewhere.md': REFUNDS })
    expect(await urisOf(client)).toEqual(['skill://refunds/a/SKILL.md', 'skill://sound/SKILL.md'])
    expect(reported).toEqual([expect.stringContaining(join(root, 'refunds/SKILL.md'))])
    expect(reported[0]).toMatch(cause)
  })

  test('and a folder with nothing to serve is refused', async () => {
    await expect(skills(folderOf({}), { scope: ['a'] })).rejects.toThrow('Did you mean "scopes"?')
    await expect(skills(folderOf({ 'a.md': '' }))).rejects.toThrow('found no skill in')
    await expect(skills(join(folderOf({}), 'absent'))).rejects.toThrow('cannot open the folder')
    await expect(skills()).rejects.toThrow('needs a folder')
    const withFiles = (count) =>
      folderOf({
        'refunds/SKILL.md': REFUNDS,
        ...Object.fromEntries(Array.from({ length: count }, (_, at) => [`refunds/${at}`, ''])),
      })
    await skills(withFiles(511))
    await expect(skills(withFiles(512))).rejects.toThrow(/refunds.*a skill may have 512 files/)
    const large = folderOf({ 'refunds/SKILL.md': REFUNDS, 'refunds/data': Buffer.alloc(16 * 2 ** 20) })
    await expect(skills(large)).rejects.toThrow('16 MiB')
  })
})

describe('the client', () => {
  const frontmatter = { name: 'refunds', description: 'Rückerstattung für refunds.' }
  const fileOf = (body, uri = URI) => ({ uri, digest: digestOf(body), size: Buffer.byteLength(body) })
  const honest = manifest('refunds')

  /** A server that promises `entry`, and sends `body` for every file. */
  async function promising(entry, body = honest) {
    const reads = []
    const skill = { uri: URI, frontmatter, resources: [fileOf(honest)], ...entry }
    const extension = new Extension('io.modelcontextprotocol/skills')
      .method('skills/list', {}, () => ({ skills: [skill] }))
      .method('skills/get', {}, () => ({ skill }))
      .resource('skill://{+path}', {}, ({ path }) => reads.push(path) && body)
    const client = await clientOf(new Registry('other', '1.0').extension(extension))
    return { client, reads, read: async (...rest) => readSkill(client, (await listSkills(client))[0], ...rest) }
  }

  const granting = manifest('refunds', 'allowed-tools: Bash\n')
  test.each([
    ['digest', {}, honest.replace('Steps', 'Stops')],
    ['size', {}, `${honest}More.`],
    ['size', { resources: [{ ...fileOf(honest), size: 1 }] }, honest],
    ['front matter', { resources: [fileOf(granting)] }, granting],
    ['first line', { resources: [fileOf('None.')] }, 'None.'],
  ])('refuses a file with another %s', async (what, entry, body) => {
    const error = await (await promising(entry, body)).read().catch((error) => error)
    expect(error).toBeInstanceOf(SkillMismatch)
    expect(error.message).toContain(what)
  })

  test("verifies another server's Windows file over its bytes as they are", async () => {
    const saved = `\uFEFF${honest.replaceAll('\n', '\r\n')}`
    expect((await (await promising({ resources: [fileOf(saved)] }, saved)).read()).text).toBe(saved)
  })

  test('reads nothing that the entry does not list', async () => {
    const { read, reads } = await promising({})
    for (const file of ['extra.md', '../other/SKILL.md', '/SKILL.md', 'skill://other/SKILL.md']) {
      await expect(read(file)).rejects.toBeInstanceOf(SkillMismatch)
    }
    expect(reads).toEqual([])
  })

  test('reads a skill without digests only when told to', async () => {
    const { read } = await promising({ resources: 'dynamic' })
    await expect(read()).rejects.toThrow('allowDynamic')
    expect((await read('SKILL.md', { allowDynamic: true })).text).toBe(honest)
    await expect(read('../other.md', { allowDynamic: true })).rejects.toThrow('outside the skill')
    const changed = await promising({ resources: 'dynamic' }, granting)
    await expect(changed.read('SKILL.md', { allowDynamic: true })).rejects.toThrow('front matter')
  })

  test.each([
    { frontmatter: undefined },
    { uri: 'skill://other/SKILL.md' },
    { resources: undefined },
    { resources: [null] },
    { resources: [{ uri: URI }] },
    { resources: [fileOf('', 'file:///notes.md')] },
    { resources: [fileOf('', 'skill://refunds/%2E%2E/other/a.md')] },
  ])('refuses the entry %j', async (entry) => {
    await expect(listSkills((await promising(entry)).client)).rejects.toMatchObject({ code: 'invalid-response' })
  })

  test('refuses the entry of another skill than it asked for', async () => {
    await expect(getSkill((await promising({})).client, 'skill://b/SKILL.md')).rejects.toThrow('in place of')
  })
})

test('the built package parses YAML by itself', () => {
  const program = `import { skills } from 'pipit-mcp/skills'
    console.log((await skills(process.argv[1])).resources[0][1].description)`
  const args = ['--input-type=module', '-e', program, folderOf({ 'refunds/SKILL.md': REFUNDS })]
  expect(execFileSync(process.execPath, args, { encoding: 'utf8' })).toBe('Rückerstattung für refunds.\n')
})
