// The HTTP rules, in the order in which they apply: host and origin, path, credentials, body, era.

import { invalidRequest, quote } from '../protocol/errors.ts'
import { parseJson, sniffId, tooLarge } from '../protocol/json.ts'
import { idOf, isResponse } from '../protocol/messages.ts'
import { findRevision } from '../protocol/revisions.ts'
import { type Awaitable, andThen } from '../runtime/awaitable.ts'
import { CORE, type Servable } from '../server/core.ts'
import { isInitialize, toIncoming } from '../server/legacy/receive.ts'
import { claimsModern } from '../server/peer.ts'
import { Running } from '../server/reply.ts'
import { ANONYMOUS, RESOURCE_METADATA } from './auth-policy.ts'
import { Body } from './body.ts'
import { createGate } from './gate.ts'
import { deleteLegacy, getLegacy, postLegacy } from './legacy/routes.ts'
import { postModern } from './modern.ts'
import type { HttpOptions } from './options.ts'
import { Origins, preflightHeaders } from './origins.ts'
import type { HttpShell } from './shell.ts'
import { type Site, Visit } from './visit.ts'

/** One registry served over HTTP, to every revision, on whatever runtime gives it a shell. */
export class Endpoint {
  readonly #site: Site
  readonly #origins: Origins
  readonly #path: string | undefined
  readonly #drainMs: number

  constructor(registry: Servable, options: HttpOptions) {
    const core = registry?.[CORE]
    if (!core) throw new TypeError('The first argument must be a Registry.')
    const { auth, path, drainMs = 10_000, keepAliveMs = 15_000 } = options
    if (path !== undefined && !path.startsWith('/')) throw new TypeError(`path must start with a slash: "/${path}".`)
    if (!(keepAliveMs > 0)) throw new TypeError('keepAliveMs must be above zero. Infinity switches keep-alives off.')
    this.#origins = new Origins(options)
    this.#path = path?.replace(/\/$/, '')
    this.#drainMs = drainMs
    const { publicUrl } = this.#origins
    const gate =
      auth === undefined ? undefined : createGate({ auth, publicUrl, path, report: (error) => core.report(error) })
    this.#site = { core, running: new Running(), uploads: { bytes: 0 }, gate, publicUrl, keepAliveMs }
    core.serving = true
  }

  /** Whether a call may need an answer that will come in a request of its own. */
  get awaitsAnswers(): boolean {
    return this.#site.core.relay.awaitsAnswers
  }

  /** Whether a request is for the endpoint or its metadata, rather than for the application around it. */
  owns(target: string): boolean {
    return this.#isOurs(target) || (this.#site.gate !== undefined && target.startsWith(RESOURCE_METADATA))
  }

  handle(shell: HttpShell): void {
    const visit = new Visit(this.#site, shell)
    visit.guard(() => this.#admit(visit))
  }

  /** Refuses new requests, gives calls in flight time to finish, then ends every stream. */
  close(): Promise<void> {
    return this.#site.running.drain(this.#drainMs)
  }

  #admit(visit: Visit): Awaitable<void> {
    const { shell, headers } = visit
    const { gate } = this.#site
    this.#origins.check(shell, headers)
    if (shell.method === 'OPTIONS') return shell.respond(204, { ...headers, ...preflightHeaders(shell) })
    if (gate?.serveMetadata(shell, headers)) return
    if (!this.#isOurs(shell.target)) {
      throw invalidRequest(`There is nothing here. The MCP endpoint is at ${this.#path || '/'}.`, 404)
    }
    if (!gate) return route(visit)
    return andThen(gate.admit(shell, headers), (admitted) => {
      if (!admitted) return
      visit.principal = admitted === ANONYMOUS ? undefined : admitted
      return route(visit)
    })
  }

  #isOurs(target: string): boolean {
    const path = this.#path
    if (path === undefined) return !target.startsWith('/.well-known/')
    return target === path || (target.startsWith(path) && /^\/?(\?|$)/.test(target.slice(path.length)))
  }
}

function route(visit: Visit): Awaitable<void> {
  const { shell, site } = visit
  visit.modern = findRevision(visit.version, site.core.revisions)?.modern === true
  if (shell.method === 'POST') return read(visit)
  if (!visit.modern && site.core.servesLegacy) {
    if (shell.method === 'GET') return getLegacy(visit)
    if (shell.method === 'DELETE') return deleteLegacy(visit)
    visit.headers.allow = 'GET, POST, DELETE'
  }
  throw invalidRequest(`This is an MCP endpoint. Send it a POST, not a ${shell.method}.`, 405)
}

function read(visit: Visit): void {
  const { shell, site } = visit
  const { messageBytes } = site.core.limits
  const type = shell.header('content-type') ?? ''
  if (type !== 'application/json' && !/^application\/json\s*(;|$)/i.test(type)) {
    throw invalidRequest(`The Content-Type must be application/json, not ${quote(type)}.`, 415)
  }
  const length = Number(shell.header('content-length'))
  if (length > messageBytes) throw tooLarge(messageBytes)
  shell.read(
    new Body(messageBytes, site.uploads, {
      received: (text) => visit.guard(() => post(visit, text)),
      refuse: (error) => visit.refuse(error),
    }),
    length,
  )
}

function post(visit: Visit, text: string): Awaitable<void> {
  visit.bodyChars = text.length
  let value: unknown
  try {
    value = parseJson(text, visit.site.core.limits.depth)
  } finally {
    visit.id = value === undefined ? sniffId(text) : idOf(value)
  }
  const incoming = toIncoming(value)
  visit.modern ||= !Array.isArray(incoming) && !isResponse(incoming) && claimsModern(incoming)
  visit.modern ||= !visit.site.core.servesLegacy && !isInitialize(incoming)
  return visit.modern ? postModern(visit, incoming, text) : postLegacy(visit, incoming)
}
