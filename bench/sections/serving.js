import { Caller } from '../load/caller.js'
import { loop } from '../load/loop.js'
import { pump } from '../load/pump.js'
import { wrk } from '../load/wrk.js'
import { LARGE_BYTES } from '../servers/catalog.js'
import { OPERATIONS } from './operations.js'
import { SCRIPTS } from './scripts.js'

const PEERS = {
  http: { modern: ['official', 'tmcp', 'mcp-use'], legacy: ['official', 'tmcp', 'mcp-lite', 'fastmcp'] },
  stdio: { modern: ['official', 'tmcp'], legacy: ['official', 'tmcp', 'fastmcp'] },
}

/** These can send a legacy question or progress only from a server whose JSON replies are switched off. */
const JSON_OR_STREAM = ['official', 'fastmcp']

/** A row that puts one operation's load on each server in turn. `door` is `http` or `stdio`. */
export function servingRow(door, era, name, target) {
  const operation = OPERATIONS[name]
  const { setup = 'small', without = [] } = operation
  const on =
    (library, through, catalog = setup) =>
    (bench) =>
      probe(bench, [library, through, catalog], era, operation)
  const setupOf = (peer) =>
    operation.streams && era === 'legacy' && JSON_OR_STREAM.includes(peer) ? 'streaming' : setup
  const peers = PEERS[door][era].filter((peer) => !without.includes(peer))
  const floorSetup = setup === 'guarded' ? 'small' : setup
  const contenders = {
    floor: on('floor', door, floorSetup),
    pipit: on('pipit', door),
    baseline: on('baseline', door),
    ...(door === 'http' && { 'floor fetch': on('floor', 'fetch', floorSetup), 'pipit fetch': on('pipit', 'fetch') }),
    ...(door === 'http' && { 'baseline fetch': on('baseline', 'fetch') }),
    ...(operation.users === 1 && { 'pipit open': on('pipit', door, 'small') }),
    ...Object.fromEntries(peers.map((peer) => [peer, on(peer, door, setupOf(peer))])),
  }
  // Signing many tokens takes longer than a contender is given to open.
  const prepare = (bench) => bench.tokens(operation.users ?? 0)
  return { name: `${era} ${name}`, contenders, target, prepare }
}

async function probe(bench, [library, door, setup], era, operation) {
  // A stdio connection keeps the era that it opened with.
  const server = await bench.host([`servers/${library}`, door, setup], { key: door === 'stdio' ? era : '' })
  const tokens = setup === 'guarded' ? await bench.tokens(operation.users) : []
  const headers = tokens.length > 0 ? { authorization: `Bearer ${tokens[0]}` } : {}
  server.callers ??= {}
  server.callers[era] ??= await new Caller(server, era, headers).connect()
  const caller = server.callers[era]
  const script = await SCRIPTS[operation.script ?? 'request'](caller, operation, server, era)

  const timeOneStep = async () => {
    const start = performance.now()
    await script.step()
    return (performance.now() - start) / 1000
  }
  await script.step()
  const latency = await timeOneStep()
  // A server that needs long for each answer gets fewer at once, or the run would be spent emptying its queue.
  const inFlight = script.inFlight ?? operation.inFlight ?? (latency > 0.02 ? 2 : 32)

  async function load(wanted) {
    const seconds = Math.max(wanted, 6 * latency)
    if (operation.script) {
      const { value, p99 } = await loop(script.step, { seconds, inFlight })
      return { value: value * (script.counts ?? 1), p99 }
    }
    const request = caller.prepare(operation)
    if (door === 'stdio') return pump(server.child, request, operation, { seconds, inFlight })
    const expect = [...operation.expect, ...(operation.progress ? ['"notifications/progress"'] : [])]
    const { url } = server
    const cell = await wrk({ url, ...request, expect, bytes: operation.bytes, tokens, seconds, connections: inFlight })
    // The next round goes on with the tokens that this one has not reached.
    if (tokens.length > 1) tokens.push(...tokens.splice(0, cell.count % tokens.length))
    return cell
  }

  // wrk hangs up on requests in flight. The next contender starts only once the server has worked them off.
  return { host: server, warmKey: era, isBulky: operation.bytes >= LARGE_BYTES, load, settle: script.step }
}
