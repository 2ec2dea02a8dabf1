// A legacy call's stream can be resumed at any worker, so each of its events is also written to a topic of its own.

import type { ProtocolError } from '../../protocol/errors.ts'
import type { RequestId } from '../../protocol/messages.ts'
import { findRevision } from '../../protocol/revisions.ts'
import { messageEvent, primingEvent } from '../../protocol/sse.ts'
import type { Awaitable } from '../../runtime/awaitable.ts'
import type { LegacySession } from '../../server/legacy/session.ts'
import type { Reply, Work } from '../../server/reply.ts'
import { inBackground } from '../../server/shared-state.ts'
import type { Visit } from '../visit.ts'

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

/** The reply to a POST within a session. It keeps no journal until there is something to stream. */
export class ResumableReply implements Reply {
  readonly #visit: Visit
  readonly #session: LegacySession
  readonly #announceIn: string | undefined
  #journal: { id: string; topic: string; count: number } | undefined

  /** `announceIn` is the header that gives a new session's id, unless the request fails. */
  constructor(visit: Visit, session: LegacySession, announceIn?: string) {
    this.#visit = visit
    this.#session = session
    this.#announceIn = announceIn
  }

  get streams(): boolean {
    return this.#visit.streams
  }

  get closing(): boolean {
    return this.#visit.closing
  }

  get gone(): boolean {
    return this.#journal !== undefined && this.#visit.stream.gone
  }

  send(text: string): Awaitable<void> {
    if (this.#visit.hold(text, this)) return
    const event = this.#record(text, false)
    return this.#visit.stream.write(event)
  }

  end(text?: string, error?: ProtocolError): void {
    if (this.#journal) {
      this.#visit.site.core.relay.journals.delete(this.#journal.topic)
      this.#visit.stream.end(this.#record(text, true))
      return
    }
    if (!error) this.#announce()
    this.#visit.end(text, error)
  }

  /** Hanging up cancels nothing here: the client does that by a message, on any connection. */
  track(work: Work): () => void {
    const { core, running } = this.#visit.site
    return core.relay.track(this.#session, work, running)
  }

  disconnect(): void {
    if (!primesStreams(this.#session) || !this.streams) return
    this.#visit.release(this)
    this.#journal ??= this.#open()
    this.#visit.stream.end()
  }

  #announce(): void {
    if (this.#announceIn) this.#visit.headers[this.#announceIn] = this.#session.id
  }

  #open(): { id: string; topic: string; count: number } {
    const id = crypto.randomUUID()
    const journal = { id, topic: journalTopic(this.#session, id), count: 0 }
    this.#visit.site.core.relay.journals.set(journal.topic, () =>
      this.#publish(journal.topic, { number: journal.count, request: this.#visit.id }),
    )
    this.#announce()
    if (primesStreams(this.#session)) this.#visit.stream.write(primingEvent(journalEventId(id, 0), RETRY_MS))
    return journal
  }

  /** Journals a message, and gives its event. */
  #record(text: string | undefined, last: boolean): string {
    this.#journal ??= this.#open()
    const journal = this.#journal
    if (text !== undefined) journal.count++
    this.#publish(journal.topic, { number: journal.count, text, last, request: this.#visit.id })
    return text === undefined ? '' : messageEvent(text, journalEventId(journal.id, journal.count))
  }

  #publish(topic: string, entry: JournalEntry): void {
    inBackground(() => this.#visit.site.core.hub.publish(topic, entry))
  }
}
