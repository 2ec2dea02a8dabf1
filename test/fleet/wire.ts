// MCP messages by hand, so that a test chooses the worker for each one and nothing is retried behind its back.
import { request } from 'node:http'
import { createParser } from 'eventsource-parser'

const LEGACY = '2025-11-25'
const MODERN = '2026-07-28'
const capabilities = { elicitation: { form: {} }, extensions: { 'io.modelcontextprotocol/tasks': {} } }
export const ACCEPT = { action: 'accept', content: {} }

/** Resolves once the headers are in. `messages` fills as they come, and `ended` says whether the body was whole. */
function exchange(url: string, method: string, headers, message?) {
  return new Promise((resolve, reject) => {
    const all = { accept: 'application/json, text/event-stream', 'content-type': 'application/json', ...headers }
    const outgoing = request(url, { method, headers: all, agent: false }, (response) => {
      const reply = {
        status: response.statusCode,
        headers: response.headers,
        messages: [],
        lastEventId: undefined,
        ended: new Promise((ended) => response.on('close', () => ended(response.complete))),
        hangUp: () => outgoing.destroy(),
      }
      const parser = createParser({
        onEvent({ id, data }) {
          reply.lastEventId = id ?? reply.lastEventId
          if (data) reply.messages.push(JSON.parse(data))
        },
      })
      const streams = response.headers['content-type']?.includes('event-stream')
      let json = ''
      response.setEncoding('utf8').on('error', () => {})
      response.on('data', (chunk) => {
        if (streams) parser.feed(chunk)
        else json += chunk
      })
      response.on('end', () => json && reply.messages.push(JSON.parse(json)))
      resolve(reply)
    })
    outgoing.on('error', reject).end(message && JSON.stringify({ jsonrpc: '2.0', ...message }))
  })
}

/** Waits for a reply's end, and gives its last message, with the status and any text that it holds. */
export async function outcome(pending) {
  const reply = await pending
  if (!(await reply.ended)) throw new Error('The reply broke off.')
  const message = reply.messages.at(-1)
  return { status: reply.status, text: message?.result?.content?.[0].text, ...message }
}

let lastId = 0

/** Sends each message to the URL that `next` gives, unless one is named. */
export function modernCaller(next: () => string) {
  const ask = (method, params, url = next()) => {
    const subject = method === 'tools/call' ? params.name : params.taskId
    const name = subject ? { 'mcp-name': subject } : {}
    const _meta = {
      'io.modelcontextprotocol/protocolVersion': MODERN,
      'io.modelcontextprotocol/clientCapabilities': capabilities,
    }
    const headers = { 'mcp-protocol-version': MODERN, 'mcp-method': method, ...name }
    return exchange(url, 'POST', headers, { id: ++lastId, method, params: { ...params, _meta } })
  }
  const call = (tool, name?, more = {}, url?) =>
    outcome(ask('tools/call', { name: tool, arguments: name ? { name } : {}, ...more }, url))
  return {
    ask,
    call,
    confirm: (name, requestState, url?) =>
      call('book', name, { requestState, inputResponses: { confirm: ACCEPT } }, url),
  }
}

export function initialize(url: string) {
  const params = { protocolVersion: LEGACY, capabilities, clientInfo: { name: 'wire', version: '1' } }
  return exchange(url, 'POST', {}, { id: 0, method: 'initialize', params })
}

export async function legacySession(next: () => string) {
  const opening = await initialize(next())
  await opening.ended
  const headers = { 'mcp-protocol-version': LEGACY, 'mcp-session-id': opening.headers['mcp-session-id'] }
  const send = (message, url = next()) => exchange(url, 'POST', headers, message)
  const start = (tool, name?, url?) => {
    const params = { name: tool, arguments: name ? { name } : {}, _meta: { progressToken: 1 } }
    const id = ++lastId
    return send({ id, method: 'tools/call', params }, url).then((reply) => Object.assign(reply, { id }))
  }
  await outcome(send({ method: 'notifications/initialized' }))
  return {
    send,
    start,
    call: (tool, name?, url?) => outcome(start(tool, name, url)),
    ask: (method, params) => outcome(send({ id: ++lastId, method, params })),
    stream: (after?) => exchange(next(), 'GET', { ...headers, ...(after && { 'last-event-id': after }) }),
    end: () => outcome(exchange(next(), 'DELETE', headers)),
  }
}
