// A scriptable MCP server on a real socket. A test names the methods that it cares about; the rest behave plainly.
import { once } from 'node:events'
import { createServer } from 'node:http'
import { text as bodyOf } from 'node:stream/consumers'
import { Client } from 'pipit-mcp'
import { onTestFinished } from 'vitest'

export const MODERN = '2026-07-28'
export const LEGACY = '2025-11-25'
export const ERAS = [MODERN, LEGACY]

const capabilities = {
  tools: { listChanged: true },
  prompts: { listChanged: true },
  resources: { listChanged: true, subscribe: true },
  logging: {},
}

export const text = (said) => ({ content: [{ type: 'text', text: String(said) }] })
export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms))
export const failure = (promise) =>
  promise.then(
    (value) => Promise.reject(new Error(`Expected a failure, got ${JSON.stringify(value)}`)),
    (error) => error,
  )

/** A client that is closed when the test ends. */
export function clientOf(target, options) {
  const client = new Client(target, options)
  onTestFinished(() => client.close())
  return client
}

/** One HTTP request, and the ways to answer it. */
function exchangeOf(request, response, message) {
  const json = (body) => JSON.stringify({ jsonrpc: '2.0', ...body })
  const exchange = {
    ...message,
    verb: request.method,
    url: request.url,
    headers: request.headers,
    socket: request.socket,
    response,
    isClosed: false,
    stream() {
      if (!response.headersSent) response.writeHead(200, { 'content-type': 'text/event-stream' }).flushHeaders()
      return response
    },
    push: (body, id) => void exchange.stream().write(`${id ? `id: ${id}\n` : ''}data: ${json(body)}\n\n`),
    send(body, status = 200) {
      const reply = json({ id: message.id, ...body })
      if (response.headersSent) response.end(`data: ${reply}\n\n`)
      else response.writeHead(status, { 'content-type': 'application/json' }).end(reply)
    },
    refuse: (code, status, data) => exchange.send({ error: { code, message: `Refused with ${code}`, data } }, status),
    plain: (status, body, headers) => void response.writeHead(status, headers).end(body),
  }
  response.on('close', () => Object.assign(exchange, { isClosed: true }))
  return exchange
}

/**
 * `handlers` are by JSON-RPC method, or `GET`, `DELETE` and `response`. One that returns an object has that sent as the
 * result. `before` sees every request first, and ends the matter by answering it.
 */
export async function mockServer(version, handlers = {}) {
  const seen = []
  const sessions = new Set()
  const plain = {
    'server/discover': () => ({ supportedVersions: [MODERN], capabilities }),
    initialize({ response }) {
      const session = crypto.randomUUID()
      sessions.add(session)
      response.setHeader('mcp-session-id', session)
      return { protocolVersion: version, capabilities, serverInfo: { name: 'mock', version: '1' } }
    },
    'tools/call': ({ params }) => text(params.name),
    'tools/list': () => ({ tools: [] }),
    GET: ({ plain }) => plain(405),
    DELETE: ({ plain }) => plain(204),
  }

  const server = createServer(async (request, response) => {
    const body = await bodyOf(request).catch(() => '')
    const exchange = exchangeOf(request, response, body ? JSON.parse(body) : {})
    const name = exchange.verb === 'POST' ? (exchange.method ?? 'response') : exchange.verb
    seen.push(Object.assign(exchange, { name, body }))
    await handlers.before?.(exchange)
    if (response.headersSent) return
    const session = request.headers['mcp-session-id']
    if (version !== MODERN && name !== 'initialize' && !sessions.has(session)) {
      return exchange.refuse(-32000, session ? 404 : 400)
    }
    const result = await (handlers[name] ?? plain[name] ?? (() => ({})))(exchange)
    if (response.writableEnded) return
    if (exchange.verb === 'POST' && (name === 'response' || exchange.id === undefined)) exchange.plain(202)
    else if (result) exchange.send({ result })
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const close = () => {
    server.close()
    server.closeAllConnections()
  }
  onTestFinished(close)
  const url = `http://127.0.0.1:${server.address().port}/mcp`
  return {
    url,
    server,
    sessions,
    close,
    names: () => seen.map(({ name }) => name),
    all: (name) => seen.filter((exchange) => name === undefined || exchange.name === name),
    client: (options) => clientOf(url, { protocolVersion: version, ...options }),
  }
}
