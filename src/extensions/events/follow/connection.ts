import {
  backoffMs,
  type CallOptions,
  type Client,
  ErrorCode,
  type Fields,
  isTransient,
  ServerError,
} from '../../../index.ts'
import { Pause } from '../pause.ts'
import {
  DELIVERY_MODES,
  type DeliveryMode,
  type DeliveryStatus,
  type EventDescriptor,
  EventsErrorCode,
} from '../wire.ts'
import { listEvents, request } from './client.ts'
import type { Inbox } from './inbox.ts'
import { MODES } from './modes.ts'
import type { FollowOptions } from './options.ts'
import type { WebhookRoute } from './receiver.ts'

const UNSUBSCRIBE_MS = 2000
/** An attempt that lasted this long does not count as a failure. */
const HEALTHY_MS = 1000
/** After these the list of types may have changed, and is read again once. */
const OUTDATED: readonly number[] = [EventsErrorCode.NotFound, EventsErrorCode.Unsupported, ErrorCode.HeaderMismatch]

/** Keeps one subscription's inbox filled: it picks the mode, and resumes after each failure that may pass. */
export class Connection {
  readonly #client: Client
  readonly #name: string
  readonly #options: FollowOptions
  readonly #inbox: Inbox
  readonly #signal: AbortSignal
  /** The time that `maxAgeMs` stood for at the start, so that resuming later skips nothing newer. */
  readonly #notBefore: number | undefined
  #type: EventDescriptor | undefined
  #mode: DeliveryMode | undefined
  #route: WebhookRoute | undefined
  #status: DeliveryStatus | undefined
  #isConfirmed = false
  #hasListedAgain = false
  #isPushBlocked = false

  constructor(client: Client, name: string, options: FollowOptions, inbox: Inbox, signal: AbortSignal) {
    this.#client = client
    this.#name = name
    this.#options = options
    this.#inbox = inbox
    this.#signal = signal
    const { cursor, maxAgeMs } = options
    if (typeof cursor === 'string' && maxAgeMs !== undefined) this.#notBefore = Date.now() - maxAgeMs
  }

  get mode(): DeliveryMode | undefined {
    return this.#mode
  }

  get status(): DeliveryStatus | undefined {
    return this.#status
  }

  /** Resolves when the signal has aborted, and rejects with a failure that will not pass. */
  async run(onConfirmed: () => void): Promise<void> {
    const inbox = this.#inbox
    const signal = this.#signal
    for (let failures = 0; !signal.aborted; failures++) {
      const startedAt = performance.now()
      try {
        await this.#attempt(onConfirmed)
      } catch (error) {
        if (signal.aborted) return
        this.#recoverFrom(error)
        this.#options.onRetry?.(error as Error)
      }
      // Whatever happens until the next attempt is lost to a type that has no cursors.
      if (this.#isConfirmed && inbox.cursor === null && this.#mode === 'push' && !signal.aborted)
        inbox.advance(null, true)
      if (performance.now() - startedAt > HEALTHY_MS) failures = 0
      if (inbox.hasRoom) await new Pause(signal, true).wait(backoffMs(Math.min(failures, 6)))
      while (!inbox.hasRoom && !signal.aborted) await inbox.changed()
    }
  }

  /** Takes the subscription's webhook off the server. One that cannot be taken off lapses. */
  async release(): Promise<void> {
    const route = this.#route
    if (!route) return
    route.close()
    const params = { name: this.#name, arguments: this.#options.arguments, delivery: { url: route.url } }
    const options = { timeoutMs: UNSUBSCRIBE_MS, inputSchema: this.#type?.inputSchema }
    await request(this.#client, 'events/unsubscribe', params, options).catch(() => {})
  }

  async #attempt(onConfirmed: () => void): Promise<void> {
    this.#type ??= await this.#findType()
    this.#mode = this.#modeFor(this.#type)
    await MODES[this.#mode]({
      inbox: this.#inbox,
      options: this.#options,
      signal: this.#signal,
      route: () => {
        this.#route ??= this.#options.webhook?.open()
        return this.#route as WebhookRoute
      },
      request: (method, params, options) => this.#request(method, params, options),
      confirmed: (status) => {
        this.#isConfirmed = true
        this.#hasListedAgain = false
        this.#status = status
        onConfirmed()
      },
    })
  }

  #request(method: string, params?: Fields, options?: CallOptions): Promise<Fields> {
    const maxAgeMs = this.#notBefore === undefined ? undefined : Math.max(0, Date.now() - this.#notBefore)
    const subscription = { name: this.#name, arguments: this.#options.arguments, cursor: this.#inbox.cursor, maxAgeMs }
    const using = { signal: this.#signal, inputSchema: this.#type?.inputSchema, ...options }
    return request(this.#client, method, { ...subscription, ...params }, using)
  }

  async #findType(): Promise<EventDescriptor> {
    const types = await listEvents(this.#client, { signal: this.#signal, cache: false })
    const type = types.find(({ name }) => name === this.#name)
    if (type) return type
    this.#hasListedAgain = true
    const names = types.slice(0, 20).map(({ name }) => name)
    const message = `The server has no event type "${this.#name}". It has ${names.join(', ') || `none in revision ${this.#client.revision}`}.`
    throw new ServerError({ code: EventsErrorCode.NotFound, message, data: { kind: 'event' } })
  }

  #modeFor({ delivery: offered }: EventDescriptor): DeliveryMode {
    const { delivery, webhook } = this.#options
    const unusable = [!webhook && 'webhook', this.#isPushBlocked && 'push']
    const usable = delivery ? [delivery] : DELIVERY_MODES.filter((mode) => !unusable.includes(mode))
    const mode = usable.find((mode) => offered.includes(mode))
    if (mode) return mode
    this.#hasListedAgain = true
    const message = `The event type "${this.#name}" is delivered by ${offered.join(' or ')}, not by ${usable.join(' or ')}.`
    throw new ServerError({ code: EventsErrorCode.Unsupported, message, data: { feature: 'deliveryMode' } })
  }

  /** Prepares the next attempt, or throws the error again if there is to be none. */
  #recoverFrom(error: unknown): void {
    const { code, data } = error instanceof ServerError ? error : { code: 0, data: undefined }
    const { reason, limit } = Object(data)
    if (OUTDATED.includes(code) && !this.#hasListedAgain) {
      this.#hasListedAgain = true
      this.#type = undefined
    } else if (reason === 'schema_changed' && this.#inbox.cursor !== null) this.#inbox.startOver()
    else if (this.#isConfirmed) {
      const mayPass = code === ErrorCode.InternalError || code === EventsErrorCode.CallbackEndpointError
      if (!isTransient(error) && !mayPass && limit !== 'verification') throw error
    } else {
      const canPoll = this.#mode === 'push' && !this.#options.delivery && this.#type?.delivery.includes('poll')
      if (!canPoll || !isTransient(error)) throw error
      this.#isPushBlocked = true
    }
  }
}
