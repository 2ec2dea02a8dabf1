import type { Connectable } from '../../protocol/connection.ts'
import { ErrorCode, quote } from '../../protocol/errors.ts'
import { isObject, type JsonRpcNotification } from '../../protocol/messages.ts'
import { encodeHeaderValue, NAME_PARAMS } from '../../protocol/mirrored-headers.ts'
import { findRevision, PROTOCOL_VERSIONS, type Revision } from '../../protocol/revisions.ts'
import { FILTERED_NOTIFICATIONS, type Fields } from '../../protocol/types.ts'
import { answerAll } from '../answers.ts'
import { DEFAULT_LOG_LEVEL, envelopeFor, wantsLogs } from '../connection/capabilities.ts'
import type { Link, LinkContext, RequestExtras } from '../connection/connection.ts'
import { negotiate } from '../connection/negotiate.ts'
import { membersOf } from '../connection/request-text.ts'
import { clientClosed, hasCode, invalidResponse, ServerError, statusOf } from '../errors.ts'
import { mayConverse } from '../methods.ts'
import { backoffMs, type Call, Calls } from '../operations/operation.ts'
import { type CallOptions, type ClientOptions, report } from '../options.ts'
import { Requester } from '../transports/http/endpoint.ts'
import { ResultCache } from './cache.ts'
import { ToolIndex } from './tool-index.ts'

/** Rounds of questions in one call, past which a server is taken to be going in circles. */
const MAX_ROUNDS = 100
/** How long to wait for a notification stream; some servers send its headers only with the first event. */
export const STREAM_OPEN_MS = 1000

/** Carries a client's requests to their final results: keeps a link open, answers questions, and uses the cache. */
export class Channel implements LinkContext {
  readonly options: ClientOptions
  readonly calls: Calls
  readonly links = new Set<Link>()
  readonly tools = new ToolIndex()
  /** The latest link, live or not. */
  link: Link | undefined
  isClosed = false
  readonly #target: Requester | Connectable
  readonly #pinned: Revision | undefined
  readonly #cache = new ResultCache()
  readonly #nameParams: ReadonlyMap<string, string>
  readonly #resultTypes: unknown[]
  readonly #logging = new WeakMap<Link, Promise<void>>()
  #envelope: string | undefined
  #opening: { call: Call; link: Promise<Link> } | undefined

  constructor(target: string | URL | Connectable, options: ClientOptions) {
    const { protocolVersion, extensions = [] } = options
    const isUrl = typeof target === 'string' || target instanceof URL
    if (!isUrl && typeof target?.connect !== 'function') {
      throw new TypeError('A client needs a target: a URL, a Registry, or stdio({ command }).')
    }
    this.#pinned = findRevision(protocolVersion)
    if (protocolVersion !== undefined && !this.#pinned) {
      throw new RangeError(`protocolVersion must be one of ${PROTOCOL_VERSIONS.join(', ')}, or left out.`)
    }
    this.options = options
    this.calls = new Calls(options)
    this.#target = isUrl ? new Requester(target, options) : target
    this.#nameParams = new Map([
      ...NAME_PARAMS,
      ...extensions.flatMap(({ nameParams = {} }) => Object.entries(nameParams)),
    ])
    this.#resultTypes = [undefined, 'complete', ...extensions.flatMap(({ resultTypes = [] }) => resultTypes)]
  }

  get url(): URL | undefined {
    return this.#target instanceof Requester ? this.#target.url : undefined
  }

  /** The live link. Callers that find none share one handshake, and each may leave without ending it. */
  async connect(call: Call): Promise<Link> {
    if (this.isClosed) throw clientClosed()
    if (this.link?.isLive) return this.link
    if (!this.#opening) {
      const own = this.calls.start('Connecting')
      const link = this.#open(own).finally(() => {
        this.#opening = undefined
        own.end()
      })
      this.#opening = { call: own, link }
    }
    call.follow(this.#opening.call)
    const link = await call.wait(this.#opening.link)
    call.touch()
    return link
  }

  async request(method: string, params: Fields, options: CallOptions | undefined): Promise<Fields> {
    const call = this.calls.start(method, options)
    try {
      if (!this.link?.isLive) await this.connect(call)
      const key = this.options.cache === false && !call.options.cache ? undefined : this.#keyOf(method, params, call)
      const cached = key && call.options.cache !== false && (await this.#cached(key, call))
      if (cached) return cached
      const { epoch } = this.#cache
      const first = await this.#deliver(call, params)
      const result = first.resultType === 'input_required' ? await this.#converse(call, params, first) : first
      if (!this.#resultTypes.includes(result.resultType)) {
        const type = quote(result.resultType)
        throw invalidResponse(
          `The result of ${method} has the resultType ${type}, which no extension of the client takes.`,
        )
      }
      if (key && result === first && epoch === this.#cache.epoch) {
        this.#cache.set(key, method, params, result, call.credentials)
      }
      return result
    } finally {
      call.end()
    }
  }

  /** One request and its response, in the terms of the link's revision. */
  send(
    link: Link,
    call: Call,
    method: string,
    params: Fields,
    subscriber?: RequestExtras['subscriber'],
  ): Promise<Fields> {
    const revision = link.revision as Revision
    // Progress is asked for even with nobody to see it, because it keeps the idle time-out away.
    const progress = call.options.onProgress !== undefined || mayConverse(method)
    const meta = this.#metaFor(revision, call.options, params._meta, progress)
    const rest = params._meta === undefined ? params : { ...params, _meta: undefined }
    const mirrored = revision.modern && link.transport.perRequest ? this.#mirrored(method, params) : undefined
    return link.request(call, method, rest, meta, { progress, mirrored, subscriber })
  }

  notified(notification: JsonRpcNotification): void {
    this.#cache.invalidate(notification)
    if (notification.method === FILTERED_NOTIFICATIONS.toolsListChanged) this.tools.isOutdated = true
  }

  async close(): Promise<void> {
    this.isClosed = true
    const error = clientClosed()
    const opening = this.#opening?.link.catch(() => {})
    this.calls.failAll(error)
    await Promise.all([opening, ...[...this.links].map((link) => link.close(error))])
    this.calls.failAll(error)
    if (this.#target instanceof Requester) this.#target.close()
  }

  async #open(call: Call): Promise<Link> {
    const link = await this.#negotiate(call)
    const { options } = this
    if (!link.revision?.modern && (options.onAsk || options.onSample || options.roots || options.onLog)) {
      // Calls work without the stream, and `listen()` tells why there is none.
      await call.within(
        STREAM_OPEN_MS,
        Promise.resolve(link.transport.listen()).catch(() => {}),
      )
    }
    if (wantsLogs(options)) await call.wait(this.#enableLogs(link))
    call.throwIfFailed()
    this.#cache.clear()
    this.tools.isOutdated = true
    this.link = link
    return link
  }

  /** A server that was legacy a moment ago is spared the probe, unless it then refuses. */
  async #negotiate(call: Call): Promise<Link> {
    const known = this.link?.revision
    if (!this.#pinned && known && !known.modern && known.streamable) {
      try {
        return await negotiate(this.#target, this, call, known)
      } catch (error) {
        if (!(error instanceof ServerError || hasCode(error, 'http') || hasCode(error, 'unsupported-version')))
          throw error
      }
    }
    return negotiate(this.#target, this, call, this.#pinned)
  }

  /** Legacy servers keep one log level for the session. */
  async #enableLogs(link: Link): Promise<void> {
    if (link.revision?.modern || !link.server.capabilities.logging) return
    if (!this.#logging.has(link)) {
      const params = { level: this.options.logLevel ?? DEFAULT_LOG_LEVEL }
      const set = this.calls.run('logging/setLevel', undefined, async (call) => {
        await link.request(call, call.method, params).catch((error) => {
          if (link.isLive && !hasCode(error, ErrorCode.MethodNotFound)) report(this.options, error)
        })
      })
      this.#logging.set(link, set)
    }
    return this.#logging.get(link)
  }

  /** Sends on the live link, and once more on a new one where the server shows that the first did not run. */
  async #deliver(call: Call, params: Fields, isRetry = false): Promise<Fields> {
    const link = this.link?.isLive ? this.link : await this.connect(call)
    try {
      if (call.options.onLog) await call.wait(this.#enableLogs(link))
      return await this.send(link, call, call.method, params)
    } catch (error) {
      if (isRetry) throw error
      if (hasCode(error, 'session-lost')) return this.#deliver(call, params, true)
      if (this.#pinned || !link.revision?.modern || !refusesEra(error)) throw error
      link.retire()
      if ((await this.connect(call)).revision === link.revision) throw error
      return this.#deliver(call, params, true)
    }
  }

  /** Answers each `input_required` and repeats the request, until it has another result. */
  async #converse(call: Call, params: Fields, first: Fields): Promise<Fields> {
    let result = first
    for (let rounds = 0, polls = 0; result.resultType === 'input_required'; ) {
      const { inputRequests, requestState } = result
      const asks = isObject(inputRequests) && Object.keys(inputRequests).length > 0
      if (!asks && typeof requestState !== 'string') {
        throw invalidResponse(`${call.method} requires input, but has neither "inputRequests" nor "requestState".`)
      }
      if (asks && ++rounds > MAX_ROUNDS) throw invalidResponse(`${call.method} still asks after ${MAX_ROUNDS} rounds.`)
      if (!asks && polls++ > 0) await call.sleep(backoffMs(Math.min(polls - 2, 3)))
      const inputResponses = asks
        ? await answerAll(inputRequests, call, this.options, this.link?.revision as Revision)
        : undefined
      call.touch()
      result = await this.#deliver(call, { ...params, inputResponses, requestState })
    }
    return result
  }

  #keyOf(method: string, params: Fields, call: Call): string | undefined {
    // What the caller adds to a request may change its result.
    return call.options.meta ? undefined : this.#cache.keyOf(method, params)
  }

  async #cached(key: string, call: Call): Promise<Fields | undefined> {
    const entry = this.#cache.get(key)
    if (entry?.owner !== undefined) {
      const credentials = await call.wait((this.#target as Requester).credentials(call))
      if (JSON.stringify(credentials) !== entry.owner || this.#cache.get(key) !== entry) return undefined
    }
    return entry && JSON.parse(entry.json)
  }

  /** The members of a request's `_meta`: what its revision asks for, then what the caller adds. */
  #metaFor(revision: Revision, { meta, onAsk, onLog }: CallOptions, inParams: unknown, progress: boolean): string {
    const { options } = this
    if (!meta && !inParams && !onAsk && !onLog) {
      if (!revision.modern) return ''
      this.#envelope ??= membersOf(envelopeFor(revision, options))
      return this.#envelope
    }
    const handlers = { onAsk: onAsk ?? options.onAsk, onLog: onLog ?? options.onLog }
    return membersOf({
      ...(revision.modern && envelopeFor(revision, { ...options, ...handlers })),
      ...(isObject(inParams) && inParams),
      ...meta,
      ...(progress && { progressToken: undefined }),
    })
  }

  #mirrored(method: string, params: Fields): Record<string, string> {
    const headers: Record<string, string> = { 'mcp-method': method }
    const param = this.#nameParams.get(method)
    const name = param && params[param]
    if (typeof name === 'string') headers['mcp-name'] = encodeHeaderValue(name)
    if (method === 'tools/call') this.tools.mirror(name as string, params.arguments, headers)
    return headers
  }
}

/** How a server that was rolled back to an older revision refuses a modern request. */
function refusesEra(error: unknown): boolean {
  const { HeaderMismatch, MissingCapability, InvalidParams, ParseError } = ErrorCode
  return (
    statusOf(error) === 400 &&
    ![HeaderMismatch, MissingCapability, InvalidParams, ParseError].some((code) => hasCode(error, code))
  )
}
