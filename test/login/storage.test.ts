import { readFileSync } from 'node:fs'
import { MemorySessionStore } from 'pipit-mcp'
import { github } from 'pipit-mcp/login'
import { openPostgres } from 'pipit-mcp/postgres'
import { openRedis } from 'pipit-mcp/redis'
import { openSqlite } from 'pipit-mcp/sqlite'
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest'
import { KINDS, lacking, startDatabase } from '../support/databases.ts'
import { APP } from './mock-providers.ts'
import { recordingStore, SECRET, startSite } from './site.ts'

const OPEN = { sqlite: openSqlite, redis: openRedis, postgres: openPostgres }
const DAY = 86_400_000

afterEach(() => vi.useRealTimers())

describe.each(KINDS.filter((kind) => !lacking(kind)))('three workers on %s', (kind) => {
  let database
  beforeAll(async () => {
    database = await startDatabase(kind)
  })
  afterAll(() => database?.remove())

  /** Each worker has its own connection, login and registry, and each request goes to the next worker. */
  async function workers(options) {
    const backends = await Promise.all([1, 2, 3].map(() => OPEN[kind](database.target)))
    const close = () => Promise.all(backends.splice(0).map((backend) => backend.close()))
    onTestFinished(close)
    return { close, site: await startSite({ stores: backends.map(({ sessionStore }) => sessionStore), ...options }) }
  }
  const onEach = (ask) => Promise.all([1, 2, 3].map(async () => (await ask()).status))

  test('sign in, refresh and revoke with every step on another one', async () => {
    const { site } = await workers()
    const tokens = await site.refresh(await site.signIn())
    expect(await onEach(() => site.call(tokens))).toEqual([200, 200, 200])
    await site.auth.revoke('583231')
    expect(await onEach(() => site.call(tokens))).toEqual([401, 401, 401])
  })

  test('redeem a code once when all are asked at once', async () => {
    const { site } = await workers()
    const { client_id } = await site.register()
    const { code } = await site.authorize(client_id)
    expect((await onEach(() => site.redeem(client_id, code))).sort()).toEqual([200, 400, 400])
  })

  test("never spend the provider's refresh token twice", async () => {
    const { site } = await workers()
    const tokens = await site.signIn()
    const spent = []
    site.mock.intercept = ({ form }) => void (form.refresh_token && spent.push(form.refresh_token))
    expect(await onEach(() => site.refresh(tokens))).toEqual([200, 200, 200])
    expect([...new Set(spent)]).toEqual(spent)
  })

  test('sign nobody out when they are all restarted', async () => {
    const before = await workers()
    const tokens = await before.site.signIn()
    await before.close()
    const { site } = await workers({ mock: before.site.mock })
    expect(site.mock.accessTokens).toContain((await site.call(tokens, 'token')).text)
    expect([(await site.refresh(tokens)).status, (await site.signIn({}, tokens.client_id)).status]).toEqual([200, 200])
  })
})

test('the store holds no token, code or secret that could be used', async () => {
  const store = recordingStore()
  const site = await startSite({ stores: [store] })
  const { client_id, client_secret } = await site.register({ token_endpoint_auth_method: 'client_secret_post' })
  const { code } = await site.authorize(client_id)
  const { access_token, refresh_token } = await site.redeem(client_id, code, { client_secret })
  const stored = JSON.stringify([...store.written])
  for (const secret of [
    client_secret,
    code,
    access_token,
    refresh_token,
    ...site.mock.accessTokens,
    ...site.mock.refreshTokens,
  ]) {
    expect(stored).not.toContain(secret.slice(-20))
  }
})

test('a registration that nobody uses expires, and one that was used stays', async () => {
  const store = recordingStore()
  const create = vi.spyOn(store, 'create')
  const site = await startSite({ stores: [store] })
  await site.signIn()
  const lifetimeOf = (kind) => create.mock.calls.find(([key]) => key.startsWith(`login:${kind}:`))[2]
  expect([lifetimeOf('registration'), lifetimeOf('client')]).toEqual([DAY, 365 * DAY])
})

test('a flood of registrations and consents evicts no grant and no used client, and stops no sign-in', async () => {
  const site = await startSite({ stores: [new MemorySessionStore({ maxRecords: 100 })] })
  const tokens = await site.signIn()
  const first = await site.register()
  for (let count = 0; count < 150; count++) {
    const browser = site.browser()
    await browser.answer(await browser.request(site.authorizeUrl((await site.register()).client_id)))
  }
  expect((await site.browser().request(site.authorizeUrl(first.client_id))).status).toBe(400)
  expect((await site.call(await site.refresh(tokens))).status).toBe(200)
  expect([(await site.signIn({}, tokens.client_id)).status, (await site.signIn()).status]).toEqual([200, 200])
})

test("a person's hundred and first sign-in ends the one that they have used least lately", async () => {
  const site = await startSite()
  const [kept, idle] = [await site.signIn(), await site.signIn()]
  for (let count = 2; count < 100; count++) await site.signIn({}, kept.client_id)
  await site.refresh(kept)
  await site.signIn()
  expect([(await site.refresh(kept)).status, (await site.refresh(idle)).status]).toEqual([200, 400])
  expect(await site.auth.revoke('583231')).toBe(100)
})

test('a new secret signs nobody out, and the old one can go once they have refreshed', async () => {
  const NEXT = 'the next secret, which is also only for tests'
  const stores = [new MemorySessionStore()]
  const old = await startSite({ stores })
  const [active, idle] = [await old.signIn(), await old.signIn()]
  const both = await startSite({ stores, mock: old.mock, secret: [NEXT, `${SECRET}\n`] })
  expect((await both.call(idle, 'token')).text).toContain('provider-access')
  const renewed = await both.refresh(active)
  const next = await startSite({ stores, mock: old.mock, secret: [NEXT, undefined] })
  expect([(await next.call(renewed)).status, (await next.refresh(renewed)).status]).toEqual([200, 200])
  expect([(await next.call(idle)).status, (await next.refresh(idle)).status]).toEqual([401, 400])
})

test('a store that is down is an outage, and ends no sign-in', async () => {
  const store = recordingStore()
  const site = await startSite({ stores: [store] })
  const tokens = await site.signIn()
  const get = vi.spyOn(store, 'get').mockRejectedValue(new Error('The database is down.'))
  expect([(await site.call(tokens)).status, (await site.refresh(tokens)).status]).toEqual([503, 503])
  get.mockRestore()
  expect((await site.refresh(tokens)).status).toBe(200)
})

test('a store that fails just after the provider has rotated its token loses nothing', async () => {
  const store = recordingStore()
  const site = await startSite({ stores: [store] })
  const tokens = await site.signIn()
  vi.spyOn(store, 'compareAndSet').mockRejectedValueOnce(new Error('The database is restarting.'))
  expect((await site.refresh(await site.refresh(tokens))).status).toBe(200)
})

describe('records of format 1', () => {
  const { writtenAt, tokens, records } = JSON.parse(readFileSync(new URL('format-1.json', import.meta.url), 'utf8'))

  async function siteWith(format) {
    vi.setSystemTime(writtenAt)
    const store = new MemorySessionStore()
    for (const [key, record] of records) store.create(key, { ...record, format }, DAY)
    const fetch = async (url) =>
      Response.json(url.endsWith('access_token') ? { access_token: 'renewed' } : { id: 583231 })
    return startSite({ stores: [store], provider: github({ ...APP, fetch }) })
  }

  test('stay usable', async () => {
    const site = await siteWith(1)
    expect((await site.call(tokens, 'token')).text).toBe('provider-access')
    expect((await site.call(await site.refresh(tokens), 'token')).text).toBe('renewed')
    expect(await site.auth.revoke('583231')).toBe(1)
  })

  test('are told from later ones, which are left alone', async () => {
    const site = await siteWith(2)
    expect([(await site.call(tokens)).status, (await site.refresh(tokens)).status]).toEqual([503, 503])
    expect(site.errors[0].message).toContain('Upgrade this worker')
  })
})
