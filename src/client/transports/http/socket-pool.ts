import http, { type Agent, type ClientRequest } from 'node:http'
import net, { type Socket } from 'node:net'

/** Below the five seconds after which many servers close an idle connection. */
const IDLE_MS = 4000
/** How long before the time that a server announces its idle connections are no longer used. */
const MARGIN_MS = 1000
/** TCP's own probes keep a silent stream's entry in a router alive. */
const PROBE_MS = 1000

interface IdleSocket {
  readonly socket: Socket
  readonly since: number
  /** If this has grown, the server has said something unasked, which must not pass for the next response. */
  readonly bytesRead: number
}

/** Plain HTTP, or HTTPS. */
interface Transport {
  readonly module: Pick<typeof http, 'request'>
  readonly defaultPort: number
  connect(host: string, port: number): Socket
}

const PLAIN: Transport = { module: http, defaultPort: 80, connect: (host, port) => net.connect(port, host) }

/**
 * The kept-alive connections to one origin, as an agent for `node:http`. Node's own agent copies its options, builds a
 * key and sets two timers for each request, which is nearly half of what a small request costs.
 */
export class SocketPool {
  readonly keepAlive = true
  readonly protocol: string
  readonly #host: string
  readonly #port: number
  readonly #transport: Transport
  readonly #all = new Set<Socket>()
  /** The one that was used last is at the end. */
  #idle: IdleSocket[] = []
  #idleMs = IDLE_MS
  #sweep: ReturnType<typeof setTimeout> | undefined

  private constructor(url: URL, transport: Transport) {
    this.protocol = url.protocol
    this.#host = hostnameOf(url)
    this.#port = Number(url.port || transport.defaultPort)
    this.#transport = transport
  }

  /** `host` is the requests' Host header, whose name a certificate must have. */
  static async to(url: URL, host: string): Promise<SocketPool> {
    return new SocketPool(url, url.protocol === 'http:' ? PLAIN : await secure(hostnameOf(new URL(`https://${host}`))))
  }

  /** `headers` holds each name followed by its value. */
  request(method: string, path: string, headers: string[]): ClientRequest {
    const agent = this as unknown as Agent
    return this.#transport.module.request({ agent, host: this.#host, port: this.#port, method, path, headers })
  }

  /** Called by `node:http` to get a socket for a request. */
  addRequest(request: ClientRequest): void {
    const kept = this.#takeIdle()
    request.reusedSocket = kept !== undefined
    request.onSocket(kept?.ref() ?? this.#open())
  }

  /** Takes a response's Keep-Alive header, in which a server may say that it closes idle connections sooner. */
  heed(keepAlive: string | undefined): void {
    const seconds = keepAlive && /timeout=(\d+)/.exec(keepAlive)?.[1]
    this.#idleMs = seconds ? Math.min(Number(seconds) * 1000 - MARGIN_MS, IDLE_MS) : IDLE_MS
  }

  close(): void {
    clearTimeout(this.#sweep)
    this.#sweep = undefined
    this.#idle = []
    for (const socket of this.#all) socket.destroy()
  }

  #open(): Socket {
    const socket = this.#transport.connect(this.#host, this.#port).setNoDelay().setKeepAlive(true, PROBE_MS)
    this.#all.add(socket)
    // A request in progress has a listener of its own, and the failure of an idle socket concerns nobody.
    socket.on('error', () => {})
    return socket.on('free', () => this.#keep(socket)).on('close', () => this.#all.delete(socket))
  }

  #keep(socket: Socket): void {
    this.#idle.push({ socket: socket.unref(), since: performance.now(), bytesRead: socket.bytesRead })
    this.#sweepLater()
  }

  #takeIdle(): Socket | undefined {
    for (let idle = this.#idle.pop(); idle; idle = this.#idle.pop()) {
      if (this.#isKept(idle)) return idle.socket
    }
    return undefined
  }

  /** Whether an idle socket can take another request. One that cannot is closed. */
  #isKept({ socket, since, bytesRead }: IdleSocket): boolean {
    const isSound = socket.readable && socket.writable && socket.bytesRead === bytesRead
    if (!isSound || performance.now() - since >= this.#idleMs) socket.destroy()
    return !socket.destroyed
  }

  #sweepLater(): void {
    this.#sweep ??= setTimeout(() => {
      this.#sweep = undefined
      this.#idle = this.#idle.filter((idle) => this.#isKept(idle))
      if (this.#idle.length > 0) this.#sweepLater()
    }, IDLE_MS).unref()
  }
}

async function secure(name: string): Promise<Transport> {
  const [https, tls] = await Promise.all([import('node:https'), import('node:tls')])
  const servername = net.isIP(name) ? '' : name
  let session: Buffer | undefined
  const connect: Transport['connect'] = (host, port) =>
    tls
      .connect({ host, port, servername, session })
      .on('session', (ticket) => (session = ticket))
      .on('error', () => (session = undefined))
  return { module: https.default, defaultPort: 443, connect }
}

/** An IPv6 address comes without its brackets. */
function hostnameOf({ hostname }: URL): string {
  return hostname.replace(/^\[|\]$/g, '')
}
