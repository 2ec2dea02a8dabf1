import type { ProtocolVersion } from '../../protocol/revisions.ts'
import type { ClientCapabilities, Fields, Implementation, LogLevel } from '../../protocol/types.ts'
import type { Stored } from '../../state/session-store.ts'
import { StoredRecord } from '../sessions/records.ts'

/** What `initialize` settles. */
export interface Handshake {
  readonly version: ProtocolVersion
  readonly capabilities: ClientCapabilities
  readonly info?: Implementation | undefined
}

/** A session is plain data, so any worker serves it. */
export interface SessionRecord {
  /** Absent only on an HTTP+SSE stream whose client has yet to initialize. */
  readonly handshake?: Handshake
  readonly logLevel: LogLevel
  readonly subscriptions: readonly string[]
  readonly values: Fields
  /** The hub's cursor when its latest GET stream opened. */
  readonly streamCursor?: string
  /** The client's last answer to `roots/list`, and how often it has said that its roots changed. */
  readonly roots?: Fields | undefined
  readonly rootChanges?: number
}

export type LegacySession = StoredRecord<SessionRecord>

export const BLANK: Stored<SessionRecord> = { value: { logLevel: 'info', subscriptions: [], values: {} }, version: 0 }

/** The session of a connection, which lasts as long as that does and is never stored. */
export function localSession(): LegacySession {
  // No client can name this id, so it need only be unique, and a stdio server starts without loading crypto.
  const id = `local-${Math.random().toString(36).slice(2)}`
  return new StoredRecord(undefined, id, id, BLANK)
}

/** The same session without its record, which can be large, for whatever holds it for long. `reload` fills it. */
export function withoutRecord(session: LegacySession): LegacySession {
  const { storage, id, key, owner } = session
  return storage ? new StoredRecord(storage, id, key, BLANK, { owner }) : session
}
