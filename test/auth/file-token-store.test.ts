import { fork } from 'node:child_process'
import { once } from 'node:events'
import {
  copyFileSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { inspect } from 'node:util'
import { fileTokenStore } from 'pipit-mcp/auth'
import { afterEach, beforeEach, expect, test, vi } from 'vitest'
import { fakeNetwork, ISSUER } from './fake-network.ts'

let folder: string
let file: string
beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), 'pipit-tokens-'))
  file = join(folder, 'tokens.json')
})
afterEach(() => {
  rmSync(folder, { recursive: true })
  vi.unstubAllEnvs()
})

const start = (...args) => fork(new URL('store-user.js', import.meta.url), [file, ...args], { execArgv: [] })
const mode = (path) => statSync(path).mode & 0o777

test('the default file, and the folder made for it, are for their owner alone', async () => {
  vi.stubEnv('XDG_STATE_HOME', folder)
  const store = fileTokenStore()
  expect(await store.get('a')).toBeUndefined()
  await store.set('a', { accessToken: 'one' })
  const made = join(folder, 'pipit-mcp/tokens.json')
  expect([mode(made), mode(dirname(made))]).toEqual([0o600, 0o700])
  await store.set('a', undefined)
  expect(readFileSync(made, 'utf8')).toBe('{}\n')
})

test.each(['', '\uFEFF{}\r\n'])('a file that others could read, holding %j, is closed to them', async (text) => {
  writeFileSync(file, text, { mode: 0o644 })
  await fileTokenStore(file).set('a', { accessToken: 'one' })
  expect(mode(file)).toBe(0o600)
})

test('a link to the file stays a link', async () => {
  writeFileSync(file, '{}')
  symlinkSync(file, join(folder, 'link.json'))
  await fileTokenStore(join(folder, 'link.json')).set('a', { accessToken: 'one' })
  expect(await fileTokenStore(file).get('a')).toEqual({ accessToken: 'one' })
})

test.each(['{"a": {"accessToken": Zq8wK', '{"name": "Zq8wK"}'])(
  'the file %s is named, not quoted, and left alone',
  async (text) => {
    writeFileSync(file, text)
    const error = await fileTokenStore(file)
      .set('b', { accessToken: 'two' })
      .catch((error) => error)
    expect(error.message).toContain(file)
    expect(inspect(error)).not.toContain('Zq8wK')
    expect(readFileSync(file, 'utf8')).toBe(text)
  },
)

async function countInFiveProcesses() {
  const exits = Promise.all(['a', 'b', 'c', 'd', 'e'].map((name) => once(start('count', name), 'exit')))
  let running = true
  exits.then(() => (running = false))
  const store = fileTokenStore(file)
  // A half-written file would make this throw.
  while (running) await store.get('count').then(() => new Promise((resolve) => setTimeout(resolve, 2)))
  expect((await exits).map(([code]) => code)).toEqual([0, 0, 0, 0, 0])
  expect(await store.get('count')).toEqual({ accessToken: '50' })
  expect(Object.keys(JSON.parse(readFileSync(file, 'utf8')))).toHaveLength(51)
  expect(readdirSync(folder)).toEqual(['tokens.json'])
}

test('five processes lose no write, and leave nothing behind', countInFiveProcesses)

test("a live holder's lock is respected, and a killed one's is taken over", async () => {
  const holder = start('hold')
  const store = fileTokenStore(file)
  try {
    await once(holder, 'message')
    await expect(store.lock('count', async () => 'in', AbortSignal.timeout(100))).rejects.toThrow()
    expect(await store.lock('another server', async () => 'in')).toBe('in')
  } finally {
    holder.kill('SIGKILL')
  }
  await once(holder, 'exit')
  const aMinuteAgo = new Date(Date.now() - 60_000)
  for (const left of readdirSync(folder, { recursive: true })) utimesSync(join(folder, left), aMinuteAgo, aMinuteAgo)
  await countInFiveProcesses()
})

test.each([
  [{}, 'access-2-Zq8wK', 'refresh-2-Xv3pL'],
  [{ clientId: 'app', issuer: ISSUER }, 'access-3-Zq8wK', 'refresh-3-Xv3pL'],
])('a file that 0.1.0 wrote for %j is used and refreshed, with no sign-in', async (options, access, refresh) => {
  copyFileSync(new URL('tokens-0.1.0.json', import.meta.url), file)
  const net = fakeNetwork()
  net.accessTokens.set(access, { subject: 'ada', scopes: ['read'] })
  net.refreshTokens.set(refresh, 'read')
  const client = net.client(net.oauth({ ...options, store: fileTokenStore(file) }))
  await client.callTool('read')
  net.accessTokens.clear()
  await client.callTool('read')
  expect(new Set(net.grants())).toEqual(new Set(['refresh_token']))
  expect(Object.keys(JSON.parse(readFileSync(file, 'utf8')))).toHaveLength(2)
})

test('what 0.1.0 stored for a client secret with no issuer is used once that issuer, and no other, is named', async () => {
  const written = JSON.parse(readFileSync(new URL('tokens-0.1.0.json', import.meta.url), 'utf8'))
  const key = 'https://h.example/mcp app'
  const client = { clientId: 'app', authMethod: 'client_secret_basic' }
  writeFileSync(file, JSON.stringify({ [key]: { ...written[`${key} ${ISSUER}`], client } }))
  const net = fakeNetwork()
  net.refreshTokens.set('refresh-3-Xv3pL', 'read')
  const authAt = (issuer) => net.oauth({ clientId: 'app', clientSecret: 'secret', issuer, store: fileTokenStore(file) })

  await expect(net.client(authAt('https://other.example')).callTool('read')).rejects.toThrow('belongs to')
  expect(JSON.stringify(net.requests)).not.toMatch(/Zq8wK|Xv3pL/)

  await net.client(authAt(ISSUER)).callTool('read')
  net.accessTokens.clear()
  await net.client(authAt(ISSUER)).callTool('read')
  expect(new Set(net.grants())).toEqual(new Set(['refresh_token']))
  await authAt(ISSUER).forget('https://h.example/mcp')
  expect(readFileSync(file, 'utf8')).toBe('{}\n')
})
