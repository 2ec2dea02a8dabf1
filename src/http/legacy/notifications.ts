import { messageEvent, retryField } from '../../protocol/sse.ts'
import type { LegacyServices } from '../../server/legacy/services.ts'
import type { LegacySession } from '../../server/legacy/session-record.ts'
import { SessionStream } from '../../server/legacy/session-stream.ts'
import type { HttpRequestContext } from '../request-context.ts'
import { primesStreams, RETRY_MS } from './journal.ts'

/**
 * Opens a session's GET stream. An event's id is the session's mark, the stream's name and the hub's cursor: the mark
 * keeps other sessions' ids from replaying anything, and the name keeps ids unique.
 */
export async function openNotifications(
  legacy: LegacyServices,
  http: HttpRequestContext,
  session: LegacySession,
  lastEventId: string | undefined,
): Promise<void> {
  const mark = session.id.slice(0, 8)
  const name = crypto.randomUUID().slice(0, 8)
  const [, eventMark, eventCursor] = /^(\w+):\w+:([!-~]{1,200})$/.exec(lastEventId ?? '') ?? []
  const resumed = eventMark === mark ? eventCursor : undefined
  const idAt = (cursor: string): string => `${mark}:${name}:${cursor}`

  // A stream that starts at a known cursor misses nothing that happens while it is being set up.
  const head = resumed ?? (await legacy.hub.head())
  // A client whose last stream sent no event has no id to resume from, so the session remembers the place for it. An
  // empty event could carry the id instead, but some clients report that as a failure.
  const remembersPlace = !resumed && primesStreams(session)
  const start = (remembersPlace && session.value.streamCursor) || head
  const stream = new SessionStream(legacy, http, session, http.tracker, {
    write: (text, cursor) => http.stream.write(messageEvent(text, cursor && idAt(cursor))),
    end: () => http.stream.end(),
  })
  http.adapter.onHangUp(() => stream.stop())
  try {
    if (remembersPlace) await session.update((value) => ({ ...value, streamCursor: head }))
    http.stream.write(primesStreams(session) ? retryField(RETRY_MS) : '')
    await stream.start(name, start)
  } catch {
    stream.stop()
  }
}
