// A legacy stdio server with bad habits: node mock-program.js HABIT [FILE_OF_PROCESS_IDS]
import { appendFileSync } from 'node:fs'
import { createInterface } from 'node:readline'

const [habit, pidFile] = process.argv.slice(2)
if (pidFile) appendFileSync(pidFile, `${process.pid}\n`)
if (habit === 'stubborn' || habit === 'lingers') setInterval(() => {}, 1000)
if (habit === 'stubborn') process.on('SIGTERM', () => {})
if (habit === 'slow-modern') await new Promise((resolve) => setTimeout(resolve, 2300))

const send = (message) => process.stdout.write(`${JSON.stringify({ ...message, jsonrpc: '2.0' })}\n`)
const text = (said) => ({ content: [{ type: 'text', text: String(said) }] })
const questions = new Map()
let isChoked = false

const onDiscover = {
  exits: () => process.exit(1),
  silent: () => {},
  chokes: () => {
    isChoked = true
  },
  anonymous: () => send({ id: null, error: { code: -32600, message: 'Invalid request' } }),
  empty: (id) => send({ id, result: {} }),
  'errs-then-exits': (id) => {
    send({ id, error: { code: -1, message: 'No' } })
    process.exit(1)
  },
  'slow-modern': (id) => send({ id, result: { supportedVersions: ['2026-07-28'], capabilities: {} } }),
}

onDiscover['modern-only'] = onDiscover['slow-modern']

const tools = {
  pid: () => text(process.pid),
  env: () => text(JSON.stringify(process.env)),
  cwd: () => text(process.cwd()),
  big: ({ size }) => text('x'.repeat(size)),
  deep(_, id) {
    console.log(`{"jsonrpc":"2.0","id":${id},"result":{"content":${'['.repeat(100_000)}${']'.repeat(100_000)}}}`)
  },
  crash: () => process.exit(3),
  hang: () => {},
  chatter() {
    console.log('Listening on port 3000')
    console.log('{"level":"info"}')
    console.error('to stderr')
    return text('done')
  },
  ask({ message, related }, id) {
    questions.set(`q${id}`, id)
    const _meta = related ? { 'pipit-mcp/relatedRequest': id } : undefined
    const requestedSchema = { type: 'object', properties: {} }
    send({ id: `q${id}`, method: 'elicitation/create', params: { message, requestedSchema, _meta } })
  },
}

for await (const line of createInterface(process.stdin)) {
  const { id, method, params, result } = JSON.parse(line)
  if (isChoked || id === undefined) continue
  if (method === undefined) send({ id: questions.get(id), result: text(result?.action) })
  else if (method === 'server/discover' && onDiscover[habit]) onDiscover[habit](id)
  else if (method === 'example/ask') tools.ask(params, id)
  else if (method === 'initialize' && habit !== 'modern-only') {
    const serverInfo = { name: habit, version: '1' }
    send({ id, result: { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo } })
  } else if (method === 'tools/call') {
    const reply = tools[params.name](params.arguments, id)
    if (reply) send({ result: reply, id })
  } else send({ id, error: { code: -32601, message: 'Method not found' } })
}
