import type { AuthHost } from '../../http/auth-policy.ts'
import type { Principal } from '../../protocol/principal.ts'
import { pause } from '../../runtime/timers.ts'
import { isRecordId, Records } from '../records.ts'
import { hashOf } from '../secrets.ts'
import type { Grant } from './grant.ts'

/** A person's sign-ins at one server. Beyond these, the one that has gone longest without a refresh ends. */
const GRANTS_FOR_A_PERSON = 100

/**
 * How long a worker admits a token without reading its grant again. A revocation waits this out, so that it holds on
 * every worker when it is answered, and no message between workers can be lost or late.
 */
export const TRUST_MS = 500

/** Grants by id, and each subject's list of them. Neither is ever evicted. */
export class GrantStore {
  readonly #grants: Records<Grant>
  readonly #lists: Records<string[]>
  readonly #listMs: number
  readonly #recheck: AuthHost['recheck']

  constructor({ sessionStore: store, recheck }: AuthHost, refreshTokenMs: number) {
    this.#recheck = recheck
    this.#grants = new Records(store, 'grant')
    this.#lists = new Records(store, 'subject')
    // A list must outlast its grants, also those that were made while the lifetime was set higher.
    this.#listMs = Math.max(refreshTokenMs, 365 * 86_400_000)
  }

  async get(id: string): Promise<Grant | undefined> {
    const grant = await this.#grants.get(id)
    return grant && grant.expiresAt > Date.now() ? grant : undefined
  }

  /** The grant is listed first, so that none exists that could not be revoked. */
  async create(id: string, grant: Grant): Promise<void> {
    const options = { standing: 'durable' } as const
    const key = await hashOf(grant.identity.subject)
    const listed = (await this.#lists.get(key)) ?? []
    const ended = listed.length < GRANTS_FOR_A_PERSON ? [] : await this.#makeRoom(listed)
    const add = (ids: string[]): string[] => [...ids.filter((other) => !ended.includes(other)), id]
    for (let isListed = false; !isListed; ) {
      isListed =
        (await this.#lists.update(key, add, () => this.#listMs)) !== undefined ||
        (await this.#lists.create(key, [id], this.#listMs, options))
    }
    await this.#grants.create(id, grant, timeLeft(grant), options)
  }

  update(id: string, change: (grant: Grant) => Grant): Promise<Grant | undefined> {
    return this.#grants.update(id, change, timeLeft)
  }

  /** Keeps the subject's list for as long as a grant that has just been refreshed. */
  async renewList(subject: string): Promise<void> {
    await this.#lists.keep(await hashOf(subject), this.#listMs)
  }

  /** Whether a principal's grant has ended. Another policy's principal may have any claims, but has no list here. */
  async hasEnded({ subject, claims }: Principal): Promise<boolean> {
    const id = claims?.grant_id
    return isRecordId(id) && !(await this.get(id)) && (await this.#lists.get(await hashOf(subject))) !== undefined
  }

  /** Says how many of the grants there were. Once it resolves, no worker admits their tokens, and their streams are ending. */
  async end(subject: string, ...ids: string[]): Promise<number> {
    const deleted = await Promise.all(ids.map((id) => this.#grants.delete(id)))
    // A timer may fire a little early.
    await pause(TRUST_MS + 10)
    await this.#recheck(subject)
    return deleted.filter(Boolean).length
  }

  /** The ids leave the subject's list when it is next full. */
  async endAllOf(subject: string): Promise<number> {
    return this.end(subject, ...((await this.#lists.get(await hashOf(subject))) ?? []))
  }

  /** Gives the ids that leave a full list: those of grants that have ended. If none has, it ends the longest unused one. */
  async #makeRoom(ids: string[]): Promise<string[]> {
    const found = await Promise.all(ids.map(async (id) => ({ id, expiresAt: (await this.get(id))?.expiresAt ?? 0 })))
    // The newest ids may be of grants that are being written at this moment.
    const older = found.slice(0, -GRANTS_FOR_A_PERSON / 10).sort((one, other) => one.expiresAt - other.expiresAt)
    const leaving = older.filter(({ expiresAt }, place) => expiresAt === 0 || place === 0).map(({ id }) => id)
    await Promise.all(leaving.map((id) => this.#grants.delete(id)))
    return leaving
  }
}

function timeLeft({ expiresAt }: Grant): number {
  return Math.max(expiresAt - Date.now(), 1)
}
