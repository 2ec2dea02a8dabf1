// The methods that the modern revision has dropped.
import { ErrorCode, ProtocolError } from '../../protocol/errors.ts'
import { stringParam } from '../../protocol/params.ts'
import type { InitializeResult } from '../../protocol/types.ts'
import { type Awaitable, andThen } from '../../runtime/awaitable.ts'
import { subscribeTo } from '../catalog/operations.ts'
import type { Pipeline } from '../catalog/pipeline.ts'
import type { Report } from '../errors.ts'
import { capabilitiesOf, type ServerDescription } from '../methods/discovery.ts'
import { checkSubscriptions } from '../notifications/subscription.ts'
import { Unsubscribing } from '../notifications/unsubscribing.ts'
import { type ClientContext, toLogLevel } from '../request/client-context.ts'
import { type Method, never } from '../request/method.ts'
import type { LegacySession, SessionRecord } from './session-record.ts'
import type { SessionStreamServices } from './session-stream.ts'
import { downgradeInfo } from './translate.ts'

type Edit = (record: SessionRecord) => Partial<SessionRecord>

const sessionOf = ({ legacy }: ClientContext): LegacySession => legacy?.session as LegacySession

function update(session: LegacySession, edit: Edit): Awaitable<object> {
  return andThen(
    session.update((record) => ({ ...record, ...edit(record) })),
    () => ({}),
  )
}

export function legacyMethods(
  description: ServerDescription,
  provider: Pipeline,
  { relay, interestsOf }: Pick<SessionStreamServices, 'relay' | 'interestsOf'>,
  mostSubscriptions: number,
  report: Report,
): Record<string, Method> {
  const sessionOnly = { era: 'legacy', runsAuthorCode: never } as const
  const isOffered = (): boolean => provider.offers('resources')

  /** Updates the session, and tells its stream, on whichever worker, what to listen for now. */
  function rewatch(session: LegacySession, edit: Edit): Awaitable<object> {
    const mayHaveStream = session.version > 0 || !session.storage
    return andThen(update(session, edit), (result) => {
      if (!mayHaveStream) return result
      return andThen(
        relay.send(session, { type: 'watch', interests: interestsOf(session), version: session.version }),
        () => result,
      )
    })
  }

  return {
    initialize: {
      ...sessionOnly,
      run(_params, _ex, { client }) {
        const { revision, capabilities, info } = client
        return andThen(
          rewatch(sessionOf(client), () => ({ handshake: { version: revision.version, capabilities, info } })),
          (): InitializeResult => ({
            protocolVersion: revision.version,
            capabilities: capabilitiesOf(description, revision),
            serverInfo: downgradeInfo(description.info, revision),
            instructions: description.instructions,
          }),
        )
      },
    },
    ping: { ...sessionOnly, run: () => ({}) },
    'logging/setLevel': {
      ...sessionOnly,
      run(params, _ex, { client }) {
        const logLevel = toLogLevel(params.level)
        return update(sessionOf(client), () => ({ logLevel }))
      },
    },
    'resources/subscribe': {
      era: 'legacy',
      isOffered,
      runsAuthorCode: () => provider.isDynamic,
      run(params, ex, request) {
        const { client } = request
        const session = sessionOf(client)
        if (!description.notifies)
          throw new ProtocolError(ErrorCode.MethodNotFound, 'This server sends no notifications.')
        const uri = stringParam(params, 'uri')
        const withUri: Edit = (record) => {
          const subscriptions = [...new Set([...record.subscriptions, uri])]
          checkSubscriptions(subscriptions, mostSubscriptions)
          return { subscriptions }
        }
        const unsubscribing = new Unsubscribing(request, report)
        const stored = andThen(subscribeTo(provider, uri, ex), () => rewatch(session, withUri))
        return andThen(stored, (result) => {
          const end = unsubscribing.end.bind(unsubscribing)
          if (unsubscribing.isWanted) relay.endings.onUnsubscribe(session, client.origin.transport, uri, end)
          return result
        })
      },
    },
    'resources/unsubscribe': {
      ...sessionOnly,
      isOffered,
      run(params, _ex, { client }) {
        const uri = stringParam(params, 'uri')
        return rewatch(sessionOf(client), (record) => ({
          subscriptions: record.subscriptions.filter((other) => other !== uri),
        }))
      },
    },
  }
}
