import type { IncomingMessage, ServerResponse } from 'node:http'
import type { Socket } from 'node:net'
import { handleSoon } from '#platform'
import { type BodySink, type HttpAdapter, type HttpHeaders, type HttpStream, LARGE_BODY } from '../http/adapter.ts'

/** What Express and its kin add to a request. */
export interface NodeRequest extends IncomingMessage {
  originalUrl?: string
  body?: unknown
  /** The client's address, by the framework's own rules for trusting proxies. */
  ip?: string
}

/** A reply up to this size is written after the other requests of its turn have been handled. */
const SMALL_RESPONSE = 16_384
/** A body may come a byte at a time, and Node would hand over a third of a million such pieces without a pause. */
const PIECES_PER_TURN = 2000
const SETTLED = Promise.resolve()

/** By connection, the responses to pipelined requests that are waiting for their turn on it. */
const queued = new WeakMap<Socket, Set<ServerResponse>>()

/** When a connection closes, Node tells only the response that is being written. The others would never end. */
function watchQueued(socket: Socket, response: ServerResponse): void {
  if (socket.destroyed) return void response.destroy()
  const responses = queued.get(socket) ?? new Set()
  if (!queued.has(socket)) {
    queued.set(socket, responses)
    socket.once('close', () => {
      for (const waiting of responses) waiting.destroy().emit('close')
    })
  }
  responses.add(response)
  response.once('socket', () => responses.delete(response))
}

/** How long a finished response waits for a client that takes none of it. */
const UNREAD_MS = 30_000

/** Node has no time limit on sending, so what a client never reads would be held for as long as it stays connected. */
function dropIfUnread(response: ServerResponse): void {
  const { socket } = response
  if (!socket?.writableLength) return
  const usual = socket.timeout ?? 0
  response.prependOnceListener('finish', () => socket.setTimeout(usual))
  response.setTimeout(UNREAD_MS, () => response.destroy())
}

function formOf(fields: Record<string, string | string[]>): string {
  return String(
    new URLSearchParams(
      Object.entries(fields).flatMap(([name, values]) => [values].flat().map((value) => [name, value])),
    ),
  )
}

/** A node:http request and its response, which is also its own stream. */
export class NodeAdapter implements HttpAdapter, HttpStream {
  readonly #request: NodeRequest
  readonly #response: ServerResponse
  readonly #parsedBody: unknown
  #drained: Promise<void> | undefined

  constructor(request: NodeRequest, response: ServerResponse, parsedBody?: unknown) {
    this.#request = request
    this.#response = response
    this.#parsedBody = parsedBody
    if (response.socket === null) watchQueued(request.socket, response)
  }

  get method(): string {
    return this.#request.method as string
  }

  get target(): string {
    return this.#request.originalUrl ?? (this.#request.url as string)
  }

  get remoteAddress(): string | undefined {
    return this.#request.ip ?? this.#request.socket.remoteAddress
  }

  get socketAddress(): string | undefined {
    return this.#request.socket.remoteAddress
  }

  get buffered(): number {
    return this.#response.writableLength
  }

  get gone(): boolean {
    return this.#response.destroyed
  }

  header(name: string): string | undefined {
    return this.#request.headers[name] as string | undefined
  }

  allHeaders(): [string, string][] {
    // HTTP/2's pseudo-headers, such as `:path`, are no headers to `Request`.
    return Object.entries(this.#request.headers).flatMap(([name, value]) =>
      name.startsWith(':') ? [] : [[name, String(value)]],
    )
  }

  read(sink: BodySink): void {
    const request = this.#request
    if (this.#parsedBody !== undefined || request.readableEnded) {
      const body = this.#parsedBody ?? request.body
      // A framework has turned a form into an object, and a route expects the form.
      const isForm =
        typeof body === 'object' &&
        !(body instanceof Uint8Array) &&
        /^application\/x-www-form-urlencoded/i.test(this.header('content-type') ?? '')
      sink.whole(isForm ? formOf(body as Record<string, string | string[]>) : body)
      return
    }
    // After a refusal the rest is still read, and dropped: closing instead could reset the connection before the
    // client has seen the error.
    let pieces = 0
    request.on('data', (chunk: Uint8Array) => {
      sink.chunk(chunk)
      if (++pieces % PIECES_PER_TURN > 0) return
      request.pause()
      setImmediate(() => request.resume())
    })
    // A pipelined request is handled at once, as only its response makes Node stop reading more.
    request.on('end', () => (this.#response.socket ? handleSoon(() => sink.end()) : sink.end()))
    request.on('error', () => sink.abort())
  }

  respond(status: number, headers: HttpHeaders, body?: string): void {
    const length = body === undefined ? 0 : Buffer.byteLength(body)
    if (status !== 204 && this.method !== 'HEAD') headers['content-length'] = String(length)
    const response = this.#response
    response.writeHead(status, headers)
    if (length > LARGE_BODY) response.flushHeaders()
    const end = (): void => {
      // ASCII is the same in both encodings, and Latin-1 is written by a plain copy.
      response.end(body, length === body?.length ? 'latin1' : 'utf8')
      dropIfUnread(response)
    }
    if (length <= SMALL_RESPONSE && response.socket) void SETTLED.then(end)
    else end()
  }

  stream(headers: HttpHeaders): HttpStream {
    const response = this.#response
    response.writeHead(200, headers)
    // Written alone, the headers are kept as one string, not as the hundreds of bytes of pieces that Node joined them
    // from. The cork still sends them in one packet with the first event.
    const { socket } = response
    socket?.cork()
    response.flushHeaders()
    process.nextTick(() => socket?.uncork())
    return this
  }

  onFlushed(listener: () => void): void {
    const response = this.#response
    if (response.destroyed || !response.writableLength) listener()
    else response.once('close', listener)
  }

  onHangUp(listener: () => void): void {
    const response = this.#response
    if (response.destroyed) queueMicrotask(listener)
    else response.on('close', () => response.writableEnded || listener())
  }

  write(text: string): void {
    this.#response.write(text)
  }

  drained(): Promise<void> {
    const response = this.#response
    this.#drained ??= new Promise((resolve) => {
      const done = (): void => {
        response.off('drain', done).off('close', done)
        this.#drained = undefined
        resolve()
      }
      if (response.writableNeedDrain) response.on('drain', done).on('close', done)
      else queueMicrotask(done)
    })
    return this.#drained
  }

  end(text?: string): void {
    this.#response.end(text)
    dropIfUnread(this.#response)
  }

  destroy(): void {
    this.#response.destroy()
  }
}

/** For a server of our own. No framework has changed the headers there, so Node is spared building their object. */
export class RawHeadersAdapter extends NodeAdapter {
  readonly #headers: readonly string[]

  constructor(request: IncomingMessage, response: ServerResponse) {
    super(request, response)
    this.#headers = request.rawHeaders
  }

  /** Joins the values of a repeated header, as `Headers` does. */
  override header(name: string): string | undefined {
    const headers = this.#headers
    let value: string | undefined
    for (let at = 0; at < headers.length; at += 2) {
      const found = headers[at] as string
      if (found.length !== name.length || (found !== name && found.toLowerCase() !== name)) continue
      value = value === undefined ? headers[at + 1] : `${value}, ${headers[at + 1]}`
    }
    return value
  }
}
