/** What a holder may have whenever there is any room, so that a tiny limit means just what it says. */
const ALWAYS_ALLOWED = 3
/** So many holders keep their entry while they hold nothing, since they come and go with each request. */
const KEPT_HOLDERS = 64

/**
 * A limit that many holders share. Each may hold only as much as is left for the others: one alone gets half, a second
 * half of the rest, and so on. A flood by one therefore leaves room for everybody else.
 */
export class FairLimit {
  readonly limit: number
  readonly #held = new Map<string, number>()
  #total = 0

  constructor(limit: number) {
    this.limit = limit
  }

  get total(): number {
    return this.#total
  }

  /** Whether anybody could be refused. While it is false, a caller need not work out who the holder is. */
  get isContended(): boolean {
    return this.#total * 2 >= this.limit
  }

  admits(holder: string): boolean {
    const held = this.#held.get(holder) ?? 0
    const free = this.limit - this.#total
    return free > 0 && (held < free || held < ALWAYS_ALLOWED)
  }

  add(holder: string, amount = 1): void {
    const held = (this.#held.get(holder) ?? 0) + amount
    this.#total += amount
    if (held === 0 && this.#held.size > KEPT_HOLDERS) this.#held.delete(holder)
    else this.#held.set(holder, held)
  }

  remove(holder: string, amount = 1): void {
    this.add(holder, -amount)
  }
}
