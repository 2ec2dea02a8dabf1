import type { SessionStore } from '../../state/session-store.ts'

const RETRY_MS = 500

interface LateWrite {
  /** Safe to call any number of times, also at once. */
  readonly write: () => Promise<unknown>
  readonly expiresAt: number
  readonly done: () => void
}

const byStore = new WeakMap<SessionStore, LateWrites>()

/** Writes that failed, and without which a request's state would stay claimed for good. They are made when the store is back. */
export class LateWrites {
  readonly #writes = new Map<string, LateWrite>()
  #timer: ReturnType<typeof setTimeout> | undefined

  static of(store: SessionStore): LateWrites {
    if (!byStore.has(store)) byStore.set(store, new LateWrites())
    return byStore.get(store) as LateWrites
  }

  /** Resolves once the write has been made, or its record has expired. */
  add(key: string, write: () => Promise<unknown>, ttlMs: number): Promise<void> {
    const before = this.#writes.get(key)
    return new Promise((done) => {
      this.#writes.set(key, {
        write: before ? () => before.write().then(write) : write,
        expiresAt: performance.now() + ttlMs,
        done: () => done(before?.done()),
      })
      this.#schedule()
    })
  }

  /** Makes the write that waits for a record, if there is one. Rejects if the store is still down. */
  flush(key: string): Promise<void> | undefined {
    const late = this.#writes.get(key)
    return late?.write().then(() => this.#remove(key, late))
  }

  #remove(key: string, late: LateWrite): void {
    if (this.#writes.get(key) === late) this.#writes.delete(key)
    late.done()
  }

  #schedule(): void {
    if (this.#timer || this.#writes.size === 0) return
    this.#timer = setTimeout(() => this.#retry(), RETRY_MS)
    this.#timer.unref?.()
  }

  /** One write finds out whether the store is back, and they take turns at that. The store reports its own failures. */
  async #retry(): Promise<void> {
    for (const [key, late] of this.#writes) if (late.expiresAt < performance.now()) this.#remove(key, late)
    const [key = ''] = this.#writes.keys()
    try {
      await this.flush(key)
      await Promise.allSettled([...this.#writes.keys()].map((key) => this.flush(key)))
    } catch {
      const late = this.#writes.get(key)
      if (late && this.#writes.delete(key)) this.#writes.set(key, late)
    }
    this.#timer = undefined
    this.#schedule()
  }
}
