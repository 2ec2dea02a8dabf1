// Requests as a careless client makes them: the caller reads the response, leaves it unread, or hangs up.
import assert from 'node:assert/strict'
import { once } from 'node:events'
import { Agent, request } from 'node:http'

const MODERN = '2026-07-28'
const agent = new Agent({ keepAlive: true })
const HEADERS = { 'content-type': 'application/json', accept: 'application/json, text/event-stream' }

/** Begins a request, and leaves its body to the caller. */
export function begin(url, headers, method = 'POST') {
  return request(url, { method, agent, headers: { ...HEADERS, ...headers } }).on('error', () => undefined)
}

export async function send(url, headers, body) {
  const [response] = await once(begin(url, headers, body ? 'POST' : 'GET').end(JSON.stringify(body)), 'response')
  return response.on('error', () => undefined)
}

export async function jsonOf(response) {
  return JSON.parse(Buffer.concat(await response.toArray()))
}

/** A reset leaves no port waiting, so that a run cannot use them all up. */
export function hangUp({ socket }) {
  if (socket && !socket.destroyed) socket.resetAndDestroy()
}

export function modern(url, method, params, credentials = {}, capabilities = { elicitation: {} }) {
  const _meta = {
    'io.modelcontextprotocol/protocolVersion': MODERN,
    'io.modelcontextprotocol/clientCapabilities': capabilities,
  }
  const headers = { 'mcp-protocol-version': MODERN, 'mcp-method': method, 'mcp-name': params.name ?? '' }
  return send(url, { ...headers, ...credentials }, { jsonrpc: '2.0', id: 1, method, params: { ...params, _meta } })
}

export async function openSession(
  url,
  protocolVersion = '2025-11-25',
  capabilities = { elicitation: {} },
  sender = {},
) {
  const params = { protocolVersion, capabilities, clientInfo: { name: 'stress', version: '1' } }
  const opened = await send(url, sender, { jsonrpc: '2.0', id: 0, method: 'initialize', params })
  const { result, error } = await jsonOf(opened)
  if (error) throw Object.assign(new Error(error.message), { code: error.code })
  assert.equal(result.protocolVersion, protocolVersion)
  const headers = { ...sender, 'mcp-session-id': opened.headers['mcp-session-id'] }
  return {
    post: (body) => send(url, headers, body),
    request: (method, params, id = 1) => send(url, headers, { jsonrpc: '2.0', id, method, params }),
    listen: () => send(url, headers),
  }
}
