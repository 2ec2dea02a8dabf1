// Puts together what only the revisions before the modern one need. Nothing but the edge reaches into this folder.
import { NEWEST_LEGACY } from '../../protocol/revisions.ts'
import type { Hub } from '../../state/hub.ts'
import type { Report } from '../errors.ts'
import type { Declaring } from '../extensions/extension.ts'
import type { Limits } from '../limits.ts'
import type { Listeners } from '../notifications/listeners.ts'
import { interestIn, LIST_CHANGES, RESOURCE_UPDATED } from '../notifications/notice.ts'
import type { StreamSlots } from '../notifications/stream-slots.ts'
import type { Callers } from '../sessions/callers.ts'
import type { RecordStorage } from '../sessions/records.ts'
import { Endings } from './endings.ts'
import { Relay } from './relay.ts'
import type { LegacySession } from './session-record.ts'
import type { SessionStreamServices } from './session-stream.ts'
import { LegacySessions } from './sessions.ts'
import { WaitingQuestions } from './waiting-questions.ts'

/** Legacy sessions, and what their streams need. */
export interface LegacyServices extends SessionStreamServices {
  readonly sessions: LegacySessions
}

export interface LegacyOptions {
  readonly storage: RecordStorage
  readonly hub: Hub
  readonly callers: Callers
  readonly limits: Limits
  readonly listeners: Listeners
  readonly slots: StreamSlots
  readonly notifies: boolean
  readonly report: Report
  /** The notifications of the extensions that a client declared. */
  extensionInterests(client: Declaring): string[]
}

export function createLegacyServices(options: LegacyOptions): LegacyServices {
  const { storage, hub, callers, limits, listeners, slots } = options
  const relay = new Relay(hub, new WaitingQuestions(limits), new Endings(options.report))

  /** A legacy client has no filter: it hears of every list, and of the resources that it subscribed to. */
  function interestsOf({ value: { handshake, subscriptions } }: LegacySession): string[] {
    if (!handshake || !options.notifies) return []
    const client = { revision: NEWEST_LEGACY.version, clientCapabilities: handshake.capabilities }
    return [
      ...LIST_CHANGES,
      ...subscriptions.map((uri) => interestIn(RESOURCE_UPDATED, uri)),
      ...options.extensionInterests(client),
    ]
  }

  return { sessions: new LegacySessions(storage, callers, relay), relay, hub, callers, listeners, slots, interestsOf }
}
