// Measures each backend behind real workers: node bench/backends/run.js [--quick] [--json FILE]
import { writeFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { parseArgs } from 'node:util'
import { tsImport } from 'tsx/esm/api'
import { install } from '../install.js'
import { pinSelf } from '../load/cores.js'
import { startHost } from '../load/processes.js'
import { requireWrk } from '../load/wrk.js'
import { figure } from '../report/markdown.js'

const { values: options } = parseArgs({ options: { quick: { type: 'boolean' }, json: { type: 'string' } } })
const SIZE = options.quick
  ? { seconds: 0.3, events: 50, streams: 1000, broadcasts: 1 }
  : { seconds: 0.6, events: 200, streams: 10_000, broadcasts: 3 }

const CONTENDERS = [
  { name: 'Pipit, memory (one worker)', module: 'pipit', backend: 'memory' },
  { name: 'Pipit, SQLite', module: 'pipit', backend: 'sqlite' },
  { name: 'Pipit, PostgreSQL', module: 'pipit', backend: 'postgres' },
  { name: 'Pipit, Redis', module: 'pipit', backend: 'redis' },
  { name: 'tmcp, Redis', module: 'tmcp', backend: 'redis' },
]

requireWrk()
for (const folder of ['..', '.']) install(fileURLToPath(new URL(folder, import.meta.url)))
// These need the packages that were just installed.
const { callRate, deliveryTimes } = await import('./measure.js')
const { lacking, startDatabase } = await tsImport('../../test/support/databases.ts', import.meta.url)

async function measure({ name, module, backend }) {
  const database = backend === 'memory' ? undefined : await startDatabase(backend)
  const workers = []
  try {
    const env = { BACKEND: backend, TARGET: database?.target }
    for (const core of database ? ['measured', 'load'] : ['measured']) {
      workers.push(await startHost(process.execPath, [`backends/${module}`, 'http'], { core, env }))
    }
    const [worker, other = worker] = workers
    return {
      name,
      modern: await callRate(worker, 'modern', SIZE),
      legacy: await callRate(worker, 'legacy', SIZE),
      ...(await deliveryTimes(other, worker, { streams: 1, events: SIZE.events })),
      broadcast: (await deliveryTimes(other, worker, { streams: SIZE.streams, events: SIZE.broadcasts })).p50,
    }
  } finally {
    await Promise.all(workers.map((worker) => worker.stop()))
    await database?.remove()
  }
}

function report(rows) {
  const header = [
    '',
    'modern calls/s',
    'legacy calls/s',
    'delivery p50 ms',
    'p99 ms',
    `to ${figure(SIZE.streams)} streams, ms`,
  ]
  const lines = rows.map(({ name, modern, legacy, p50, p99, broadcast }) => [
    name,
    ...[modern, legacy, p50, p99, broadcast].map(figure),
  ])
  const [ours, theirs] = CONTENDERS.slice(-2).map(({ name }) => rows.find((row) => row.name === name)?.legacy)
  return [
    '### Shared state\n',
    ...[header, header.map(() => '---'), ...lines].map((line) => `| ${line.join(' | ')} |`),
    '\nCalls: one worker, 32 connections, a legacy session each. The database shares a core with the load.',
    'Delivery: from calling a tool on one worker until its notification is read from a stream on another.',
    ...(theirs
      ? [`\nA legacy call on Redis runs at ${figure(ours / theirs)} times tmcp's rate. The target is 2.`]
      : []),
  ].join('\n')
}

// The databases inherit this core.
pinSelf()
const rows = []
for (const contender of CONTENDERS) {
  if (contender.backend === 'memory' || !lacking(contender.backend)) rows.push(await measure(contender))
}
console.log(report(rows))
if (options.json) writeFileSync(options.json, JSON.stringify({ ...SIZE, rows }, null, 2))
