// Takes one measurement in a process of its own, so that heaps and compiled code are not shared, and prints it as JSON.
import { readFileSync } from 'node:fs'
import { choices, fetchHandler, Registry } from '../../dist/index.js'
import { MATCHERS } from './matchers.js'
import { fromAnyWord, fromTheStart, keystrokes, mistype, randomFrom } from './typing.js'

const { task, file, matcher, sessions, seed } = JSON.parse(process.argv[2])
const list = file && JSON.parse(readFileSync(file, 'utf8'))
const random = randomFrom(seed)

function spread(times) {
  times.sort((a, b) => a - b)
  const mean = times.reduce((sum, time) => sum + time, 0) / times.length
  return { count: times.length, mean, p99: times[Math.ceil(times.length * 0.99) - 1], max: times.at(-1) }
}

function timeEach(queries, search) {
  return spread(
    queries.map((query) => {
      const start = performance.now()
      search(query)
      return performance.now() - start
    }),
  )
}

/** Every matcher gets the same time, on other queries, for its code to be optimized. */
function warmUp(search) {
  const other = randomFrom(seed + 1)
  for (const end = performance.now() + 250; performance.now() < end; )
    fromTheStart(list, 1, other).map((typed) => search(typed))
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

/** Build time, memory held, and time per keystroke. */
async function keystroke() {
  const before = await heldBytes()
  const start = performance.now()
  const search = MATCHERS[matcher](list)
  const buildMs = performance.now() - start
  const mebibytes = ((await heldBytes()) - before) / 2 ** 20

  const queries = fromTheStart(list, sessions.start, random)
  warmUp(search)
  const fromStart = timeEach(queries, search)
  const fromWord = sessions.word ? timeEach(fromAnyWord(list, sessions.word, random), search) : undefined
  return { buildMs, mebibytes, fromStart, fromWord }
}

/** The share of names with six or more letters that are in the top 10 when typed with one typo. */
function recall() {
  const search = MATCHERS.fuzzy(list)
  const names = list.filter((name) => name.match(/\p{L}/gu)?.length >= 6)
  const tried = Array.from({ length: sessions }, () => names[random(names.length)])
  const found = tried.filter((name) => search(mistype(name, random)).values.slice(0, 10).includes(name))
  return { count: tried.length, share: found.length / tried.length }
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

const result = await { keystroke, recall, narrowed, refresh, small }[task]()
// A refresh may still be under way.
process.stdout.write(JSON.stringify(result), () => process.exit())
