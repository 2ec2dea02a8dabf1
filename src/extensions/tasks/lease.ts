import type { SessionStore } from '../../index.ts'

/** A lease is renewed this often in its life, so that one or two renewals may be late. */
export const BEATS_PER_LEASE = 3

/** A worker's sign of life: a record that expires unless it is renewed. Only the store's clock is consulted. */
export class Lease {
  readonly worker: string = crypto.randomUUID()
  readonly #store: SessionStore
  readonly #ms: number
  #renewedAt = Number.NEGATIVE_INFINITY
  #renewing: Promise<void> | undefined

  constructor(store: SessionStore, ms: number) {
    this.#store = store
    this.#ms = ms
  }

  /** Resolves once the lease is sure to last until the next heartbeat. */
  async hold(): Promise<void> {
    if (performance.now() - this.#renewedAt > this.#ms / BEATS_PER_LEASE) await this.renew()
  }

  renew(): Promise<void> {
    this.#renewing ??= this.#write().finally(() => {
      this.#renewing = undefined
    })
    return this.#renewing
  }

  async isHeldBy(worker: string): Promise<boolean> {
    return (await this.#store.get(keyOf(worker))) !== undefined
  }

  async #write(): Promise<void> {
    const startedAt = performance.now()
    const key = keyOf(this.worker)
    if (!(await this.#store.touch(key, this.#ms))) await this.#store.create(key, true, this.#ms)
    this.#renewedAt = startedAt
  }
}

function keyOf(worker: string): string {
  return `task-worker:${worker}`
}
