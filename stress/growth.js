// Each job at a usual size and at ten times that. Time and memory may grow tenfold, with some room for noise.
import assert from 'node:assert/strict'
import { measure, textOf, withServer } from './target.js'
import { jsonOf, openSession } from './wire.js'

const MOST_GROWTH = 20
const REPEATS = 15

// With a young generation this large nothing is collected during one job, so the heap's growth is what it allocated.
const FLAGS = ['--min-semi-space-size=128', '--max-semi-space-size=128']

const listed =
  (size) =>
  ({ client }) =>
  async () =>
    assert.ok((await client.listTools()).tools.length > size)

/** By name: the usual size, and for a size the registry's settings and what prepares the job. */
const JOBS = {
  'echo 100 kB of text': [100_000, (size) => [{}, ({ client }) => echo(client, 'é'.repeat(size / 2))]],
  'validate and return 5,000 rows': [5000, (size) => [{}, ({ client }) => rows(client, size, 1)]],
  'refuse 2,000 invalid rows': [2000, (size) => [{}, ({ client }) => rows(client, size, 'one')]],
  'list 1,000 tools': [1000, (size) => [{ catalog: size }, listed(size)]],
  'list 1,000 tools in pages of 50': [1000, (size) => [{ catalog: size, pageSize: 50 }, listed(size)]],
  'read each of 200 templates': [200, (size) => [{ catalog: size }, ({ client }) => readEach(client, size)]],
  'a batch of 100 calls': [100, (size) => [{}, ({ url }) => batch(url, size)]],
}

function echo(client, text) {
  return async () => assert.ok(textOf(await client.callTool('echo', { text })) === text)
}

function rows(client, size, id) {
  const args = { rows: Array(size).fill({ id }) }
  return async () => assert.equal(Boolean((await client.callTool('rows', args)).isError), typeof id === 'string')
}

function readEach(client, size) {
  return async () => {
    for (let n = 0; n < size; n++) assert.equal((await client.readResource(`shelf://${n}/a`)).contents[0].text, 'a')
  }
}

async function batch(url, size) {
  const session = await openSession(url, '2025-03-26')
  const params = { name: 'add', arguments: { a: 1, b: 2 } }
  const calls = Array.from({ length: size }, (_, id) => ({ jsonrpc: '2.0', id, method: 'tools/call', params }))
  return async () => assert.equal((await jsonOf(await session.post(calls))).filter(({ result }) => result).length, size)
}

function cost([settings, prepare]) {
  async function scenario(target) {
    const job = await prepare(target)
    const times = []
    while (times.length < REPEATS) {
      const began = performance.now()
      await job()
      times.push(performance.now() - began)
    }
    const { heapMiB } = await measure(target.client)
    await job()
    const { uncollectedMiB } = await measure(target.client)
    return { ms: Math.min(...times), 'MiB allocated': uncollectedMiB - heapMiB, 'MiB held': heapMiB }
  }
  return withServer(settings, scenario, FLAGS)
}

export async function growth() {
  const figures = {}
  const steep = []
  for (const [name, [size, at]] of Object.entries(JOBS)) {
    const [usual, tenfold] = [await cost(at(size)), await cost(at(size * 10))]
    for (const unit of Object.keys(usual)) {
      figures[`${name}, and ten times that: ${unit}`] = [usual[unit], tenfold[unit]]
      if (tenfold[unit] > usual[unit] * MOST_GROWTH) steep.push(`${name}: ${usual[unit]} to ${tenfold[unit]} ${unit}`)
    }
  }
  assert.deepEqual(steep, [])
  return figures
}
