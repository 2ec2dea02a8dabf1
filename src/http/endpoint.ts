// The HTTP rules, in the order in which they apply: host, extra routes, origin, path, credentials, body, era.
import { invalidRequest, quote } from '../protocol/errors.ts'
import { parseJson, sniffId, tooLarge } from '../protocol/json.ts'
import { idOf, isRequest, isResponse } from '../protocol/messages.ts'
import { findRevision } from '../protocol/revisions.ts'
import { type Awaitable, andThen } from '../runtime/awaitable.ts'
import { FairLimit } from '../runtime/fair-limit.ts'
import { isInitialize, toReceivedMessage } from '../server/legacy/receive.ts'
import { claimsModern } from '../server/request/client-context.ts'
import { OpenTransport } from '../server/request/transport.ts'
import { WorkTracker } from '../server/request/work.ts'
import { type Servable, type Server, serverOf } from '../server/server.ts'
import type { HttpAdapter, HttpHead } from './adapter.ts'
import { clientAddress } from './addresses.ts'
import { ANONYMOUS } from './auth-policy.ts'
import { Body, LARGE_BODIES } from './body.ts'
import { createGate, type Gate, pathOf } from './gate.ts'
import { sessionInQuery } from './legacy/http-sse.ts'
import { LegacyRoutes } from './legacy/routes.ts'
import { postModern } from './modern.ts'
import type { HttpOptions } from './options.ts'
import { Origins, preflightHeaders } from './origins.ts'
import { HttpRequestContext, type ResponseServices } from './request-context.ts'
import { type HttpRoute, serveRoute } from './routes.ts'

/** One registry served over HTTP, to every revision, on whatever runtime gives it an adapter. */
export class Endpoint {
  readonly #server: Server
  readonly #responses: ResponseServices
  readonly #origins: Origins
  readonly #gate: Gate | undefined
  readonly #routes: readonly HttpRoute[]
  readonly #legacy: LegacyRoutes
  readonly #servesLegacy: boolean
  readonly #uploads: FairLimit
  readonly #path: string | undefined
  readonly #drainMs: number

  /** `listensPublicly` says that the author chose an address beyond loopback to listen on, and so invited whoever can reach it. */
  constructor(registry: Servable, options: HttpOptions, listensPublicly = false) {
    const server = serverOf(registry)
    const { auth, path, routes = [], drainMs = 10_000, keepAliveMs = 15_000 } = options
    const trustedProxies = Number(options.trustProxy ?? 0)
    if (path !== undefined && !path.startsWith('/')) throw new TypeError(`path must start with a slash: "/${path}".`)
    if (!(keepAliveMs > 0)) throw new TypeError('keepAliveMs must be above zero. Infinity switches keep-alives off.')
    if (!Number.isInteger(trustedProxies) || trustedProxies < 0)
      throw new TypeError('trustProxy must be true, or a number of proxies.')
    const { info, limits, backends, callers, revocations, log, report } = server
    const origins = new Origins(options, listensPublicly)
    const { publicUrl } = origins
    const originOf = (request: HttpHead): string => origins.ownOrigin(request)
    const addressOf = (request: HttpHead): string | undefined => clientAddress(request, trustedProxies)
    const recheck = (subject: string): Promise<void> => revocations.announce(subject)
    const { store: sessionStore, hub } = backends
    const host = { sessionStore, hub, info, publicUrl, originOf, addressOf, recheck, report }
    const logRefusal = (request: HttpHead, status: number): void => {
      const origin = { principal: undefined, remoteAddress: addressOf(request), isHttp: true }
      log?.({ origin, outcome: 'refused', error: { status } })
    }
    const gate = auth === undefined ? undefined : createGate(auth, host, path, logRefusal)
    for (const check of gate?.revocationChecks ?? []) revocations.consult(check)
    const unread = new FairLimit(limits.unreadBytes)
    this.#responses = {
      tracker: new WorkTracker(),
      transport: new OpenTransport({ isHttp: true, isLocal: origins.isLocalOnly && trustedProxies === 0 }, report),
      callers,
      unread,
      keepAliveMs,
      trustedProxies,
      scopeChallenge: gate?.scopeChallenge,
      log,
      report,
    }
    this.#server = server
    this.#origins = origins
    this.#gate = gate
    this.#routes = [...routes, ...(gate?.routes ?? [])]
    this.#legacy = new LegacyRoutes(server, publicUrl)
    this.#servesLegacy = server.revisions.some(({ modern }) => !modern)
    this.#uploads = new FairLimit(limits.messageBytes * LARGE_BODIES)
    this.#path = path?.replace(/\/$/, '')
    this.#drainMs = drainMs
  }

  /** Whether a call may need an answer that will come in a request of its own. */
  get awaitsAnswers(): boolean {
    return this.#server.legacy.relay.awaitsAnswers
  }

  /** Whether a request is for the endpoint, its metadata or its routes, rather than for the application around it. */
  owns(request: HttpHead): boolean {
    const isMetadata = this.#gate?.isForMetadata(request)
    return isMetadata || this.#isEndpoint(request.target) || this.#routeFor(request) !== undefined
  }

  handle(adapter: HttpAdapter): void {
    const http = new HttpRequestContext(this.#responses, adapter)
    http.guard(() => this.#admit(http))
  }

  /** Refuses new requests, gives calls in flight time to finish, then ends every stream. */
  async close(): Promise<void> {
    await this.#responses.tracker.drain(this.#drainMs)
    await this.#responses.transport.close()
  }

  #admit(http: HttpRequestContext): Awaitable<void> {
    const { adapter, headers } = http
    const gate = this.#gate
    this.#origins.checkHost(adapter)
    const route = this.#routeFor(adapter)
    if (route) return serveRoute(route, adapter, this.#origins.ownOrigin(adapter), http.remoteAddress)
    this.#origins.checkOrigin(adapter, headers)
    if (adapter.method === 'OPTIONS') return adapter.respond(204, { ...headers, ...preflightHeaders(adapter) })
    if (adapter.method === 'GET' && gate?.isForMetadata(adapter)) return gate.serveMetadata(adapter, headers)
    if (!this.#isEndpoint(adapter.target)) {
      throw invalidRequest(`There is nothing here. The MCP endpoint is at ${this.#path || '/'}.`, 404)
    }
    if (!gate) return this.#serve(http)
    return andThen(gate.admit(adapter, headers), (admitted) => {
      if (!admitted) return
      if (admitted !== ANONYMOUS) http.authenticated(admitted)
      return this.#serve(http)
    })
  }

  #routeFor(request: HttpHead): HttpRoute | undefined {
    if (this.#routes.length === 0 || !request.target.startsWith('/')) return undefined
    const path = pathOf(request)
    return this.#routes.find((route) => route.matches(path))
  }

  #isEndpoint(target: string): boolean {
    const path = this.#path
    if (path === undefined) return !target.startsWith('/.well-known/')
    return target === path || (target.startsWith(path) && /^\/?(\?|$)/.test(target.slice(path.length)))
  }

  #serve(http: HttpRequestContext): Awaitable<void> {
    const { method } = http.adapter
    const namesModern = findRevision(http.version, this.#server.revisions)?.modern === true
    if (method === 'POST') return this.#read(http, namesModern)
    if (!namesModern && this.#servesLegacy) {
      if (method === 'GET') return this.#legacy.get(http)
      if (method === 'DELETE') return this.#legacy.delete(http)
      http.headers.allow = 'GET, POST, DELETE'
    }
    throw invalidRequest(`This is an MCP endpoint. Send it a POST, not a ${method}.`, 405)
  }

  #read(http: HttpRequestContext, namesModern: boolean): void {
    const { adapter } = http
    const { messageBytes } = this.#server.limits
    const type = adapter.header('content-type') ?? ''
    if (type !== 'application/json' && !/^application\/json\s*(;|$)/i.test(type)) {
      throw invalidRequest(`The Content-Type must be application/json, not ${quote(type)}.`, 415)
    }
    const length = Number(adapter.header('content-length'))
    if (length > messageBytes) throw tooLarge(messageBytes)
    const body = new Body(
      messageBytes,
      { limit: this.#uploads, holder: () => http.holder },
      {
        received: (text) => http.guard(() => this.#post(http, text, namesModern)),
        refuse: (error) => http.refuse(error),
      },
    )
    adapter.read(body, length)
  }

  #post(http: HttpRequestContext, text: string, namesModern: boolean): Awaitable<void> {
    let value: unknown
    try {
      value = parseJson(text, this.#server.limits.depth)
    } finally {
      http.parsed(value === undefined ? sniffId(text) : idOf(value), text.length)
    }
    const received = toReceivedMessage(value)
    const isSingle = !Array.isArray(received)
    // Answers and cancellations are always taken, since they are what frees room.
    if (!isSingle || isRequest(received)) http.requireRoomToAnswer()
    const isModern =
      (isSingle && !isResponse(received) && claimsModern(received)) ||
      // A handshake gets a counter-offer, and an HTTP+SSE session its answer, whatever version their header names.
      ((namesModern || !this.#servesLegacy) && !isInitialize(received) && sessionInQuery(http) === undefined)
    if (!isModern) return this.#legacy.post(http, received)
    http.useModernRules()
    return postModern(this.#server, http, received, text)
  }
}
