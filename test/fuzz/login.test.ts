import fc from 'fast-check'
import { expect, test } from 'vitest'
import { BACK, MCP, ORIGIN, startSite, VERIFIER } from '../login/site.ts'
import { editJson, editText, jsonEdits, textEdits } from './mutations.ts'
import { runs } from './runs.ts'

const PIECES = [
  '&',
  '=',
  '%',
  '%00',
  '%0d%0a',
  '%ff',
  '+',
  '%2F..%2F',
  '%22%3E%3Cscript%3E',
  '@',
  '&state=',
  '&resource=',
]
const edits = textEdits([...PIECES, 'x'.repeat(5000)])
const form = (fields) => new URLSearchParams(fields).toString()

/** After the fuzzing, the server has reported nothing, and serves both somebody who had signed in and a newcomer. */
async function fuzzing(run) {
  // No description of a client is fetched from outside this process, whatever becomes of its id.
  const site = await startSite({ clientDocuments: { fetch: async () => new Response(null, { status: 404 }) } })
  const bystander = await site.signIn()
  await run(site)
  for (const tokens of [bystander, await site.refresh(bystander), await site.signIn()]) {
    expect((await site.call(tokens)).status).toBe(200)
  }
  return site.errors
}

/** A browser is shown a page without scripts, or is sent to the client's own address. */
function expectSafeForBrowser({ status, location, text }) {
  expect([200, 303, 400, 403]).toContain(status)
  expect(text).not.toContain('<script')
  if (location) expect(location.origin + location.pathname).toBe(BACK)
}

test('a damaged registration is taken or refused, and what is taken can be shown for consent', async () => {
  const valid = {
    client_name: 'Host',
    redirect_uris: [BACK, 'http://127.0.0.1/back'],
    grant_types: ['authorization_code'],
    token_endpoint_auth_method: 'client_secret_post',
  }
  const errors = await fuzzing((site) =>
    fc.assert(
      fc.asyncProperty(jsonEdits, async (edits) => {
        const body = JSON.stringify(editJson(valid, edits))
        const response = await site.send(`${ORIGIN}/oauth/register`, { method: 'POST', body })
        expect([201, 400]).toContain(response.status)
        const { client_id, redirect_uris: [redirect_uri] = [] } = await response.json()
        if (client_id) expect((await site.send(site.authorizeUrl(client_id, { redirect_uri }))).status).toBe(200)
      }),
      runs(200),
    ),
  )
  expect(errors).toEqual([])
})

test('a damaged authorization request sends the browser nowhere but to its client', async () => {
  const errors = await fuzzing(async (site) => {
    const { search } = new URL(site.authorizeUrl((await site.register()).client_id, { scope: 'read write' }))
    const property = fc.asyncProperty(edits, async (edits) => {
      expectSafeForBrowser(
        await site.browser().request(`${ORIGIN}/oauth/authorize?${editText(search.slice(1), edits)}`),
      )
    })
    await fc.assert(property, runs(300))
  })
  expect(errors).toEqual([])
})

test("a damaged callback gives a code only for the provider's own code and state", async () => {
  const errors = await fuzzing(async (site) => {
    const url = site.authorizeUrl((await site.register()).client_id)
    const property = fc.asyncProperty(edits, async (edits) => {
      const browser = site.browser()
      const { location } = await browser.request((await browser.answer(await browser.request(url))).location)
      const sent = new URL(`?${editText(location.search.slice(1), edits)}`, location)
      const answer = await browser.request(sent)
      expectSafeForBrowser(answer)
      if (!answer.location?.searchParams.has('code')) return
      for (const name of ['code', 'state']) expect(sent.searchParams.get(name)).toBe(location.searchParams.get(name))
    })
    await fc.assert(property, runs(30))
  })
  // A code that the provider refuses is reported, since its cause may be our own secret.
  expect(errors.filter(({ name }) => name !== 'OAuthError')).toEqual([])
})

test('a damaged request for tokens gets them only with the whole code and verifier, or the whole refresh token', async () => {
  const errors = await fuzzing(async (site) => {
    const { client_id, refresh_token } = await site.signIn()
    const common = { client_id, resource: MCP, redirect_uri: BACK }
    const property = fc.asyncProperty(fc.boolean(), edits, async (isRefresh, edits) => {
      const secrets = isRefresh
        ? { refresh_token }
        : { code: (await site.authorize(client_id)).code, code_verifier: VERIFIER }
      const valid = form({ grant_type: isRefresh ? 'refresh_token' : 'authorization_code', ...common, ...secrets })
      const body = editText(valid, edits)
      const { status } = await site.send(`${ORIGIN}/oauth/token`, { method: 'POST', body })
      expect([200, 400, 401]).toContain(status)
      if (status === 200) expect(Object.fromEntries(new URLSearchParams(body))).toMatchObject({ client_id, ...secrets })
    })
    await fc.assert(property, runs(60))
  })
  expect(errors).toEqual([])
})

test("no damaged revocation ends another client's sign-in", async () => {
  const errors = await fuzzing(async (site) => {
    const [victim, { client_id }] = [await site.signIn(), await site.register()]
    const tokens = fc.constantFrom(victim.access_token, victim.refresh_token)
    const property = fc.asyncProperty(tokens, edits, edits, fc.boolean(), async (token, edits, ofHeader, hasHeader) => {
      const headers = hasHeader ? { authorization: `Basic ${editText(btoa(`${client_id}:`), ofHeader)}` } : {}
      const body = editText(form({ client_id, token }), edits)
      expect([200, 400, 401]).toContain(
        (await site.send(`${ORIGIN}/oauth/revoke`, { method: 'POST', body, headers })).status,
      )
    })
    await fc.assert(property, runs(200))
    expect((await site.refresh(victim)).status).toBe(200)
  })
  expect(errors).toEqual([])
})
