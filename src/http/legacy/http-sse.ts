// The 2024-11-05 transport: a GET opens the session and carries all that the server sends; POSTs only deliver.
import { endpointEvent, messageEvent } from '../../protocol/sse.ts'
import { type Awaitable, andThen, attempt } from '../../runtime/awaitable.ts'
import type { ReceivedMessage } from '../../server/legacy/receive.ts'
import type { Signal } from '../../server/legacy/relay.ts'
import type { LegacyServices } from '../../server/legacy/services.ts'
import { SessionStream } from '../../server/legacy/session-stream.ts'
import type { Responder } from '../../server/request/responder.ts'
import type { Server } from '../../server/server.ts'
import { inBackground } from '../../server/sessions/backends.ts'
import { publicPath } from '../origins.ts'
import type { HttpRequestContext } from '../request-context.ts'

/** Not the usual `sessionId`, which the application around the endpoint may have in its own URLs. */
const PARAMETER = 'mcpSessionId'

export function sessionInQuery(http: HttpRequestContext): string | undefined {
  return http.adapter.target.includes('?') ? (http.query.get(PARAMETER) ?? undefined) : undefined
}

export async function openHttpSse(
  legacy: LegacyServices,
  http: HttpRequestContext,
  publicUrl: URL | undefined,
): Promise<void> {
  const { sessions, relay, listeners } = legacy
  const session = sessions.create(http)
  await Promise.all([relay.follow(), listeners.follow(), session.update((record) => record)])
  const end = (): void => inBackground(() => sessions.end(session))
  let stream: SessionStream
  try {
    stream = new SessionStream(legacy, http, session, http.tracker, {
      write: (text) => http.stream.write(messageEvent(text)),
      end: () => {
        http.stream.end()
        end()
      },
    })
  } catch (error) {
    end()
    throw error
  }
  http.adapter.onHangUp(() => stream.stop())

  // The query is kept, since an API key may be in it. Behind a proxy the path may differ from the one asked for.
  const url = new URL(`http://endpoint${http.adapter.target.replace(/^\/*/, '/')}`)
  url.searchParams.set(PARAMETER, session.id)
  http.stream.write(endpointEvent((publicPath(publicUrl) ?? url.pathname) + url.search))
}

/** How long a POST's 202 is held back, in case the request is refused with a status that the client must see. */
const ACKNOWLEDGE_MS = 20

export function postHttpSse(
  { sessions, relay, receive }: Server['legacy'],
  http: HttpRequestContext,
  id: string,
  received: ReceivedMessage,
): Awaitable<void> {
  return andThen(sessions.load(http, id), (session) => {
    let responded = false
    const acknowledge = (): void => {
      if (!responded) http.empty(202)
      responded = true
    }
    // A failure of the hub has been reported already, and the handler could do nothing about it.
    const signal = (signal: Signal): Awaitable<void> =>
      attempt(
        () => relay.send(session, signal),
        () => undefined,
      )
    const send = (text: string | undefined): Awaitable<void> => {
      acknowledge()
      if (text !== undefined) return signal({ type: 'message', text })
    }
    const end: Responder['end'] = (text, error) => {
      if (responded || !error?.status || error.status === 200) return void send(text)
      responded = true
      http.end(text, error)
    }
    const track: Responder['track'] = (work) => {
      const untrack = relay.track(session, work, http.tracker)
      signal({ type: 'calls', change: 1 })
      return () => {
        untrack()
        signal({ type: 'calls', change: -1 })
      }
    }
    return andThen(
      receive(http, session, received, { streams: true, closing: http.closing, send, end, track }),
      (answering) => {
        if (!answering) acknowledge()
        else if (!responded) setTimeout(acknowledge, ACKNOWLEDGE_MS)
      },
    )
  })
}
