import { type ClientExtension, type Fields, ServerError, type Traffic } from '../../../index.ts'
import { clip, textOf } from '../text.ts'
import { Cell } from './cell.ts'

const MAX_ROWS = 200
const MAX_MESSAGE_CHARS = 20_000
const LISTEN = 'subscriptions/listen'

type Message = { id?: unknown; method?: string; params?: Fields; result?: Fields; error?: unknown }

/** A notification, or a request with its response. */
export interface Row {
  serial: number
  direction: Traffic['direction']
  method: string
  about: string
  /** JSON, cut if it is long. */
  message: string
  response?: string
  state: 'told' | 'waiting' | 'open' | 'answered' | 'failed' | 'cancelled' | 'ended'
  /** How many like notifications came in a row. `message` is the last. */
  times: number
  id: unknown
  startedAt: number
  ms?: number
}

/** The latest messages, newest first. */
export class TrafficLog {
  readonly rows = new Cell<Row[]>([], 50)
  #serial = 0

  /** A request that is cancelled or lost gets no message to say so. Only its caller finds out. */
  readonly extension: ClientExtension = {
    around: ({ method, params }, next, { options }) =>
      next({ method, params }).catch((error) => {
        const about = aboutOf(params)
        const row = this.rows.value.findLast((row) => isPending(row) && row.method === method && row.about === about)
        if (!(error instanceof ServerError)) this.#settle(row, options.signal?.aborted ? 'cancelled' : 'failed')
        throw error
      }),
  }

  record({ direction, message }: Traffic): void {
    const { id, method, params, result, error } = message as Message
    const json = clip(JSON.stringify(message), MAX_MESSAGE_CHARS)
    const rows = this.rows.value
    if (method === undefined) {
      const row = rows.find((row) => row.id === id && row.direction !== direction)
      this.#settle(row, error || result?.isError ? 'failed' : 'answered', json)
      return
    }
    if (method === 'notifications/cancelled') {
      this.#settle(
        rows.find((row) => row.id === params?.requestId && row.direction === direction),
        'cancelled',
      )
    }
    // One subscription is open at a time.
    if (method === LISTEN) this.abandon('ended', LISTEN)
    const state = id === undefined ? 'told' : method === LISTEN ? 'open' : 'waiting'
    const [last] = this.rows.value
    const repeated = state === 'told' && last?.method === method && last.direction === direction ? last : undefined
    const row: Row = {
      serial: repeated?.serial ?? this.#serial++,
      direction,
      method: clip(method, 100),
      about: aboutOf(params),
      message: json,
      state,
      times: (repeated?.times ?? 0) + 1,
      id: id ?? Symbol(),
      startedAt: performance.now(),
    }
    this.rows.value = [row, ...this.rows.value.slice(repeated ? 1 : 0)].slice(0, MAX_ROWS)
  }

  /** Marks the pending requests, or those of one method, which will get no response now. */
  abandon(state: 'ended' | 'failed', method?: string): void {
    for (const row of this.rows.value)
      if (isPending(row) && row.method === (method ?? row.method)) this.#settle(row, state)
  }

  #settle(row: Row | undefined, state: Row['state'], response?: string): void {
    if (!row) return
    const settled = { ...row, state, response, ms: performance.now() - row.startedAt }
    this.rows.value = this.rows.value.map((other) => (other === row ? settled : other))
  }
}

function isPending({ state }: Row): boolean {
  return state === 'waiting' || state === 'open'
}

/** The few words that tell a message from others of its method. */
function aboutOf(params: Fields | undefined): string {
  const argument = params?.argument as Fields | undefined
  if (argument) return clip(`${textOf(argument.name)} “${textOf(argument.value)}”`, 100)
  return clip(textOf(params?.name ?? params?.uri ?? params?.message ?? params?.level), 100)
}
