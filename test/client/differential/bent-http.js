// The bent server on Streamable HTTP, and on HTTP+SSE.
import { once } from 'node:events'
import { createServer } from 'node:http'
import { text as bodyOf } from 'node:stream/consumers'
import zlib from 'node:zlib'
import { bentServer, discoveryText, STARTS, writeFramed } from './bent-server.js'

const ENCODERS = {
  gzip: () => zlib.createGzip({ flush: zlib.constants.Z_SYNC_FLUSH }),
  deflate: () => zlib.createDeflate({ flush: zlib.constants.Z_SYNC_FLUSH }),
  'raw deflate': () => zlib.createDeflateRaw({ flush: zlib.constants.Z_SYNC_FLUSH }),
  br: () => zlib.createBrotliCompress({ flush: zlib.constants.BROTLI_OPERATION_FLUSH }),
}

function openBody(habits, response, type, status = habits.status) {
  const named = { plain: type, charset: `${type};charset=UTF-8`, 'upper case': type.toUpperCase() }[habits.mediaType]
  if (habits.encoding) response.setHeader('content-encoding', habits.encoding.replace('raw ', ''))
  response.writeHead(status, { 'content-type': named }).flushHeaders()
  const encoder = ENCODERS[habits.encoding]?.()
  encoder?.pipe(response)
  const stream = encoder ?? response
  stream.write(STARTS[habits.start])
  const write = (text) => writeFramed(habits, stream, text)
  const field = habits.eventField && `${habits.eventField}\n`
  return { write, event: (text) => write(`${field}data: ${text}\n\n`), end: () => stream.end() }
}

async function listening(handler) {
  const server = createServer(handler)
  await once(server.listen(0, '127.0.0.1'), 'listening')
  return {
    url: new URL(`http://127.0.0.1:${server.address().port}/mcp`),
    close() {
      server.close()
      server.closeAllConnections()
    },
  }
}

export function serveBentSse(habits) {
  const take = bentServer(habits)
  let stream
  return listening(async (request, response) => {
    const body = await bodyOf(request).catch(() => '')
    if (request.url !== '/mcp') {
      response.writeHead(habits.accepted).end()
      return body && take(JSON.parse(body), stream.event)
    }
    if (request.method !== 'GET' && habits.postToStream !== 'opens a stream') {
      return response.writeHead(habits.postToStream, { 'content-type': 'text/html' }).end('<p>Not here</p>')
    }
    const base = { path: '/', relative: '', absolute: `http://${request.headers.host}/` }[habits.endpoint]
    stream = openBody(habits, response, 'text/event-stream', 200)
    stream.write(`event: endpoint\ndata: ${base}messages?session=1\n\n`)
  })
}

export function serveBent(habits) {
  const take = bentServer(habits)
  let session = { none: undefined, empty: '', fixed: 's1', renamed: 's1' }[habits.session]
  /** What waits for a GET stream, and that stream once it is open. */
  const waiting = []
  let standing
  let resume

  const open = (response, type) => {
    if (session !== undefined) response.setHeader('mcp-session-id', session)
    return openBody(habits, response, type)
  }

  function get(request, response) {
    if (request.headers['last-event-id']) return resume(open(response, 'text/event-stream'))
    if (habits.get !== 200 && habits.body !== 'standing stream') return response.writeHead(habits.get).end()
    standing = open(response, 'text/event-stream')
    for (const text of waiting.splice(0)) standing.event(text)
  }

  async function answer(message, response) {
    const isHandshake = message.method === 'initialize'
    if (habits.session === 'renamed' && message.method === 'tools/list') session = 's2'
    if (habits.body === 'standing stream' && !isHandshake) {
      response.writeHead(202, session ? { 'mcp-session-id': session } : {}).end()
      return take(message, (text) => (standing ? standing.event(text) : waiting.push(text)))
    }
    if (['json', 'list'].includes(habits.body) && message.method !== 'tools/call') {
      const texts = []
      await take(message, (text) => texts.push(text))
      const body = open(response, 'application/json')
      body.write(
        habits.body === 'list' ? `[${texts.filter((text) => text.startsWith('{')).join(',\n')}]` : texts.at(-1),
      )
      return body.end()
    }
    let stream = open(response, 'text/event-stream')
    if (habits.body === 'resumed events' && !isHandshake) {
      stream.write('id: 1\nretry: 0\ndata:\n\n')
      stream.end()
      stream = await new Promise((resolve) => {
        resume = resolve
      })
    }
    await take(message, stream.event)
    if (habits.body !== 'open events') stream.end()
  }

  return listening(async (request, response) => {
    const body = await bodyOf(request).catch(() => '')
    if (habits.path === 'redirected' && request.url === '/mcp')
      return response.writeHead(307, { location: '/mcp/' }).end()
    if (request.method === 'GET') return get(request, response)
    if (!body) return response.writeHead(405).end()
    const message = JSON.parse(body)
    if (message.method === 'server/discover') {
      if (habits.discovery === 'crash') return request.socket.destroy()
      if (habits.discovery === 'silence') return
      response.writeHead(habits.discoveryStatus, { 'content-type': 'application/json' })
      return response.end(discoveryText(habits, message.id))
    }
    const isRequest = message.id !== undefined && message.method !== undefined
    if (isRequest && session && message.method !== 'initialize' && request.headers['mcp-session-id'] !== session) {
      return response.writeHead(400).end('Wrong header')
    }
    if (isRequest) return answer(message, response)
    let said = ''
    await take(message, (text) => {
      said = text
    })
    response.writeHead(habits.accepted).end(habits.accepted === 204 ? undefined : said)
  })
}
