import type { RequestListener, Server } from 'node:http'
import type { AddressInfo } from 'node:net'
import { Endpoint } from '../http/endpoint.ts'
import type { HttpOptions } from '../http/options.ts'
import type { Servable } from '../server/core.ts'
import { BareShell } from './shell.ts'

export interface ServeOptions extends HttpOptions {
  /** Default: 3000. With 0, the system picks a free one. */
  port?: number
  /** The address to listen on. Default: 127.0.0.1. */
  host?: string
  /** Also serves the web console, at `/console`. Default: false. */
  console?: boolean
}

export interface Served extends AsyncDisposable {
  /** The endpoint on the address that it listens on. */
  readonly url: string
  /** Where to open the console, if the `console` option is on. */
  readonly consoleUrl?: string
  /** Takes no new requests, waits for calls in flight, then closes every connection. */
  close(): Promise<void>
}

/** Longer than a proxy's usual minute, so that we never close an idle connection just as the proxy reuses it. */
const IDLE_CONNECTION_MS = 65_000
/** How long a request may take to arrive. */
const UPLOAD_MS = 120_000
/** How long the last responses get to reach their clients at shutdown. */
const FLUSH_MS = 2000

/** Serves a registry over HTTP, to every revision, on one endpoint. */
export async function serve(registry: Servable, options: ServeOptions = {}): Promise<Served> {
  const { port = 3000, host = '127.0.0.1', path = '/mcp' } = options
  const endpoint = new Endpoint(registry, { ...options, path })
  // Loaded here, so that a stdio server starts without it.
  const { createServer } = await import('node:http')
  const handle: RequestListener = (request, response) => endpoint.handle(new BareShell(request, response))
  const page = options.console ? (await import('./serve-console.ts')).consoleBeside(handle, path, options) : undefined
  const timeouts = { keepAliveTimeout: IDLE_CONNECTION_MS, requestTimeout: UPLOAD_MS }
  const server = createServer(timeouts, page?.handle ?? handle)
  await new Promise<void>((resolve, reject) => server.once('error', reject).listen(port, host, resolve))

  let closed: Promise<void> | undefined
  const close = (): Promise<void> => {
    closed ??= shutDown(server, endpoint)
    return closed
  }
  const origin = originOf(server.address() as AddressInfo)
  return { url: origin + path, consoleUrl: page?.urlAt(origin), close, [Symbol.asyncDispose]: close }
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
