// HTTP as a foreign client would write it, with nothing added or corrected.
import { request } from 'node:http'
import { createParser } from 'eventsource-parser'
import { serve } from 'pipit-mcp/node'
import { onTestFinished } from 'vitest'

export const MODERN = '2026-07-28'

/** Serves a registry until the test ends. */
export async function served(registry, options) {
  const server = await serve(registry, { port: 0, drainMs: 100, ...options })
  onTestFinished(server.close)
  return server
}

/** Resolves when the response starts. A JSON body is then in `json`; a stream is read with `next` or `rest`. */
export function http(url, { method = 'POST', headers = {}, body } = {}) {
  const all = { 'content-type': 'application/json', accept: 'application/json, text/event-stream', ...headers }
  const sent = Object.fromEntries(Object.entries(all).filter(([, value]) => value !== undefined))
  return new Promise((resolve, reject) => {
    const outgoing = request(url, { method, headers: sent, agent: false }, async (response) => {
      const head = { status: response.statusCode, headers: response.headers, hangUp: () => outgoing.destroy() }
      if (response.headers['content-type'] === 'text/event-stream') return resolve({ ...head, ...events(response) })
      const text = Buffer.concat(await response.toArray()).toString()
      resolve({ ...head, json: text ? JSON.parse(text) : undefined })
    })
    outgoing
      .on('error', reject)
      .end(typeof body === 'string' || body instanceof Uint8Array ? body : JSON.stringify(body))
  })
}

function events(response) {
  const comments = []
  const iterator = (async function* () {
    const queue = []
    const parser = createParser({ onEvent: (event) => queue.push(event), onComment: (text) => comments.push(text) })
    for await (const chunk of response.setEncoding('utf8')) {
      parser.feed(chunk)
      for (const event of queue.splice(0)) {
        yield { ...event, message: event.event === 'message' ? JSON.parse(event.data) : undefined }
      }
    }
  })()
  response.on('error', () => undefined)
  return {
    comments,
    next: async () => (await iterator.next()).value,
    async rest() {
      const all = []
      for await (const event of iterator) if (event.message) all.push(event.message)
      return all
    },
  }
}

export function modernRequest(method, params = {}, meta = {}) {
  const _meta = {
    'io.modelcontextprotocol/protocolVersion': MODERN,
    'io.modelcontextprotocol/clientCapabilities': { elicitation: {} },
    ...meta,
  }
  return { jsonrpc: '2.0', id: 1, method, params: { ...params, _meta } }
}

export function modern(url, method, params = {}, { headers, meta } = {}) {
  const mirrored = { 'mcp-protocol-version': MODERN, 'mcp-method': method, 'mcp-name': params.name ?? params.uri }
  return http(url, { headers: { ...mirrored, ...headers }, body: modernRequest(method, params, meta) })
}

export function initializeRequest(protocolVersion, capabilities = { elicitation: {} }) {
  const params = { protocolVersion, capabilities, clientInfo: { name: 'raw', version: '1' } }
  return { jsonrpc: '2.0', id: 0, method: 'initialize', params }
}

/** Opens a legacy session. Each of its functions takes another worker's URL last. */
export async function session(url, version = '2025-11-25', extraHeaders = {}) {
  const opened = await http(url, { headers: extraHeaders, body: initializeRequest(version) })
  const headers = { ...extraHeaders, 'mcp-session-id': opened.headers['mcp-session-id'] }
  const post = (body, at = url) => http(at, { headers, body })
  return {
    headers,
    post,
    request: (method, params, at) => post({ jsonrpc: '2.0', id: 1, method, params }, at),
    get: (lastEventId, at = url) => http(at, { method: 'GET', headers: { ...headers, 'last-event-id': lastEventId } }),
    end: (at = url) => http(at, { method: 'DELETE', headers }),
  }
}

/** A promise that the test settles. */
export function latch() {
  let open
  const promise = new Promise((resolve) => {
    open = resolve
  })
  return Object.assign(promise, { open })
}
