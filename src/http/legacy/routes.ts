// Streamable HTTP with sessions, and the way to HTTP+SSE, which shares its URL.

import { invalidRequest } from '../../protocol/errors.ts'
import type { JsonRpcNotification } from '../../protocol/messages.ts'
import { findRevision, type Revision } from '../../protocol/revisions.ts'
import { type Awaitable, andThen } from '../../runtime/awaitable.ts'
import { type Incoming, isInitialize, receive } from '../../server/legacy/receive.ts'
import { endSession, type LegacySession, loadSession, newSession } from '../../server/legacy/session.ts'
import { unsupportedVersion } from '../../server/peer.ts'
import { shuttingDown } from '../../server/reply.ts'
import type { Visit } from '../visit.ts'
import { openHttpSse, postHttpSse, sessionInQuery } from './http-sse.ts'
import { ResumableReply } from './journal.ts'
import { openNotifications } from './notifications.ts'
import { parseJournalEvent, Resumption } from './resumption.ts'

const SESSION_HEADER = 'mcp-session-id'

export function postLegacy(visit: Visit, incoming: Incoming): Awaitable<void> {
  const { core } = visit.site
  checkVersion(visit)
  const sseSession = sessionInQuery(visit.shell)
  if (sseSession !== undefined) return postHttpSse(visit, sseSession, incoming)
  if (isInitialize(incoming)) {
    const session = newSession(core, visit)
    return serve(visit, session, incoming, new ResumableReply(visit, session, SESSION_HEADER))
  }
  // Finishing the handshake is not yet use, so that abandoned sessions are the first to be evicted.
  const use = (incoming as JsonRpcNotification).method !== 'notifications/initialized'
  return andThen(loadSession(core, visit, sessionId(visit), use), (session) =>
    serve(visit, session, incoming, new ResumableReply(visit, session)),
  )
}

function serve(visit: Visit, session: LegacySession, incoming: Incoming, reply: ResumableReply): Awaitable<void> {
  return andThen(receive(visit.site.core, visit, session, incoming, reply), (answering) => {
    if (!answering) visit.empty(202)
  })
}

export function getLegacy(visit: Visit): Awaitable<void> {
  const { shell, site } = visit
  const revision = checkVersion(visit)
  if (!/text\/event-stream/i.test(shell.header('accept') ?? '')) {
    throw invalidRequest('This is an MCP endpoint. POST a message, or GET with Accept: text/event-stream.', 406)
  }
  if (visit.closing) throw shuttingDown()
  const mayBeHttpSse = site.core.revisions.some(({ streamable }) => !streamable)
  if (mayBeHttpSse && !revision?.streamable && shell.header(SESSION_HEADER) === undefined) return openHttpSse(visit)

  const lastEventId = shell.header('last-event-id')
  const journal = parseJournalEvent(lastEventId)
  if (!journal && !site.core.notifies) throw invalidRequest('This server sends no notifications.', 405)
  return andThen(loadSession(site.core, visit, sessionId(visit)), (session) =>
    journal ? new Resumption(visit, session, journal).start() : openNotifications(visit, session, lastEventId),
  )
}

export function deleteLegacy(visit: Visit): Awaitable<void> {
  const { core } = visit.site
  checkVersion(visit)
  return andThen(loadSession(core, visit, sessionId(visit), false), (session) =>
    andThen(endSession(core, session), () => visit.empty(200)),
  )
}

function checkVersion({ version, site: { core } }: Visit): Revision | undefined {
  const revision = findRevision(version, core.revisions)
  if (version !== undefined && !revision) throw unsupportedVersion(core, version)
  return revision
}

function sessionId({ shell }: Visit): string {
  const id = shell.header(SESSION_HEADER)
  if (id !== undefined) return id
  throw invalidRequest('The Mcp-Session-Id header is missing. Send "initialize" first, or name a revision in _meta.')
}
