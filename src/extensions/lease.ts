import type { SessionStore } from '../index.ts'

/** A lease is renewed this often in its life, so that one or two renewals may be late. */
export const BEATS_PER_LEASE = 3

/**
 * A worker's sign of life: a record that expires unless it is renewed. Workers' clocks are never compared.
 *
 * Leases also expire while the store is down, when nobody can renew them. So a worker judges the others only once it
 * has renewed its own lease on time for a whole lease: the others have then had the same chance.
 */
export class Lease {
  readonly worker: string = crypto.randomUUID()
  readonly #store: SessionStore
  readonly #prefix: string
  readonly #ms: number
  /** When the last renewal that succeeded was sent. */
  #renewedAt = Number.NEGATIVE_INFINITY
  /** Since when every renewal has succeeded on time. */
  #steadySince = Number.NEGATIVE_INFINITY
  #renewing: Promise<void> | undefined

  /** `prefix` starts the key of each worker's record. */
  constructor(store: SessionStore, prefix: string, ms: number) {
    this.#prefix = prefix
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

  /** What has become of another worker. It is `'missing'` while an outage of the store could explain its silence. */
  async check(worker: string): Promise<'alive' | 'missing' | 'dead'> {
    const askedAt = performance.now()
    if (await this.#store.get(`${this.#prefix}:${worker}`)) return 'alive'
    return !this.#isLate() && askedAt - this.#steadySince >= this.#ms ? 'dead' : 'missing'
  }

  /** Half a lease is more than one heartbeat, and less than the shortest outage that can end a live worker's lease. */
  #isLate(): boolean {
    return performance.now() - this.#renewedAt > this.#ms / 2
  }

  async #write(): Promise<void> {
    const startedAt = performance.now()
    const key = `${this.#prefix}:${this.worker}`
    try {
      if (!(await this.#store.touch(key, this.#ms))) await this.#store.create(key, true, this.#ms, { standing: 'live' })
    } catch (error) {
      // Another worker's renewal may hang for as long as this one did, before that worker can try again.
      const failedAt = performance.now()
      this.#steadySince = Math.max(this.#steadySince, failedAt + (failedAt - startedAt))
      throw error
    }
    if (this.#isLate()) this.#steadySince = Math.max(this.#steadySince, performance.now())
    this.#renewedAt = startedAt
  }
}
