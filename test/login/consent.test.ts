import { afterEach, describe, expect, test, vi } from 'vitest'
import { BACK, ORIGIN, startSite } from './site.ts'

afterEach(() => vi.useRealTimers())

async function atConsent(fields, registration) {
  const site = await startSite()
  const { client_id } = await site.register(registration)
  const browser = site.browser()
  const url = site.authorizeUrl(client_id, fields)
  return { site, client_id, browser, url, page: await browser.request(url) }
}

describe('consent', () => {
  test('comes before the provider, every time and for each client', async () => {
    const { site, browser, page, url } = await atConsent()
    expect([page.status, site.mock.requests]).toEqual([200, []])
    await browser.finish(page)
    for (const next of [url, site.authorizeUrl((await site.register()).client_id)]) {
      expect(await browser.request(next)).toMatchObject({ status: 200, location: null })
    }
  })

  test('that is denied goes back to the client, and not to the provider', async () => {
    const { browser, page } = await atConsent()
    const { location } = await browser.answer(page, 'deny')
    expect(location.origin + location.pathname).toBe(BACK)
    expect(Object.fromEntries(location.searchParams)).toMatchObject({
      error: 'access_denied',
      state: 'the state',
      iss: ORIGIN,
    })
  })

  test('counts only from the browser that was asked', async () => {
    const { site, page, url } = await atConsent()
    const other = site.browser()
    expect(await other.answer(page)).toMatchObject({ status: 403, location: null })
    await other.request(url)
    expect(await other.answer(page)).toMatchObject({ status: 403, location: null })
  })

  test.each([{ origin: 'https://blog.notes.example' }, { origin: 'null' }, { 'sec-fetch-site': 'same-site' }])(
    'does not count from a form that is sent with %j',
    async (headers) => {
      const { browser, page } = await atConsent()
      expect((await browser.answer(page, 'allow', headers)).status).toBe(403)
    },
  )

  test('cannot be changed, or given late', async () => {
    const { browser, page } = await atConsent()
    const changed = { text: page.text.replace(/(name="request" value="[^"]+).{30}"/, `$1${'A'.repeat(30)}"`) }
    expect((await browser.answer(changed)).status).toBe(400)
    vi.setSystemTime(Date.now() + 16 * 60_000)
    expect((await browser.answer(page)).text).toContain('expired')
  })
})

describe('the return from the provider', () => {
  test('counts only in the browser that consented, and only once', async () => {
    const { site, browser, page } = await atConsent()
    const other = site.browser()
    const callback = (await other.request((await browser.answer(page)).location)).location
    expect(await other.request(callback)).toMatchObject({ status: 403, location: null })
    expect(site.mock.requests).not.toContain('/login/oauth/access_token')
    expect((await browser.request(callback)).location.searchParams.has('code')).toBe(true)
    expect(await browser.request(callback)).toMatchObject({ status: 400, location: null })
  })

  test('works for two tabs that were opened at once, and finish in the other order', async () => {
    const site = await startSite()
    const { client_id } = await site.register()
    const browser = site.browser()
    const tabs = await Promise.all(
      ['one', 'two'].map((state) => browser.request(site.authorizeUrl(client_id, { state }))),
    )
    const answers = [await browser.finish(tabs[1]), await browser.finish(tabs[0])].map(
      ({ location }) => location.searchParams,
    )
    expect(answers.map((answer) => answer.get('state'))).toEqual(['two', 'one'])
    for (const answer of answers) expect((await site.redeem(client_id, answer.get('code'))).status).toBe(200)
  })
})

describe('the page', () => {
  test("escapes the client's text, and shows where access goes", async () => {
    const client_name = '<img src=x onerror=alert(1)>"\u202Eevil'
    const { page } = await atConsent({ scope: '<b>read</b>' }, { client_name })
    expect(page.text).not.toMatch(/<img|<b>|\u202E|<script/)
    expect(page.text).toContain('<strong>host.example</strong>')
  })

  test('cannot be framed or kept, and sets a cookie that only this host can', async () => {
    const { headers } = (await atConsent()).page
    expect(headers.get('content-security-policy')).toMatch(/default-src 'none'.*frame-ancestors 'none'/)
    expect([headers.get('x-frame-options'), headers.get('cache-control')]).toEqual(['DENY', 'no-store'])
    expect(headers.get('set-cookie')).toMatch(/^__Host-.*; Path=\/;.*HttpOnly; SameSite=Lax; Secure$/)
  })

  test('for an error escapes what it quotes', async () => {
    const { page } = await atConsent({ redirect_uri: 'https://x.example/<script>' })
    expect(page.status).toBe(400)
    expect(page.text).not.toContain('<script>')
  })
})

describe('a redirect address', () => {
  test.each([
    `${BACK}/`,
    `${BACK}/more`,
    `${BACK}?next=x`,
    `${BACK}#x`,
    'https://host.example:444/back',
    'https://HOST.example/back',
    'https://host.example/x/../back',
    'https://host.example.evil.example/back',
    'http://localhost:5000/cb',
    'http://127.0.0.1:5000/other',
    'http://127.0.0.1:5000@evil.example/cb',
    'http://127.0.0.1.evil.example/cb',
    'http://127.0.0.1:99999/cb',
  ])('of %s gets a page, and no redirect even for an error', async (redirect_uri) => {
    const { page } = await atConsent(
      { redirect_uri, response_type: 'token' },
      { redirect_uris: [BACK, 'http://127.0.0.1/cb'] },
    )
    expect(page).toMatchObject({ status: 400, location: null })
  })

  test('of an unknown client gets no redirect', async () => {
    const site = await startSite()
    for (const id of ['unknown', 'A'.repeat(22), undefined]) {
      expect(await site.browser().request(site.authorizeUrl(id))).toMatchObject({ status: 400, location: null })
    }
  })

  test.each([
    'javascript:alert(1)',
    'JavaScript://host.example/%0aalert(1)',
    ' javascript:alert(1)',
    'data:text/html,x',
    'file:///x',
    'http://host.example/back',
    'https://host.example/a/../back',
    'https://host.example/a/%2E%2e/back',
    'https://host.example/./back',
    'https://host.example\\@evil.example/',
    'https://user@host.example/',
    'https:host.example/back',
    `${BACK}#x`,
    '/back',
    7,
  ])('of %j cannot be registered', async (uri) => {
    const site = await startSite()
    expect(await site.register({ redirect_uris: [BACK, uri] })).toMatchObject({
      status: 400,
      error: 'invalid_redirect_uri',
    })
  })

  test('keeps its own query', async () => {
    const site = await startSite()
    const redirect_uri = `${BACK}?tenant=a%20b`
    const { client_id } = await site.register({ redirect_uris: [redirect_uri] })
    expect(await site.authorize(client_id, { redirect_uri: undefined })).toMatchObject({
      tenant: 'a b',
      state: 'the state',
    })
  })
})

test.each([
  [{ code_challenge: undefined }, 'invalid_request'],
  [{ code_challenge_method: undefined }, 'invalid_request'],
  [{ code_challenge_method: 'plain' }, 'invalid_request'],
  [{ response_type: 'token' }, 'unsupported_response_type'],
  [{ resource: 'https://other.example/mcp' }, 'invalid_target'],
  [{ resource: `${ORIGIN}/other` }, 'invalid_target'],
  [{ scope: 'a\u202Eb' }, 'invalid_scope'],
])('a request with %j is answered with %s, and the issuer', async (fields, error) => {
  const { page } = await atConsent(fields)
  expect(Object.fromEntries(page.location.searchParams)).toMatchObject({ error, iss: ORIGIN, state: 'the state' })
})
