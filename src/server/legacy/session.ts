import { invalidParams, invalidRequest } from '../../protocol/errors.ts'
import { isObject } from '../../protocol/messages.ts'
import { findRevision, NEWEST_LEGACY, type ProtocolVersion } from '../../protocol/revisions.ts'
import type { ClientCapabilities, Fields, Implementation, LogLevel } from '../../protocol/types.ts'
import { type Awaitable, andThen } from '../../runtime/awaitable.ts'
import type { Stored } from '../../state/session-store.ts'
import type { Core } from '../core.ts'
import { objectParam, stringParam } from '../methods/method.ts'
import { type Peer, type Sender, unsupportedVersion } from '../peer.ts'
import { isIssuedId, Kept, recordKey } from '../records.ts'

/** What `initialize` settles. */
export interface Handshake {
  readonly version: ProtocolVersion
  readonly capabilities: ClientCapabilities
  readonly info?: Implementation
}

/** A session is plain data, so any worker serves it. */
export interface SessionRecord {
  /** Absent only on an HTTP+SSE stream whose client has yet to initialize. */
  readonly handshake?: Handshake
  readonly logLevel: LogLevel
  readonly subscriptions: readonly string[]
  readonly values: Fields
}

export type LegacySession = Kept<SessionRecord>

const BLANK: Stored<SessionRecord> = { value: { logLevel: 'info', subscriptions: [], values: {} }, version: 0 }

/** Every request of a session reads its handshake, so that stays small. */
const HANDSHAKE_CHARS = 65_536

/** A session that is stored when it is first updated. */
export function newSession(core: Core, { principal }: Sender): LegacySession {
  const id = crypto.randomUUID()
  return new Kept(core.storage, id, recordKey('session', id, core.callerOf(principal)), BLANK)
}

/** The session of a connection, which lasts as long as that does and is never stored. */
export function localSession(): LegacySession {
  // No client can name this id, so it need only be unique, and a stdio server starts without loading crypto.
  const id = `local-${Math.random().toString(36).slice(2)}`
  return new Kept(undefined, id, id, BLANK)
}

/** The same session without its record, which can be large, for whatever holds it for long. `reload` fills it. */
export function unread(session: LegacySession): LegacySession {
  return session.storage ? new Kept(session.storage, session.id, session.key, BLANK) : session
}

/** One round trip to the store. A session that has ended and somebody else's both give a 404. */
export function loadSession(core: Core, { principal }: Sender, id: string, use = true): Awaitable<LegacySession> {
  if (!isIssuedId(id)) throw sessionEnded()
  const { store, ttlMs } = core.storage
  const key = recordKey('session', id, core.callerOf(principal))
  return andThen(core.relay.follow(), () =>
    andThen(use ? store.touch(key, ttlMs) : store.get(key), (stored) => {
      if (!stored) throw sessionEnded()
      return new Kept(core.storage, id, key, stored as Stored<SessionRecord>)
    }),
  )
}

export function endSession(core: Core, session: LegacySession): Awaitable<void> {
  return andThen(core.storage.store.delete(session.key), () => core.relay.send(session, { type: 'end' }))
}

function sessionEnded(): Error {
  return invalidRequest('The session is unknown or has ended. Send "initialize" again.', 404)
}

/** The version proposed if we serve it, else our newest that has a handshake. */
export function negotiate(core: Core, params: Fields): Handshake {
  const proposed = stringParam(params, 'protocolVersion')
  const legacy = core.revisions.filter(({ modern }) => !modern)
  const revision = findRevision(proposed, legacy) ?? legacy[0]
  if (!revision) throw unsupportedVersion(core, proposed)
  const info = isObject(params.clientInfo) ? (params.clientInfo as unknown as Implementation) : undefined
  // Icons may be whole images, and a server has no use for them.
  const handshake = {
    version: revision.version,
    capabilities: objectParam(params, 'capabilities'),
    info: info && { ...info, icons: undefined },
  }
  if (JSON.stringify(handshake).length <= HANDSHAKE_CHARS) return handshake
  throw invalidParams(`The client's capabilities and clientInfo must fit in ${HANDSHAKE_CHARS} characters.`)
}

export function legacyPeer(sender: Sender, session: LegacySession, handshake = session.value.handshake): Peer {
  return {
    sender,
    revision: findRevision(handshake?.version) ?? NEWEST_LEGACY,
    capabilities: handshake?.capabilities ?? {},
    info: handshake?.info,
    logLevel: session.value.logLevel,
    session,
    source: undefined,
  }
}
