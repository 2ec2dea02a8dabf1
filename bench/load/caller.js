import { httpWire, replyId, stdioWire } from './wires.js'

export const REVISIONS = { modern: '2026-07-28', legacy: '2025-06-18' }
export const CLIENT_INFO = { name: 'bench', version: '1.0.0' }
export const CONSENT = { action: 'accept', content: { confirm: true } }

const CAPABILITIES = { elicitation: { form: {} } }
const MODERN_META = {
  'io.modelcontextprotocol/protocolVersion': REVISIONS.modern,
  'io.modelcontextprotocol/clientCapabilities': CAPABILITIES,
  'io.modelcontextprotocol/clientInfo': CLIENT_INFO,
}

const SLOTS = 2 ** 16
// A ring, by id. A Map that is filled and emptied this fast keeps the collector busier than the server.
const waiting = new Array(SLOTS)
let lastId = 0

/** A bare MCP client for putting load on any server, over HTTP (`server.url`) or stdio (`server.child`). */
export class Caller {
  /** Called with each notification. */
  onNotification = () => {}
  /** How many questions it has answered. */
  asked = 0
  #era
  #wire
  #headers
  #session

  constructor(server, era, headers = {}) {
    const receive = (text) => this.#receive(text)
    this.#era = era
    this.#wire = server.url ? httpWire(server.url, receive) : stdioWire(server.child, receive)
    this.#headers = { 'content-type': 'application/json', accept: 'application/json, text/event-stream', ...headers }
  }

  /** A request's headers and body, with `$ID` where its id goes. */
  prepare({ method, params = {}, progress }, session = this.#session ?? this.#headers) {
    const headers = { ...session }
    const _meta = { ...(this.#era === 'modern' && MODERN_META), ...(progress && { progressToken: '$ID' }) }
    if (this.#era === 'modern') {
      Object.assign(headers, { 'mcp-protocol-version': REVISIONS.modern, 'mcp-method': method })
      if (params.name ?? params.uri) headers['mcp-name'] = params.name ?? params.uri
    }
    const message = {
      jsonrpc: '2.0',
      id: '$ID',
      method,
      params: Object.keys(_meta).length ? { ...params, _meta } : params,
    }
    const pieces = JSON.stringify(message).split('"$ID"')
    return { headers, body: pieces.join('$ID'), pieces }
  }

  /** Sends a prepared request, and gives the text of its reply. */
  send({ headers, pieces }, onHeaders) {
    return new Promise((resolve, reject) => {
      lastId++
      waiting[lastId % SLOTS] = { id: lastId, resolve }
      this.#wire.send(pieces.join(lastId), headers)?.then(onHeaders, reject)
    })
  }

  /** Like `send`, but consents to a modern server's questions and sends the request again. */
  async converse(prepared) {
    const reply = await this.send(prepared)
    if (!reply.includes('"input_required"')) return reply
    const { inputRequests, requestState } = JSON.parse(reply).result
    const inputResponses = Object.fromEntries(Object.keys(inputRequests).map((key) => [key, CONSENT]))
    this.asked++
    const answers = JSON.stringify({ inputResponses, requestState }).slice(1, -1)
    return this.send({
      ...prepared,
      pieces: prepared.pieces.with(-1, `${prepared.pieces.at(-1).slice(0, -2)},${answers}}}`),
    })
  }

  /** Makes the legacy handshake, and gives the headers of its session. */
  async handshake() {
    const params = { protocolVersion: REVISIONS.legacy, capabilities: CAPABILITIES, clientInfo: CLIENT_INFO }
    const session = { ...this.#headers, 'mcp-protocol-version': REVISIONS.legacy }
    const reply = await this.send(this.prepare({ method: 'initialize', params }, this.#headers), (raw) => {
      const at = raw.findIndex((name) => `${name}`.toLowerCase() === 'mcp-session-id')
      if (at >= 0) session['mcp-session-id'] = `${raw[at + 1]}`
    })
    if (!reply.includes(REVISIONS.legacy)) throw new Error(`The handshake failed: ${reply}`)
    await this.#wire.send('{"jsonrpc":"2.0","method":"notifications/initialized"}', session)
    return session
  }

  /** Makes the handshake if the era has one, and keeps its session for later requests. */
  async connect() {
    if (this.#era === 'legacy') this.#session = await this.handshake()
    return this
  }

  endSession(session) {
    return this.#wire.send(undefined, session, 'DELETE')
  }

  /** Opens a legacy session's stream of notifications. */
  openStream(session = this.#session) {
    return this.#wire.send(undefined, { ...session, accept: 'text/event-stream' }, 'GET')
  }

  /** Opens a modern stream of one resource's updates, and waits until the server acknowledges it. */
  listen(uri) {
    const params = { notifications: { resourceSubscriptions: [uri] } }
    return new Promise((resolve, reject) => {
      this.onNotification = resolve
      const ended = (reply) => reject(new Error(`The stream ended: ${reply}`))
      this.send(this.prepare({ method: 'subscriptions/listen', params })).then(ended, reject)
    })
  }

  close() {
    return this.#wire.close()
  }

  #receive(text) {
    const id = replyId(text)
    if (id !== undefined) {
      const slot = waiting[id % SLOTS]
      if (slot?.id !== id) return
      waiting[id % SLOTS] = undefined
      slot.resolve(text)
    } else if (text.includes('"elicitation/create"')) {
      this.asked++
      const answer = JSON.stringify({ jsonrpc: '2.0', id: JSON.parse(text).id, result: CONSENT })
      // A refused answer leaves its call hanging, which the measurement's time limit reports.
      this.#wire.send(answer, this.#session)?.catch(() => {})
    } else this.onNotification(text)
  }
}
