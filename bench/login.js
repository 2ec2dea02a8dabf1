// What a login costs a call: node bench/login.js, after a build. The two servers take turns under the same load.
import { oauth } from '../dist/auth.js'
import { Client } from '../dist/index.js'
import { Caller } from './load/caller.js'
import { startHost } from './load/processes.js'
import { requireWrk, wrk } from './load/wrk.js'
import { OPERATIONS } from './sections/operations.js'

const ROUNDS = 9
const SECONDS = 1

/** Consents, and returns to the login as its provider would. */
async function authorize(url) {
  const page = await fetch(url)
  const [, action, request] = /action="([^"]+)".*name="request" value="([^"]+)"/s.exec(await page.text())
  const init = { headers: { cookie: page.headers.get('set-cookie').split(';')[0] }, redirect: 'manual' }
  const body = new URLSearchParams({ request, decision: 'allow' })
  const asked = new URL((await fetch(action, { ...init, method: 'POST', body })).headers.get('location')).searchParams
  return (await fetch(`${asked.get('redirect_uri')}?code=code&state=${asked.get('state')}`, init)).headers.get(
    'location',
  )
}

async function signIn(url) {
  const store = new Map()
  const client = new Client(url, { auth: oauth({ store, authorize, redirectUri: 'http://127.0.0.1/callback' }) })
  await client.listTools()
  await client.close()
  return { authorization: `Bearer ${[...store.values()][0].accessToken}` }
}

const median = (values) => values.toSorted((one, other) => one - other)[values.length >> 1]

requireWrk()
const hosts = await Promise.all(['http', 'login'].map((door) => startHost(process.execPath, ['servers/pipit', door])))
try {
  const headers = [{}, await signIn(hosts[1].url)]
  for (const era of ['modern', 'legacy']) {
    const callers = await Promise.all(hosts.map((host, index) => new Caller(host, era, headers[index]).connect()))
    const { expect } = OPERATIONS.call
    const rate = async (index, seconds) =>
      (await wrk({ url: hosts[index].url, ...callers[index].prepare(OPERATIONS.call), expect, seconds })).value
    for (const index of [0, 1]) await rate(index, 2)
    const rounds = []
    while (rounds.length < ROUNDS) rounds.push([await rate(0, SECONDS), await rate(1, SECONDS)])
    const [open, guarded] = [0, 1].map((index) => Math.round(median(rounds.map((round) => round[index]))))
    const share = Math.round(100 * median(rounds.map(([open, guarded]) => guarded / open)))
    console.log(`${era}: ${open} calls a second without auth, ${guarded} with a login; ${share}% in the median round`)
    await Promise.all(callers.map((caller) => caller.close()))
  }
} finally {
  await Promise.all(hosts.map((host) => host.stop()))
}
