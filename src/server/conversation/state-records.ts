// The records that request states name. Each is open until one run claims it, and then holds that run's reply.
import { ErrorCode, invalidParams, ProtocolError } from '../../protocol/errors.ts'
import type { JsonRpcError } from '../../protocol/messages.ts'
import type { Fields } from '../../protocol/types.ts'
import { type SessionStore, type Stored, StoreFullError } from '../../state/session-store.ts'
import type { Showing } from './journal.ts'
import { LateWrites } from './late-writes.ts'
import type { StepRecord } from './steps.ts'

export interface OpenRecord {
  readonly binding: string
  readonly status: 'open'
  readonly questions: readonly Showing[]
  readonly steps: [string, StepRecord][]
  /** How many rate limits have counted the call. */
  readonly limitsPaid?: number
  /** See `Replay.runMs`. */
  readonly runMs?: number
}

export interface DoneRecord {
  readonly binding: string
  readonly status: 'done'
  readonly reply: string | (JsonRpcError & { status?: number })
  /** Names the item that gave the reply, which middleware may have chosen. */
  readonly served?: Fields
}

/** `run` tells a worker's own claim from another's. A record that a first run has reserved has no binding yet. */
interface RunningRecord {
  readonly binding?: string
  readonly status: 'running'
  readonly run?: string
}

type StateRecord = OpenRecord | DoneRecord | RunningRecord

/** A running record that one run alone may replace. */
export interface Claim {
  readonly key: string
  readonly version: number
}

/** One request's way to the records. `onLate` is told of each write that is left for when the store is back. */
export class StateRecords {
  readonly #store: SessionStore
  readonly #ttlMs: number
  readonly #onLate: (written: Promise<void>) => void

  constructor(store: SessionStore, ttlMs: number, onLate: (written: Promise<void>) => void) {
    this.#store = store
    this.#ttlMs = ttlMs
    this.#onLate = onLate
  }

  /** Starting again would repeat a conversation's steps, so one that has any is not evicted as never used. */
  async create(key: string, record: OpenRecord, owner: string): Promise<void> {
    await this.#store.create(key, record, this.#ttlMs, { owner, standing: record.steps.length > 0 ? 'live' : 'unused' })
  }

  /** Makes a record that is claimed from the start. */
  async reserve(key: string, owner: string): Promise<Claim> {
    await this.#store.create(key, { status: 'running' }, this.#ttlMs, { owner, standing: 'live' })
    return { key, version: 1 }
  }

  /** Gives the record as it stood. An open one comes with its claim, and is this run's from then on. */
  async claim(
    key: string,
    binding: string,
  ): Promise<{ record: OpenRecord; claim: Claim } | { record: DoneRecord; claim?: undefined }> {
    const store = this.#store
    const flushed = LateWrites.of(store).flush(key)
    if (flushed) await flushed
    for (;;) {
      const stored = (await store.get(key)) as Stored<StateRecord> | undefined
      if (!stored) throw unknownState()
      const { value: record, version } = stored
      if ((record.binding ?? binding) !== binding) {
        throw invalidParams('The requestState belongs to another request: the operation or its arguments have changed.')
      }
      if (record.status === 'done') return { record }
      if (record.status === 'running') {
        throw new ProtocolError(
          ErrorCode.InProgress,
          'This request is already in progress. Repeat it later for its reply.',
        )
      }
      const running = { binding, status: 'running', run: crypto.randomUUID() } as const
      try {
        if (await store.compareAndSet(key, version, running, this.#ttlMs))
          return { record, claim: { key, version: version + 1 } }
      } catch (error) {
        this.#writeLater(key, () => this.#undoClaim(key, stored, running.run))
        throw error
      }
    }
  }

  /** Replaces a claimed record. If the store is down it stays claimed, which is safe, until the store is back. */
  async settle(claim: Claim, record: OpenRecord | DoneRecord): Promise<void> {
    try {
      await this.#replace(claim, record)
    } catch {
      this.#writeLater(claim.key, () => this.#replace(claim, record))
    }
  }

  /** Removes a reserved record that no client has been told of. If the store is down, it expires. */
  async discard({ key }: Claim): Promise<void> {
    try {
      await this.#store.delete(key)
    } catch {}
  }

  async #replace({ key, version }: Claim, record: OpenRecord | DoneRecord): Promise<void> {
    try {
      await this.#store.compareAndSet(key, version, record, this.#ttlMs, record.status === 'done')
    } catch (error) {
      if (!(error instanceof StoreFullError)) throw error
      const message = 'This request has run, and the session store had no room for its outcome. Do not start it anew.'
      const reply = { code: ErrorCode.InternalError, message }
      await this.#store.compareAndSet(
        key,
        version,
        { binding: record.binding, status: 'done', reply },
        this.#ttlMs,
        true,
      )
    }
  }

  /** A claim that failed may have been written even so, or may yet be. Writing the open record again shuts it out. */
  async #undoClaim(key: string, { value, version }: Stored, run: string): Promise<void> {
    if (await this.#store.compareAndSet(key, version, value, this.#ttlMs)) return
    const stored = (await this.#store.get(key)) as Stored<RunningRecord> | undefined
    if (stored?.value.run === run) await this.#store.compareAndSet(key, stored.version, value, this.#ttlMs)
  }

  #writeLater(key: string, write: () => Promise<void>): void {
    this.#onLate(LateWrites.of(this.#store).add(key, write, this.#ttlMs))
  }
}

export function unknownState(): ProtocolError {
  return invalidParams(
    'The requestState is unknown or has expired. Start the request again without it, minding that what it did before its question is not undone.',
  )
}
