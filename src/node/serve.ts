import type { Server } from 'node:http'
import type { AddressInfo, Socket } from 'node:net'
import type { ConsoleSignInOptions } from '../console/index.ts'
import { isLoopbackAddress } from '../http/addresses.ts'
import { Endpoint } from '../http/endpoint.ts'
import { HTTP_OPTIONS, type HttpOptions } from '../http/options.ts'
import { invalidRequest } from '../protocol/errors.ts'
import { encodeError } from '../protocol/messages.ts'
import { checkOptions, type OptionNames } from '../runtime/options.ts'
import { LONGEST_TIMER_MS } from '../runtime/timers.ts'
import type { Servable } from '../server/server.ts'
import { RawHeadersAdapter } from './adapter.ts'

/** The options of `serve`. */
export interface ServeOptions extends HttpOptions {
  /** Default: 3000. With 0, the system picks a free one. */
  port?: number | undefined
  /** The address to listen on. Naming one invites whoever can reach it. Default: 127.0.0.1. */
  host?: string | undefined
  /** Also serves the web console, at `/console`. An object says where it signs in. Default: false. */
  console?: boolean | ConsoleSignInOptions | undefined
  /** How long an idle connection stays open. Make it longer than your balancer's, which may else reuse one as it closes. Default: 65,000. */
  idleConnectionMs?: number | undefined
}

/** A server that `serve` has started. */
export interface Served extends AsyncDisposable {
  /** The endpoint on the address that it listens on. */
  readonly url: string
  /** Where to open the console, if the `console` option is on. */
  readonly consoleUrl?: string | undefined
  /** Takes no new requests, waits for calls in flight, then closes every connection. */
  close(): Promise<void>
}

const OPTIONS: OptionNames<ServeOptions> = {
  ...HTTP_OPTIONS,
  port: true,
  host: true,
  console: true,
  idleConnectionMs: true,
}

/** A modern request repeats its URI in a header, so this is four times what Node allows by default. */
const HEADER_BYTES = 65_536
/** How long a request may take to arrive. */
const UPLOAD_MS = 120_000
/** How long the last responses get to reach their clients at shutdown. */
const FLUSH_MS = 2000

/** Serves a registry over HTTP, to every revision, on one endpoint. */
export async function serve(registry: Servable, options: ServeOptions = {}): Promise<Served> {
  checkOptions('serve()', options, OPTIONS)
  const { port = 3000, host = '127.0.0.1', path = '/mcp', routes = [], idleConnectionMs = 65_000 } = options
  if (!(idleConnectionMs > 0 && idleConnectionMs <= LONGEST_TIMER_MS)) {
    throw new TypeError('idleConnectionMs must be a number of milliseconds, above zero and within 24 days.')
  }
  const page = options.console
    ? (await import('./serve-console.ts')).consoleRoute(path, options.publicUrl, options.console)
    : undefined
  const endpoint = new Endpoint(
    registry,
    { ...options, path, routes: page ? [...routes, page] : routes },
    host !== 'localhost' && !isLoopbackAddress(host),
  )
  // Loaded here, so that a stdio server starts without it.
  const { createServer, maxHeaderSize: nodeHeaderBytes } = await import('node:http')
  const maxHeaderSize = Math.max(HEADER_BYTES, nodeHeaderBytes)
  const server = createServer(
    { keepAliveTimeout: idleConnectionMs, requestTimeout: UPLOAD_MS, maxHeaderSize },
    (request, response) => endpoint.handle(new RawHeadersAdapter(request, response)),
  )
  server.on('clientError', (error, socket) => refuseUnreadable(error, socket as Socket, maxHeaderSize))
  await new Promise<void>((resolve, reject) => server.once('error', reject).listen(port, host, resolve))

  let closed: Promise<void> | undefined
  const close = (): Promise<void> => {
    closed ??= shutDown(server, endpoint)
    return closed
  }
  const origin = originOf(server.address() as AddressInfo)
  return { url: origin + path, consoleUrl: page?.urlAt(origin), close, [Symbol.asyncDispose]: close }
}

/** Answers a request that Node's parser gave up on. Node's own answer has no body to say why. */
function refuseUnreadable({ code }: NodeJS.ErrnoException, socket: Socket, headerBytes: number): void {
  const [status, message] =
    code === 'HPE_HEADER_OVERFLOW'
      ? [
          '431 Request Header Fields Too Large',
          `The headers, which repeat the name or URI, are larger than ${headerBytes} bytes.`,
        ]
      : code === 'ERR_HTTP_REQUEST_TIMEOUT'
        ? ['408 Request Timeout', 'The request took too long to arrive.']
        : ['400 Bad Request', 'The request is not valid HTTP.']
  const body = encodeError(undefined, invalidRequest(message))
  const isIdle = socket.writable && !(socket as { _httpMessage?: { headersSent: boolean } })._httpMessage?.headersSent
  if (isIdle)
    socket.write(
      `HTTP/1.1 ${status}\r\nconnection: close\r\ncontent-type: application/json\r\ncontent-length: ${body.length}\r\n\r\n${body}`,
    )
  socket.destroy()
}

function originOf({ address, family, port }: AddressInfo): string {
  if (address === '0.0.0.0' || address === '::') return `http://127.0.0.1:${port}`
  return `http://${family === 'IPv6' ? `[${address}]` : address}:${port}`
}

async function shutDown(server: Server, endpoint: Endpoint): Promise<void> {
  const drained = endpoint.close()
  // A refused connection sends a balancer to another worker at once, but a legacy answer needs a way in.
  if (endpoint.awaitsAnswers) await drained
  const closed = new Promise((resolve) => server.close(resolve))
  await drained
  const sweep = setInterval(() => server.closeIdleConnections(), 5)
  const deadline = setTimeout(() => server.closeAllConnections(), FLUSH_MS)
  await closed
  clearInterval(sweep)
  clearTimeout(deadline)
}
