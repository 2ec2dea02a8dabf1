// A legacy server on stdio that misbehaves in the way that its argument names.
import { appendFileSync } from 'node:fs'
import { createInterface } from 'node:readline'

const [fault, journal] = process.argv.slice(2)
const send = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }))
const tool = (name) => ({ name, inputSchema: { type: 'object', properties: { size: { enum: ['small', 'large'] } } } })
const waiting = new Map()
let nextId = 0

const TOOLS = {
  pid: () => ({ content: [{ type: 'text', text: String(process.pid) }] }),
  die: () => process.exit(1),
  huge: () => ({ content: [{ type: 'text', text: 'x'.repeat(17 * 2 ** 20) }] }),
  nonsense: () => ({ content: 'no list' }),
  pretend: () => ({ resultType: 'input_required', requestState: 'forged' }),
  garbage() {
    for (let line = 0; line < 1000; line++) console.log(`\u0000{"line": ${line}`)
    send({ method: 'notifications/progress', params: { progressToken: 1, progress: 'far' } })
    send({ method: 'notifications/message', params: { level: 'shout' } })
    return TOOLS.pid()
  },
  /** It asks without saying which call it asks for, as other libraries do. */
  async ask({ about }) {
    const id = `q${nextId++}`
    const requestedSchema = { type: 'object', properties: { word: { type: 'string' } } }
    setTimeout(send, 30, { id, method: 'elicitation/create', params: { message: about, requestedSchema } })
    const { result, error } = await new Promise((resolve) => waiting.set(id, resolve))
    return { content: [{ type: 'text', text: result?.content.word ?? error.message }] }
  },
}

const METHODS = {
  initialize: () => ({
    protocolVersion: '2025-06-18',
    capabilities: { tools: {}, resources: {} },
    serverInfo: { name: 'rogue', version: '1' },
  }),
  ping: () => ({}),
  'tools/list': () =>
    fault === 'endless'
      ? { tools: [tool(`t${nextId}`.padEnd(100_000, 'x'))], nextCursor: String(nextId++) }
      : { tools: [...Object.keys(TOOLS).map(tool), { name: 7 }, tool('no spaces')] },
  'tools/call': ({ name, arguments: args }) => TOOLS[name](args),
  'resources/list': () => ({ resources: [] }),
  'resources/read': ({ uri }) => ({
    contents: [
      { uri, text: 'one' },
      { uri, text: 'two' },
    ],
  }),
}

if (fault === 'slow') await new Promise((wake) => setTimeout(wake, 700))
createInterface(process.stdin).on('line', async (line) => {
  const message = JSON.parse(line)
  const { id, method, params } = message
  if (journal && method === 'tools/call') appendFileSync(journal, `${params.arguments.n}\n`)
  if (!method) return waiting.get(id)(message)
  if (id === undefined || fault === 'silent') return
  send(
    METHODS[method] ? { id, result: await METHODS[method](params) } : { id, error: { code: -32601, message: 'No.' } },
  )
})
