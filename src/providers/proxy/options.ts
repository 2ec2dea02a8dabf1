import {
  type Awaitable,
  Client,
  type ClientOptions,
  type Connectable,
  checkOptions,
  type Exchange,
  type OptionNames,
} from '../../index.ts'

/** What a `Client` can reach: a URL, `stdio({ command })` or a registry. */
export type ProxyTarget = string | URL | Connectable

/** A client's options, and these. What `onAsk`, `onSample` or `roots` can answer is not put to the caller. */
export interface ProxyOptions extends Omit<ClientOptions, 'token'> {
  /** What errors and the console call the upstream. Default: `upstream`. */
  name?: string | undefined
  /** The upstream's bearer token, or a function that gives the one for a request's caller. */
  token?: string | ((ex: Exchange) => Awaitable<string>) | undefined
  /** Gives all callers one connection, and so one process and whatever state it keeps. Default: false. */
  share?: boolean | undefined
  /** How many connections this worker keeps. Default: 1,000 to a URL, and otherwise 50. */
  maxConnections?: number | undefined
  /** How long an unused connection is kept. Default: ten minutes, or for a caller on stdio or in process, until it leaves. */
  idleMs?: number | undefined
  /** How long a request waits for the upstream to start and to list its items. Default: 5,000 for a URL, and otherwise 10,000. */
  listTimeoutMs?: number | undefined
}

const PROXY_OPTIONS: OptionNames<ProxyOptions> = {
  name: true,
  token: true,
  share: true,
  maxConnections: true,
  idleMs: true,
  listTimeoutMs: true,
  protocolVersion: true,
  info: true,
  headers: true,
  auth: true,
  fetch: true,
  onAsk: true,
  onSample: true,
  roots: true,
  onRequest: true,
  capabilities: true,
  onLog: true,
  logLevel: true,
  timeoutMs: true,
  totalTimeoutMs: true,
  messageBytes: true,
  cache: true,
  onError: true,
  onDisconnect: true,
  onTraffic: true,
  extensions: true,
}

/** A proxy's options with their defaults. */
export interface Settings {
  readonly target: ProxyTarget
  readonly isUrl: boolean
  readonly name: string
  readonly tokenFor: ((ex: Exchange) => Awaitable<string>) | undefined
  readonly share: boolean
  readonly maxConnections: number
  readonly idleMs: number | undefined
  readonly listTimeoutMs: number
  readonly client: ClientOptions
}

const LONGEST_WAIT_MS = 24 * 3_600_000

export function settingsOf(target: ProxyTarget, options: ProxyOptions): Settings {
  checkOptions('proxy()', options, PROXY_OPTIONS)
  const isUrl = typeof target === 'string' || target instanceof URL
  const {
    name = 'upstream',
    token,
    share = false,
    maxConnections = isUrl ? 1000 : 50,
    idleMs,
    listTimeoutMs = isUrl ? 5000 : 10_000,
    ...client
  } = options
  for (const [option, value] of Object.entries({ maxConnections, idleMs, listTimeoutMs })) {
    if (value === undefined || (typeof value === 'number' && value > 0)) continue
    throw new TypeError(`proxy(): "${option}" must be a number above zero.`)
  }
  if (typeof name !== 'string') throw new TypeError('proxy(): "name" must be a string.')
  if (typeof share !== 'boolean') throw new TypeError('proxy(): "share" must be true or false.')
  if (!isUrl && (token ?? client.auth ?? client.headers) !== undefined) {
    throw new TypeError('proxy(): "token", "auth" and "headers" are for a URL. A program reads its "env" instead.')
  }
  const tokenFor = typeof token === 'function' ? token : undefined
  if (share && tokenFor) {
    throw new TypeError('proxy(): a shared connection cannot have a token for each caller. Leave "share" out.')
  }
  // A client connects only when it is used, and refuses a bad target or option at once.
  void new Client(target, { ...client, token: token as ClientOptions['token'] })
  return {
    target,
    isUrl,
    name,
    tokenFor,
    share,
    maxConnections,
    idleMs,
    listTimeoutMs: Math.min(listTimeoutMs, LONGEST_WAIT_MS),
    client: { ...client, token: typeof token === 'string' ? token : undefined },
  }
}
