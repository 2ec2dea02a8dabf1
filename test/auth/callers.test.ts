// What keeps one caller, and one tenant, apart from another.
import { fetchHandler, MemorySessionStore, Registry, rateLimit } from 'pipit-mcp'
import { anonymous, bearer } from 'pipit-mcp/auth'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { callerOf, MODERN, streamOf } from './wire.ts'

const LEGACY = '2025-11-25'
const ERAS = [MODERN, LEGACY]

/** A token is its principal, written as a query string. */
function verify(token) {
  const { subject, issuer, expiresAt, ...claims } = Object.fromEntries(new URLSearchParams(token))
  return { subject, issuer, claims, scopes: ['read'], expiresAt: expiresAt && Number(expiresAt) }
}
const ADA = 'subject=ada&tenant=acme'
const STRANGERS = [
  ['another subject', 'subject=bo&tenant=acme'],
  ['the same subject at another issuer', `${ADA}&issuer=other`],
  ['the same subject in another tenant', 'subject=ada&tenant=globex'],
  ['an anonymous caller', undefined],
]

function setUp(options = { namespace: ({ claims }) => claims.tenant }) {
  const booked = []
  const registry = new Registry('callers', '1', options)
    .tool('token', {}, (_input, ex) => ex.principal?.claims.serial ?? 'first')
    .tool('book', {}, async (_input, ex) => {
      await ex.ask('confirm', { message: 'Book?' })
      booked.push(`${ex.principal?.subject} ${ex.principal?.claims.serial}`)
      return 'booked'
    })
    .tool('new-handle', {}, async (_input, ex) => (await ex.handles.create()).id)
    .tool('open-handle', { input: { type: 'object' } }, async ({ id }, ex) => (await ex.handles.open(id)).id)
    .tool('touch', {}, (_input, ex) => ex.notify.resourceUpdated('doc://own').then(() => 'done'))
    .resource('doc://{name}', {}, () => 'text')
  const handle = fetchHandler(registry, { auth: [bearer({ verify }), anonymous()], drainMs: 0 })
  onTestFinished(() => handle.close())
  return { registry, handle, booked, as: (token, revision = MODERN) => callerOf(handle, revision, token) }
}

describe.each(STRANGERS)('%s', (_name, token) => {
  test('cannot use, watch or end a session, which goes on under a refreshed token', async () => {
    const { as } = setUp()
    const [ada, stranger] = [await as(ADA, LEGACY), await as(token, LEGACY)]
    stranger.session = crypto.randomUUID()
    const unknown = await stranger.send('tools/list')
    stranger.session = ada.session
    expect(await stranger.send('tools/list')).toEqual({ ...unknown, status: 404 })
    for (const method of ['GET', 'DELETE']) expect((await stranger.fetch(method)).status).toBe(404)
    ada.token += '&serial=second'
    expect(await ada.call('token')).toBe('second')
  })

  test('cannot post to an HTTP+SSE session', async () => {
    const { handle } = setUp()
    const headersOf = (token) => ({
      'content-type': 'application/json',
      accept: 'text/event-stream',
      ...(token && { authorization: `Bearer ${token}` }),
    })
    const stream = streamOf(await handle(new Request('http://localhost/mcp', { headers: headersOf(ADA) })))
    await stream.until('mcpSessionId=')
    const url = new URL(/^data: ?(\S+)/m.exec(stream.text)[1], 'http://localhost')
    const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'ping' })
    const post = async (token) =>
      (await handle(new Request(url, { method: 'POST', headers: headersOf(token), body }))).status
    expect([await post(token), await post(ADA)]).toEqual([404, 202])
  })

  test('cannot answer with a request state or replay its result, and does not spoil it', async () => {
    const { as, booked } = setUp()
    const [ada, stranger] = [await as(ADA), await as(token)]
    const { requestState } = (await ada.send('tools/call', { name: 'book' })).result
    const retry = { name: 'book', requestState, inputResponses: { confirm: { action: 'accept', content: {} } } }
    const unknown = await stranger.send('tools/call', { ...retry, requestState: crypto.randomUUID() })
    expect(unknown.error.code).toBe(-32602)
    expect(await stranger.send('tools/call', retry)).toEqual(unknown)
    ada.token += '&serial=second'
    expect((await ada.send('tools/call', retry)).result.content[0].text).toBe('booked')
    expect(await stranger.send('tools/call', retry)).toEqual(unknown)
    expect(booked).toEqual(['ada second'])
  })

  test("cannot answer a legacy question, or resume the call's stream", async () => {
    const { as, booked } = setUp()
    const [ada, stranger] = [await as(ADA, LEGACY), await as(token, LEGACY)]
    const stream = streamOf(await ada.post('tools/call', { name: 'book' }))
    const [{ id }] = await stream.until('elicitation/create')
    const answer = { jsonrpc: '2.0', id, result: { action: 'accept', content: {} } }
    const resume = { 'last-event-id': /^id: ?(\S+)/m.exec(stream.text)[1] }
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] })
    onTestFinished(() => void vi.useRealTimers())
    for (const session of [stranger.session, ada.session]) {
      stranger.session = session
      await stranger.fetch('POST', {}, answer)
      const resumed = stranger.fetch('GET', resume)
      await vi.advanceTimersByTimeAsync(5000)
      expect(await (await resumed).text()).not.toContain('Book?')
    }
    expect(booked).toEqual([])
    await ada.fetch('POST', {}, answer)
    await stream.until('booked')
    expect(booked).toHaveLength(1)
  })

  test('cannot open a handle', async () => {
    const { as } = setUp()
    const id = await (await as(ADA)).call('new-handle')
    expect(await (await as(token)).call('open-handle', { id })).toContain('unknown')
    expect(await (await as(`${ADA}&serial=second`)).call('open-handle', { id })).toBe(id)
  })
})

test('no token is written to the session store', async () => {
  const sessionStore = new MemorySessionStore()
  const writes = [vi.spyOn(sessionStore, 'create'), vi.spyOn(sessionStore, 'compareAndSet')]
  const { as } = setUp({ sessionStore })
  await as(`${ADA}&secret=Zq8wK`, LEGACY)
  await (await as(`${ADA}&secret=Zq8wK`)).send('tools/call', { name: 'book' })
  expect(writes[0]).toHaveBeenCalledTimes(2)
  expect(JSON.stringify(writes.map(({ mock }) => mock.calls))).not.toContain('Zq8wK')
})

describe.each(ERAS)('on %s', (revision) => {
  test('a notification reaches one tenant, or all', async () => {
    const { as, registry } = setUp()
    const uris = ['doc://acme', 'doc://own', 'doc://nobody', 'doc://all']
    const callers = await Promise.all(
      [ADA, 'subject=bo&tenant=acme', 'subject=ada&tenant=globex', undefined].map((token) => as(token, revision)),
    )
    const streams = await Promise.all(callers.map((caller) => caller.listen(uris)))
    await registry.notify.resourceUpdated('doc://acme', { namespace: 'acme' })
    await callers[2].call('touch')
    await registry.notify.resourceUpdated('doc://nobody', { namespace: 'initech' })
    await registry.notify.resourceUpdated('doc://all')
    const heard = async (stream) => (await stream.until('"uri":"doc://all"')).flatMap(({ params }) => params.uri ?? [])
    expect(await Promise.all(streams.map(heard))).toEqual([
      ['doc://acme', 'doc://all'],
      ['doc://acme', 'doc://all'],
      ['doc://own', 'doc://all'],
      ['doc://all'],
    ])
  })

  test('a stream ends when its token expires, and no other with it', async () => {
    vi.useFakeTimers({ toFake: ['Date', 'setTimeout', 'clearTimeout'] })
    onTestFinished(() => void vi.useRealTimers())
    const { as, registry } = setUp()
    const uris = ['doc://before', 'doc://after']
    const [brief, lasting] = await Promise.all(
      [60_000, 120_000].map((ms) => as(`${ADA}&expiresAt=${Date.now() + ms}`, revision)),
    )
    const streams = [await brief.listen(uris), await lasting.listen(uris)]
    await vi.advanceTimersByTimeAsync(59_999)
    await registry.notify.resourceUpdated('doc://before')
    await vi.advanceTimersByTimeAsync(1)
    await registry.notify.resourceUpdated('doc://after')
    const updates = (messages) => messages.flatMap(({ params }) => params?.uri ?? [])
    expect(updates(await streams[0].until())).toEqual(['doc://before'])
    expect(updates(await streams[1].until('"uri":"doc://after"'))).toEqual(uris)
    expect((await brief.send('tools/list')).status).toBe(401)
    brief.token = ADA
    expect((await brief.send('tools/list')).status).toBe(200)
  })

  test("rateLimit counts a principal's calls across tokens and sessions, and nobody else's", async () => {
    const { as, registry } = setUp()
    const key = ({ method }, ex) => (method === 'tools/call' ? ex.rateKey : undefined)
    registry.use(rateLimit({ limit: 2, perMs: 3_600_000, key }))
    const callAs = async (token) => (await as(token, revision)).send('tools/call', { name: 'token' })
    const answers = [await callAs(ADA), await callAs(`${ADA}&serial=2`), await callAs(`${ADA}&serial=3`)]
    expect(answers.map(({ status }) => status)).toEqual([200, 200, 429])
    expect(Number(answers[2].headers['retry-after'])).toBeGreaterThan(0)
    for (const [, token] of STRANGERS) expect((await callAs(token)).status).toBe(200)
  })
})

describe('where public caching is asked for', () => {
  const cache = { ttlMs: 1000, scope: 'public' }
  const onlyAda = (principal) => principal?.subject === 'ada'
  const read = ['resources/read', { uri: 'x://a' }]
  async function scopeOf(declare, [method, params], options = {}, token = ADA) {
    const { as, registry } = setUp({ cache, ...options })
    declare(registry)
    return (await (await as(token)).send(method, params)).result.cacheScope
  }
  const plain = (registry) => registry.resource('x://a', { cache }, () => 'same')

  test('what is the same for all is public', async () => {
    expect([await scopeOf(plain, read), await scopeOf(plain, ['tools/list'])]).toEqual(['public', 'public'])
  })

  test.each([
    ['visible', (registry) => registry.resource('x://a', { cache, visible: onlyAda }, () => '')],
    ['scopes', (registry) => registry.resource('x://a', { cache, scopes: ['read'] }, () => '')],
    [
      'a handler that reads the principal',
      (registry) => registry.resource('x://a', { cache }, async (_input, ex) => ex.principal.subject),
    ],
    ['middleware that reads it', (registry) => plain(registry).use((_request, ex, next) => ex.principal && next())],
    ['a context made from it', plain, { context: (ex) => ex.principal }],
    ['tenants', plain, { namespace: ({ claims }) => claims.tenant }],
    [
      "a template behind another caller's item",
      (registry) =>
        registry.resource('x://a', { visible: () => false }, () => '').resource('x://{v}', { cache }, () => ''),
    ],
  ])('a read is private with %s', async (_name, declare, options) => {
    expect(await scopeOf(declare, read, options)).toBe('private')
  })

  test.each([ADA, 'subject=bo'])('a list with a selective item is private, for %s', async (token) => {
    const declare = (registry) => registry.tool('secret', { visible: onlyAda }, () => '')
    expect(await scopeOf(declare, ['tools/list'], {}, token)).toBe('private')
  })
})
