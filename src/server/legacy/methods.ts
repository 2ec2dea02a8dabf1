// The methods that the modern revision has dropped.

import { ErrorCode, ProtocolError } from '../../protocol/errors.ts'
import type { Implementation, InitializeResult } from '../../protocol/types.ts'
import { type Awaitable, andThen } from '../../runtime/awaitable.ts'
import type { Call } from '../call.ts'
import { capabilitiesOf } from '../methods/discovery.ts'
import { type Method, stringParam } from '../methods/method.ts'
import { usableResource } from '../methods/resources.ts'
import { checkSubscriptions } from '../notifications/listen.ts'
import { toLogLevel } from '../peer.ts'
import type { LegacySession, SessionRecord } from './session.ts'
import { interestsOf } from './session-stream.ts'
import { downgradeInfo } from './translate.ts'

function update({ peer }: Call, change: (record: SessionRecord) => Partial<SessionRecord>): Awaitable<object> {
  const updated = (peer.session as LegacySession).update((record) => ({ ...record, ...change(record) }))
  return andThen(updated, () => ({}))
}

/** Updates the session, and tells its stream, on whichever worker, what to listen for now. */
function rewatch(call: Call, change: (record: SessionRecord) => Partial<SessionRecord>): Awaitable<object> {
  const { core, peer } = call
  const session = peer.session as LegacySession
  const mayHaveStream = session.version > 0 || !session.storage
  return andThen(update(call, change), (result) => {
    if (!mayHaveStream) return result
    const signal = { type: 'watch', interests: interestsOf(core, session), version: session.version } as const
    return andThen(core.relay.send(session, signal), () => result)
  })
}

export const initialize: Method = {
  era: 'legacy',
  builtIn: true,
  run(_params, call) {
    const { core } = call
    const { revision, capabilities, info } = call.peer
    return andThen(
      rewatch(call, () => ({ handshake: { version: revision.version, capabilities, info } })),
      (): InitializeResult => ({
        protocolVersion: revision.version,
        capabilities: capabilitiesOf(core, revision),
        serverInfo: downgradeInfo(core.info, revision) as Implementation,
        instructions: core.options.instructions,
      }),
    )
  },
}

export const ping: Method = { era: 'legacy', builtIn: true, run: () => ({}) }

export const setLevel: Method = {
  era: 'legacy',
  builtIn: true,
  run(params, call) {
    const logLevel = toLogLevel(params.level)
    return update(call, () => ({ logLevel }))
  },
}

export const subscribe: Method = {
  era: 'legacy',
  capability: 'resources',
  builtIn: true,
  run(params, call) {
    if (!call.core.notifies) throw new ProtocolError(ErrorCode.MethodNotFound, 'This server sends no notifications.')
    const uri = stringParam(params, 'uri')
    usableResource(uri, call)
    return rewatch(call, (record) => {
      const subscriptions = [...new Set([...record.subscriptions, uri])]
      checkSubscriptions(subscriptions, call.core.limits.subscriptions)
      return { subscriptions }
    })
  },
}

export const unsubscribe: Method = {
  era: 'legacy',
  capability: 'resources',
  builtIn: true,
  run(params, call) {
    const uri = stringParam(params, 'uri')
    return rewatch(call, (record) => ({ subscriptions: record.subscriptions.filter((other) => other !== uri) }))
  },
}
