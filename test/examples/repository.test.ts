import { execFileSync } from 'node:child_process'
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { connect } from 'pipit-mcp/testing'
import { afterAll, expect, test } from 'vitest'
import { repositoryAssistant } from '../../examples/repository/assistant.js'

const scratch = mkdtempSync(join(tmpdir(), 'pipit-repository-'))
afterAll(() => rmSync(scratch, { recursive: true }))

const folder = join(scratch, 'checkout')
const IDENTITY = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', '-c', 'commit.gpgSign=false']
const git = (...args) => String(execFileSync('git', [...IDENTITY, '-C', folder, ...args])).trim()

function commit(message, files) {
  for (const [path, contents] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true })
    writeFileSync(join(folder, path), contents)
  }
  git('add', '--all')
  git('commit', '--quiet', '--message', message)
  return git('rev-parse', '--short=12', 'HEAD')
}

mkdirSync(folder)
git('init', '--quiet', '--initial-branch=main')
commit('Start', { 'README.md': 'Hello', 'src/café menu.js': 'soup', '--all': 'dashes', '[R]EADME.md': 'brackets' })
const renew = commit('Renew a session under load', { 'README.md': 'Hello again', 'logo.bin': Buffer.from([0xff, 0]) })
git('switch', '--quiet', '--create', 'feature/login-page')
commit('Add the login page', { 'src/login.js': 'form' })
git('switch', '--quiet', 'main')

const client = await connect(await repositoryAssistant(join(folder, 'src')))
afterAll(() => client.close())
const call = async (name, args) => (await client.callTool(name, args)).content[0].text
const suggest = async (tool, argument, text, filled) =>
  (await client.callTool('suggest_values', { tool, argument, text, filled })).structuredContent.values
const valuesOf = async (...args) => (await suggest(...args)).map(({ value }) => value)

test('a commit is found by its message, and shown by its title or either hash', async () => {
  expect(await suggest('show_commit', 'commit', 'session renew')).toMatchObject([
    { value: renew, title: 'Renew a session under load' },
  ])
  for (const commit of [renew, git('rev-parse', renew), 'renew a session under load']) {
    expect(await call('show_commit', { commit })).toContain('+Hello again')
  }
  expect(await valuesOf('show_commit', 'paths', '', { commit: renew })).toEqual(['README.md', 'logo.bin'])
  expect(await call('show_commit', { commit: renew, paths: ['logo.bin'] })).not.toContain('Hello')
})

test('the files on offer are those of the chosen branch', async () => {
  expect(await valuesOf('read_file', 'branch', 'feat/log')).toEqual(['feature/login-page'])
  expect(await valuesOf('read_file', 'path', 'src/login')).toEqual([])
  expect(await valuesOf('read_file', 'path', 'src/login', { branch: 'feature/login-page' })).toEqual(['src/login.js'])
  expect(await call('read_file', { path: 'src/cafe menu.js' })).toBe('soup')
  expect(await call('read_file', { path: 'logo.bin' })).toBe('logo.bin is a binary file of 2 bytes.')
  expect((await client.readResource('git://branches/feature%2Flogin-page/src/login.js')).contents[0].text).toBe('form')
})

test('a branch is reviewed against its base', async () => {
  const { messages } = await client.getPrompt('review_branch', { branch: 'feature/login-page', base: 'main' })
  expect(messages[0].content.text).toMatch(/src\/login\.js.*\+form/s)
})

test("a caller's text is never an option or a pattern to git", async () => {
  const written = join(scratch, 'written')
  const option = `--output=${written}`
  expect(await call('history', { branch: option })).toContain('is not one of the values on offer')
  expect(await valuesOf('show_commit', 'paths', '', { commit: option })).toEqual([])
  expect(await valuesOf('read_file', 'path', '', { branch: option })).toEqual([])
  expect(existsSync(written)).toBe(false)
  expect(await call('read_file', { path: '--all' })).toBe('dashes')
  expect(await call('history', { path: '[R]EADME.md' })).toMatch(/^\w+ [\d-]+ Test: Start\n$/)
})

test('a checkout with no commits offers nothing', async () => {
  execFileSync('git', ['init', '--quiet', join(scratch, 'empty')])
  await using empty = await connect(await repositoryAssistant(join(scratch, 'empty')))
  for (const [tool, name] of [
    ['show_commit', 'commit'],
    ['history', 'branch'],
    ['history', 'path'],
  ]) {
    expect((await empty.complete({ type: 'ref/tool', name: tool }, { name, value: '' })).completion.values).toEqual([])
  }
})
