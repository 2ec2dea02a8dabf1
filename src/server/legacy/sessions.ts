import { invalidRequest } from '../../protocol/errors.ts'
import { type Awaitable, andThen } from '../../runtime/awaitable.ts'
import type { Stored } from '../../state/session-store.ts'
import type { MessageOrigin } from '../request/client-context.ts'
import type { Callers } from '../sessions/callers.ts'
import { isIssuedId, type RecordStorage, recordKey, StoredRecord } from '../sessions/records.ts'
import type { Relay } from './relay.ts'
import { BLANK, type LegacySession, type SessionRecord } from './session-record.ts'

/** The legacy sessions in the store. */
export class LegacySessions {
  readonly #storage: RecordStorage
  readonly #callers: Callers
  readonly #relay: Relay

  constructor(storage: RecordStorage, callers: Callers, relay: Relay) {
    this.#storage = storage
    this.#callers = callers
    this.#relay = relay
  }

  /** A session that is stored when it is first updated. */
  create(origin: MessageOrigin): LegacySession {
    const id = crypto.randomUUID()
    const key = recordKey('session', id, this.#callers.keyOf(origin.principal))
    return new StoredRecord(this.#storage, id, key, BLANK, { owner: this.#callers.holderOf(origin) })
  }

  /** One round trip to the store. A session that has ended and somebody else's both give a 404. */
  load(origin: MessageOrigin, id: string, countsAsUse = true): Awaitable<LegacySession> {
    if (!isIssuedId(id)) throw sessionEnded()
    const { store, ttlMs } = this.#storage
    const key = recordKey('session', id, this.#callers.keyOf(origin.principal))
    return andThen(this.#relay.follow(), () =>
      andThen(countsAsUse ? store.touch(key, ttlMs) : store.get(key), (stored) => {
        if (!stored) throw sessionEnded()
        const owner = this.#callers.holderOf(origin, id)
        return new StoredRecord(this.#storage, id, key, stored as Stored<SessionRecord>, { owner })
      }),
    )
  }

  end(session: LegacySession): Awaitable<void> {
    return andThen(this.#storage.store.delete(session.key), () => this.#relay.send(session, { type: 'end' }))
  }
}

function sessionEnded(): Error {
  return invalidRequest('The session is unknown or has ended. Send "initialize" again.', 404)
}
