import { ErrorCode, type ExtensionHost, ProtocolError } from '../../../index.ts'
import type { Lease } from '../../lease.ts'
import type { Channel } from '../feed/channel.ts'
import type { Page } from '../feed/source.ts'
import { Pause } from '../pause.ts'
import { isTurnOver, nextTurn } from '../turns.ts'
import { EventsErrorCode } from '../wire.ts'
import type { Directory } from './directory.ts'
import type { Records, WebhookRecord } from './records.ts'
import { type Message, messageOf, type Sender } from './sender.ts'

export interface DeliveryServices {
  readonly records: Records<WebhookRecord>
  readonly directory: Directory
  readonly sender: Sender
  readonly lease: Lease
  readonly retryMs: readonly number[]
  readonly isRevoked: ExtensionHost['isRevoked']
}

/** The receiver does not want this message, and that is no loss. */
const GONE = 410
const TOO_LARGE = 413
/** How long to wait before starting over with a gap that the receiver has still not been told of. */
const GAP_AGAIN_MS = 1000
/** About how much of the processor's time it takes to open a connection and send a message that has been signed. */
const POST_MS = 0.5

/**
 * Sends one webhook's events from this worker, one at a time and in order. Its position is stored after each, so that
 * another worker can go on from there. It stops as soon as the record is gone, or names another sender.
 */
export class Delivery {
  readonly #services: DeliveryServices
  readonly #id: string
  readonly #holder: string
  readonly #name = crypto.randomUUID()
  readonly #stopped = new AbortController()
  readonly #pause = new Pause(this.#stopped.signal)
  #cursor = ''
  #owesGap = false

  constructor(services: DeliveryServices, id: string, holder: string) {
    this.#services = services
    this.#id = id
    this.#holder = holder
  }

  /** Resolves when the delivery has stopped. */
  async run(channel: Channel): Promise<void> {
    const record = await this.#services.records.update(this.#id, (known) => known && { ...known, sender: this.#name })
    if (!record) return
    this.#cursor = record.cursor
    this.#owesGap = record.owesGap === true
    const { principal, tenant } = record
    const terminate = (error: ProtocolError): void =>
      void this.#terminate(error).catch((fault) => channel.errorFor(fault))
    const delivery = this
    try {
      // The type may have changed while no worker had the subscription.
      const subscriber = { args: await channel.type.validArguments(record.arguments), principal, tenant }
      await channel.follow(
        {
          subscriber,
          signal: this.#stopped.signal,
          get cursor() {
            return delivery.#cursor
          },
          take: (page) => this.#take(page),
          terminate,
        },
        record.notBefore,
      )
    } catch (error) {
      terminate(channel.errorFor(error))
    }
  }

  stop(): void {
    this.#stopped.abort(null)
  }

  get #isStopped(): boolean {
    return this.#stopped.signal.aborted
  }

  async #take({ truncated, start, entries, cursor }: Page): Promise<void> {
    if (truncated) await this.#save({ cursor: start, owesGap: true })
    await this.#tellOfGap()
    for (const entry of entries) {
      while (isTurnOver()) await nextTurn()
      if (this.#isStopped) return
      const message = messageOf({ ...entry.event, cursor: entry.cursor })
      const sent = await this.#send(message, { cursor: entry.cursor, notBefore: undefined })
      if (!sent) await this.#save({ cursor: entry.cursor, owesGap: true })
      await this.#tellOfGap()
    }
    if (cursor !== this.#cursor) await this.#save({ cursor })
  }

  /** No later event is sent until the receiver knows that it has missed some. */
  async #tellOfGap(): Promise<void> {
    while (this.#owesGap && !this.#isStopped) {
      const body = { type: 'gap', cursor: this.#cursor }
      if (!(await this.#send(messageOf(body), { owesGap: false }))) await this.#pause.wait(GAP_AGAIN_MS)
    }
  }

  /** Tries until the receiver takes the message, and then stores `progress`. Says whether it came to that. */
  async #send(message: Message, progress: Partial<WebhookRecord>): Promise<boolean> {
    const { records, sender, lease, retryMs, isRevoked } = this.#services
    for (const waitMs of [0, ...retryMs]) {
      if (waitMs > 0) await this.#pause.wait(waitMs)
      if (this.#isStopped) break
      await lease.hold()
      const record = await records.get(this.#id)
      if (record?.sender !== this.#name) this.stop()
      if (!record || this.#isStopped) break
      if (await isRevoked(record.principal)) {
        throw new ProtocolError(EventsErrorCode.Forbidden, 'The sign-in that made this subscription has ended.')
      }
      while (isTurnOver(POST_MS)) await nextTurn()
      if (this.#isStopped) break
      const { failure, status } = await sender.post(this.#id, record, message)
      const now = new Date().toISOString()
      if (!failure || status === GONE) {
        await this.#save({ ...progress, status: { lastDeliveryAt: now, lastError: null } })
        return true
      }
      await this.#save({ status: { failedSince: now, ...record.status, lastError: failure } })
      if (status === TOO_LARGE) break
    }
    return false
  }

  async #save(changes: Partial<WebhookRecord>): Promise<void> {
    if (this.#isStopped) return
    const saved = await this.#services.records.update(this.#id, (record) =>
      record?.sender === this.#name ? { ...record, ...changes } : undefined,
    )
    if (!saved) return this.stop()
    this.#cursor = saved.cursor
    this.#owesGap = saved.owesGap === true
  }

  /** A failure of the server's own ends no subscription: the delivery only stops, and the next sweep starts it again. */
  async #terminate(error: ProtocolError): Promise<void> {
    if (this.#isStopped) return
    this.stop()
    if (error.code === ErrorCode.InternalError) return
    const { records, directory, sender, retryMs } = this.#services
    const record = await records.get(this.#id)
    if (record?.sender !== this.#name) return
    await directory.remove(this.#id, this.#holder)
    await records.delete(this.#id)
    const body = { type: 'terminated', error: error.toJSON() }
    const message = messageOf(body)
    for (const waitMs of [0, ...retryMs]) {
      await new Promise((resolve) => setTimeout(resolve, waitMs).unref?.())
      const { failure, status } = await sender.post(this.#id, record, message)
      if (!failure || status === GONE) return
    }
  }
}
