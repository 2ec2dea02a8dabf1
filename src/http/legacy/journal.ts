// A legacy call's stream can be resumed at any worker, so each of its events is also written to a topic of its own.

import type { ProtocolError } from '../../protocol/errors.ts'
import type { RequestId } from '../../protocol/messages.ts'
import { findRevision } from '../../protocol/revisions.ts'
import { messageEvent, primingEvent } from '../../protocol/sse.ts'
import type { Awaitable } from '../../runtime/awaitable.ts'
import type { LegacyServices } from '../../server/legacy/services.ts'
import type { LegacySession } from '../../server/legacy/session-record.ts'
import type { Responder } from '../../server/request/responder.ts'
import type { PendingWork } from '../../server/request/work.ts'
import { inBackground } from '../../server/sessions/backends.ts'
import type { HttpRequestContext } from '../request-context.ts'

/** How long a client that was disconnected on purpose waits before it comes back. */
export const RETRY_MS = 1000

/** Events count from 1. An entry with no text only says that the call is alive, and how far it has come. */
export interface JournalEntry {
  readonly number: number
  readonly text?: string
  readonly last?: boolean
  /** The request being answered, so that another worker can fail it if this one dies. */
  readonly request?: RequestId
}

/** The session's key is part of the topic, so no other session can name it. */
export function journalTopic(session: LegacySession, journal: string): string {
  return `stream:${journal}:${session.key}`
}

export function journalEventId(journal: string, number: number): string {
  return `${journal}.${number}`
}

export function primesStreams(session: LegacySession): boolean {
  return findRevision(session.value.handshake?.version)?.primesStreams === true
}

/** The responder of a POST within a session. It keeps no journal until there is something to stream. */
export class ResumableResponder implements Responder {
  readonly #services: Pick<LegacyServices, 'relay' | 'hub'>
  readonly #http: HttpRequestContext
  readonly #session: LegacySession
  readonly #announceIn: string | undefined
  #journal: { id: string; topic: string; count: number } | undefined

  /** `announceIn` is the header that gives a new session's id, unless the request fails. */
  constructor(
    services: Pick<LegacyServices, 'relay' | 'hub'>,
    http: HttpRequestContext,
    session: LegacySession,
    announceIn?: string,
  ) {
    this.#services = services
    this.#http = http
    this.#session = session
    this.#announceIn = announceIn
  }

  get streams(): boolean {
    return this.#http.streams
  }

  get closing(): boolean {
    return this.#http.closing
  }

  get gone(): boolean {
    return this.#journal !== undefined && this.#http.stream.gone
  }

  send(text: string, canWait?: boolean): Awaitable<void> {
    if (this.#http.hold(text, this, canWait)) return
    const event = this.#record(text, false)
    return this.#http.stream.write(event)
  }

  end(text?: string, error?: ProtocolError): void {
    if (this.#journal) {
      this.#services.relay.journals.delete(this.#journal.topic)
      this.#http.stream.end(this.#record(text, true))
      return
    }
    if (!error) this.#announce()
    this.#http.end(text, error)
  }

  /** Hanging up cancels nothing here: the client does that by a message, on any connection. */
  track(work: PendingWork): () => void {
    return this.#services.relay.track(this.#session, work, this.#http.tracker)
  }

  disconnect(): void {
    if (!primesStreams(this.#session) || !this.streams) return
    this.#http.release(this)
    this.#journal ??= this.#open()
    // Some clients complain of an event with no data, so only a stream that is about to be dropped gets one.
    this.#http.stream.end(primingEvent(journalEventId(this.#journal.id, this.#journal.count), RETRY_MS))
  }

  #announce(): void {
    if (this.#announceIn) this.#http.headers[this.#announceIn] = this.#session.id
  }

  #open(): { id: string; topic: string; count: number } {
    const id = crypto.randomUUID()
    const journal = { id, topic: journalTopic(this.#session, id), count: 0 }
    this.#services.relay.journals.set(journal.topic, () =>
      this.#publish(journal.topic, { number: journal.count, request: this.#http.id }),
    )
    this.#announce()
    return journal
  }

  /** Journals a message, and gives its event. */
  #record(text: string | undefined, last: boolean): string {
    // A client resumes from an event that it has, so the event that opens a stream is never sent again.
    const kept = this.#journal ? text : undefined
    this.#journal ??= this.#open()
    const journal = this.#journal
    if (text !== undefined) journal.count++
    this.#publish(journal.topic, { number: journal.count, text: kept, last, request: this.#http.id })
    return text === undefined ? '' : messageEvent(text, journalEventId(journal.id, journal.count))
  }

  #publish(topic: string, entry: JournalEntry): void {
    inBackground(() => this.#services.hub.publish(topic, entry, this.#session.owner))
  }
}
