// Every table of the benchmark. Sections of one group share their processes.
import { callingRow } from './calling.js'
import { idleStreamRow } from './idle-streams.js'
import { OPERATIONS } from './operations.js'
import { servingRow } from './serving.js'
import { startUpRow } from './start-up.js'
import { typeCheckRow } from './type-check.js'

// `times`: that many times better than the best peer. `ofFloor`, `ofOpen`: that share of the floor, and of Pipit without auth.
const TWICE = { times: 2 }
const SMALL_HTTP = { times: 2, ofFloor: 0.85 }

const ERAS = ['modern', 'legacy']
const BASICS = ['complete', 'call', 'list']
const WAITS = 'call that waits'
const OTHERS = [WAITS, 'read 100 B', 'template read', 'get prompt', 'call, plain JSON Schema']
const TALKS = ['call with progress', 'confirmed call']
const LARGE = ['call, 2,000 tools', 'list, 2,000 tools', 'template read, 1,000 templates']
const GUARDED = 'call, JWT and middleware'
const HUGE = 'call, 5 MiB result'

const rows = (door, eras, names, target = TWICE) =>
  eras.flatMap((era) => names.map((name) => servingRow(door, era, name, target)))
const rates = (name, group, title, list, more) => ({ name, group, title, unit: 'per second', rows: list, ...more })
const costs = (name, title, unit, list) => ({ name, group: name, title, unit, lowerIsBetter: true, rows: list })

export const SECTIONS = [
  rates('headline-modern', 'http', 'HTTP, modern', rows('http', ['modern'], BASICS, SMALL_HTTP)),
  rates('headline-legacy', 'http', 'HTTP, legacy', rows('http', ['legacy'], BASICS, SMALL_HTTP)),
  rates('others-modern', 'http', 'HTTP, other modern operations', [
    ...rows('http', ['modern'], [...OTHERS, 'discover'], SMALL_HTTP),
  ]),
  rates('others-legacy', 'http', 'HTTP, other legacy operations', [
    ...rows('http', ['legacy'], [WAITS, 'template read', 'get prompt'], SMALL_HTTP),
    ...rows('http', ['legacy'], ['handshake']),
  ]),
  rates('auth', 'http', 'HTTP with auth', [
    ...rows('http', ERAS, [GUARDED], { ...TWICE, ofOpen: 0.8 }),
    // A legacy session belongs to one user, so these are modern only.
    ...rows('http', ['modern'], ['call, 1,000 JWTs', 'call, 20,000 JWTs']),
  ]),
  rates('payload', 'http', 'HTTP, a large result', rows('http', ERAS, [HUGE])),
  rates('talk-modern', 'http', 'HTTP, modern conversations', rows('http', ['modern'], [...TALKS, 'notification'])),
  rates('talk-legacy', 'http', 'HTTP, legacy conversations', rows('http', ['legacy'], TALKS)),
  rates('catalog-modern', 'catalog', 'HTTP, a large catalog, modern', rows('http', ['modern'], LARGE)),
  rates('catalog-legacy', 'catalog', 'HTTP, a large catalog, legacy', rows('http', ['legacy'], LARGE)),
  rates('stdio-small', 'stdio', 'stdio', [
    ...rows('stdio', ['legacy'], BASICS),
    ...rows('stdio', ['modern'], ['complete', 'call', WAITS, 'template read', 'get prompt']),
  ]),
  rates('stdio-talk', 'stdio', 'stdio, conversations', rows('stdio', ['modern'], [...TALKS, 'notification'])),
  rates('stdio-large', 'stdio', 'stdio, large', rows('stdio', ['legacy'], [HUGE, ...LARGE.slice(1)])),
  rates('client', 'client', 'Clients, against the floor server', [
    ...[...BASICS, 'read 100 B', 'get prompt', 'confirmed call', HUGE].map((name) =>
      callingRow('http', 'modern', name),
    ),
    callingRow('http', 'legacy', 'call'),
    callingRow('stdio', 'modern', 'call'),
  ]),
  costs('streams', 'Heap of an idle stream', 'KiB', [
    idleStreamRow('modern', ['official', 'tmcp']),
    idleStreamRow('legacy', ['official', 'tmcp']),
  ]),
  costs('start-up', 'Spawn to first stdio answer', 'ms', [
    startUpRow('20 tools', 'small', { times: 3, aboveFloor: true }),
    startUpRow('2,000 tools, 1,000 templates', 'large', { times: 1 }),
    startUpRow('2,000 tools, until they are listed', 'large', { times: 1 }, OPERATIONS['list, 2,000 tools']),
  ]),
  costs('types', 'Type check', 'ms', [
    typeCheckRow('200 tools, checking', 'Check'),
    typeCheckRow('200 tools, all of tsc', 'Total'),
  ]),
]
