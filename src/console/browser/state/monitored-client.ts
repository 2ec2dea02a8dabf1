import { Client, type ClientOptions, type Traffic } from '../../../index.ts'
import { findRevision } from '../../../protocol/revisions.ts'
import { messageOf } from '../text.ts'
import { LISTEN, type TrafficLog, TrafficTap } from './traffic.ts'

const CHECK_MS = 10_000

/** What showed a gap: the end of the subscription, which a healthy server may choose, or a failure. */
export type GapCause = 'subscription ended' | 'failure'

/**
 * A client, from its handshake until the first gap in its connection. The client itself would mend a gap silently, and
 * go on with what the server said before it. So this watches its requests, logs them, and reports the gap.
 */
export class MonitoredClient {
  readonly client: Client
  readonly #tap: TrafficTap
  readonly #onGap: (cause: GapCause) => void
  #state: 'new' | 'open' | 'over' = 'new'
  #hadStream = false
  #isChecking = false
  /** Subscriptions that the page has asked for and that the client has not yet sent. */
  #awaitedListens = 0

  constructor(endpoint: URL, options: ClientOptions, traffic: TrafficLog, onGap: (cause: GapCause) => void) {
    this.#tap = new TrafficTap(traffic)
    this.#onGap = onGap
    this.client = new Client(endpoint, {
      ...options,
      extensions: [...(options.extensions ?? []), this.#tap.extension],
      fetch: (url, init) => this.#fetch(url, init ?? {}),
      onTraffic: (message) => this.#observe(message),
    })
  }

  async initialize(signal: AbortSignal | undefined): Promise<void> {
    await this.client.initialize({ signal })
    if (this.#state === 'new') this.#state = 'open'
  }

  listen(...request: Parameters<Client['listen']>): ReturnType<Client['listen']> {
    this.#awaitedListens++
    return this.client.listen(...request)
  }

  /** Reports no more gaps, and closes the client once `calls` are over. */
  async close(calls?: Promise<unknown>): Promise<void> {
    this.#state = 'over'
    this.#tap.end(LISTEN)
    if (calls) await calls
    const closing = this.client.close()
    this.#tap.end()
    await closing
  }

  #observe(traffic: Traffic): void {
    this.#tap.record(traffic)
    const method = traffic.direction === 'sent' && 'method' in traffic.message ? traffic.message.method : undefined
    // The client sends these of its own accord only after it has lost its session or its stream.
    if (method === 'initialize') this.#gap()
    if (method === LISTEN && --this.#awaitedListens < 0) this.#gap('subscription ended')
  }

  async #fetch(url: RequestInfo | URL, init: RequestInit): Promise<Response> {
    const isStream = init.method === 'GET'
    const suspect = (): void => (isStream && this.#hadStream ? this.#gap() : this.#check())
    let response: Response
    try {
      response = await fetch(url, init)
    } catch (error) {
      if (init.signal?.aborted) throw error
      this.#tap.unsent(init, messageOf(error))
      suspect()
      throw error
    }
    if (response.ok) this.#hadStream ||= isStream
    else this.#tap.refused(init, response)
    if (response.status === 401 || response.status === 403 || response.status > 501) suspect()
    return response
  }

  /** One failed request may be the fault of its handler alone. The connection is at fault if the simplest one fails too. */
  #check(): void {
    if (this.#state !== 'open' || this.#isChecking) return
    this.#isChecking = true
    const method = findRevision(this.client.revision)?.modern ? 'server/discover' : 'ping'
    this.client
      .request(method, {}, { timeoutMs: CHECK_MS })
      .catch(() => this.#gap())
      .finally(() => {
        this.#isChecking = false
      })
  }

  #gap(cause: GapCause = 'failure'): void {
    if (this.#state !== 'open') return
    this.#state = 'over'
    // The client is in the middle of a request, and must not be closed from within it.
    queueMicrotask(() => this.#onGap(cause))
  }
}
