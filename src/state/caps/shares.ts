// Who gives way, and who is refused, when a store fills up. Every backend follows these rules.
import { type Cap, type Holding, isSpare, type Write } from './ledger.ts'

// The constants below are parts of a cap.

/** With less than this free, a store is crowded. What is left is for small holders, and for work under way. */
export const HEADROOM = 0.1
/** A crowded store evicts spare records until this much is free, so that it need not look again soon. */
const RELIEVED = 0.2
/** Spare records keep this much, or newcomers to a store full of idle sessions would only evict each other. */
const NEWCOMERS = 0.05
/** A holder of no more than this never loses a live record. */
const SMALL = 0.01
/** A holder whose live records take this much is what crowds the store, so the others' spare records stay. */
const DOMINANT = 0.25
const ALL_DURABLE = 0.5
const ONE_OWNERS_DURABLE = 0.05

/** What one owner holds, apart from durable records. */
interface Holder {
  size: number
  records: number
  liveSize: number
}

/** A record with its place in its owner's pile, which has the records most worth keeping at the bottom. */
interface Piled {
  readonly holding: Holding
  /** Lower for a record that is more worth keeping. */
  readonly layer: number
  /** How much the owner holds, up to and including this record. */
  height: number
}

/** Of one owner's records, spent ones go before others. Then much larger ones go first, and then the longest idle. */
function layerOf({ standing }: Holding, size: number): number {
  return (standing === 'spent' ? 32 : 0) + ((32 - Math.clz32(size)) >> 1)
}

/** How one cap is shared out at one moment. Evicting from the top of the highest piles takes from the biggest holders. */
export class Shares {
  readonly cap: Cap
  readonly #holders = new Map<string | undefined, Holder>()
  readonly #durable = new Map<string | undefined, number>()
  /** The holders that could lose a live record, the biggest first. There are at most a hundred. */
  readonly #bigHolders: Holder[]
  #allDurable = 0
  #used = 0

  constructor(cap: Cap, holdings: readonly Holding[]) {
    this.cap = cap
    for (const holding of holdings) this.#count(holding, 1)
    this.#bigHolders = [...this.#holders.values()]
      .filter(({ liveSize }) => liveSize > cap.limit * SMALL)
      .sort((one, other) => other.liveSize - one.liveSize)
  }

  /** Stops counting a record that is being evicted. */
  remove(holding: Holding): void {
    this.#count(holding, -1)
  }

  /** The spare records that must go, one by one as each is removed, for the store to grow by so much uncrowded. */
  *spareToEvict(candidates: () => Holding[], growth: number): Generator<Holding> {
    if (!this.#exceeds(growth, HEADROOM)) return
    const { limit, sizeOf } = this.cap
    const lowest = this.#mostLive >= limit * DOMINANT ? this.#mostLive / 2 : 0
    const spare = candidates().filter(({ standing }) => isSpare(standing))
    const liveSizes = new Map([...this.#holders].map(([owner, { liveSize }]) => [owner, liveSize]))
    let left = spare.reduce((sum, holding) => sum + sizeOf(holding), 0)
    for (const { holding, height } of this.#pile(spare, liveSizes)) {
      if (!this.#exceeds(growth, RELIEVED) || height <= lowest || left <= limit * NEWCOMERS) return
      left -= sizeOf(holding)
      yield holding
    }
  }

  /** The live records that must go, one by one as each is removed, for the store to grow by so much within its cap. */
  *liveToEvict(candidates: () => Holding[], growth: number): Generator<Holding> {
    if (!this.#exceeds(growth, 0)) return
    const live = candidates().filter(({ standing }) => standing === 'live')
    for (const { holding, height } of this.#pile(live, new Map())) {
      if (!this.#exceeds(growth, SMALL) || height <= this.cap.limit * SMALL) return
      yield holding
    }
  }

  /** Why a write that takes so much more room is refused, if it is. */
  refusalOf({ owner, standing, isNew }: Write, growth: number): string | undefined {
    const { limit } = this.cap
    if (isNew && standing === 'durable') return this.#refusalOfDurable(owner, growth)
    // The end of a call or a task must be recorded, so a record can always grow a little.
    if (owner === undefined || (!isNew && growth <= limit * SMALL)) return undefined
    const { size = 0, records = 0 } = this.#holders.get(owner) ?? {}
    const isAmongBiggest = size > limit * SMALL && size > this.#mostLive / 2
    // Callers behind one address are one owner, and a flood of large records must not shut out their small ones.
    const isLikeItsOthers = growth * 2 * records >= size
    if (isNew && isAmongBiggest && isLikeItsOthers && this.#exceeds(growth, HEADROOM)) {
      return 'This caller holds its whole share of it'
    }
    return this.#exceeds(growth - this.#heldAbove(size + growth), 0) ? 'It has no room for this record' : undefined
  }

  #refusalOfDurable(owner: string | undefined, size: number): string | undefined {
    const { limit } = this.cap
    const held = owner === undefined ? undefined : this.#durable.get(owner)
    if (held && held + size > limit * ONE_OWNERS_DURABLE)
      return "This caller's long-lived records take their whole share"
    return this.#allDurable + size > limit * ALL_DURABLE ? 'Long-lived records take half of it already' : undefined
  }

  get #mostLive(): number {
    return this.#bigHolders[0]?.liveSize ?? 0
  }

  /** How much the big holders can give up before they hold as little as this. */
  #heldAbove(size: number): number {
    const floor = Math.max(size, this.cap.limit * SMALL)
    return this.#bigHolders.reduce((sum, { liveSize }) => sum + Math.max(0, liveSize - floor), 0)
  }

  /** Whether growing by so much leaves less than a given part of the cap free. */
  #exceeds(growth: number, free: number): boolean {
    const { limit } = this.cap
    return this.#used + growth > limit - Math.floor(limit * free)
  }

  /** Piles records on their owners' heights so far, and gives them from the top of the highest pile down. */
  #pile(holdings: readonly Holding[], heights: Map<string | undefined, number>): Piled[] {
    const { sizeOf } = this.cap
    const piled = holdings
      .map((holding) => ({ holding, layer: layerOf(holding, sizeOf(holding)), height: 0 }))
      .sort((one, other) => one.layer - other.layer || other.holding.recency - one.holding.recency)
    for (const entry of piled) {
      entry.height = (heights.get(entry.holding.owner) ?? 0) + sizeOf(entry.holding)
      heights.set(entry.holding.owner, entry.height)
    }
    return piled.sort((one, other) => one.height - other.height).reverse()
  }

  #count(holding: Holding, sign: 1 | -1): void {
    const { owner, standing } = holding
    const size = sign * this.cap.sizeOf(holding)
    this.#used += size
    if (standing === 'durable') {
      this.#allDurable += size
      this.#durable.set(owner, (this.#durable.get(owner) ?? 0) + size)
      return
    }
    let holder = this.#holders.get(owner)
    if (!holder) {
      holder = { size: 0, records: 0, liveSize: 0 }
      this.#holders.set(owner, holder)
    }
    holder.size += size
    holder.records += sign
    if (standing === 'live') holder.liveSize += size
  }
}
