// A login under storms and floods. Beside each, somebody who has signed in keeps calling, and a newcomer can still sign in.
import assert from 'node:assert/strict'
import { createHash } from 'node:crypto'
import { once } from 'node:events'
import { text } from 'node:stream/consumers'
import { inParallel, measure, withBystander, withServer } from './target.js'
import { begin, jsonOf, modern } from './wire.js'

const BACK = 'https://host.example/back'
const VERIFIER = 'a-verifier-of-at-least-forty-three-characters'
const CHALLENGE = createHash('sha256').update(VERIFIER).digest('base64url')
const [FLOODER, OTHER] = ['198.51.100.1', '198.51.100.2']
const RACERS = 8

/** The steps of a sign-in, as a host and a browser at this address take them. */
function visitor(url, address) {
  async function request(path, body, cookie = '') {
    const outgoing = begin(new URL(path, url), { 'x-forwarded-for': address, cookie }, body ? 'POST' : 'GET')
    const [response] = await once(outgoing.end(body?.toString()), 'response')
    return { status: response.statusCode, headers: response.headers, body: await text(response) }
  }
  const answerIn = ({ headers }) => Object.fromEntries(new URL(headers.location).searchParams)

  async function register(redirect_uris = [BACK]) {
    const metadata = JSON.stringify({ redirect_uris, token_endpoint_auth_method: 'none' })
    const { status, body } = await request('/oauth/register', metadata)
    return { status, ...JSON.parse(body) }
  }

  /** Goes as far as the provider's page. */
  async function consent(client_id, state = 'state') {
    const query = { response_type: 'code', client_id, state, code_challenge: CHALLENGE, code_challenge_method: 'S256' }
    const page = await request(`/oauth/authorize?${new URLSearchParams(query)}`)
    assert.equal(page.status, 200)
    const [cookie] = page.headers['set-cookie'][0].split(';')
    const form = new URLSearchParams({
      request: /name="request" value="([^"]+)"/.exec(page.body)[1],
      decision: 'allow',
    })
    return { cookie, ...answerIn(await request('/oauth/consent', form, cookie)) }
  }

  async function tokens(fields) {
    const { status, body } = await request('/oauth/token', new URLSearchParams(fields))
    assert.equal(status, 200, body)
    return { client_id: fields.client_id, ...JSON.parse(body) }
  }

  async function signIn(person) {
    const { client_id } = await register()
    const { cookie, state } = await consent(client_id)
    const { code } = answerIn(await request(`/oauth/callback?code=${person}-0&state=${state}`, undefined, cookie))
    return tokens({ grant_type: 'authorization_code', client_id, code, code_verifier: VERIFIER })
  }

  const refresh = ({ client_id, refresh_token }) => tokens({ grant_type: 'refresh_token', client_id, refresh_token })
  return { register, consent, signIn, refresh }
}

async function expectAdmitted(url, { access_token }) {
  const call = { name: 'add', arguments: { a: 1, b: 2 } }
  const { result } = await jsonOf(await modern(url, 'tools/call', call, { authorization: `Bearer ${access_token}` }))
  assert.equal(result?.content[0].text, '3')
}

/** For each kind of load: what it prepares, which gives one step of it. A sign-in may keep 8 KiB; the rest must level off. */
export const LOADS = {
  'sign-ins': (url, { signIn }) => {
    let person = 1000
    return async () => expectAdmitted(url, await signIn(person++))
  },
  async abandoned(_url, { consent, signIn }) {
    // A registration that somebody has signed in with is not evicted by its own attempts.
    const { client_id } = await signIn(1000)
    return async () => {
      const { error } = await consent(client_id, 's'.repeat(4000))
      assert.ok([undefined, 'temporarily_unavailable'].includes(error), error)
    }
  },
  registrations: (_url, { register }) => {
    const redirects = [1, 2].map((n) => `${BACK}/${String(n).repeat(2000)}`)
    return async () => assert.ok([201, 429].includes((await register(redirects)).status))
  },
  async refreshes(url, { signIn, refresh }) {
    const idle = await Promise.all(Array.from({ length: 32 }, (_, person) => signIn(1000 + person)))
    // Several processes of one host refresh at once. Each gets tokens that work, and any one of them carries on.
    return async () => {
      const held = idle.shift()
      const raced = await Promise.all(Array.from({ length: RACERS }, () => refresh(held)))
      for (const tokens of raced) await expectAdmitted(url, tokens)
      idle.push(raced[idle.length % RACERS])
    }
  },
}

/** Where memory must level off, `count` must be large enough to reach the caps within its first three quarters. */
export function logins({ load, count, kept }) {
  return withServer({ hasLogin: true, trustProxy: true, kept }, async ({ url, client }) => {
    const other = visitor(url, OTHER)
    const { access_token: token } = await other.signIn(1)
    async function run() {
      const step = await LOADS[load](url, visitor(url, FLOODER))
      const heaps = [await measure(client)]
      for (const share of [0.75, 0.25]) {
        await inParallel(count * share, load === 'refreshes' ? 4 : 32, step)
        heaps.push(await measure(client))
      }
      await expectAdmitted(url, await other.signIn(2))
      const [before, full, end] = heaps.map(({ heapMiB }) => heapMiB)
      const allowed = load === 'sign-ins' ? (count * 0.25 * 8) / 1024 : (full - before) / 7
      assert.ok(end - full < 2 + allowed, `The heap went on growing: ${before}, ${full}, ${end} MiB.`)
      return {
        [load]: count,
        'heap before, at three quarters, and at the end, MiB': [before, full, end],
        'peak resident, MiB': heaps[2].peakMiB,
      }
    }
    return withBystander(url, run, { token })
  })
}
