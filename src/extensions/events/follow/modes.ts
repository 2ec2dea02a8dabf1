// One attempt at receiving events, in each of the three modes. It lasts until it fails or has to start again.
import { type CallOptions, ClientError, type Fields, type JsonRpcError, ServerError } from '../../../index.ts'
import { Pause } from '../pause.ts'
import { type DeliveryMode, type DeliveryStatus, isFields, NOTIFICATIONS } from '../wire.ts'
import { invalidResponse } from './client.ts'
import type { Inbox } from './inbox.ts'
import type { FollowOptions } from './options.ts'
import type { WebhookRoute } from './receiver.ts'

/** What an attempt works with. */
export interface Attempt {
  readonly inbox: Inbox
  readonly options: FollowOptions
  readonly signal: AbortSignal
  /** The way in for this subscription's webhooks. */
  route(): WebhookRoute
  /** Sends a request for this subscription, from the inbox's cursor. */
  request(method: string, params?: Fields, options?: CallOptions): Promise<Fields>
  /** The server has confirmed the subscription. */
  confirmed(status?: DeliveryStatus): void
}

/** How long a stream may take to be confirmed. A host that buffers whole responses never lets that through. */
const CONFIRMATION_MS = 20_000
const MISSED_HEARTBEATS = 3
/** Short, so that a webhook whose client has crashed soon stops counting against its caller. */
const WEBHOOK_TTL_MS = 600_000
const SHORTEST_REFRESH_MS = 500

async function poll({ inbox, options, signal, request, confirmed }: Attempt): Promise<void> {
  const pause = new Pause(signal, true)
  const { minPollMs = 1000 } = options
  while (!signal.aborted && !inbox.isFull) {
    const before = inbox.cursor
    const { events, cursor, truncated, hasMore, nextPollMs } = await request('events/poll')
    if (!Array.isArray(events)) throw invalidResponse('The result of events/poll needs "events", a list.')
    if (truncated === true && before !== null) inbox.advance(before, true)
    // Only the last event of a page has a position of its own.
    for (const [place, event] of events.entries()) inbox.addEvent(event, place === events.length - 1 ? cursor : before)
    inbox.advance(cursor)
    confirmed()
    const hasMoved = inbox.cursor === null ? events.length > 0 : inbox.cursor !== before
    if (hasMore !== true || !hasMoved) await pause.wait(Math.max(minPollMs, Number(nextPollMs) || 0))
  }
}

async function push({ inbox, options, signal, request, confirmed }: Attempt): Promise<void> {
  const stream = new AbortController()
  const hangUp = (): void => stream.abort(null)
  const silence = new Pause(stream.signal, true)
  let patienceMs = CONFIRMATION_MS
  let heardAt = performance.now()
  let isConfirmed = false

  function take(method: string, { _meta, ...params }: Fields): void {
    heardAt = performance.now()
    if (method === NOTIFICATIONS.event) inbox.addEvent(params, params.cursor)
    else if (method === NOTIFICATIONS.heartbeat) inbox.advance(params.cursor)
    else if (method === NOTIFICATIONS.error) options.onRetry?.(errorIn(params))
    else if (method === NOTIFICATIONS.terminated) throw errorIn(params)
    else if (method === NOTIFICATIONS.active) {
      inbox.advance(params.cursor, params.truncated === true)
      patienceMs = MISSED_HEARTBEATS * Math.max(Number(params.heartbeatMs) || 30_000, 1000)
      isConfirmed = true
      silence.wake()
      confirmed()
    }
    // A stream cannot be paused, so it is opened again from its cursor once the reader has caught up.
    if (inbox.isFull) hangUp()
  }

  async function watchSilence(): Promise<void> {
    while (!stream.signal.aborted) {
      const leftMs = heardAt + patienceMs - performance.now()
      if (leftMs > 0) await silence.wait(leftMs)
      else stream.abort(new ClientError('timeout', `The stream of events was silent for ${patienceMs} ms.`))
    }
  }

  signal.addEventListener('abort', hangUp)
  void watchSilence()
  try {
    await request('events/stream', undefined, {
      signal: stream.signal,
      timeoutMs: Number.POSITIVE_INFINITY,
      totalTimeoutMs: Number.POSITIVE_INFINITY,
      onNotification({ method, params = {} }) {
        try {
          take(method, params)
        } catch (error) {
          stream.abort(error)
        }
      },
    })
    if (!isConfirmed) throw new ClientError('closed', 'The server ended the stream of events without confirming it.')
  } catch (error) {
    if (stream.signal.reason !== null) throw error
  } finally {
    signal.removeEventListener('abort', hangUp)
    hangUp()
  }
}

async function webhook({ inbox, signal, route: routeOf, request, confirmed }: Attempt): Promise<void> {
  const route = routeOf()
  const pause = new Pause(signal, true)
  let termination: Error | undefined
  route.onMessage((body) => {
    if (body.type === 'terminated') {
      termination = errorIn(body)
      pause.wake()
    } else if (body.type === 'gap') inbox.advance(body.cursor, true)
    else if (body.type === undefined) {
      if (inbox.isFull) return false
      inbox.addEvent(body, body.cursor)
    }
    return true
  })
  while (!signal.aborted) {
    const before = inbox.cursor
    const delivery = { mode: 'webhook', url: route.url, secret: route.secret }
    const result = await request('events/subscribe', { delivery, ttlMs: WEBHOOK_TTL_MS })
    // A delivery that has overtaken this answer has a later position.
    inbox.advance(inbox.cursor === before ? result.cursor : undefined, result.truncated === true)
    confirmed(result.deliveryStatus as DeliveryStatus | undefined)
    const grantedMs = Date.parse(String(result.refreshBefore)) - Date.now()
    const waitMs = Math.min(Number.isNaN(grantedMs) ? WEBHOOK_TTL_MS : grantedMs, WEBHOOK_TTL_MS) / 2
    if (!termination) await pause.wait(Math.max(waitMs, SHORTEST_REFRESH_MS))
    if (termination) throw termination
  }
}

function errorIn({ error }: Fields): Error {
  if (isFields(error) && typeof error.code === 'number') return new ServerError(error as unknown as JsonRpcError)
  return invalidResponse('The server told of an error in a subscription, but not which.')
}

export const MODES: Readonly<Record<DeliveryMode, (attempt: Attempt) => Promise<void>>> = { poll, push, webhook }
