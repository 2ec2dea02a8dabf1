// Streamable HTTP with sessions, and the way to HTTP+SSE, which shares its URL.
import { invalidRequest } from '../../protocol/errors.ts'
import type { JsonRpcNotification } from '../../protocol/messages.ts'
import { findRevision } from '../../protocol/revisions.ts'
import { type Awaitable, andThen } from '../../runtime/awaitable.ts'
import { shuttingDown } from '../../server/errors.ts'
import { isInitialize, type ReceivedMessage } from '../../server/legacy/receive.ts'
import type { LegacySession } from '../../server/legacy/session-record.ts'
import { unsupportedVersion } from '../../server/request/client-context.ts'
import type { Server } from '../../server/server.ts'
import type { HttpRequestContext } from '../request-context.ts'
import { openHttpSse, postHttpSse, sessionInQuery } from './http-sse.ts'
import { ResumableResponder } from './journal.ts'
import { openNotifications } from './notifications.ts'
import { parseJournalEvent, Resumption } from './resumption.ts'

const SESSION_HEADER = 'mcp-session-id'

export class LegacyRoutes {
  readonly #server: Pick<Server, 'legacy' | 'revisions' | 'notifies'>
  readonly #publicUrl: URL | undefined

  constructor(server: Pick<Server, 'legacy' | 'revisions' | 'notifies'>, publicUrl: URL | undefined) {
    this.#server = server
    this.#publicUrl = publicUrl
  }

  post(http: HttpRequestContext, received: ReceivedMessage): Awaitable<void> {
    const { legacy } = this.#server
    const sseSession = sessionInQuery(http)
    if (sseSession !== undefined) return postHttpSse(legacy, http, sseSession, received)
    if (isInitialize(received)) return this.#receive(http, legacy.sessions.create(http), received, SESSION_HEADER)
    // Finishing the handshake is not yet use, so that abandoned sessions are the first to be evicted.
    const countsAsUse = (received as JsonRpcNotification).method !== 'notifications/initialized'
    return andThen(this.#load(http, countsAsUse), (session) => this.#receive(http, session, received))
  }

  get(http: HttpRequestContext): Awaitable<void> {
    const { adapter } = http
    const { legacy, revisions, notifies } = this.#server
    if (!/text\/event-stream/i.test(adapter.header('accept') ?? '')) {
      throw invalidRequest('This is an MCP endpoint. POST a message, or GET with Accept: text/event-stream.', 406)
    }
    if (http.closing) throw shuttingDown()
    // Some HTTP+SSE clients name their newest revision in a header, so only the lack of a session tells them apart.
    const mayBeHttpSse = revisions.some(({ streamable }) => !streamable)
    if (mayBeHttpSse && adapter.header(SESSION_HEADER) === undefined) return openHttpSse(legacy, http, this.#publicUrl)

    const lastEventId = adapter.header('last-event-id')
    const journal = parseJournalEvent(lastEventId)
    if (!journal && !notifies) throw invalidRequest('This server sends no notifications.', 405)
    return andThen(this.#load(http, true), (session) =>
      journal
        ? new Resumption(legacy, http, session, journal).start()
        : openNotifications(legacy, http, session, lastEventId),
    )
  }

  delete(http: HttpRequestContext): Awaitable<void> {
    return andThen(this.#load(http, false), (session) =>
      andThen(this.#server.legacy.sessions.end(session), () => http.empty(200)),
    )
  }

  #receive(
    http: HttpRequestContext,
    session: LegacySession,
    received: ReceivedMessage,
    announceIn?: string,
  ): Awaitable<void> {
    const { legacy } = this.#server
    return andThen(
      legacy.receive(http, session, received, new ResumableResponder(legacy, http, session, announceIn)),
      (answering) => {
        if (!answering) http.empty(202)
      },
    )
  }

  #load(http: HttpRequestContext, countsAsUse: boolean): Awaitable<LegacySession> {
    const { legacy, revisions } = this.#server
    if (http.version !== undefined && !findRevision(http.version, revisions))
      throw unsupportedVersion(revisions, http.version)
    const id = http.adapter.header(SESSION_HEADER)
    if (id !== undefined) return legacy.sessions.load(http, id, countsAsUse)
    throw invalidRequest('The Mcp-Session-Id header is missing. Send "initialize" first, or name a revision in _meta.')
  }
}
