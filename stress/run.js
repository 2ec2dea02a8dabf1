// npm run stress [-- --seed N] [NAME...]: runs the scenarios whose names start so, and prints what each measured.
import { execFile } from 'node:child_process'
import { setTimeout as sleep } from 'node:timers/promises'
import { parseArgs, promisify } from 'node:util'
import { abandoned } from './abandoned.js'
import { events } from './events.js'
import { floods } from './floods.js'
import { growth } from './growth.js'
import { logins } from './logins.js'
import { mixed } from './mixed.js'
import { openapiCalls } from './openapi.js'
import { proxies } from './proxies.js'
import { BOUNDS, shares } from './shares.js'
import { streams } from './streams.js'
import { CAP_MIB } from './target.js'
import { uploads } from './uploads.js'

const SCENARIO_MS = 300_000
const FUZZ_SCALE = 10

const { values, positionals } = parseArgs({
  options: { seed: { type: 'string', default: '1' } },
  allowPositionals: true,
})
const seed = Number(values.seed)

const SCENARIOS = {
  mixed: () => mixed({ requests: 1_000_000, seed }),
  mounts: () => mixed({ requests: 100_000, seed, mounts: 200 }),
  streams: () => streams({ count: 10_000, flooded: 30 }),
  events: () => events({ count: 50_000, unread: 200 }),
  'abandoned-sessions': () => abandoned({ what: 'sessions', count: 200_000 }),
  'abandoned-large-sessions': () => abandoned({ what: 'sessions with large handshakes', count: 3200 }),
  'abandoned-modern-questions': () => abandoned({ what: 'modern questions', count: 200_000 }),
  'abandoned-legacy-questions': () =>
    abandoned({ what: 'legacy questions', count: 20_000, settings: { kept: 10_000 } }),
  'flood-memory': () => floods('memory'),
  'flood-sqlite': () => floods('sqlite'),
  'flood-redis': () => floods('redis'),
  'flood-postgres': () => floods('postgres'),
  ...Object.fromEntries(Object.keys(BOUNDS).map((bound) => [`share-${bound}`, () => shares(bound)])),
  'login-sign-ins': () => logins({ load: 'sign-ins', count: 10_000 }),
  'login-abandoned': () => logins({ load: 'abandoned', count: 32_000 }),
  'login-registrations': () => logins({ load: 'registrations', count: 60_000 }),
  'login-refreshes': () => logins({ load: 'refreshes', count: 2000 }),
  uploads: () => uploads({ trickling: 2000, messageBytes: 2 ** 24 }),
  openapi: () => openapiCalls({ calls: 100_000 }),
  proxies: () => proxies({ callers: 1000 }),
  growth,
  fuzz,
}

async function fuzz() {
  const env = { ...process.env, PIPIT_FUZZ_SCALE: FUZZ_SCALE, PIPIT_FUZZ_SEED: seed }
  const args = ['node_modules/vitest/vitest.mjs', 'run', 'test/fuzz', `--testTimeout=${SCENARIO_MS}`]
  await promisify(execFile)(process.execPath, args, { env, timeout: SCENARIO_MS })
  return { 'cases, as a multiple of those in `npm test`': FUZZ_SCALE }
}

const chosen = Object.keys(SCENARIOS).filter(
  (name) => positionals.length === 0 || positionals.some((start) => name.startsWith(start)),
)
if (chosen.length === 0 || !(Number.isInteger(seed) && seed > 0 && seed < 2 ** 31 - 1)) {
  console.error(`Usage: npm run stress -- [--seed 1..2147483646] [${Object.keys(SCENARIOS).join(' | ')}]...`)
  process.exit(2)
}

const show = (number) => number.toLocaleString('en', { maximumFractionDigits: number < 100 ? 1 : 0 })

console.log(
  `Node ${process.version}, seed ${seed}. Caps: ${CAP_MIB.heap} MiB of heap, ${CAP_MIB.resident} MiB resident.`,
)
for (const name of chosen) {
  const began = performance.now()
  const late = sleep(SCENARIO_MS).then(() => Promise.reject(new Error(`It took more than ${SCENARIO_MS} ms.`)))
  try {
    const figures = await Promise.race([SCENARIOS[name](), late])
    console.log(`\n${name}: passed in ${show((performance.now() - began) / 1000)} s`)
    for (const [label, value] of Object.entries(figures))
      console.log(`  ${label}: ${[value].flat().map(show).join('; ')}`)
  } catch (error) {
    // What it left running would spoil the later figures. The servers end with this process.
    console.error(`\n${name}: FAILED\n`, error)
    process.exit(1)
  }
}
process.exit()
