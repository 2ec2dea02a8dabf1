// What webhooks keep in the session store. Every change is a compare-and-set.
import {
  canonicalJson,
  ErrorCode,
  type Fields,
  type Principal,
  ProtocolError,
  type SessionStore,
} from '../../../index.ts'
import type { DeliveryStatus } from '../wire.ts'

const FORMAT = 1
const WRITE_ATTEMPTS = 50

/** A record that says when it ends. */
interface Expiring {
  /** In milliseconds since 1970. */
  readonly expiresAt: number
}

/** One webhook subscription. It exists only if its endpoint has been verified. */
export interface WebhookRecord extends Expiring {
  readonly name: string
  /** As the client gave them. */
  readonly arguments: Fields
  readonly principal: Principal
  readonly tenant: string | undefined
  readonly url: string
  readonly secret: string
  /** The secret before the last rotation, which still signs for a while. */
  readonly previous?: (Expiring & { readonly secret: string }) | undefined
  /** Everything up to here has been acknowledged or given up. */
  readonly cursor: string
  readonly notBefore?: number | undefined
  /** Events have been missed, and the receiver has yet to be told. */
  readonly owesGap?: boolean
  /** Names the one delivery that may send. Any other stops when it reads this. */
  readonly sender?: string
  readonly status: Omit<DeliveryStatus, 'active'>
}

/** Durable records of one kind, each stored with the version of its format. */
export class Records<Value extends Expiring> {
  readonly #store: SessionStore
  readonly #prefix: string
  /** A worker's changes to one record take turns, so that they do not spoil each other's attempts. */
  readonly #turns = new Map<string, Promise<unknown>>()

  constructor(store: SessionStore, prefix: string) {
    this.#store = store
    this.#prefix = prefix
  }

  async get(id: string): Promise<Value | undefined> {
    return (await this.#read(id)).value
  }

  async delete(id: string): Promise<void> {
    await this.#store.delete(this.#prefix + id)
  }

  /** Stores and gives what `change` makes of a record or of its absence. If that is `undefined`, nothing is written. */
  async update(id: string, change: (value?: Value) => Value | undefined, owner?: string): Promise<Value | undefined> {
    const write = (): Promise<Value | undefined> => this.#write(id, change, owner)
    const turn = this.#turns.get(id)?.then(write, write) ?? write()
    this.#turns.set(id, turn)
    try {
      return await turn
    } finally {
      if (this.#turns.get(id) === turn) this.#turns.delete(id)
    }
  }

  async #write(id: string, change: (value?: Value) => Value | undefined, owner?: string): Promise<Value | undefined> {
    const key = this.#prefix + id
    for (let attempt = 0; attempt < WRITE_ATTEMPTS; attempt++) {
      const { value, version } = await this.#read(id)
      const changed = change(value)
      if (!changed) return undefined
      const stored = { ...changed, format: FORMAT }
      const ttlMs = Math.max(1, Math.ceil(changed.expiresAt - Date.now()))
      const isWritten =
        version === undefined
          ? await this.#store.create(key, stored, ttlMs, { owner, standing: 'durable' })
          : await this.#store.compareAndSet(key, version, stored, ttlMs)
      if (isWritten) return changed
    }
    throw new ProtocolError(ErrorCode.InternalError, 'Too many requests are changing webhooks at once.', {
      status: 503,
    })
  }

  async #read(id: string): Promise<{ value?: Value | undefined; version?: number }> {
    const stored = await this.#store.get(this.#prefix + id)
    if (!stored) return {}
    const value = stored.value as Value & { format: number }
    if (value.format !== FORMAT) {
      throw new Error(
        `The record ${this.#prefix}${id} has format ${value.format}, and this release reads ${FORMAT}. Upgrade it.`,
      )
    }
    return { value: value.expiresAt > Date.now() ? value : undefined, version: stored.version }
  }
}

/** 32 hexadecimal digits that are the same for equal values. */
export async function digestOf(value: unknown): Promise<string> {
  const digest = await crypto.subtle.digest('SHA-256', new TextEncoder().encode(canonicalJson(value)))
  return Array.from(new Uint8Array(digest, 0, 16), (byte) => byte.toString(16).padStart(2, '0')).join('')
}
