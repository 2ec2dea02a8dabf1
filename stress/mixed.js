// Every kind of request, on every revision, over HTTP and stdio. Each reply is checked, and the heaps must stay flat.
import assert from 'node:assert/strict'
import { Client, PROTOCOL_VERSIONS } from 'pipit-mcp'
import { stdio } from 'pipit-mcp/node'
import { atRest, inParallel, serverCommand, textOf, withBystander, withServer } from './target.js'
import { hangUp, openSession } from './wire.js'

// Small caps let the store and the hub fill while warming up, so that any later growth is a leak.
const SETTINGS = { kept: 200, limits: { completionsPerSecond: 1e9 } }
const WARM_SHARE = 0.2
const FLAT_MIB = 3

/** By name: how many in a hundred, and a request that is made from `n` and checks its reply. */
const REQUESTS = {
  add: [35, async (client, n) => assert.equal(textOf(await client.callTool('add', { a: n, b: 1 })), String(n + 1))],
  echo: [
    15,
    async (client, n) => assert.equal(textOf(await client.callTool('echo', { text: textFor(n) })), textFor(n)),
  ],
  complete: [15, complete],
  read: [10, async (client, n) => assert.equal((await client.readResource(`note://${n}`)).contents[0].text, String(n))],
  prompt: [5, prompt],
  list: [2, async (client) => assert.equal((await client.listPrompts()).prompts[0].name, 'visit')],
  refusal: [3, refusal],
  unknown: [2, (client, n) => assert.rejects(client.callTool(`no-${n}`), { code: -32602, message: RegExp(`no-${n}`) })],
  progress: [6, progress],
  question: [4, question],
  cancel: [2, cancel],
  'hang-up': [1, hangUpThenCancel],
}

const textFor = (n) => `${n} “é😀”\n`.repeat(1 + (n % 20))

async function complete(client, n) {
  const argument = { name: 'city', value: `city ${n % 500} c` }
  const { completion } = await client.complete({ type: 'ref/prompt', name: 'visit' }, argument)
  assert.deepEqual(completion.values, [`City ${n % 500} Central`])
}

async function prompt(client, n) {
  assert.equal((await client.getPrompt('visit', { city: `${n}` })).messages[0].content.text, `Visit ${n}.`)
}

async function refusal(client, n) {
  const result = await client.callTool('refuse', { text: `${n}` })
  assert.deepEqual([result.isError, textOf(result)], [true, `${n}`])
}

async function progress(client, n) {
  const seen = []
  const to = 1 + (n % 4)
  const result = await client.callTool('count', { to }, { onProgress: (step) => seen.push(step.progress) })
  assert.deepEqual([seen, textOf(result)], [[1, 2, 3, 4].slice(0, to), String(to)])
}

async function question(client, n) {
  const asked = client.callTool('confirm', { text: `${n}` })
  const hasForms = !['2024-11-05', '2025-03-26'].includes(client.revision)
  if (hasForms) assert.equal(textOf(await asked), `${n}!`)
  else assert.equal((await asked).isError, true)
}

/** On the modern revision over HTTP, this is a hang-up. */
async function cancel(client) {
  const stop = new AbortController()
  const call = client.callTool('wait', {}, { signal: stop.signal, onProgress: () => stop.abort() })
  await assert.rejects(call, { name: 'AbortError' })
}

/** A legacy call outlives its connection, until it is cancelled. */
async function hangUpThenCancel(_client, n, session) {
  hangUp(await session.request('tools/call', { name: 'wait', _meta: { progressToken: n } }, n))
  const cancelled = await session.post({ jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId: n } })
  assert.equal(cancelled.resume().statusCode, 202)
}

/** A Lehmer generator: gives one of the list's entries at each call. */
function picker(seed) {
  let state = seed
  return (list) => {
    state = (state * 48271) % 2147483647
    return list[Math.floor((state / 2147483647) * list.length)]
  }
}

export function mixed({ requests, seed, mounts }) {
  const settings = { ...SETTINGS, mounts }
  return withServer(settings, async ({ url, client: watcher }) => {
    const faults = []
    const onAsk = ({ message }) => ({ action: 'accept', content: { text: `${message}!` } })
    const connect = (target, protocolVersion) =>
      new Client(target, { protocolVersion, onAsk, cache: false, onError: (fault) => faults.push(fault) })
    const overHttp = PROTOCOL_VERSIONS.map((version) => connect(url, version))
    const overStdio = PROTOCOL_VERSIONS.slice(0, 2).map((version) =>
      connect(stdio(serverCommand('stdio', settings)), version),
    )
    const session = await openSession(url)
    const clients = [overHttp[0], ...overHttp, ...overStdio, ...overStdio, ...overStdio]
    const kinds = Object.values(REQUESTS).flatMap(([share, request]) => Array(share).fill(request))
    const pick = picker(seed)

    async function run(from, to) {
      const load = () => inParallel(to - from, 32, (n) => pick(kinds)(pick(clients), from + n, session))
      const bystander = await withBystander(url, load)
      const servers = await Promise.all([
        atRest(watcher, overHttp.length - 1),
        ...overStdio.map((client) => atRest(client)),
      ])
      assert.deepEqual(faults, [])
      return { servers, bystander }
    }

    try {
      await Promise.all(clients.map((client) => client.initialize()))
      const began = performance.now()
      const warm = await run(0, requests * WARM_SHARE)
      const end = await run(requests * WARM_SHARE, requests)
      const figures = {
        requests,
        'requests a second': requests / ((performance.now() - began) / 1000),
        ...end.bystander,
      }
      for (const [index, name] of ['HTTP', 'modern stdio', 'legacy stdio'].entries()) {
        const [before, after] = [warm.servers[index].heapMiB, end.servers[index].heapMiB]
        assert.ok(after - before < FLAT_MIB, `The ${name} server's heap grew from ${before} to ${after} MiB.`)
        const { peakMiB } = end.servers[index]
        figures[`${name}: heap after a fifth, at the end, and peak resident, MiB`] = [before, after, peakMiB]
      }
      return figures
    } finally {
      await Promise.all([...overHttp, ...overStdio].map((client) => client.close()))
    }
  })
}
