import { ClientError, type Fields, type Item, type Kind, writeJson } from '../../../index.ts'
import type { Health } from './health.ts'
import { Listing } from './listing.ts'

/** A short sign of each list that a caller has seen. */
export type Digests = Partial<Record<Kind, number>>

/** What the lists need of their connection. */
export interface ListSource {
  readonly health: Health
  /** Gives all pages of a list, and for how long the upstream says that they stay fresh. */
  fetch(kind: Kind, meta: Fields): Promise<{ entries: Item['entry'][]; ttlMs: number }>
  /** How much longer a request may wait for a list that is asked for now. */
  patienceMs(): number
  itemFor(kind: Kind, entry: Item['entry']): Item
  /** Tells the connection's callers to list again. */
  changed(kind: Kind): void
}

interface Slot {
  listing?: Listing
  /** Whether `listing` holds, as far as the upstream has said. */
  isValid: boolean
  loadedAt: number
  freshUntil: number
  loading?: Promise<Listing> | undefined
}

/** A name that is not in a list this young is unknown, unless a call has ended since. */
const RECENT_MS = 1000
const LATE_FRESH_MS = 30_000

/** One connection's lists. A list request asks the upstream again, whereas a call trusts the last answer. */
export class Lists {
  readonly #source: ListSource
  readonly #slots: Record<Kind, Slot> = { tool: blank(), prompt: blank(), resource: blank(), template: blank() }
  readonly #digests: Digests
  #lastCallAt = 0

  constructor(source: ListSource, digests: Digests = {}) {
    this.#source = source
    this.#digests = digests
  }

  get digests(): Digests {
    return this.#digests
  }

  /** The last list, if the upstream has not said that it changed. */
  known(kind: Kind): Listing | undefined {
    const { isValid, listing } = this.#slots[kind]
    return isValid ? listing : undefined
  }

  /** The list as the upstream would give it now. */
  async current(kind: Kind, meta: Fields): Promise<Listing> {
    const isFresh = performance.now() < this.#slots[kind].freshUntil
    return (isFresh && this.known(kind)) || this.#load(kind, meta, true)
  }

  /** A list that is new enough to say that something is not in it. A tool may have added a tool, and not yet said so. */
  async recent(kind: Kind, meta: Fields): Promise<Listing> {
    const { loadedAt } = this.#slots[kind]
    const mayHaveGrown = (kind === 'tool' || kind === 'prompt') && this.#lastCallAt > loadedAt
    const isRecent = !mayHaveGrown && performance.now() - loadedAt < RECENT_MS
    return (isRecent && this.known(kind)) || this.#load(kind, meta, false)
  }

  callEnded(): void {
    this.#lastCallAt = performance.now()
  }

  invalidate(kinds: readonly Kind[] = Object.keys(this.#slots) as Kind[]): void {
    for (const kind of kinds) Object.assign(this.#slots[kind], { isValid: false, loading: undefined })
  }

  /** Requests share one load and its deadline, so that only the first of them waits for a frozen upstream. */
  #load(kind: Kind, meta: Fields, isForList: boolean): Promise<Listing> {
    const slot = this.#slots[kind]
    if (slot.loading) return slot.loading
    const { health, fetch, patienceMs, changed } = this.#source
    const loading = new Promise<Listing>((resolve, reject) => {
      let isLate = false
      const giveUp = (): void => {
        isLate = true
        reject(health.failed(new ClientError('timeout', 'It did not start and list its items within listTimeoutMs.')))
      }
      const timer = setTimeout(giveUp, patienceMs())
      const startedAt = performance.now()
      fetch(kind, meta)
        .then(({ entries, ttlMs }) => {
          const last = this.#digests[kind]
          const listing = this.#keep(kind, entries)
          if (slot.loading === loading) {
            // Callers are about to list again, and would have to give up again if the upstream were asked.
            const freshUntil = isLate ? performance.now() + LATE_FRESH_MS : startedAt + ttlMs
            Object.assign(slot, { isValid: true, loadedAt: startedAt, freshUntil })
          }
          health.problem = undefined
          resolve(listing)
          const isNews = !isForList && last !== undefined && last !== this.#digests[kind]
          if (isLate || isNews) changed(kind)
        })
        .catch((error) => reject(health.failed(error)))
        .finally(() => {
          clearTimeout(timer)
          if (slot.loading === loading) slot.loading = undefined
        })
    })
    slot.loading = loading
    return loading
  }

  /** The same entries keep their items, so that the registry reuses what it has made of them. */
  #keep(kind: Kind, entries: Item['entry'][]): Listing {
    const slot = this.#slots[kind]
    const json = writeJson(entries)
    if (slot.listing?.json === json) return slot.listing
    const items = entries.map((entry) => this.#source.itemFor(kind, entry))
    slot.listing = new Listing(kind, items, json)
    this.#digests[kind] = digestOf(json)
    return slot.listing
  }
}

function blank(): Slot {
  return { isValid: false, loadedAt: 0, freshUntil: 0 }
}

function digestOf(text: string): number {
  let digest = 0
  for (let place = 0; place < text.length; place++) digest = (Math.imul(digest, 31) + text.charCodeAt(place)) | 0
  return digest
}
