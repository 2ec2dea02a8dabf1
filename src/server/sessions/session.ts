import { quote } from '../../protocol/errors.ts'
import { readJson, writeJson } from '../../protocol/json.ts'
import type { Fields } from '../../protocol/types.ts'
import type { Stored } from '../../state/session-store.ts'
import { NotFound } from '../errors.ts'
import { isIssuedId, type RecordStorage, recordKey, StoredRecord } from './records.ts'

export interface SessionValues {
  readonly values: Fields
}

/** A copy as the store would give it back. */
export function throughJson<T>(value: T): T {
  const json = writeJson(value)
  return (json === undefined ? undefined : readJson(json)) as T
}

function read<T>({ values }: SessionValues, key: string): T | undefined {
  return Object.hasOwn(values, key) ? throughJson(values[key] as T) : undefined
}

/** JSON values that outlive a request, on any worker. They belong to the caller, and expire when left idle. */
export class Session {
  readonly #record: StoredRecord<SessionValues>

  constructor(record: StoredRecord<SessionValues>) {
    this.#record = record
  }

  /** A handle's is unguessable, and is what the client passes back. */
  get id(): string {
    return this.#record.id
  }

  /** The value as it stood when the session was read, or as last written here. */
  get<T = unknown>(key: string): T | undefined {
    return read(this.#record.value, key)
  }

  async set(key: string, value: unknown): Promise<void> {
    await this.update(key, () => value)
  }

  /** Changes a value atomically, and gives the new one. `change` runs again if another request wrote first. */
  async update<T>(key: string, change: (value: T | undefined) => T): Promise<T> {
    await this.#record.update((record) => ({
      ...record,
      values: { ...record.values, [key]: throughJson(change(read(record, key))) },
    }))
    return this.get(key) as T
  }

  delete(key: string): Promise<void> {
    return this.set(key, undefined)
  }
}

/** Sessions that the client names itself, in an argument. They work on every revision. */
export interface Handles {
  create(): Promise<Session>
  /** Throws `NotFound` for an id that is unknown, expired or somebody else's. */
  open(id: string): Promise<Session>
}

/** `caller` is who may open the handles, and `owner` is whose share of the store they take. */
export function handlesOf(storage: RecordStorage, caller: string, owner: string): Handles {
  return {
    async create() {
      const id = crypto.randomUUID()
      const blank = { value: { values: {} }, version: 0 }
      const record = new StoredRecord(storage, id, recordKey('handle', id, caller), blank, { owner, standing: 'live' })
      await record.update((value) => value)
      return new Session(record)
    },
    async open(id) {
      const key = recordKey('handle', id, caller)
      const stored = isIssuedId(id) && (await storage.store.touch(key, storage.ttlMs))
      if (!stored) throw new NotFound(`The handle ${quote(String(id))} is unknown or has expired. Create a new one.`)
      return new Session(new StoredRecord(storage, id, key, stored as Stored<SessionValues>))
    },
  }
}
