import { messageEvent, primingEvent } from '../../protocol/sse.ts'
import type { LegacySession } from '../../server/legacy/session.ts'
import { SessionStream } from '../../server/legacy/session-stream.ts'
import type { Visit } from '../visit.ts'
import { primesStreams, RETRY_MS } from './journal.ts'

/**
 * Opens a session's GET stream. An event's id is the session's mark, the stream's name and the hub's cursor: the mark
 * keeps other sessions' ids from replaying anything, and the name keeps ids unique.
 */
export async function openNotifications(
  visit: Visit,
  session: LegacySession,
  lastEventId: string | undefined,
): Promise<void> {
  const { core, running } = visit.site
  const mark = session.id.slice(0, 8)
  const name = crypto.randomUUID().slice(0, 8)
  const [, eventMark, eventCursor] = /^(\w+):\w+:([!-~]{1,200})$/.exec(lastEventId ?? '') ?? []
  const resumed = eventMark === mark ? eventCursor : undefined
  const idAt = (cursor: string): string => `${mark}:${name}:${cursor}`

  // A stream that starts at a known cursor misses nothing that happens while it is being set up.
  const start = resumed ?? (await core.hub.head())
  const stream = new SessionStream(core, visit.principal, session, running, {
    write: (text, cursor) => visit.stream.write(messageEvent(text, cursor && idAt(cursor))),
    end: () => visit.stream.end(),
  })
  visit.shell.onHangUp(() => stream.stop())
  visit.stream.write(!resumed && primesStreams(session) ? primingEvent(idAt(start), RETRY_MS) : '')
  await stream.start(name, start).catch(() => stream.stop())
}
