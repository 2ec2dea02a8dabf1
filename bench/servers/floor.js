// The floor parses, answers and serializes, and checks nothing. No library on the same door can do much less.
import * as catalog from './catalog.js'

const { CONFIG_URI, INFO, PLAIN_SUM, SMALL_TEXT, contents, text } = catalog
const CAPABILITIES = { tools: {}, prompts: {}, resources: {}, completions: {} }
const UNCACHED = { ttlMs: 0, cacheScope: 'private' }
const SEARCH = {
  type: 'object',
  properties: { query: { type: 'string', description: 'What to look for.' }, limit: { type: 'number' } },
  required: ['query'],
}
const QUESTION = {
  method: 'elicitation/create',
  params: { message: 'Book Lima?', requestedSchema: catalog.CONSENT_FORM },
}

const isModern = (_meta) => _meta?.['io.modelcontextprotocol/protocolVersion'] !== undefined

/** Gives `answer(message, push, reply)`. `push` sends a message ahead of the reply; `reply()` alone acknowledges. */
function answerer({ searches }) {
  const tools = [
    ...['add', 'add_plain', 'report', 'work', 'book', 'touch'].map((name) => ({ name, inputSchema: PLAIN_SUM })),
    ...searches.map((tool) => ({ ...tool, inputSchema: SEARCH })),
  ]
  const listeners = new Set()
  const questions = new Map()
  let sessions = 0

  const calls = {
    add: ({ arguments: { a, b } }) => text(a + b),
    add_plain: (params) => calls.add(params),
    search_0: ({ arguments: { query } }) => text(`Found ${query}`),
    report: () => text(catalog.largeText()),
    work({ _meta }, push, id, reply) {
      const params = { progressToken: _meta?.progressToken, progress: 1, total: 2 }
      if (params.progressToken) push({ jsonrpc: '2.0', method: 'notifications/progress', params })
      const result = text('Done')
      if (isModern(_meta)) result.resultType = 'complete'
      catalog.nextTurn().then(() => reply({ jsonrpc: '2.0', id, result }))
    },
    book({ _meta, inputResponses }, push, id, reply) {
      if (inputResponses) return text('Booked Lima')
      if (isModern(_meta))
        return { resultType: 'input_required', inputRequests: { confirm: QUESTION }, requestState: `${id}` }
      questions.set(id, () => reply({ jsonrpc: '2.0', id, result: text('Booked Lima') }))
      push({ jsonrpc: '2.0', id, ...QUESTION })
    },
    touch() {
      for (const notify of listeners) notify('notifications/resources/updated', { uri: CONFIG_URI })
      return text('Touched')
    },
  }
  const methods = {
    initialize: ({ protocolVersion }) => ({ protocolVersion, capabilities: CAPABILITIES, serverInfo: INFO }),
    'server/discover': () => ({ supportedVersions: ['2026-07-28'], capabilities: CAPABILITIES, ...UNCACHED }),
    'tools/list': () => ({ tools, ...UNCACHED }),
    'tools/call': (params, push, id, reply) => calls[params.name](params, push, id, reply),
    'prompts/get': (params) => catalog.review(params.arguments.language),
    'completion/complete': ({ argument }) => ({ completion: { values: catalog.languagesFor(argument.value) } }),
    'resources/read': ({ uri }) =>
      Object.assign(contents(uri, uri === CONFIG_URI ? SMALL_TEXT : `Row ${uri.split('/').at(-1)}`), UNCACHED),
    'subscriptions/listen'({ notifications }, push, id) {
      const _meta = { 'io.modelcontextprotocol/subscriptionId': id }
      const notify = (method, params) => push({ jsonrpc: '2.0', method, params: { ...params, _meta } })
      notify('notifications/subscriptions/acknowledged', { notifications })
      listeners.add(notify)
    },
  }

  return ({ id, method, params }, push, reply) => {
    if (method === undefined) {
      questions.get(id)()
      questions.delete(id)
    }
    if (method === undefined || id === undefined) return reply()
    const result = methods[method](params, push, id, reply)
    if (!result) return
    if (isModern(params?._meta)) result.resultType ??= 'complete'
    reply({ jsonrpc: '2.0', id, result }, method === 'initialize' ? `${++sessions}` : undefined)
  }
}

const EVENTS = { 'content-type': 'text/event-stream' }
const event = (message) => `data: ${JSON.stringify(message)}\n\n`

export async function http(setup) {
  const [{ createServer }, { urlOf }] = await Promise.all([import('node:http'), import('./listen.js')])
  const answer = answerer(setup)
  const server = createServer((request, response) => {
    if (request.method === 'GET') return response.writeHead(200, EVENTS).write(':\n\n')
    if (request.method === 'DELETE') return response.end()
    const push = (message) => (response.headersSent ? response : response.writeHead(200, EVENTS)).write(event(message))
    const reply = (message, session) => {
      if (!message) return response.writeHead(202, { 'content-length': 0 }).end()
      if (response.headersSent) return response.end(event(message))
      const body = JSON.stringify(message)
      if (session) response.setHeader('mcp-session-id', session)
      response
        .writeHead(200, { 'content-type': 'application/json', 'content-length': Buffer.byteLength(body) })
        .end(body)
    }
    let body = ''
    request.on('data', (chunk) => {
      body += chunk
    })
    request.on('end', () => answer(JSON.parse(body), push, reply))
  })
  return urlOf(server.listen(0, '127.0.0.1'))
}

export async function fetch(setup) {
  const { listenFetch } = await import('./listen.js')
  const answer = answerer(setup)
  const encoder = new TextEncoder()
  return listenFetch(async (request) => {
    if (request.method === 'GET') return new Response(new ReadableStream(), { headers: EVENTS })
    if (request.method === 'DELETE') return new Response()
    const message = await request.json()
    return new Promise((respond) => {
      let stream
      const start = (controller) => {
        stream = controller
      }
      const push = (pushed) => {
        if (!stream) respond(new Response(new ReadableStream({ start }), { headers: EVENTS }))
        stream.enqueue(encoder.encode(event(pushed)))
      }
      answer(message, push, (reply, session) => {
        if (!reply) return respond(new Response(null, { status: 202 }))
        const headers = { 'content-type': 'application/json', ...(session && { 'mcp-session-id': session }) }
        if (!stream) return respond(new Response(JSON.stringify(reply), { headers }))
        push(reply)
        stream.close()
      })
    })
  })
}

export function stdio(setup) {
  const answer = answerer(setup)
  let rest = ''
  let output = ''
  let lines = 0
  const flush = () => {
    if (lines > 0) process.stdout.write(output)
    output = ''
    lines = 0
  }
  const write = (message) => {
    if (!message) return
    if (lines++ === 0) process.nextTick(flush)
    output += `${JSON.stringify(message)}\n`
    if (lines === 16) flush()
  }
  process.stdin.setEncoding('utf8').on('data', (chunk) => {
    const received = (rest + chunk).split('\n')
    rest = received.pop()
    for (const line of received) answer(JSON.parse(line), write, write)
  })
}
