import type { ClientRequest, IncomingMessage } from 'node:http'
import { VERSION } from '../../version.ts'
import { createSender as createFetchSender } from './fetch-sender.ts'
import type { Droppable, HttpRequest, HttpResponse, HttpSender } from './sender.ts'
import { SocketPool } from './socket-pool.ts'

const USER_AGENT = `pipit-mcp/${VERSION}`

/**
 * Sends through node:http over kept-alive sockets.
 *
 * A request written to a socket that the server has just closed fails exactly as one that made the server crash, so
 * it cannot be sent again. Requests therefore wait until the event loop has polled once more, and has seen the close.
 */
export function createSender(): HttpSender {
  if (usesEnvironmentProxy()) return createFetchSender()
  const pools = new Map<string, SocketPool>()
  const waiting: (() => void)[] = []
  const startAll = (): void => {
    for (const start of waiting.splice(0)) start()
  }

  const sendOver = (pool: SocketPool, request: HttpRequest, owner: Droppable): Promise<HttpResponse> =>
    new Promise((resolve, reject) => {
      const start = (): void => {
        try {
          if (owner.failed) throw new Error('The request was dropped.')
          let response: HttpResponse | undefined
          const sent = begin(pool, request, (message) => {
            response = new NodeResponse(message)
            pool.heed(response.header('keep-alive'))
            resolve(response)
          })
          sent.on('error', (error) => (!response && mayResend(sent, request, error) ? start() : reject(error)))
          owner.onHangUp(() => sent.destroy(new Error('The request was dropped.')))
        } catch (error) {
          reject(error)
        }
      }
      if (waiting.push(start) === 1) setImmediate(() => setImmediate(startAll))
    })

  return {
    send(request, owner): Promise<HttpResponse> {
      const { url, headers } = request
      const key = headers.host === undefined ? url.origin : `${url.origin} ${headers.host}`
      const pool = pools.get(key)
      if (pool) return sendOver(pool, request, owner)
      return SocketPool.to(url, headers.host ?? url.host).then((made) => {
        if (!pools.has(key)) pools.set(key, made)
        return this.send(request, owner)
      })
    },
    close(): void {
      for (const pool of pools.values()) pool.close()
    },
  }
}

/** Node's own fetch follows HTTP_PROXY and NO_PROXY when it is told to, in every release that has the switch. */
function usesEnvironmentProxy(): boolean {
  const { env, execArgv } = process
  const isOn = env.NODE_USE_ENV_PROXY === '1' || [...execArgv, env.NODE_OPTIONS].join(' ').includes('--use-env-proxy')
  return isOn && Boolean(env.HTTP_PROXY || env.http_proxy || env.HTTPS_PROXY || env.https_proxy)
}

function begin(
  pool: SocketPool,
  { url, method, headers, body }: HttpRequest,
  respond: (response: IncomingMessage) => void,
): ClientRequest {
  // As a flat list, headers are written straight out.
  const list = headers.host === undefined ? ['host', url.host] : []
  // Common firewall rules refuse a request that has none.
  if (headers['user-agent'] === undefined) list.push('user-agent', USER_AGENT)
  for (const name in headers) list.push(name, headers[name] as string)
  if (body !== undefined) list.push('content-length', String(Buffer.byteLength(body)))
  // Node would send an empty body in chunks, which many servers refuse.
  else if (method === 'POST' || method === 'PUT' || method === 'PATCH') list.push('content-length', '0')
  return pool
    .request(method, url.pathname + url.search, list)
    .on('response', respond)
    .end(body)
}

/** A failed write means that the server never had the whole request. Each failure uses up one pooled socket. */
function mayResend(sent: ClientRequest, { repeatable }: HttpRequest, error: NodeJS.ErrnoException): boolean {
  const isStale = sent.reusedSocket && (error.code === 'ECONNRESET' || error.code === 'EPIPE')
  return isStale && (repeatable || error.syscall === 'write')
}

class NodeResponse implements HttpResponse {
  readonly status: number
  readonly #message: IncomingMessage

  constructor(message: IncomingMessage) {
    this.status = message.statusCode as number
    this.#message = message
  }

  header(name: string): string | undefined {
    // Node's table of headers costs more to build than the few look-ups that a response gets.
    const raw = this.#message.rawHeaders
    let value: string | undefined
    for (let at = 0; at < raw.length; at += 2) {
      if (raw[at]?.length !== name.length || raw[at]?.toLowerCase() !== name) continue
      // Node knows which repeated headers are joined, and of which only the first counts.
      if (value !== undefined) return this.#message.headers[name]?.toString()
      value = raw[at + 1]
    }
    return value
  }

  read(take: (chunk: Uint8Array) => void): Promise<void> {
    const message = this.#message
    const encoding = this.header('content-encoding')
    if (encoding) return import('./node-decoding.ts').then(({ readEncoded }) => readEncoded(message, encoding, take))
    return new Promise((resolve, reject) => {
      if (message.destroyed) return reject(message.errored ?? new Error('The response was dropped.'))
      message.on('data', (chunk: Buffer) => {
        try {
          take(chunk)
        } catch (error) {
          reject(error)
          message.destroy()
        }
      })
      message.on('close', () => (message.readableEnded ? resolve() : reject(message.errored)))
    })
  }

  drop(): void {
    // A body that has arrived whole leaves its socket fit for another request.
    if (this.#message.complete) this.#message.resume()
    else this.#message.destroy()
  }
}
