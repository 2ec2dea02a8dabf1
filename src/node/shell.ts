import type { IncomingMessage, ServerResponse } from 'node:http'
import type { BodySink, HttpHeaders, HttpShell, HttpStream } from '../http/shell.ts'

/** What Express and its kin add to a request. */
export interface NodeRequest extends IncomingMessage {
  originalUrl?: string
  body?: unknown
  /** The client's address, by the framework's own rules for trusting proxies. */
  ip?: string
}

/** A node:http request and its response, which is also its own stream. */
export class NodeShell implements HttpShell, HttpStream {
  readonly #request: NodeRequest
  readonly #response: ServerResponse
  readonly #parsedBody: unknown
  #drained: Promise<void> | undefined

  constructor(request: NodeRequest, response: ServerResponse, parsedBody?: unknown) {
    this.#request = request
    this.#response = response
    this.#parsedBody = parsedBody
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

  get buffered(): number {
    return this.#response.writableLength
  }

  get gone(): boolean {
    return this.#response.destroyed
  }

  header(name: string): string | undefined {
    return this.#request.headers[name] as string | undefined
  }

  read(sink: BodySink): void {
    const request = this.#request
    if (this.#parsedBody !== undefined || request.readableEnded) {
      sink.whole(this.#parsedBody ?? request.body)
      return
    }
    // After a refusal the rest is still read, and dropped: closing instead could reset the connection before the
    // client has seen the error.
    request.on('data', (chunk: Uint8Array) => sink.chunk(chunk))
    request.on('end', () => sink.end())
    request.on('error', () => sink.abort())
  }

  respond(status: number, headers: HttpHeaders, body?: string): void {
    const length = body === undefined ? 0 : Buffer.byteLength(body)
    if (status !== 204) headers['content-length'] = String(length)
    // ASCII is the same in both encodings, and Latin-1 is written by a plain copy.
    this.#response.writeHead(status, headers).end(body, length === body?.length ? 'latin1' : 'utf8')
  }

  stream(headers: HttpHeaders): HttpStream {
    this.#response.writeHead(200, headers)
    return this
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
  }

  destroy(): void {
    this.#response.destroy()
  }
}
