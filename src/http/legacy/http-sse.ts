// The 2024-11-05 transport: a GET opens the session and carries all that the server sends; POSTs only deliver.

import { endpointEvent, messageEvent } from '../../protocol/sse.ts'
import { type Awaitable, andThen } from '../../runtime/awaitable.ts'
import { type Incoming, receive } from '../../server/legacy/receive.ts'
import { endSession, loadSession, newSession } from '../../server/legacy/session.ts'
import { SessionStream } from '../../server/legacy/session-stream.ts'
import type { Reply } from '../../server/reply.ts'
import { inBackground } from '../../server/shared-state.ts'
import { publicPath } from '../origins.ts'
import type { HttpHead } from '../shell.ts'
import type { Visit } from '../visit.ts'

/** Not the usual `sessionId`, which the application around the endpoint may have in its own URLs. */
const PARAMETER = 'mcpSessionId'

export function sessionInQuery({ target }: HttpHead): string | undefined {
  const query = target.indexOf('?')
  return query < 0 ? undefined : (new URLSearchParams(target.slice(query)).get(PARAMETER) ?? undefined)
}

export async function openHttpSse(visit: Visit): Promise<void> {
  const { core, running, publicUrl } = visit.site
  const session = newSession(core, visit)
  await Promise.all([core.relay.follow(), core.changes.follow(), session.update((record) => record)])
  const end = (): void => inBackground(() => endSession(core, session))
  let stream: SessionStream
  try {
    stream = new SessionStream(core, visit.principal, session, running, {
      write: (text) => visit.stream.write(messageEvent(text)),
      end: () => {
        visit.stream.end()
        end()
      },
    })
  } catch (error) {
    end()
    throw error
  }
  visit.shell.onHangUp(() => stream.stop())

  // The query is kept, since an API key may be in it. Behind a proxy the path may differ from the one asked for.
  const url = new URL(`http://endpoint${visit.shell.target.replace(/^\/*/, '/')}`)
  url.searchParams.set(PARAMETER, session.id)
  const path = publicPath(publicUrl) ?? url.pathname
  visit.stream.write(endpointEvent(path + url.search))
}

/** How long a POST's 202 is held back, in case the request is refused with a status that the client must see. */
const ACKNOWLEDGE_MS = 20

export function postHttpSse(visit: Visit, id: string, incoming: Incoming): Awaitable<void> {
  const { core } = visit.site
  return andThen(loadSession(core, visit, id), (session) => {
    let responded = false
    const acknowledge = (): void => {
      if (!responded) visit.empty(202)
      responded = true
    }
    const send = (text: string | undefined): void => {
      acknowledge()
      if (text !== undefined) inBackground(() => core.relay.send(session, { type: 'message', text }))
    }
    const end: Reply['end'] = (text, error) => {
      if (responded || !error?.status || error.status === 200) return send(text)
      responded = true
      visit.end(text, error)
    }
    const track: Reply['track'] = (work) => core.relay.track(session, work, visit.site.running)
    const reply: Reply = { streams: true, closing: visit.closing, send, end, track }
    return andThen(receive(core, visit, session, incoming, reply), (answering) => {
      if (!answering) acknowledge()
      else if (!responded) setTimeout(acknowledge, ACKNOWLEDGE_MS)
    })
  })
}
