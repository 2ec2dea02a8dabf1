import type { Client } from '../../../index.ts'
import { messageOf } from '../text.ts'
import { type Catalog, KINDS, LISTED_KINDS, type ListedKind, type Listing } from './catalog.ts'
import { Cell } from './cell.ts'

const LIST_MS = 30_000

/** Keeps the catalog. Each kind loads by itself, so one that fails or hangs leaves the others usable. */
export class Lists {
  readonly catalog = new Cell<Catalog>({})
  #client: Client | undefined
  /** The kinds that are being listed, each with whether it has changed again meanwhile. */
  #loading = new Map<ListedKind, boolean>()

  /** Keeps the kinds that this client's server offers, and no others. Earlier entries stand in until they are loaded. */
  follow(client: Client | undefined): void {
    this.#client = client
    this.#loading = new Map()
    const offered = LISTED_KINDS.filter((kind) => client && KINDS[kind].isOffered(client.capabilities))
    this.catalog.value = Object.fromEntries(
      offered.map((kind) => [kind, { entries: this.catalog.value[kind]?.entries ?? [], isLoading: true }]),
    )
  }

  loadAll(): void {
    for (const kind of LISTED_KINDS) void this.load(kind)
  }

  async load(kind: ListedKind): Promise<void> {
    const [client, loading] = [this.#client, this.#loading]
    if (!client || !this.catalog.value[kind]) return
    const isUnderWay = loading.has(kind)
    loading.set(kind, isUnderWay)
    if (isUnderWay) return
    if (this.catalog.value[kind]?.problem) this.#set(kind, { entries: [], isLoading: true })
    const listing = await KINDS[kind].list(client, { timeoutMs: LIST_MS }).then(
      (entries): Listing => ({ entries }),
      (error): Listing => ({ entries: [], problem: messageOf(error) }),
    )
    if (loading !== this.#loading) return
    this.#set(kind, listing)
    const hasChanged = loading.get(kind)
    loading.delete(kind)
    if (hasChanged) await this.load(kind)
  }

  #set(kind: ListedKind, listing: Listing): void {
    this.catalog.value = { ...this.catalog.value, [kind]: listing }
  }
}
