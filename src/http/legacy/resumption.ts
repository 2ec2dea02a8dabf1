import { ErrorCode, invalidRequest } from '../../protocol/errors.ts'
import { encodeError, type RequestId } from '../../protocol/messages.ts'
import type { Principal } from '../../protocol/principal.ts'
import { messageEvent } from '../../protocol/sse.ts'
import type { LegacyServices } from '../../server/legacy/services.ts'
import type { LegacySession } from '../../server/legacy/session-record.ts'
import type { SlotHolder } from '../../server/notifications/stream-slots.ts'
import type { PendingWork } from '../../server/request/work.ts'
import { isIssuedId } from '../../server/sessions/records.ts'
import type { HttpRequestContext } from '../request-context.ts'
import { type JournalEntry, journalEventId, journalTopic } from './journal.ts'

/** How long the worker that runs a call has to show that it is alive. */
const PROBE_MS = 2000

export interface JournalPlace {
  readonly journal: string
  /** The last event that the client has. */
  readonly number: number
}

export function parseJournalEvent(eventId: string | undefined): JournalPlace | undefined {
  const [, journal, number] = /^([^.]+)\.(\d{1,15})$/.exec(eventId ?? '') ?? []
  return isIssuedId(journal) ? { journal, number: Number(number) } : undefined
}

/** Sends the rest of a call's stream from its journal, and fails the call if the worker that ran it is gone. */
export class Resumption implements PendingWork, SlotHolder {
  readonly principal: Principal | undefined
  readonly holder: string
  readonly #services: Pick<LegacyServices, 'relay' | 'hub' | 'slots'>
  readonly #http: HttpRequestContext
  readonly #session: LegacySession
  readonly #journal: string
  readonly #topic: string
  #sent: number
  #request: RequestId | undefined
  #found = false
  #alive = false
  #open = true
  #timer: ReturnType<typeof setTimeout> | undefined
  #unsubscribe: (() => void) | undefined

  constructor(
    services: Pick<LegacyServices, 'relay' | 'hub' | 'slots'>,
    http: HttpRequestContext,
    session: LegacySession,
    { journal, number }: JournalPlace,
  ) {
    this.principal = http.principal
    this.holder = http.holder
    this.#services = services
    this.#http = http
    this.#session = session
    this.#journal = journal
    this.#topic = journalTopic(session, journal)
    this.#sent = number
    services.slots.take(this)
    http.tracker.add(this)
    http.adapter.onHangUp(() => this.cancel())
  }

  get endless(): boolean {
    return true
  }

  async start(): Promise<void> {
    const { hub } = this.#services
    let held: JournalEntry[] | undefined = []
    try {
      // Subscribing first leaves no moment in which an entry could be missed; its number shows one that comes twice.
      this.#unsubscribe = await hub.subscribe(this.#topic, {
        event: ({ data }) => (held ? held.push(data as JournalEntry) : this.#take(data as JournalEntry)),
        gap: () => this.stop(),
      })
      const { events } = await hub.read(this.#topic)
      const entries = [...events.map(({ data }) => data as JournalEntry), ...held]
      // Only a 204 tells a client to stop: after an empty stream it reconnects, and displaces its notification stream.
      if (entries.some(({ last, number }) => last && number <= this.#sent) && this.#close()) this.#http.empty(204)
      for (const entry of entries) this.#take(entry)
      held = undefined
      if (this.#open) await this.#probe()
      else this.#unsubscribe()
    } catch (error) {
      this.#unsubscribe?.()
      if (this.#close()) throw error
    }
  }

  cancel(): void {
    this.stop()
  }

  expire(): void {
    this.stop()
  }

  /** Ends the stream without ending the call: the client may resume again. */
  stop(): void {
    if (this.#close()) this.#http.stream.end()
  }

  #take({ number, text, last, request }: JournalEntry): void {
    if (!this.#open) return
    this.#alive = true
    this.#request = request
    const { stream } = this.#http
    if (!this.#found) stream.write('')
    this.#found = true
    if (number > this.#sent + (text === undefined ? 0 : 1)) {
      this.#fail('Part of the reply is no longer kept, so it cannot be resumed.')
      return
    }
    if (number > this.#sent) {
      this.#sent = number
      stream.write(messageEvent(text as string, journalEventId(this.#journal, number)))
    }
    if (last) this.stop()
  }

  async #probe(): Promise<void> {
    this.#alive = false
    await this.#services.relay.send(this.#session, { type: 'probe', journal: this.#topic })
    if (!this.#open) return
    this.#timer = setTimeout(() => {
      if (this.#alive) this.#probe().catch(() => this.stop())
      else this.#fail('The worker that ran this request is gone. Whether it took effect is unknown.')
    }, PROBE_MS)
  }

  #fail(message: string): void {
    if (!this.#close()) return
    if (!this.#found) this.#http.refuse(invalidRequest('The Last-Event-ID names no stream that can be resumed.'))
    else if (this.#request === undefined) this.#http.stream.end()
    else this.#http.stream.end(messageEvent(encodeError(this.#request, { code: ErrorCode.InternalError, message })))
  }

  /** Says whether it was still open. */
  #close(): boolean {
    this.#open = false
    clearTimeout(this.#timer)
    this.#unsubscribe?.()
    this.#http.tracker.delete(this)
    return this.#services.slots.release(this)
  }
}
