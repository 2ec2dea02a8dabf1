import type { NotificationStream, ProtocolError } from '../../../index.ts'
import { isTurnOver, nextTurn } from '../turns.ts'
import { NOTIFICATIONS } from '../wire.ts'
import type { Follower } from './channel.ts'
import type { Admitted } from './channels.ts'
import type { Page, Subscriber } from './source.ts'

/** Reading the clock for each event would cost a good part of what sending it does. */
const EVENTS_PER_CHECK = 32

/** One open `events/stream`. */
export class PushStream implements Follower {
  readonly subscriber: Subscriber
  readonly signal: AbortSignal
  readonly #stream: NotificationStream
  readonly #heartbeatMs: number
  #cursor: string

  /** Confirms the stream, and sends the page that its request has read and all that follows. */
  static async serve(admitted: Admitted, first: Page, stream: NotificationStream, heartbeatMs: number): Promise<void> {
    const push = new PushStream(admitted.subscriber, first.start, stream, heartbeatMs)
    if (!first.truncated) push.#announce(false)
    await push.take(first)
    await admitted.channel.follow(push, first.hasMore ? admitted.from.notBefore : undefined)
  }

  private constructor(subscriber: Subscriber, cursor: string, stream: NotificationStream, heartbeatMs: number) {
    const ended = new AbortController()
    this.subscriber = subscriber
    this.signal = ended.signal
    this.#cursor = cursor
    this.#stream = stream
    this.#heartbeatMs = heartbeatMs
    const heartbeats = setInterval(() => this.#send(NOTIFICATIONS.heartbeat, { cursor: this.#cursor }), heartbeatMs)
    stream.onEnd(() => {
      clearInterval(heartbeats)
      ended.abort(null)
    })
  }

  get cursor(): string {
    return this.#cursor
  }

  async take({ truncated, start, entries, cursor }: Page): Promise<void> {
    if (truncated) {
      this.#cursor = start
      this.#announce(true)
    }
    for (const [place, entry] of entries.entries()) {
      while (place % EVENTS_PER_CHECK === 0 && isTurnOver()) await nextTurn()
      entry.notification ??= { method: NOTIFICATIONS.event, params: { ...entry.event, cursor: entry.cursor } }
      this.#cursor = entry.cursor
      const behind = this.#stream.send(entry.notification)
      if (behind) await behind
    }
    this.#cursor = cursor
  }

  failed(error: ProtocolError): void {
    this.#send(NOTIFICATIONS.error, { error: error.toJSON() })
  }

  terminate(error: ProtocolError): void {
    this.#send(NOTIFICATIONS.terminated, { error: error.toJSON() })
    this.#stream.stop()
  }

  #announce(truncated: boolean): void {
    this.#send(NOTIFICATIONS.active, { cursor: this.#cursor, truncated, heartbeatMs: this.#heartbeatMs })
  }

  #send(method: string, params: object): void {
    void this.#stream.send({ method, params })
  }
}
