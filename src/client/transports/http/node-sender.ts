import http, { type ClientRequest, type IncomingMessage } from 'node:http'
import { VERSION } from '../../version.ts'
import { createSender as createFetchSender } from './fetch-sender.ts'
import type { Droppable, HttpRequest, HttpResponse, HttpSender } from './sender.ts'

/** Below the five seconds after which many servers close an idle connection. */
const IDLE_SOCKET_MS = 4000
const USER_AGENT = `pipit-mcp/${VERSION}`

/**
 * Sends through node:http over kept-alive sockets.
 *
 * A request written to a socket that the server has just closed fails exactly as one that made the server crash, so
 * it cannot be sent again. Requests therefore wait until the event loop has polled once more, and has seen the close.
 */
export function createSender(): HttpSender {
  if (usesEnvironmentProxy()) return createFetchSender()
  let pool: Pool | undefined
  let queue: (() => void)[] = []

  const flush = (): void => {
    const starts = queue
    queue = []
    for (const sockets of Object.values(pool?.agent.freeSockets ?? {})) {
      for (const socket of sockets ?? []) if (!socket.readable || !socket.writable) socket.destroy()
    }
    for (const start of starts) start()
  }
  const afterPoll = (): void => void setImmediate(flush)

  const sendOver = (over: Pool, request: HttpRequest, owner: Droppable): Promise<HttpResponse> =>
    new Promise((resolve, reject) => {
      const start = (): void => {
        try {
          if (owner.failed) throw new Error('The request was dropped.')
          let isAnswered = false
          const sent = begin(over, request, (response) => {
            isAnswered = true
            resolve(new NodeResponse(response))
          })
          sent.on('error', (error) => (!isAnswered && mayResend(sent, request, error) ? start() : reject(error)))
          owner.onHangUp(() => sent.destroy(new Error('The request was dropped.')))
        } catch (error) {
          reject(error)
        }
      }
      if (queue.push(start) === 1) setImmediate(afterPoll)
    })

  return {
    send(request, owner): Promise<HttpResponse> {
      if (pool) return sendOver(pool, request, owner)
      return moduleFor(request.url).then(({ Agent, request: open }) => {
        pool ??= { open, agent: new Agent({ keepAlive: true, timeout: IDLE_SOCKET_MS }) }
        return sendOver(pool, request, owner)
      })
    },
    close: () => pool?.agent.destroy(),
  }
}

/** Node's own fetch follows HTTP_PROXY and NO_PROXY when it is told to, in every release that has the switch. */
function usesEnvironmentProxy(): boolean {
  const { env, execArgv } = process
  const isOn = env.NODE_USE_ENV_PROXY === '1' || [...execArgv, env.NODE_OPTIONS].join(' ').includes('--use-env-proxy')
  return isOn && Boolean(env.HTTP_PROXY || env.http_proxy || env.HTTPS_PROXY || env.https_proxy)
}

/** The connections to one origin. */
interface Pool {
  open: typeof http.request
  agent: http.Agent
}

async function moduleFor({ protocol }: URL): Promise<Pick<typeof http, 'Agent' | 'request'>> {
  return protocol === 'https:' ? import('node:https') : http
}

function begin(
  { open, agent }: Pool,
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
  const host = url.hostname.startsWith('[') ? url.hostname.slice(1, -1) : url.hostname
  return open({ agent, host, port: url.port, path: url.pathname + url.search, method, headers: list }, respond).end(
    body,
  )
}

/** A failed write means that the server never had the whole request. Each failure uses up one pooled socket. */
function mayResend(sent: ClientRequest, { repeatable }: HttpRequest, error: NodeJS.ErrnoException): boolean {
  const isStale = sent.reusedSocket && (error.code === 'ECONNRESET' || error.code === 'EPIPE')
  return isStale && (repeatable || error.syscall === 'write')
}

/** The body is decoded piece by piece, so the reader's limit holds for what it expands to. */
async function readEncoded(
  message: IncomingMessage,
  encoding: string,
  take: (chunk: Uint8Array) => void,
): Promise<void> {
  const [zlib, { PassThrough, pipeline }] = await Promise.all([import('node:zlib'), import('node:stream')])
  const name = encoding.trim().toLowerCase()
  const decoder = /^(gzip|x-gzip|deflate)$/.test(name)
    ? zlib.createUnzip()
    : name === 'br'
      ? zlib.createBrotliDecompress()
      : new PassThrough()
  for await (const chunk of pipeline(message, decoder, () => {})) take(chunk)
}

class NodeResponse implements HttpResponse {
  readonly status: number
  readonly #message: IncomingMessage

  constructor(message: IncomingMessage) {
    this.status = message.statusCode as number
    this.#message = message
  }

  header(name: string): string | undefined {
    return this.#message.headers[name]?.toString()
  }

  read(take: (chunk: Uint8Array) => void): Promise<void> {
    const message = this.#message
    const encoding = message.headers['content-encoding']
    if (encoding) return readEncoded(message, encoding, take)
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
