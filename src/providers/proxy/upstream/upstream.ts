import { taskClient } from '../../../extensions/tasks/index.ts'
import {
  type Audience,
  allPages,
  type Change,
  Client,
  type ClientCapabilities,
  ClientError,
  ErrorCode,
  type Exchange,
  type Fields,
  type ForwardOptions,
  type Item,
  type Kind,
  NotFound,
  ProtocolError,
  ServerError,
} from '../../../index.ts'
import type { Settings } from '../options.ts'
import { askableOf, EVERYTHING, forConnection, MODERN, TASKS, withOwn } from './capabilities.ts'
import { Changes } from './changes.ts'
import { type ConnectionState, Health } from './health.ts'
import { LISTS } from './listing.ts'
import { type Digests, Lists } from './lists.ts'
import { Strays } from './strays.ts'
import { Usage } from './usage.ts'

/** What all of a proxy's connections share. */
export interface UpstreamServices {
  report(error: unknown): string
  itemFor(kind: Kind, entry: Item['entry']): Item
  changed(change: Change): void
}

/** Whom a connection is for. */
export interface Owner {
  readonly audience: Audience
  /** Left out for a connection that all callers share. */
  readonly capabilities: ClientCapabilities | undefined
  readonly isLocal: boolean
  /** What they were listed over an earlier connection. */
  readonly lastLists: Digests | undefined
  /** Settles when the connection that gave up its place to this one has ended. */
  readonly after: Promise<void> | undefined
}

const FIRST_RETRY_MS = 250
const LONGEST_RETRY_MS = 30_000
/** A program that has failed to start is not started for each request, but at most this often. */
const RESTART_MS = 250
/** How long an upstream has to show a sign of life, once a request has timed out. */
const PROBE_MS = 5000

/** One caller's connection to the upstream. It starts on first use, and again after a failure. */
export class Upstream {
  readonly settings: Settings
  readonly client: Client
  readonly lists: Lists
  readonly strays: Strays
  readonly usage = new Usage()
  readonly askable: number
  readonly #owner: Owner
  readonly #services: UpstreamServices
  readonly #health: Health
  readonly #changes: Changes
  #token: string | undefined
  #isReady = false
  #starting: { done: Promise<void>; since: number } | undefined
  #failure: { count: number; at: number; retry: ReturnType<typeof setTimeout> | undefined } | undefined
  #isProbing = false
  #closed: Promise<void> | undefined

  constructor(settings: Settings, services: UpstreamServices, owner: Owner) {
    const { client: own, target, name } = settings
    const capabilities = owner.capabilities ?? EVERYTHING
    const health = new Health(name, services.report)
    const strays = new Strays(owner.isLocal)
    this.settings = settings
    this.strays = strays
    this.askable = askableOf(capabilities)
    this.#owner = owner
    this.#services = services
    this.#health = health
    this.client = new Client(target, {
      ...own,
      capabilities: withOwn(forConnection(capabilities, owner.isLocal), own),
      extensions: [...(own.extensions ?? []).filter(({ id }) => id !== TASKS), taskClient()],
      token: settings.tokenFor ? () => this.#token as string : own.token,
      onRequest: own.onRequest ?? ((question, context) => strays.answer(question, context)),
      onLog: (message) => {
        own.onLog?.(message)
        strays.log(message)
      },
      onError: (error) => health.report(error),
      onDisconnect: (reason) => this.#disconnected(reason),
    })
    this.lists = new Lists(
      {
        health,
        itemFor: services.itemFor,
        fetch: (kind, meta) => this.usage.during(() => this.#fetch(kind, meta)),
        patienceMs: () => settings.listTimeoutMs - (this.#starting ? performance.now() - this.#starting.since : 0),
        changed: (kind) => this.#tell({ kind }),
      },
      owner.lastLists,
    )
    this.#changes = new Changes(this.client, {
      listsChanged: (kinds) => this.#listsChanged(kinds),
      resourceChanged: (uri) => this.#tell({ uri }),
      failed: (error) => health.report(error),
    })
  }

  get isReady(): boolean {
    return this.#isReady
  }

  /** False until it has been connected. */
  get isModern(): boolean {
    return this.client.revision === MODERN
  }

  get state(): ConnectionState {
    const problem = this.#health.problem?.message
    if (problem) return { state: 'failed', problem }
    if (!this.#isReady) return { state: this.#starting ? 'connecting' : 'idle' }
    const { revision, serverInfo: info } = this.client
    const isNamed = typeof info?.name === 'string' && typeof info.version === 'string'
    return { state: 'connected', revision, server: isNamed ? { name: info.name, version: info.version } : undefined }
  }

  /** The token of a request's caller. The latest also serves the connection's own requests, and the lists are its. */
  async tokenFor(ex: Exchange): Promise<string | undefined> {
    if (!this.settings.tokenFor) return undefined
    const token = await this.settings.tokenFor(ex)
    if (typeof token !== 'string') throw new TypeError(`proxy(): "token" must give a string, not ${typeof token}.`)
    if (token !== this.#token) this.lists.invalidate()
    this.#token = token
    return token
  }

  /** Resolves once requests can be sent. Rejects with an error that is fit for the caller. */
  async ready(): Promise<void> {
    if (this.#isReady) return
    const hasJustFailed = !this.settings.isUrl && this.#failure && performance.now() - this.#failure.at < RESTART_MS
    if (hasJustFailed && this.#health.problem) throw this.#health.problem
    return this.#start()
  }

  /** Sends one request. It goes out again only if the upstream has shown that it lost the session, and so did not run it. */
  async send(method: string, params: Fields, options: ForwardOptions): Promise<Fields> {
    this.usage.begin()
    try {
      if (!this.#isReady) await this.ready()
      return await this.client.forward(method, params, options)
    } catch (error) {
      if (hasCode(error, 'timeout')) void this.#probe()
      if (!hasCode(error, 'session-lost')) throw error
      await this.ready()
      return await this.client.forward(method, params, options)
    } finally {
      this.usage.end()
    }
  }

  /** Turns a failure of `send` into the error for the caller. */
  explain(error: unknown): unknown {
    if (!(this.#closed && hasCode(error, 'closed'))) return this.#health.explain(error)
    const message = `The connection to "${this.settings.name}" was ended. The request may be partly done.`
    return new ProtocolError(ErrorCode.InternalError, message)
  }

  /** Relays a resource's updates for as long as the request's subscription lasts. */
  async subscribe(uri: string, ex: Exchange): Promise<void> {
    this.usage.begin()
    ex.onUnsubscribe(() => this.usage.end())
    await this.tokenFor(ex)
    await this.ready()
    if (!this.client.capabilities.resources?.subscribe) return
    const { isGranted, stop } = this.#changes.followResource(uri)
    ex.onUnsubscribe(stop)
    if (!(await isGranted.catch((error) => Promise.reject(this.explain(error))))) throw new NotFound()
  }

  close(): Promise<void> {
    clearTimeout(this.#failure?.retry)
    // Set first, because closing the client tells of a disconnection at once.
    this.#closed ??= Promise.resolve(this.#owner.after).then(() => this.client.close())
    return this.#closed
  }

  async #fetch(kind: Kind, _meta: Fields): Promise<{ entries: Item['entry'][]; ttlMs: number }> {
    const { method, field, capability } = LISTS[kind]
    const token = this.#token
    await this.ready()
    if (!this.client.capabilities[capability]) return { entries: [], ttlMs: 0 }
    const page = (params: Fields, options: ForwardOptions): Promise<Fields> =>
      this.send(method, { ...params, _meta }, { ...options, token })
    const result: Fields = await allPages(method, field, page).catch((error) => {
      // Many servers that have resources have no method for templates.
      if (error instanceof ServerError && error.code === ErrorCode.MethodNotFound) return { [field]: [] }
      throw error
    })
    const ttlMs = this.settings.client.cache !== false && typeof result.ttlMs === 'number' ? result.ttlMs : 0
    return { entries: result[field] as Item['entry'][], ttlMs }
  }

  #start(): Promise<void> {
    this.#starting ??= {
      since: performance.now(),
      done: this.#connect().finally(() => {
        this.#starting = undefined
      }),
    }
    return this.#starting.done
  }

  async #connect(): Promise<void> {
    const wasMissed = this.#health.problem !== undefined && this.#failure !== undefined
    try {
      await this.#owner.after
      await this.client.initialize()
      // What a legacy server asks as it starts has arrived by the pong, and so is never taken for a call's question.
      if (!this.isModern) await this.#ping().catch(() => undefined)
      await this.#changes.followLists()
      if (!this.client.isConnected) throw new ClientError('closed', 'It ended the connection as it started.')
    } catch (error) {
      throw this.#failed(error)
    }
    clearTimeout(this.#failure?.retry)
    this.#failure = undefined
    this.#health.problem = undefined
    this.#isReady = true
    if (wasMissed) for (const kind of ['tool', 'prompt', 'resource'] as const) this.#tell({ kind })
  }

  /** It is tried again in the background, so that callers who were listed nothing hear when it is back. */
  #failed(error: unknown): unknown {
    if (this.#closed) return this.explain(error)
    const count = (this.#failure?.count ?? 0) + 1
    clearTimeout(this.#failure?.retry)
    const waitMs = Math.min(FIRST_RETRY_MS * 2 ** count, LONGEST_RETRY_MS)
    // Any other error comes from a sign-in, which must not open a browser of its own accord.
    const mayPass = error instanceof ClientError || error instanceof ServerError
    const retry = mayPass ? setTimeout(() => this.#start().catch(() => undefined), waitMs) : undefined
    retry?.unref?.()
    this.#failure = { count, at: performance.now(), retry }
    return this.#health.failed(error)
  }

  #ping(): Promise<unknown> {
    return this.client.forward(this.isModern ? 'server/discover' : 'ping', {}, { timeoutMs: PROBE_MS })
  }

  /** A frozen program never exits by itself, so it is ended here, and the next request starts another. */
  async #probe(): Promise<void> {
    if (this.#isProbing || this.settings.isUrl) return
    this.#isProbing = true
    const isFrozen = await this.#ping().then(
      () => false,
      (error) => hasCode(error, 'timeout'),
    )
    if (isFrozen) await this.client.disconnect(new ClientError('timeout', 'It has stopped answering, and was ended.'))
    this.#isProbing = false
  }

  #disconnected(reason: Error): void {
    const wasReady = this.#isReady
    this.#isReady = false
    if (wasReady) this.lists.invalidate()
    if (!this.#closed && !hasCode(reason, 'session-lost')) this.#health.failed(reason)
    this.settings.client.onDisconnect?.(reason)
  }

  #listsChanged(kinds: readonly Kind[]): void {
    this.lists.invalidate(kinds)
    this.#tell({ kind: kinds[0] as Kind })
  }

  #tell(change: Change): void {
    if (!this.#closed) this.#services.changed({ ...change, ...this.#owner.audience })
  }
}

function hasCode(error: unknown, code: ClientError['code']): boolean {
  return error instanceof ClientError && error.code === code
}
