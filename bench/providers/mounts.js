import { Registry } from '../../dist/index.js'
import { Caller } from '../load/caller.js'
import { startHost } from '../load/processes.js'
import { wrk } from '../load/wrk.js'
import { figure } from '../report/markdown.js'
import { adder, create } from '../servers/mounted.js'
import { sum } from '../servers/schemas.js'
import { checked, microsecondsOf, requester } from './timing.js'

const NAMES = { direct: 'add', mounted: 'a_b_add' }
const ANSWER = '"text":"42"'
const COUNTS = [2, 20, 200]
const TOOLS_IN_A_MOUNT = 10
const callOf = (name) => ({ name, arguments: { a: 20, b: 22 } })
const percent = (share) => `${Math.floor(share * 100)}%`

/** The best rate of each call over HTTP, in alternating turns against one process. */
async function ratesOverHttp(rounds) {
  const host = await startHost(process.execPath, ['servers/mounted', 'http'])
  try {
    const caller = await new Caller(host, 'modern').connect()
    const best = { direct: 0, mounted: 0 }
    for (let round = 0; round < rounds; round++) {
      for (const [way, name] of Object.entries(NAMES)) {
        const request = caller.prepare({ method: 'tools/call', params: callOf(name) })
        const { value } = await wrk({ url: host.url, ...request, expect: [ANSWER], seconds: 0.4 })
        best[way] = Math.max(best[way], value)
      }
    }
    return best
  } finally {
    await host.stop()
  }
}

/** A call of the last mount's tool, and the whole list, on a registry of that many mounts. */
async function stepsWith(mounts) {
  const registry = new Registry('many', '1.0')
  for (let number = 1; number <= mounts; number++) {
    const team = adder()
    for (let other = 1; other < TOOLS_IN_A_MOUNT; other++) team.tool(`other${other}`, {}, () => other)
    registry.mount(team, { prefix: `team${number}` })
  }
  const request = await requester(registry)
  return {
    [`call ${mounts}`]: checked(request('tools/call', callOf(`team${mounts}_add`)), ANSWER),
    [`list ${mounts}`]: checked(request('tools/list'), `team${mounts}_add`),
  }
}

/** The list of as many tools as that many mounts have, declared directly. */
async function unmountedList(mounts) {
  const registry = new Registry('many', '1.0')
  for (let number = 1; number <= mounts; number++) {
    registry.tool(`team${number}_add`, { input: sum }, ({ a, b }) => a + b)
    for (let other = 1; other < TOOLS_IN_A_MOUNT; other++) registry.tool(`team${number}_other${other}`, {}, () => other)
  }
  return { [`unmounted ${mounts}`]: checked((await requester(registry))('tools/list'), `team${mounts}_add`) }
}

export async function measureMounts({ rounds }) {
  const http = await ratesOverHttp(rounds)
  const request = await requester(create())
  const calls = Object.entries(NAMES).map(([way, name]) => [way, checked(request('tools/call', callOf(name)), ANSWER)])
  const steps = Object.fromEntries(calls)
  for (const mounts of COUNTS) Object.assign(steps, await stepsWith(mounts), await unmountedList(mounts))
  const time = await microsecondsOf(steps, rounds)
  const times = (what) => COUNTS.map((mounts) => figure(time[`${what} ${mounts}`])).join(', ')
  const rows = [
    {
      what: 'A call two mounts deep, against a direct one, over HTTP',
      value: `${percent(http.mounted / http.direct)}: ${figure(http.mounted)} and ${figure(http.direct)} a second`,
      target: '95%',
      holds: http.mounted >= 0.95 * http.direct,
    },
    {
      what: 'The same with no transport',
      value: `${percent(time.direct / time.mounted)}: ${figure(time.mounted)} and ${figure(time.direct)} µs`,
    },
    {
      what: 'A call with 2, 20 and 200 mounts',
      value: `${times('call')} µs`,
      target: 'flat, within 20%',
      holds: time['call 200'] <= 1.2 * time['call 2'],
    },
    {
      what: `A list with 2, 20 and 200 mounts of ${TOOLS_IN_A_MOUNT} tools`,
      value: `${times('list')} µs`,
      target: 'linear, within 20%',
      holds: time['list 200'] <= 1.2 * 10 * time['list 20'],
    },
    { what: 'The same lists with no mounts', value: `${times('unmounted')} µs` },
  ]
  return { title: 'Mounts', rows }
}
