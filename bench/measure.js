import { startIssuer } from './load/issuer.js'
import { startHost } from './load/processes.js'

/** A process counts as warm after so many operations or seconds. Each later row runs some code that is still cold. */
const WARM = { first: { operations: 30_000, seconds: 3.5 }, later: { operations: 10_000, seconds: 2 } }
const PATIENCE_SECONDS = 20

/** What rows share: the Node under test, running processes, tokens, and the names of the contenders that sit out. */
export async function openBench(node, absent) {
  const { issuer, tokens } = await startIssuer()
  const hosts = new Map()
  return {
    node,
    absent,
    tokens,
    host(args, { key = '', core } = {}) {
      const name = [...args, key, core].join()
      if (!hosts.has(name)) hosts.set(name, startHost(node, args, { core, env: { BENCH_ISSUER: issuer } }))
      return hosts.get(name)
    },
    async stopHosts() {
      await Promise.allSettled([...hosts.values()].map(async (host) => (await host).stop()))
      hosts.clear()
    },
  }
}

/**
 * Measures a row's contenders in interleaved rounds, so that a slow moment of the machine falls on all alike. A contender
 * opens to a `load` to put on a host, a `sample` to take, or at once a `value`.
 */
export async function measureRow(bench, row, { seconds, rounds }) {
  const cells = {}
  const probes = new Map()
  const attempt = (name, step) =>
    patiently(step(), PATIENCE_SECONDS + 5 * seconds).catch((error) => {
      cells[name] = { error: error.message }
      probes.delete(name)
    })

  await row.prepare?.(bench)
  for (const [name, open] of Object.entries(row.contenders)) {
    if (bench.absent.includes(name.split(' ')[0])) continue
    await attempt(name, async () => {
      const probe = await open(bench)
      if (probe.value !== undefined) cells[name] = probe
      else probes.set(name, { ...probe, samples: [] })
      if (probe.load) await warmUp(probe, seconds)
    })
  }
  for (let round = 0; round < rounds; round++) {
    for (const [name, probe] of probes) {
      await attempt(name, async () => {
        probe.samples.push(await (probe.load ? underLoad(probe, seconds / rounds) : probe.sample()))
      })
    }
  }
  for (const [name, { samples }] of probes) cells[name] = medianRound(samples)
  return cells
}

/** The middle round, with the lowest and highest values of all. Of two middle rounds, the value is their mean. */
function medianRound(samples) {
  const sorted = samples.toSorted((one, other) => one.value - other.value)
  const [below, above] = [sorted[(sorted.length - 1) >> 1], sorted[sorted.length >> 1]]
  return { ...above, value: (below.value + above.value) / 2, low: sorted[0].value, high: sorted.at(-1).value }
}

/** The first time, a process gets a long warm-up: the larger libraries triple their rate over their first three seconds. */
async function warmUp(probe, seconds) {
  probe.host.warm ??= new Set()
  const isQuick = seconds < 0.5
  // A bulky answer's time goes to native code, which needs no warming.
  if (probe.isBulky) return underLoad(probe, isQuick ? 0.2 : 0.4)
  const warm = probe.host.warm.has(probe.warmKey) ? WARM.later : WARM.first
  probe.host.warm.add(probe.warmKey)
  const end = performance.now() + (isQuick ? 0.1 : warm.seconds) * 1000
  for (let done = 0; done < warm.operations && performance.now() < end; ) {
    done += (await underLoad(probe, 0.5)).value * 0.5
  }
}

async function underLoad({ host, load, settle }, seconds) {
  const cpuBefore = await host.ask('cpu')
  const start = performance.now()
  const cell = await Promise.race([load(seconds), host.crashed])
  await settle?.()
  const busy = ((await host.ask('cpu')) - cpuBefore) / (performance.now() - start)
  return { ...cell, busy, rss: (await host.ask('rss')) / 2 ** 20 }
}

function patiently(promise, seconds) {
  let timer
  const expired = new Promise((_, reject) => {
    timer = setTimeout(() => reject(new Error(`No answer in ${Math.round(seconds)} s.`)), seconds * 1000)
  })
  return Promise.race([promise, expired]).finally(() => clearTimeout(timer))
}
