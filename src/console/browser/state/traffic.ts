import { NOTIFICATIONS } from '../../../extensions/events/wire.ts'
import { type ClientExtension, type Fields, readJson, type Traffic, writeJson } from '../../../index.ts'
import { clip, messageOf, textOf } from '../text.ts'
import { Cell } from './cell.ts'
import { WANTS_UPSTREAMS } from './upstreams.ts'

const MAX_ROWS = 200
const MAX_MESSAGE_CHARS = 20_000
export const LISTEN = 'subscriptions/listen'

type Message = { id?: unknown; method?: string; params?: Fields; result?: Fields; error?: unknown }

/** A notification, a request with its response, or an HTTP request that failed and had no such message. */
export interface Row {
  serial: number
  /** Stands for the client that it belongs to, since each numbers its requests from the start. */
  source: object
  /** Set where the other side is an app, and not the server. */
  party?: 'app' | undefined
  id: unknown
  direction: Traffic['direction']
  method: string
  about: string
  /** JSON, cut if it is long. */
  message: string
  state: 'told' | 'waiting' | 'open' | 'answered' | 'failed' | 'cancelled' | 'ended'
  /** The response, or why there was none. */
  response?: string
  /** The HTTP status, where that was no success. */
  status?: number
  /** Rows with the same likeness in a row are shown as one, the last. */
  likeness: string
  times: number
  startedAt: number
  ms?: number
}

/** The latest messages, newest first. */
export class TrafficLog {
  readonly rows = new Cell<Row[]>([], 50)
  #serial = 0

  add(entry: Omit<Row, 'serial' | 'times' | 'startedAt'>): Row {
    const row = { ...entry, serial: this.#serial++, times: 1, startedAt: performance.now() }
    const rows = folded([row, ...this.rows.value])
    if (rows.length > MAX_ROWS) {
      // A request that waits stays, so that a flood of its own log messages does not hide how it ends.
      const oldest = rows.findLastIndex((other) => !isPending(other))
      rows.splice(oldest, 1)
    }
    this.rows.value = rows
    return row
  }

  change({ serial }: Row, changes: Partial<Row>): void {
    this.rows.value = folded(this.rows.value.map((row) => (row.serial === serial ? { ...row, ...changes } : row)))
  }
}

/** Writes what one client, or the host of one app, sends and receives to the log. */
export class TrafficTap {
  readonly #log: TrafficLog
  readonly #party: Row['party']

  /** A request that is cancelled, or whose stream breaks, gets no message to say so. Only its caller finds out. */
  readonly extension: ClientExtension = {
    around: ({ method, params }, next, { options }) =>
      next().catch((error) => {
        const about = aboutOf({ _meta: options.meta, ...params })
        const row = this.#pending().findLast((row) => row.method === method && row.about === about)
        if (options.signal?.aborted) this.#settle(row, { state: 'cancelled' })
        else this.#settle(row, { state: 'failed', response: messageOf(error) })
        throw error
      }),
  }

  constructor(log: TrafficLog, party?: 'app') {
    this.#log = log
    this.#party = party
  }

  record({ direction, message }: Traffic): void {
    const { id, method, params, result, error } = message as Message
    const json = clip(writeJson(message), MAX_MESSAGE_CHARS)
    if (method === undefined) {
      const row = this.#pending().find((row) => row.id === id && row.direction !== direction)
      this.#settle(row, { state: error || result?.isError ? 'failed' : 'answered', response: json })
      return
    }
    if (method === 'notifications/cancelled') {
      const row = this.#pending().find((row) => row.id === params?.requestId && row.direction === direction)
      this.#settle(row, { state: 'cancelled' })
    }
    // One stream of each kind is open at a time.
    const isStream = method === LISTEN || method === 'events/stream'
    if (isStream) this.end(method)
    this.#log.add({
      source: this,
      party: this.#party,
      id,
      direction,
      method: clip(textOf(method), 100),
      about: aboutOf(params),
      message: json,
      state: id === undefined ? 'told' : isStream ? 'open' : 'waiting',
      likeness: seriesOf(method, params) ?? json,
    })
  }

  /** An HTTP request got no response. */
  unsent(request: RequestInit, reason: string): void {
    this.#settle(this.#rowOf(request), { state: 'failed', response: reason })
  }

  /** An HTTP request got a response that is no success. */
  refused(request: RequestInit, response: Response): void {
    const row = this.#rowOf(request)
    this.#settle(row, { state: 'failed', status: response.status })
    // A refusal may repeat the token, which the page never shows.
    const token = new Headers(request.headers).get('authorization')?.split(' ').at(-1)
    const show = (body: string): void => {
      const reason = body.trim() || (response.headers.get('www-authenticate') ?? '')
      this.#log.change(row, {
        response: clip(token ? reason.replaceAll(token, '[redacted]') : reason, MAX_MESSAGE_CHARS),
      })
    }
    response
      .clone()
      .text()
      .then(show, () => show(''))
  }

  /** Marks the pending requests, or those of one method, which will get no response now. */
  end(method?: string): void {
    for (const row of this.#pending()) if (row.method === (method ?? row.method)) this.#settle(row, { state: 'ended' })
  }

  /** The row of the message that an HTTP request carried. A response, or a request with no message, gets a new one. */
  #rowOf({ method = 'GET', body }: RequestInit): Row {
    const message = typeof body === 'string' ? clip(writeJson(readJson(body)), MAX_MESSAGE_CHARS) : ''
    const row = this.#log.rows.value.find((row) => row.source === this && row.message === message)
    if (message && row) return row
    const entry = { source: this, id: undefined, about: '', message, likeness: method + message }
    return this.#log.add({ ...entry, direction: 'sent', method: `HTTP ${method}`, state: 'waiting' })
  }

  #pending(): Row[] {
    return this.#log.rows.value.filter((row) => row.source === this && isPending(row))
  }

  #settle(row: Row | undefined, outcome: Pick<Row, 'state' | 'response' | 'status'>): void {
    if (row) this.#log.change(row, { ...outcome, ms: performance.now() - row.startedAt })
  }
}

/** Joins the newest row with the one before, if it repeats it and is over. */
function folded(rows: Row[]): Row[] {
  const [last, before] = rows
  if (!last || !before || isPending(last)) return rows
  const repeats = (['likeness', 'party', 'direction', 'state', 'status'] as const).every(
    (key) => last[key] === before[key],
  )
  return repeats ? [{ ...last, times: last.times + before.times }, ...rows.slice(2)] : rows
}

function isPending({ state }: Row): boolean {
  return state === 'waiting' || state === 'open'
}

/** The series that a message belongs to, if it is of a kind where only the latest matters. */
function seriesOf(method: string, params: Fields | undefined): string | undefined {
  if (method === 'notifications/progress') return `progress of ${textOf(params?.progressToken)}`
  if (method === 'tasks/get') return `state of ${textOf(params?.taskId)}`
  if (method === NOTIFICATIONS.event) return `events of ${textOf(params?.name)}`
  return asksForUpstreams(params) ? 'state of upstreams' : undefined
}

function asksForUpstreams(params: Fields | undefined): boolean {
  return (params?._meta as Fields | undefined)?.[WANTS_UPSTREAMS] === true
}

/** The few words that tell a message from others of its method. */
function aboutOf(params: Fields | undefined): string {
  if (asksForUpstreams(params)) return 'upstreams'
  const argument = params?.argument as Fields | undefined
  if (argument) return clip(`${textOf(argument.name)} “${textOf(argument.value)}”`, 100)
  return clip(
    textOf(params?.name ?? params?.uri ?? params?.taskId ?? params?.message ?? params?.data ?? params?.level),
    100,
  )
}
