import { toJson } from '../json.ts'
import type { SessionStore, Stored } from '../session-store.ts'
import { Batcher } from './batcher.ts'
import { storedName } from './name.ts'
import type { Lifetime, Records, StoredText } from './storage.ts'

const CENTURY_MS = 100 * 365 * 86_400_000

/** A record may outlive its time by a hundredth, which makes nearly every touch of a busy session a plain read. */
function lifetimeOf(ttlMs: number): Lifetime {
  const least = ttlMs > 1 ? Math.min(Math.ceil(ttlMs), CENTURY_MS) : 1
  return { least, most: least + Math.floor(least / 100) }
}

function parse({ json, version }: StoredText): Stored {
  return { value: JSON.parse(json), version }
}

/** The session store over any database. */
export class RecordStore implements SessionStore {
  readonly #records: Records
  readonly #touches: Batcher<[string, Lifetime], Map<string, Stored>>

  constructor(records: Records) {
    this.#records = records
    this.#touches = new Batcher(async (touches) => {
      const found = new Map<string, Stored>()
      for (const [key, text] of await records.touch(new Map(touches))) found.set(key, parse(text))
      return found
    })
  }

  async create(key: string, value: unknown, ttlMs: number): Promise<boolean> {
    return this.#records.create(storedName(key), toJson(value), lifetimeOf(ttlMs))
  }

  async get(key: string): Promise<Stored | undefined> {
    const text = await this.#records.get(storedName(key))
    return text && parse(text)
  }

  touch(key: string, ttlMs: number): Promise<Stored | undefined> {
    const name = storedName(key)
    return this.#touches.add([name, lifetimeOf(ttlMs)]).then((found) => found.get(name))
  }

  async compareAndSet(key: string, version: number, value: unknown, ttlMs: number): Promise<boolean> {
    return this.#records.compareAndSet(storedName(key), version, toJson(value), lifetimeOf(ttlMs))
  }

  delete(key: string): Promise<boolean> {
    return this.#records.delete(storedName(key))
  }
}
