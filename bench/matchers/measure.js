// Takes one measurement in a process of its own, so that heaps and compiled code are not shared, and prints it as JSON.
import fs from 'node:fs'
import { dirname, join } from 'node:path'
import { mock } from 'node:test'
import { choices, fetchHandler, Registry } from '../../dist/index.js'
import { paths } from '../../dist/node.js'
import { meanOf } from './figures.js'
import { misspellings } from './lists.js'
import { MATCHERS } from './matchers.js'
import { fromTheStart, keystrokes, randomFrom } from './typing.js'
import { queriesFor, queriesToTime, waysOfTyping } from './ways.js'

const { task, file, matcher, sessions, seed } = JSON.parse(process.argv[2])
const list = file && JSON.parse(fs.readFileSync(file, 'utf8'))
const random = randomFrom(seed)

function spread(times) {
  times.sort((a, b) => a - b)
  return { count: times.length, mean: meanOf(times), p99: times[Math.ceil(times.length * 0.99) - 1], max: times.at(-1) }
}

function timeOf(step) {
  const start = performance.now()
  step()
  return performance.now() - start
}

function timeEach(queries, search) {
  return spread(queries.map((query) => timeOf(() => search(query))))
}

/** Every matcher gets the same time, on other queries, for its code to be optimized. */
function warmUp(search, queriesFrom, ms = 250) {
  const other = randomFrom(seed + 1)
  for (const end = performance.now() + ms; ; ) {
    for (const typed of queriesFrom(other)) {
      if (performance.now() >= end) return
      search(typed)
    }
  }
}

async function heldBytes() {
  // Array buffers are released some time after the collection that finds them dead.
  for (let round = 0; round < 2; round++) {
    globalThis.gc()
    await new Promise((resume) => setTimeout(resume, 10))
  }
  const { heapUsed, external } = process.memoryUsage()
  return heapUsed + external
}

async function built() {
  const before = await heldBytes()
  const start = performance.now()
  const search = MATCHERS[matcher](list)
  const buildMs = performance.now() - start
  return { search, buildMs, mebibytes: ((await heldBytes()) - before) / 2 ** 20 }
}

/** Build time, memory held, and time per keystroke when values are typed from their start. */
async function keystroke() {
  const { search, ...costs } = await built()
  warmUp(search, (other) => fromTheStart(list, 1, other))
  return { ...costs, ...timeEach(fromTheStart(list, sessions, random), search) }
}

/** The same over every way of typing. */
async function ways() {
  const all = waysOfTyping(misspellings())
  const { search, ...costs } = await built()
  warmUp(search, (other) => queriesToTime(all, list, 1, other), 1500)
  return { ...costs, ...timeEach(queriesToTime(all, list, sessions, random), search) }
}

/** A new value is added and the oldest is deleted before each keystroke. */
async function changes() {
  const { search: source, buildMs } = await built()
  const queries = fromTheStart(list, Math.ceil(sessions / 9), random)
  warmUp(source, (other) => fromTheStart(list, 1, other))
  // Has the code for changes optimized, and leaves the list as it was.
  for (const [index, typed] of queries.entries()) {
    source.add([`warm-up-${index}`])
    source.delete([`warm-up-${index}`])
    source(typed)
  }
  const still = timeEach(queries, source)
  const times = queries.map((typed, index) => [
    timeOf(() => source.add([`${list[random(list.length)]}-${index}`])),
    timeOf(() => source.delete([list[index]])),
    timeOf(() => source(typed)),
  ])
  const [add, remove, streaming] = [0, 1, 2].map((column) => spread(times.map((row) => row[column])))
  return { buildMs, add, remove, streaming, still }
}

/** Quick-open over the list as real files: the wait for the first keystroke, and the time and quality of later ones. */
async function tree() {
  const root = `${file}-files`
  for (const folder of new Set(list.map(dirname))) fs.mkdirSync(join(root, folder), { recursive: true })
  for (const path of list) fs.writeFileSync(join(root, path), '')
  // The tree has each file in several projects, so a query also names the project.
  const projectOf = (path) => path.slice(0, path.indexOf('/'))
  const project = projectOf(list[list.length >> 1])
  const own = list.filter((path) => projectOf(path) === project).map((path) => path.slice(project.length + 1))
  const queries = waysOfTyping(new Map()).flatMap((way) =>
    way.kind === 'paths' ? queriesFor(way, own, sessions, random) : [],
  )

  const source = paths(root, { match: matcher })
  const start = performance.now()
  await source('')
  const firstMs = performance.now() - start
  const readdir = mock.method(fs.promises, 'readdir')
  const times = []
  let found = 0
  for (const { typed, meant } of queries) {
    const asked = performance.now()
    const { values } = await source(`${project} ${typed}`)
    times.push(performance.now() - asked)
    if (values.slice(0, 5).includes(`${project}/${meant}`)) found++
  }
  return { firstMs, ...spread(times), share: found / queries.length, reads: readdir.mock.callCount() }
}

/** Time per keystroke among the cities of one country. */
function narrowed() {
  const search = choices(list, { match: matcher })
  const queries = Array.from({ length: sessions }, () => list[random(list.length)]).flatMap(({ value, when }) =>
    keystrokes(value, 8).map((typed) => [typed, when]),
  )
  return timeEach(queries, ([typed, filled]) => search(typed, filled))
}

/** How long a request that arrives during a refresh has to wait. */
async function refresh() {
  const longer = [...list, 'a new value']
  let loads = 0
  const source = choices(() => (loads++ === 0 ? list : longer), { match: matcher, ttl: 0 })
  await source('')
  const waits = []
  for (let last = performance.now(); source('').total < longer.length; ) {
    await new Promise((resume) => setTimeout(resume))
    waits.push(performance.now() - last)
    last = performance.now()
  }
  return spread(waits)
}

/** Microseconds per HTTP request, in memory, for a four-value list and for a `filter` written by hand. */
async function small() {
  const values = ['python', 'rust', 'go', 'ruby']
  const sources = { list: values, filter: (typed) => values.filter((value) => value.startsWith(typed)) }
  const input = { type: 'object', properties: { list: { type: 'string' }, filter: { type: 'string' } } }
  const limits = { completionsPerSecond: 1e9 }
  const handle = fetchHandler(
    new Registry('bench', '1', { limits }).prompt('p', { input, complete: sources }, () => ''),
  )
  const headers = {
    'content-type': 'application/json',
    accept: 'application/json, text/event-stream',
    'mcp-protocol-version': '2026-07-28',
    'mcp-method': 'completion/complete',
  }
  const _meta = {
    'io.modelcontextprotocol/protocolVersion': '2026-07-28',
    'io.modelcontextprotocol/clientCapabilities': {},
  }
  const typed = values.flatMap((value) => keystrokes(value, 8))

  async function round(name) {
    const start = performance.now()
    for (const value of typed) {
      const params = { ref: { type: 'ref/prompt', name: 'p' }, argument: { name, value }, _meta }
      const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'completion/complete', params })
      const answer = await (await handle(new Request('http://127.0.0.1/mcp', { method: 'POST', headers, body }))).json()
      if (!answer.result?.completion.values.length) throw new Error(`No suggestions: ${JSON.stringify(answer)}`)
    }
    return ((performance.now() - start) * 1000) / typed.length
  }

  const times = { list: [], filter: [] }
  for (let index = 0; index < sessions; index++) {
    for (const name of index % 2 ? ['list', 'filter'] : ['filter', 'list']) times[name].push(await round(name))
  }
  const median = (all) => all.sort((a, b) => a - b)[all.length >> 1]
  return { list: median(times.list), filter: median(times.filter) }
}

const result = await { keystroke, ways, changes, tree, narrowed, refresh, small }[task]()
// A refresh may still be under way.
process.stdout.write(JSON.stringify(result), () => process.exit())
