import type { Exchange, Fields } from '../../index.ts'

/** In the `_meta` of a list request: the ids of the proxies that it has passed. */
const VIA = 'pipit-mcp/via'
/** A program that starts a copy of itself has a new id each time, so only the length of the way shows that loop. */
const MOST_HOPS = 8

/** Finds out that a proxy leads back to itself. Every call begins with a list, so only lists carry the trail. */
export class Loops {
  readonly #name: string
  #id: string | undefined
  #isFound = false

  constructor(name: string) {
    this.#name = name
  }

  get isFound(): boolean {
    return this.#isFound
  }

  /** Whether this proxy has sent the request, or it has come too far to be passed on. */
  hasReturned(ex: Exchange): boolean {
    const via = trailOf(ex)
    const isOurs = this.#id !== undefined && via.includes(this.#id)
    this.#isFound ||= isOurs
    return isOurs || via.length >= MOST_HOPS
  }

  metaFor(ex: Exchange): Fields {
    // Made late: workerd has no randomness at start-up.
    this.#id ??= crypto.randomUUID()
    return { [VIA]: [...trailOf(ex), this.#id] }
  }

  throwIfFound(): void {
    if (this.#isFound) throw new Error(`The proxy "${this.#name}" leads back to itself. Give it another target.`)
  }
}

function trailOf(ex: Exchange): unknown[] {
  const via = ex.meta[VIA]
  return Array.isArray(via) ? via.slice(0, MOST_HOPS) : []
}
