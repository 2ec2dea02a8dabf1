// The store cannot list its records, so a few records list every webhook, with the worker that delivers it.
import { FairLimit, ProtocolError, type SessionStore } from '../../../index.ts'
import { EventsErrorCode } from '../wire.ts'
import { Records } from './records.ts'

export interface Listing {
  /** The name of its event type. */
  readonly name: string
  /** A digest of its caller. */
  readonly holder: string
  readonly expiresAt: number
  /** Left out while no worker has it. */
  readonly worker?: string | undefined
}

/** The listings of one part of the directory, by the id of their webhook. */
export type Listings = Record<string, Listing>

/** A caller's webhooks are all in the part that the first digit of their digest names, so one write checks their limit. */
export const PARTS: readonly string[] = [...'0123456789abcdef']
/** A part has room for this many times what one caller may have. */
const CALLERS_PER_PART = 10

export function partOf(holder: string): string {
  return holder.charAt(0)
}

export class Directory {
  readonly #parts: Records<{ listings: Listings; expiresAt: number }>
  readonly #perCaller: number

  constructor(store: SessionStore, perCaller: number) {
    this.#parts = new Records(store, 'event-webhooks:')
    this.#perCaller = perCaller
  }

  async read(part: string): Promise<Listings> {
    return unexpired((await this.#parts.get(part))?.listings)
  }

  /** Lists a webhook, or extends its listing. Without a `worker` it keeps the one that it has. Throws past a limit. */
  async put(id: string, listing: Listing): Promise<void> {
    await this.update(partOf(listing.holder), (listings) => {
      if (!listings[id]) this.#requireRoom(Object.values(listings), listing.holder)
      listings[id] = { ...listing, worker: listing.worker ?? listings[id]?.worker }
    })
  }

  async remove(id: string, holder: string): Promise<void> {
    await this.update(partOf(holder), (listings) => delete listings[id])
  }

  /** Lets `change` edit a copy of a part's listings, and gives them as they were stored. */
  async update(part: string, change: (listings: Listings) => unknown): Promise<Listings> {
    const stored = await this.#parts.update(part, (known) => {
      const listings = unexpired(known?.listings)
      change(listings)
      return { listings, expiresAt: Object.values(listings).reduce((last, one) => Math.max(last, one.expiresAt), 0) }
    })
    return stored?.listings ?? {}
  }

  #requireRoom(listings: Listing[], holder: string): void {
    const shares = new FairLimit(this.#perCaller * CALLERS_PER_PART)
    for (const listing of listings) shares.add(listing.holder)
    const held = listings.filter((listing) => listing.holder === holder).length
    if (held < this.#perCaller && shares.admits(holder)) return
    const limit = held < this.#perCaller ? 'your share of what this server keeps' : 'the perCaller limit'
    const message = `You have ${held} webhook subscriptions, which is ${limit}. Unsubscribe from one first.`
    throw new ProtocolError(EventsErrorCode.ResourceExhausted, message, { data: { limit: 'subscriptions', max: held } })
  }
}

function unexpired(listings: Listings = {}): Listings {
  const now = Date.now()
  return Object.fromEntries(Object.entries(listings).filter(([, { expiresAt }]) => expiresAt > now))
}
