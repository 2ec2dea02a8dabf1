// A caller that speaks raw HTTP to a fetch handler, so that tests see every byte that it is told.
import { modernRequest } from './guarded.ts'

export const MODERN = '2026-07-28'
const ENDPOINT = 'http://localhost/mcp'

export async function callerOf(handle, revision, token) {
  const caller = {
    token,
    session: undefined,

    headers: () => ({
      'content-type': 'application/json',
      accept: 'application/json, text/event-stream',
      'mcp-protocol-version': revision,
      ...(caller.token && { authorization: `Bearer ${caller.token}` }),
      ...(caller.session && { 'mcp-session-id': caller.session }),
    }),

    fetch: (method, headers = {}, message = undefined) =>
      handle(
        new Request(ENDPOINT, {
          method,
          headers: { ...caller.headers(), ...headers },
          body: message && JSON.stringify(message),
        }),
      ),

    post: (method, params = {}) =>
      revision === MODERN
        ? handle(modernRequest(ENDPOINT, method, params, caller.headers()))
        : caller.fetch('POST', {}, { jsonrpc: '2.0', id: 1, method, params }),

    /** The status and headers of the answer, with its `result` or `error`. */
    async send(method, params) {
      const response = await caller.post(method, params)
      return { status: response.status, headers: Object.fromEntries(response.headers), ...(await response.json()) }
    },

    call: async (name, args) => (await caller.send('tools/call', { name, arguments: args })).result?.content[0].text,

    /** Opens a stream for every list, and for these resources. */
    async listen(uris, filter = {}) {
      if (revision === MODERN) {
        const lists = { toolsListChanged: true, promptsListChanged: true, resourcesListChanged: true }
        return streamOf(
          await caller.post('subscriptions/listen', {
            notifications: { ...lists, ...filter, resourceSubscriptions: uris },
          }),
        )
      }
      for (const uri of uris) await caller.send('resources/subscribe', { uri })
      return streamOf(await caller.fetch('GET'))
    },
  }
  if (revision !== MODERN) {
    const hello = {
      protocolVersion: revision,
      capabilities: { elicitation: {} },
      clientInfo: { name: 'test', version: '1' },
    }
    const { headers, result } = await caller.send('initialize', hello)
    Object.assign(caller, { session: headers['mcp-session-id'], greeting: result })
  }
  return caller
}

export function streamOf(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader()
  const stream = {
    text: '',
    /** The messages so far, once this text has come or the stream has ended. */
    async until(awaited) {
      while (awaited === undefined || !stream.text.includes(awaited)) {
        const { value, done } = await reader.read()
        if (done) break
        stream.text += value
      }
      return [...stream.text.matchAll(/^data: ?(\{.*)$/gm)].map(([, data]) => JSON.parse(data))
    },
    close: () => reader.cancel(),
  }
  return stream
}
