import { readJson } from '../../protocol/json.ts'
import { Admission } from '../caps/admission.ts'
import { type Cap, isSpare, type Standing } from '../caps/ledger.ts'
import { toJson } from '../json.ts'
import { checkRecordOptions, type RecordOptions, type SessionStore, type Stored } from '../session-store.ts'
import { Batcher } from './batcher.ts'
import { storedName } from './name.ts'
import type { Lifetime, NewRecord, Records, StoredText } from './storage.ts'

const CENTURY_MS = 100 * 365 * 86_400_000

/** A record may outlive its time by a hundredth, which makes nearly every touch of a busy session a plain read. */
function lifetimeOf(ttlMs: number): Lifetime {
  const asked = ttlMs > 1 ? Math.min(Math.ceil(ttlMs), CENTURY_MS) : 1
  return { least: asked + 1, most: asked + 1 + Math.floor(asked / 100) }
}

export function newRecord(name: string, value: unknown, ttlMs: number, standing: Standing): NewRecord {
  const key = storedName(name)
  const json = toJson(value)
  const { least, most } = lifetimeOf(ttlMs)
  // A spare record gets a little less than `least`. Its first touch then has to write, and that marks it as in use.
  return {
    key,
    json,
    bytes: key.length + Buffer.byteLength(json),
    ttlMs: isSpare(standing) ? least - 1 : most,
    standing,
  }
}

function parse({ json, version }: StoredText): Stored {
  return { value: readJson(json), version }
}

/** The session store over any database. */
export class RecordStore implements SessionStore {
  readonly #records: Records
  readonly #admission: Admission
  readonly #touches: Batcher<[string, Lifetime], Map<string, Stored>>

  constructor(records: Records, caps: readonly [Cap, Cap]) {
    this.#records = records
    this.#admission = new Admission(records, caps)
    this.#touches = new Batcher(async (touches) => {
      const found = new Map<string, Stored>()
      for (const [key, text] of await records.touch(new Map(touches))) found.set(key, parse(text))
      return found
    })
  }

  async create(key: string, value: unknown, ttlMs: number, options: RecordOptions = {}): Promise<boolean> {
    checkRecordOptions(options)
    const record = newRecord(key, value, ttlMs, options.standing ?? 'unused')
    const owner = options.owner === undefined ? undefined : storedName(options.owner)
    return this.#admission.admit({ ...record, isNew: true, owner }, () => this.#records.create(record, owner ?? ''))
  }

  async get(key: string): Promise<Stored | undefined> {
    const text = await this.#records.get(storedName(key))
    return text && parse(text)
  }

  touch(key: string, ttlMs: number): Promise<Stored | undefined> {
    const name = storedName(key)
    return this.#touches.add([name, lifetimeOf(ttlMs)]).then((found) => found.get(name))
  }

  async compareAndSet(key: string, version: number, value: unknown, ttlMs: number, isSpent = false): Promise<boolean> {
    const record = newRecord(key, value, ttlMs, isSpent ? 'spent' : 'live')
    return this.#admission.admit({ ...record, isNew: false }, () => this.#records.compareAndSet(record, version))
  }

  delete(key: string): Promise<boolean> {
    return this.#records.delete(storedName(key))
  }
}
