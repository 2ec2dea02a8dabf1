// Usage: node bench/proxy/run.js [--quick] [--json FILE] [stdio|http|list]...
// Measures the proxy beside mcp-proxy and a bare relay. The proxy has one core; the load and the upstream share the other.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { createServer } from 'node:net'
import { createInterface } from 'node:readline'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { parseArgs } from 'node:util'
import { Client } from '../../dist/index.js'
import { gateway } from '../../dist/proxy.js'
import { pinned } from '../load/cores.js'
import { wrk } from '../load/wrk.js'

const [MODERN, LEGACY] = ['2026-07-28', '2025-11-25']
const here = (path) => fileURLToPath(new URL(path, import.meta.url))
const upstreamCommand = (transport) => pinned('load', process.execPath, [here('upstream.js'), transport]).flat()

const { values: options, positionals } = parseArgs({
  options: { quick: { type: 'boolean' }, json: { type: 'string' } },
  allowPositionals: true,
})
const [rounds, seconds] = options.quick ? [1, 0.3] : [3, 0.8]
const children = []

function start(core, args) {
  const child = spawn(...pinned(core, process.execPath, args), { stdio: ['ignore', 'pipe', 'inherit'] })
  children.push(child)
  return child
}

const urlFrom = async (child) => (await once(createInterface(child.stdout), 'line'))[0]

/** mcp-proxy listens on every address unless it is given a host, and does not say which port the system picked. */
async function startMcpProxy() {
  const probe = createServer().listen(0, '127.0.0.1')
  await once(probe, 'listening')
  const { port } = probe.address()
  await once(probe.close(), 'close')
  const flags = ['--host', '127.0.0.1', '--port', `${port}`, '--server', 'stream', '--no-eventStore']
  start('measured', [
    here('../node_modules/.bin/mcp-proxy'),
    ...flags,
    '--',
    ...upstreamCommand('stdio'),
  ]).stdout.resume()
  const url = `http://127.0.0.1:${port}/mcp`
  for (let tries = 0; tries < 200 && !(await fetch(url).catch(() => undefined)); tries++) await sleep(100)
  return url
}

/** One call of `add` as Pipit's client sends it, in a session that stays open, for wrk to repeat. */
async function recordCall(url, protocolVersion) {
  let call
  const recording = (to, init) => {
    if (String(init.body).includes('tools/call')) call = init
    return fetch(to, init)
  }
  const client = new Client(url, { protocolVersion, fetch: recording })
  await client.callTool('add', { a: 1234, b: 4321 })
  const { params } = JSON.parse(call.body)
  const _meta = protocolVersion === MODERN ? { ...params._meta, progressToken: undefined } : undefined
  const body = `{"jsonrpc":"2.0","id":$ID,"method":"tools/call","params":${JSON.stringify({ ...params, _meta })}}`
  return { client, load: { url, headers: Object.fromEntries(new Headers(call.headers)), body, expect: ['5555'] } }
}

const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)]

/** The contenders take turns. Gives each one's calls a second with 32 connections, and milliseconds a call with one. */
async function race(urls, revision) {
  const calls = await Promise.all(urls.map((url) => recordCall(url, revision)))
  for (const { load } of calls) await wrk({ ...load, seconds: seconds * 2 })
  const rates = urls.map(() => [])
  for (let round = 0; round < rounds; round++) {
    for (const [place, { load }] of calls.entries()) rates[place].push((await wrk({ ...load, seconds })).value)
  }
  const figures = []
  for (const [place, { client, load }] of calls.entries()) {
    const alone = await wrk({ ...load, seconds: seconds / 2, connections: 1 })
    if (!(alone.value > 0 && median(rates[place]) > 0)) throw new Error(`${load.url} answered nothing in its time.`)
    figures.push({ rate: median(rates[place]), ms: 1000 / alone.value })
    await client.close()
  }
  return figures
}

const show = ({ rate, ms }) => `${Math.round(rate).toLocaleString('en')} a second, ${ms.toFixed(3)} ms alone`

async function httpToStdio() {
  const pipit = await urlFrom(start('measured', [here('pipit.js'), LEGACY, ...upstreamCommand('stdio')]))
  const peer = await startMcpProxy()
  const rows = []
  for (const revision of [MODERN, LEGACY]) {
    const [ours, theirs] = await race([pipit, peer], revision)
    const times = ours.rate / theirs.rate
    rows.push(
      { what: `HTTP to stdio, a ${revision} caller: mcp-proxy`, value: show(theirs) },
      { what: 'Pipit', value: `${show(ours)}: ${times.toFixed(1)} times`, target: '10 times', holds: times >= 10 },
    )
  }
  return rows
}

async function httpToHttp() {
  const far = await urlFrom(start('load', [here('upstream.js'), 'http']))
  const near = await Promise.all(['pipit.js', 'relay.js'].map((file) => urlFrom(start('measured', [here(file), far]))))
  const [ours, floor, direct] = await race([...near, far], MODERN)
  const share = ours.rate / floor.rate
  return [
    { what: 'HTTP to HTTP: a bare relay', value: show(floor) },
    { what: 'Pipit', value: `${show(ours)}: ${Math.round(share * 100)}%`, target: '80%', holds: share >= 0.8 },
    { what: 'Latency that Pipit adds to a direct call', value: `${(ours.ms - direct.ms).toFixed(3)} ms` },
  ]
}

async function listFifty() {
  const url = await urlFrom(start('load', [here('upstream.js'), 'http']))
  const rows = []
  for (const [kind, server] of [
    ['URLs', { url }],
    ['programs', { command: process.execPath, args: [here('upstream.js'), 'stdio'] }],
  ]) {
    const mcpServers = Object.fromEntries(Array.from({ length: 50 }, (_, n) => [`s${n}`, server]))
    const client = new Client(await gateway({ mcpServers }, { listTimeoutMs: 60_000 }))
    const times = []
    while (times.length < 12) {
      const began = performance.now()
      const { tools } = await client.listTools()
      if (tools.length !== 1000) throw new Error(`${tools.length} tools were listed, not 1,000.`)
      times.push(performance.now() - began)
    }
    await client.close()
    const value = `${times[0].toFixed(0)} ms at first, then ${median(times.slice(1)).toFixed(0)} ms`
    rows.push({ what: `List 50 ${kind} with 20 tools each`, value })
  }
  return rows
}

const PARTS = { stdio: httpToStdio, http: httpToHttp, list: listFifty }
const rows = []
for (const name of positionals.length > 0 ? positionals : Object.keys(PARTS)) {
  const stop = (child) => child.kill() && once(child, 'exit')
  rows.push(...(await PARTS[name]().finally(() => Promise.all(children.splice(0).map(stop)))))
}
const lines = rows.map(({ what, value, target, holds }) => {
  return `| ${what} | ${value} | ${target ?? ''} | ${target ? (holds ? 'yes' : '**no**') : ''} |`
})
console.log(['### The proxy', '', '| | Measured | Target | Holds |', '|---|---|---|---|', ...lines, ''].join('\n'))
if (options.json) writeFileSync(options.json, `${JSON.stringify(rows, null, 2)}\n`)
