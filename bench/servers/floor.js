// The floor parses, answers and serializes, and checks nothing. It has every trick that Pipit has.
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
const QUESTION_MEMBERS = JSON.stringify(QUESTION).slice(1, -1)

const isModern = (_meta) => _meta?.['io.modelcontextprotocol/protocolVersion'] !== undefined

const response = (id, json) => `{"jsonrpc":"2.0","id":${id},"result":${json}}`

/**
 * Gives `answer(message, push, reply)`. `push` sends a message's text ahead of the reply, or with it if it can wait.
 * `reply()` alone acknowledges.
 */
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
      if (params.progressToken) push(JSON.stringify({ jsonrpc: '2.0', method: 'notifications/progress', params }), true)
      const result = text('Done')
      if (isModern(_meta)) result.resultType = 'complete'
      catalog.nextTurn().then(() => reply(response(id, JSON.stringify(result))))
    },
    book({ _meta, inputResponses }, push, id, reply) {
      if (inputResponses) return text('Booked Lima')
      if (isModern(_meta))
        return { resultType: 'input_required', inputRequests: { confirm: QUESTION }, requestState: `${id}` }
      questions.set(id, () => reply(response(id, JSON.stringify(text('Booked Lima')))))
      push(`{"jsonrpc":"2.0","id":${id},${QUESTION_MEMBERS}}`)
    },
    touch() {
      const members = JSON.stringify({ uri: CONFIG_URI }).slice(1, -1)
      for (const notify of listeners) notify('notifications/resources/updated', members)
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
      const meta = `"_meta":{"io.modelcontextprotocol/subscriptionId":${id}}`
      const notify = (method, members) => push(`{"jsonrpc":"2.0","method":"${method}","params":{${members},${meta}}}`)
      notify('notifications/subscriptions/acknowledged', `"notifications":${JSON.stringify(notifications)}`)
      listeners.add(notify)
    },
  }

  // A result that never changes is serialized once for each era.
  const constants = { 'tools/list': [], 'server/discover': [] }

  return ({ id, method, params }, push, reply) => {
    if (method === undefined) {
      questions.get(id)()
      questions.delete(id)
    }
    if (method === undefined || id === undefined) return reply()
    const era = Number(isModern(params?._meta))
    let json = constants[method]?.[era]
    if (!json) {
      const result = methods[method](params, push, id, reply)
      if (!result) return
      if (era) result.resultType ??= 'complete'
      json = JSON.stringify(result)
      if (constants[method]) constants[method][era] = json
    }
    reply(response(id, json), method === 'initialize' ? `${++sessions}` : undefined)
  }
}

const EVENTS = { 'content-type': 'text/event-stream' }
const LARGE_BODY = 131_072
const SETTLED = Promise.resolve()
const event = (message) => `data: ${message}\n\n`

let group

/** All of a turn's requests are read first. Then they are handled in groups, and each group's replies are written together. */
function inTurn(step) {
  if (!group || group.size === 16) {
    const starts = catalog.nextTurn().then(() => {
      group = undefined
    })
    group = { starts, size: 0 }
  }
  group.size++
  return group.starts.then(step)
}

export async function http(setup) {
  const [{ createServer }, { urlOf }] = await Promise.all([import('node:http'), import('./listen.js')])
  const answer = answerer(setup)
  const server = createServer((request, response) => {
    if (request.method === 'GET') return response.writeHead(200, EVENTS).write(':\n\n')
    if (request.method === 'DELETE') return response.end()
    let held = ''
    const push = (message, canWait) => {
      if (canWait) held += event(message)
      else (response.headersSent ? response : response.writeHead(200, EVENTS)).write(event(message))
    }
    const reply = (message, session) => {
      if (!message) return SETTLED.then(() => response.writeHead(202, { 'content-length': 0 }).end())
      if (response.headersSent) return response.end(event(message))
      const body = held ? held + event(message) : message
      const length = Buffer.byteLength(body)
      const headers = { 'content-type': held ? EVENTS['content-type'] : 'application/json', 'content-length': length }
      if (session) headers['mcp-session-id'] = session
      response.writeHead(200, headers)
      if (length > LARGE_BODY) response.flushHeaders()
      SETTLED.then(() => response.end(body, length === body.length ? 'latin1' : 'utf8'))
    }
    let body = ''
    request.on('data', (chunk) => {
      body += chunk
    })
    request.on('end', () => inTurn(() => void answer(JSON.parse(body), push, reply)))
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
    const body = await request.text()
    const message = await inTurn(() => JSON.parse(body))
    return new Promise((respond) => {
      let held = ''
      let stream
      const start = (controller) => {
        stream = controller
      }
      const push = (pushed, canWait) => {
        if (canWait) held += event(pushed)
        else {
          if (!stream) respond(new Response(new ReadableStream({ start }), { headers: EVENTS }))
          stream.enqueue(encoder.encode(event(pushed)))
        }
      }
      answer(message, push, (reply, session) => {
        if (!reply) return respond(new Response(null, { status: 202 }))
        if (held) return respond(new Response(held + event(reply), { headers: EVENTS }))
        if (stream) {
          push(reply)
          return stream.close()
        }
        const headers = { 'content-type': 'application/json' }
        if (session) headers['mcp-session-id'] = session
        respond(new Response(reply.length > LARGE_BODY ? encoder.encode(reply) : reply, { headers }))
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
    output += `${message}\n`
    if (lines === 16 || output.length > 65_536) flush()
  }
  process.stdin.setEncoding('utf8').on('data', (chunk) => {
    const received = (rest + chunk).split('\n')
    rest = received.pop()
    for (const line of received) answer(JSON.parse(line), write, write)
    flush()
  })
}
