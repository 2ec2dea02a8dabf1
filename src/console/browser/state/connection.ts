import { VERSION } from '../../../client/version.ts'
import { appHost } from '../../../extensions/apps/host.ts'
import { eventsClient } from '../../../extensions/events/follow/client.ts'
import { taskClient } from '../../../extensions/tasks/client.ts'
import {
  type Client,
  ClientError,
  type ClientOptions,
  isTransient,
  type ProtocolVersion,
  ServerError,
  type ServerNotification,
} from '../../../index.ts'
import { pause } from '../../../runtime/timers.ts'
import { messageOf, textOf } from '../text.ts'
import { KINDS, LISTED_KINDS } from './catalog.ts'
import { Cell } from './cell.ts'
import { Lists } from './lists.ts'
import { type GapCause, MonitoredClient } from './monitored-client.ts'
import { Notices } from './notices.ts'
import { Questions } from './questions.ts'
import { Runs } from './runs.ts'
import type { SignIn } from './sign-in.ts'
import { TrafficLog } from './traffic.ts'
import { Upstreams } from './upstreams.ts'
import { Watches } from './watches.ts'

/** A person is watching, with a button to cancel. */
const PATIENCE_MS = 3_600_000
const HANDSHAKE_MS = 15_000
/** How long the lists wait for the subscription. A proxy that buffers streams may hold it back for good. */
const LISTEN_MS = 1000
const FIRST_RETRY_MS = 100
const LONGEST_RETRY_MS = 3000

export interface Settings {
  /** Left out, it is negotiated. */
  revision?: ProtocolVersion
  /** Kept here and nowhere else, so it is gone with the page. Left out, the person may sign in by OAuth. */
  token?: string
}

export interface Status {
  /** `unreachable` and `failed` are tried again by themselves. `refused` waits for other credentials. */
  state: 'connecting' | 'connected' | 'unreachable' | 'failed' | 'refused'
  /** The client that last connected under these settings. It is for new requests only while `connected`. */
  client?: Client | undefined
  problem?: string
}

/** The page's connection, and all that it has heard. After any gap, a new client learns everything anew. */
export class Connection {
  readonly endpoint: URL
  readonly status = new Cell<Status>({ state: 'connecting' })
  readonly lists = new Lists()
  readonly upstreams = new Upstreams()
  readonly watches = new Watches()
  readonly traffic = new TrafficLog()
  readonly notices = new Notices()
  readonly questions = new Questions()
  readonly runs = new Runs()
  readonly signIn: SignIn
  settings: Settings = {}
  #current: MonitoredClient | undefined
  /** Clients that were replaced after a gap, and are left to finish their calls. */
  readonly #finishing = new Set<MonitoredClient>()
  #listening: AbortController | undefined
  #retry: ReturnType<typeof setTimeout> | undefined
  #retryMs = FIRST_RETRY_MS
  #connectedAt = 0

  constructor(endpoint: URL, signIn: SignIn) {
    this.endpoint = endpoint
    this.signIn = signIn
  }

  /** Starts over with changed settings. Results go, since they may be another caller's or another revision's. */
  open(changes: Settings): void {
    this.close()
    this.settings = { ...this.settings, ...changes }
    this.status.value = { state: 'connecting' }
    void this.#connect()
  }

  /** Connects anew at once, and keeps what is on the page. */
  reconnect(): void {
    this.#replaceClient({ state: 'connecting' }, 0)
  }

  close(): void {
    this.#replaceClient({ state: 'connecting' })
    for (const client of this.#finishing) void client.close()
    this.runs.clear()
    this.lists.follow(undefined)
  }

  async watch(uri: string, isOn: boolean): Promise<void> {
    this.watches.set(uri, isOn)
    if (this.#current && this.status.value.state === 'connected') await this.#listen(this.#current)
  }

  async #connect(listenAfterMs = 0): Promise<void> {
    let current: MonitoredClient | undefined
    try {
      current = new MonitoredClient(this.endpoint, this.#clientOptions(), this.traffic, (cause) =>
        this.#lost(current, cause),
      )
      this.#current = current
      await current.initialize(this.signIn.isUnderWay ? undefined : AbortSignal.timeout(HANDSHAKE_MS))
    } catch (error) {
      if (current === this.#current) this.#failed(error, current !== undefined)
      return
    }
    if (current !== this.#current) return
    this.signIn.end()
    if (this.status.value.client) this.notices.add('connected', 'The console has connected anew.')
    this.#connectedAt = performance.now() + listenAfterMs
    this.status.value = { state: 'connected', client: current.client }
    this.lists.follow(current.client)
    this.upstreams.follow(current.client)
    // The lists come once it is listening, so that no change falls in between. If that takes long, they come twice.
    const load = (): void => void (current === this.#current && this.lists.loadAll())
    const late = setTimeout(load, LISTEN_MS)
    await pause(listenAfterMs)
    if (current === this.#current) await this.#listen(current)
    clearTimeout(late)
    load()
  }

  #lost(client: MonitoredClient | undefined, cause?: GapCause): void {
    if (client !== this.#current) return
    if (performance.now() - this.#connectedAt > LONGEST_RETRY_MS) this.#retryMs = FIRST_RETRY_MS
    const ms = this.#nextRetryMs()
    const hasEnded = cause === 'subscription ended'
    this.#replaceClient({ state: 'connecting' }, hasEnded ? undefined : ms)
    // A server that ends each subscription at once is still good for calls, so only the listening waits.
    if (hasEnded) void this.#connect(ms)
  }

  /** Wrong credentials, a sign-in that failed, and a token that makes no header would all fail the same way again. */
  #failed(error: unknown, hadClient: boolean): void {
    const status = error instanceof ClientError || error instanceof ServerError ? error.status : undefined
    const isRefused = status === 401 || status === 403 || this.signIn.isUnderWay || !hadClient
    const isSilent = error instanceof DOMException && error.name === 'TimeoutError'
    const problem = isSilent ? `The server did not answer within ${HANDSHAKE_MS / 1000} seconds.` : messageOf(error)
    const state = isRefused ? 'refused' : isSilent || isTransient(error) ? 'unreachable' : 'failed'
    this.signIn.end()
    this.#replaceClient({ state, problem }, isRefused ? undefined : this.#nextRetryMs())
  }

  #nextRetryMs(): number {
    const ms = this.#retryMs
    this.#retryMs = Math.min(ms * 2, LONGEST_RETRY_MS)
    return ms
  }

  /** Lets go of the current client, and connects again after `retryMs` if that is given. */
  #replaceClient(status: Status, retryMs?: number): void {
    const replaced = this.#current
    this.#current = undefined
    this.#listening?.abort()
    this.upstreams.follow(undefined)
    this.status.value = { ...status, client: this.status.value.client }
    clearTimeout(this.#retry)
    if (retryMs !== undefined) this.#retry = setTimeout(() => this.#connect(), retryMs)
    if (!replaced) return
    this.#finishing.add(replaced)
    const hasCalls = replaced.client === this.status.value.client
    void replaced.close(hasCalls ? this.runs.settled() : undefined).finally(() => this.#finishing.delete(replaced))
  }

  #clientOptions(): ClientOptions {
    const { notices, questions } = this
    const token = this.settings.token?.trim()
    return {
      protocolVersion: this.settings.revision,
      ...(token ? { token } : { auth: this.signIn }),
      info: { name: 'pipit-console', title: 'Pipit console', version: VERSION },
      cache: false,
      timeoutMs: PATIENCE_MS,
      logLevel: 'debug',
      extensions: [appHost(), taskClient(), eventsClient()],
      onAsk: (params, context) => questions.put('ask', params, context),
      onSample: (params, context) => questions.put('sample', params, context),
      onLog: ({ level, logger, data }) => notices.add(level, [logger, data].map(textOf).filter(Boolean).join(': ')),
      onError: (error) => notices.add('error', error.message),
    }
  }

  /** Resolves once it is listening or cannot. Browsers allow few connections to a host, so there is one subscription. */
  async #listen(current: MonitoredClient): Promise<void> {
    const { notices, watches } = this
    const previous = this.#listening
    const listening = new AbortController()
    this.#listening = listening
    const { signal } = listening
    const { uris } = watches
    const lists = { toolsListChanged: true, promptsListChanged: true, resourcesListChanged: true }
    const events = KINDS.event.isOffered(current.client.capabilities) ? { eventsListChanged: true } : {}
    const subscription = current.listen({ ...lists, ...events, resourceSubscriptions: uris }, { signal })
    try {
      const granted = await subscription.ready.finally(() => previous?.abort())
      for (const uri of uris.filter((uri) => !granted.resourceSubscriptions?.includes(uri))) {
        notices.add('warning', `The server sends no updates of ${uri}.`)
        watches.set(uri, false)
      }
    } catch (error) {
      if (signal.aborted) return
      notices.add('warning', `There are no live notifications. ${messageOf(error)}`)
      for (const uri of uris) watches.set(uri, false)
      return
    }
    // Any of them may have changed between its reading and now.
    watches.outdate(() => true)
    const follow = async (): Promise<void> => {
      for await (const notification of subscription) if (!signal.aborted) this.#heard(current, notification)
    }
    follow().catch(() => this.#lost(current))
  }

  #heard(current: MonitoredClient, { method, params }: ServerNotification): void {
    if (params.uri !== undefined) {
      const updated = textOf(params.uri)
      this.notices.add('updated', updated)
      this.watches.outdate((uri) => updated.startsWith(uri))
      return
    }
    const [, changed] = method.split('/')
    const kinds = LISTED_KINDS.filter((kind) => KINDS[kind].changesWith === changed)
    this.notices.add('changed', `The list of ${changed}`)
    // A change in a list that the server did not offer shows that its capabilities have changed too.
    if (kinds.length > 0 && !kinds.some((kind) => this.lists.catalog.value[kind])) this.#lost(current)
    else for (const kind of kinds) void this.lists.load(kind)
  }
}
