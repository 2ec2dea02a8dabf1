// Usage: node bench/openapi/run.js [--quick] [--json FILE]
// Serves GitHub's API with Pipit and with npm's fastmcp, each in a process of its own. Calls go to a stand-in on loopback.
import { fork } from 'node:child_process'
import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { createServer } from 'node:net'
import { createInterface } from 'node:readline'
import { fileURLToPath } from 'node:url'
import { parseArgs } from 'node:util'
import { install } from '../install.js'

const here = (path) => fileURLToPath(new URL(path, import.meta.url))
const DOCUMENT = here('node_modules/@octokit/openapi/generated/api.github.com.json')
const CALLERS = 16
const LABEL = { id: 208045946, name: 'bug', description: 'Something is wrong', color: 'f29513', default: true }
const ANSWER = JSON.stringify({ ...LABEL, node_id: 'MDU6', url: 'https://api.example/labels/bug' })

const { values: options } = parseArgs({ options: { quick: { type: 'boolean' }, json: { type: 'string' } } })
const [rounds, turnMs] = options.quick ? [2, 1000] : [5, 2000]

/** Starts a subject and lists all its tools. */
async function start(name, baseUrl) {
  const began = performance.now()
  const child = fork(here('subjects.js'), [name, DOCUMENT, baseUrl], { stdio: ['pipe', 'pipe', 'ignore', 'ipc'] })
  const waiting = new Map()
  let lastId = 0
  createInterface({ input: child.stdout }).on('line', (line) => {
    const came = performance.now()
    const { id, result, error } = JSON.parse(line)
    if (error) throw new Error(`${name}: ${error.message}`)
    waiting.get(id)?.({ result, came })
    waiting.delete(id)
  })
  const send = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`)
  const request = (method, params) =>
    new Promise((resolve) => {
      waiting.set(++lastId, resolve)
      send({ id: lastId, method, params })
    })
  const usage = async () => child.send('usage') && (await once(child, 'message'))[0]

  const clientInfo = { name: 'bench', version: '1' }
  await request('initialize', { protocolVersion: '2025-11-25', capabilities: {}, clientInfo })
  send({ method: 'notifications/initialized' })
  const tools = []
  let page
  do {
    page = await request('tools/list', { cursor: page?.result.nextCursor })
    tools.push(...page.result.tools)
  } while (page.result.nextCursor)
  return { child, request, usage, tools, ms: page.came - began, mib: (await usage()).peakKiB / 1024 }
}

/** Calls one tool from several callers for a turn. Every answer is checked, so that no error is timed as a result. */
async function callFor({ request, usage, tools }) {
  const { name } = tools.find((tool) => /^issues.get.label$/.test(tool.name))
  const params = { name, arguments: { owner: 'octocat', repo: 'hello', name: 'bug' } }
  const cpuOf = ({ cpu }) => cpu.user + cpu.system
  const [before, began] = [cpuOf(await usage()), performance.now()]
  let count = 0
  const caller = async () => {
    for (; performance.now() - began < turnMs; count++) {
      const { result } = await request('tools/call', params)
      if (result.isError || !result.content[0].text.includes(LABEL.color)) throw new Error(JSON.stringify(result))
    }
  }
  await Promise.all(Array.from({ length: CALLERS }, caller))
  return { perSecond: (count * 1000) / (performance.now() - began), cpuMicros: (cpuOf(await usage()) - before) / count }
}

async function stop({ child }) {
  child.kill('SIGKILL')
  await once(child, 'exit')
}

const median = (runs, key) => runs.map((run) => run[key]).sort((a, b) => a - b)[(runs.length - 1) >> 1]
const listedBytes = ({ tools }) => Buffer.byteLength(JSON.stringify(tools))

async function measure(name, baseUrl) {
  const starts = []
  for (let round = 0; round < rounds; round++) {
    if (round > 0) await stop(starts.at(-1))
    starts.push(await start(name, baseUrl))
  }
  const subject = starts.at(-1)
  // The first turn warms the code up.
  const turns = []
  for (let round = 0; round <= rounds; round++) turns.push(await callFor(subject))
  await stop(subject)
  return {
    'Tools listed': subject.tools.length,
    'Bytes listed': listedBytes(subject),
    'From start to listed, ms': median(starts, 'ms'),
    'Peak memory by then, MiB': median(starts, 'mib'),
    'Calls a second': median(turns.slice(1), 'perSecond'),
    "The server's CPU for a call, µs": median(turns.slice(1), 'cpuMicros'),
  }
}

/** The stand-in shares this process with the callers. On node:http the two together would be slower than a subject. */
function answerRequests(socket) {
  const head = `content-type: application/json\r\ncontent-length: ${ANSWER.length}\r\n\r\n`
  let unread = ''
  socket.on('error', () => {})
  socket.setEncoding('latin1').on('data', (text) => {
    const requests = (unread + text).split('\r\n\r\n')
    unread = requests.pop()
    for (const request of requests) {
      const status = request.startsWith('GET /repos/octocat/hello/labels/bug ') ? '200 OK' : '404 Not Found'
      socket.write(`HTTP/1.1 ${status}\r\n${head}${ANSWER}`)
    }
  })
}

install(here('.'))
const api = createServer(answerRequests).listen(0, '127.0.0.1')
await once(api, 'listening')
const baseUrl = `http://127.0.0.1:${api.address().port}`

const [pipit, fastmcp] = [await measure('pipit', baseUrl), await measure('fastmcp', baseUrl)]
const searching = await start('pipit with toolSearch', baseUrl)
await stop(searching)
api.close()

const show = (number) => Math.round(number).toLocaleString('en')
console.log("### GitHub's API as tools\n\n| | Pipit | fastmcp | Ratio |\n|---|---|---|---|")
for (const [what, ours] of Object.entries(pipit)) {
  console.log(`| ${what} | ${show(ours)} | ${show(fastmcp[what])} | ${(ours / fastmcp[what]).toFixed(2)} |`)
}
console.log(`| Bytes listed with \`toolSearch\` | ${show(listedBytes(searching))} | | |`)
if (options.json) {
  writeFileSync(
    options.json,
    `${JSON.stringify({ pipit, fastmcp, withToolSearch: listedBytes(searching) }, null, 2)}\n`,
  )
}
