import { VERSION } from '../../../client/version.ts'
import { Client, ClientError, type ProtocolVersion, ServerError, type ServerNotification } from '../../../index.ts'
import { messageOf, textOf } from '../text.ts'
import { ALL_KINDS, type Catalog, KINDS, type Kind, list, type Shelf } from './catalog.ts'
import { Cell } from './cell.ts'
import { Notices } from './notices.ts'
import { Questions } from './questions.ts'
import { Runs } from './runs.ts'
import { TrafficLog } from './traffic.ts'

const INFO = { name: 'pipit-console', title: 'Pipit console', version: VERSION }
/** A person is watching, with a button to cancel. */
const PATIENCE_MS = 3_600_000

export interface Settings {
  /** Left out, it is negotiated. */
  revision?: ProtocolVersion
  /** Kept here and nowhere else, so it is gone with the page. */
  token?: string
}

export type Status =
  | { state: 'connecting' }
  | { state: 'connected'; client: Client }
  | { state: 'failed'; problem: string; needsToken: boolean }

/** The page's one client, and all that it has heard. A change of settings replaces the client. */
export class Connection {
  readonly endpoint: URL
  readonly status = new Cell<Status>({ state: 'connecting' })
  /** Whether the latest HTTP request got any response. The client keeps trying while it listens. */
  readonly isReachable = new Cell(true)
  readonly catalog = new Cell<Catalog>({})
  /** The resources that the person watches, each with the time of its latest update. */
  readonly watched = new Cell<ReadonlyMap<string, number>>(new Map())
  readonly traffic = new TrafficLog()
  readonly notices = new Notices()
  readonly questions = new Questions()
  readonly runs = new Runs()
  settings: Settings = {}
  #client: Client | undefined
  #listening: AbortController | undefined

  constructor(endpoint: URL) {
    this.endpoint = endpoint
  }

  async open(changes: Settings): Promise<void> {
    this.close()
    this.settings = { ...this.settings, ...changes }
    this.status.value = { state: 'connecting' }
    let client: Client | undefined
    try {
      client = this.#client = this.#createClient()
      await client.initialize()
      // Listening comes first, so that no change falls between a listing and the subscription.
      await this.#listen(client)
      const { capabilities } = client
      const offered = ALL_KINDS.filter((kind) => capabilities[KINDS[kind].capability])
      const shelves = await shelvesOf(client, offered)
      if (client !== this.#client) return
      this.catalog.value = { ...shelves, ...this.catalog.value }
      this.status.value = { state: 'connected', client }
    } catch (error) {
      if (client !== this.#client) return
      this.traffic.abandon('failed')
      this.status.value = { state: 'failed', problem: messageOf(error), needsToken: isRefusal(error) }
    }
  }

  close(): void {
    this.#listening?.abort()
    this.runs.clear()
    void this.#client?.close()
    this.#client = undefined
    this.traffic.abandon('ended')
    this.catalog.value = {}
  }

  async watch(uri: string, isOn: boolean): Promise<void> {
    this.#setWatched(uri, isOn)
    if (this.#client) await this.#listen(this.#client)
    // It may have changed between its reading and now.
    if (isOn) this.#outdate((watched) => watched === uri)
  }

  #setWatched(uri: string, isOn: boolean): void {
    const others = [...this.watched.value].filter(([other]) => other !== uri)
    this.watched.value = new Map(isOn ? [...others, [uri, 0]] : others)
  }

  #outdate(isOutdated: (uri: string) => boolean): void {
    const now = performance.now()
    this.watched.value = new Map([...this.watched.value].map(([uri, at]) => [uri, isOutdated(uri) ? now : at]))
  }

  #createClient(): Client {
    const { notices, questions, traffic } = this
    const client: Client = new Client(this.endpoint, {
      protocolVersion: this.settings.revision,
      token: this.settings.token?.trim() || undefined,
      info: INFO,
      cache: false,
      timeoutMs: PATIENCE_MS,
      logLevel: 'debug',
      fetch: (url, init) => this.#fetch(url, init),
      extensions: [traffic.extension],
      onTraffic: (message) => client === this.#client && traffic.record(message),
      onAsk: (params, context) => questions.put('ask', params, context),
      onSample: (params, context) => questions.put('sample', params, context),
      onLog: ({ level, logger, data }) => notices.add(level, [logger, data].map(textOf).filter(Boolean).join(': ')),
      onError: (error) => notices.add('error', error.message),
    })
    return client
  }

  async #fetch(url: RequestInfo | URL, init?: RequestInit): Promise<Response> {
    try {
      const response = await fetch(url, init)
      this.isReachable.value = true
      return response
    } catch (error) {
      if (!init?.signal?.aborted) this.isReachable.value = false
      throw error
    }
  }

  /** Resolves once it is listening or cannot. Browsers allow few connections to a host, so there is one subscription. */
  async #listen(client: Client): Promise<void> {
    const previous = this.#listening
    this.#listening = new AbortController()
    const lists = { toolsListChanged: true, promptsListChanged: true, resourcesListChanged: true }
    const uris = [...this.watched.value.keys()]
    const subscription = client.listen({ ...lists, resourceSubscriptions: uris }, { signal: this.#listening.signal })
    const follow = async (): Promise<void> => {
      for await (const notification of subscription) await this.#heard(client, notification)
    }
    follow().catch((error) => this.notices.add('warning', `There are no live notifications. ${messageOf(error)}`))
    const granted = await subscription.ready.catch(() => undefined)
    previous?.abort()
    for (const uri of granted ? uris : []) {
      if (granted?.resourceSubscriptions?.includes(uri)) continue
      this.notices.add('warning', `The server sends no updates of ${uri}.`)
      this.#setWatched(uri, false)
    }
  }

  async #heard(client: Client, { method, params }: ServerNotification): Promise<void> {
    if (params.uri !== undefined) {
      const updated = textOf(params.uri)
      this.notices.add('updated', updated)
      this.#outdate((uri) => updated.startsWith(uri))
      return
    }
    const [, capability] = method.split('/')
    this.notices.add('changed', `The list of ${capability}`)
    const changed = ALL_KINDS.filter((kind) => KINDS[kind].capability === capability)
    const shelves = await shelvesOf(client, changed)
    if (client === this.#client) this.catalog.value = { ...this.catalog.value, ...shelves }
  }
}

/** One list that fails leaves the others usable. */
async function shelvesOf(client: Client, kinds: Kind[]): Promise<Catalog> {
  const shelfOf = (kind: Kind): Promise<Shelf> =>
    list(client, kind).then(
      (entries) => ({ entries }),
      (error) => ({ entries: [], problem: messageOf(error) }),
    )
  return Object.fromEntries(await Promise.all(kinds.map(async (kind) => [kind, await shelfOf(kind)])))
}

function isRefusal(error: unknown): boolean {
  return (error instanceof ClientError || error instanceof ServerError) && error.status === 401
}
