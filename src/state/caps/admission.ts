import { type Awaitable, andThen } from '../../runtime/awaitable.ts'
import { StoreFullError } from '../session-store.ts'
import { positive } from '../settings.ts'
import type { Cap, Holding, Ledger, Write } from './ledger.ts'
import { HEADROOM, Shares } from './shares.ts'

/** The part of a cap that a worker writes between two reviews of the store. */
const REVIEW_EVERY = 0.01
/** A refusal stands this long for each hundred records in the store, so that a flood does not have it listed all the time. */
const STANDS_MS = 5
/** Stands in for `Infinity`, of which no part can be taken. */
const HIGHEST_LIMIT = 2 ** 50

/** The caps of a store, with their defaults. `bytesOption` is what this store calls its cap on bytes. */
export function capsOf(bytesOption: string, maxRecords = 100_000, maxBytes = 128 * 2 ** 20): readonly [Cap, Cap] {
  const checked = (option: string, limit: number) => ({
    option,
    limit: Math.min(Math.ceil(positive(option, limit)), HIGHEST_LIMIT),
  })
  return [
    { ...checked('maxRecords', maxRecords), sizeOf: () => 1 },
    { ...checked(bytesOption, maxBytes), sizeOf: ({ bytes }) => bytes },
  ]
}

/**
 * Keeps a store within its caps. Nearly every write passes at no cost: only after each hundredth of a cap does a
 * worker count the store's records, and only when they crowd it does it list them, to evict and to learn whom to refuse.
 */
export class Admission {
  readonly #ledger: Ledger
  readonly #caps: readonly [records: Cap, bytes: Cap]
  /** The writes that a review would not see yet. */
  readonly #writing = new Set<Promise<unknown>>()
  /** The part of a cap that was written since the last count. It starts so high that the first write causes one. */
  #uncounted = REVIEW_EVERY
  /** The part of a cap that was written as durable records since the last listing. */
  #unlistedDurable = REVIEW_EVERY
  #reviewing: Promise<unknown> | undefined
  /** What the last listing showed. */
  #shares: Shares[] = []
  #sharesStandUntil = 0

  constructor(ledger: Ledger, caps: readonly [Cap, Cap]) {
    this.#ledger = ledger
    this.#caps = caps
  }

  /** Runs `perform` once there is room for its write, or throws `StoreFullError`. It waits only if the ledger does. */
  admit<T>(write: Write, perform: () => Awaitable<T>): Awaitable<T> {
    const [records, bytes] = this.#caps
    if (write.bytes > bytes.limit) throw refusal(bytes, `A record of ${write.bytes} bytes cannot fit it`)
    const refused = write.isNew ? this.#refusalOf(write) : undefined
    if (refused && performance.now() < this.#sharesStandUntil) throw refused

    const part = Math.max(write.isNew ? 1 / records.limit : 0, write.bytes / bytes.limit)
    const isDurable = write.standing === 'durable'
    const mustList = refused !== undefined || (isDurable && this.#unlistedDurable + part >= REVIEW_EVERY)
    const proceed = (): Awaitable<T> => {
      this.#uncounted += part
      if (isDurable) this.#unlistedDurable += part
      return this.#track(perform())
    }
    if (!mustList && this.#uncounted + part < REVIEW_EVERY) return proceed()
    if (this.#reviewing) return this.#reviewing.then(() => this.admit(write, perform))

    return andThen(this.#holdOthers(this.#review(write, mustList)), (refusedNow) => {
      if (refusedNow) throw refusedNow
      return proceed()
    })
  }

  /** Makes later writes wait for a review. One that fails is not repeated until the next is due. */
  #holdOthers<T>(review: Awaitable<T>): Awaitable<T> {
    const isUnderWay = review instanceof Promise
    this.#uncounted = isUnderWay ? REVIEW_EVERY : 0
    if (!isUnderWay) return review
    const ended = review.finally(() => {
      this.#uncounted = 0
      this.#reviewing = undefined
    })
    this.#reviewing = ended
    return ended
  }

  #track<T>(written: Awaitable<T>): Awaitable<T> {
    if (!(written instanceof Promise)) return written
    this.#writing.add(written)
    return written.finally(() => this.#writing.delete(written))
  }

  /** Makes what room it can for a write, and gives the write's refusal if that is not enough. */
  #review(write: Write, mustList: boolean): Awaitable<StoreFullError | undefined> {
    const written = this.#writing.size > 0 ? Promise.all(this.#writing) : undefined
    const needsListing = andThen(written, () => mustList || this.#mayBeCrowded(write))
    return andThen(needsListing, (needs) =>
      needs ? andThen(this.#ledger.list(), (holdings) => this.#makeRoom(write, holdings)) : undefined,
    )
  }

  #mayBeCrowded(write: Write): Awaitable<boolean> {
    const [records, bytes] = this.#caps
    const crowds = (used: number, { limit }: Cap): boolean => used > limit * (1 - HEADROOM)
    return andThen(
      this.#ledger.totals(),
      (totals) => crowds(totals.records + 1, records) || crowds(totals.bytes + write.bytes, bytes),
    )
  }

  #makeRoom(write: Write, holdings: readonly Holding[]): Awaitable<StoreFullError | undefined> {
    const replaced = holdings.find(({ key }) => key === write.key)
    // Such a write will find its key taken, or its record gone or not counted, and so takes no room.
    const takesNoRoom = write.isNew === (replaced !== undefined)
    const growthIn = ({ sizeOf }: Cap): number => (takesNoRoom ? 0 : sizeOf(write) - (replaced ? sizeOf(replaced) : 0))
    const evicted = new Set<Holding>()
    const candidates = (): Holding[] => holdings.filter((holding) => holding !== replaced && !evicted.has(holding))
    const evict = (chosen: Iterable<Holding>): void => {
      for (const holding of chosen) {
        evicted.add(holding)
        for (const shares of this.#shares) shares.remove(holding)
      }
    }

    this.#shares = this.#caps.map((cap) => new Shares(cap, holdings))
    for (const shares of this.#shares) evict(shares.spareToEvict(candidates, growthIn(shares.cap)))
    const refused = takesNoRoom ? undefined : this.#refusalOf({ ...write, owner: (replaced ?? write).owner }, growthIn)
    for (const shares of this.#shares) evict(shares.liveToEvict(candidates, refused ? 0 : growthIn(shares.cap)))

    this.#unlistedDurable = 0
    this.#sharesStandUntil = performance.now() + Math.floor(holdings.length / 100) * STANDS_MS
    return andThen(this.#ledger.evict([...evicted]), () => refused)
  }

  #refusalOf(write: Write, growthIn = (cap: Cap) => cap.sizeOf(write)): StoreFullError | undefined {
    for (const shares of this.#shares) {
      const reason = shares.refusalOf(write, growthIn(shares.cap))
      if (reason) return refusal(shares.cap, reason)
    }
    return undefined
  }
}

function refusal({ option, limit }: Cap, reason: string): StoreFullError {
  return new StoreFullError(
    `The server's session store is limited by ${option} (${limit}). ${reason}. ` +
      `End sessions that are no longer needed, wait for idle ones to expire, or have the server raise ${option}.`,
  )
}
