import {
  type Awaitable,
  type Change,
  defineResource,
  type Exchange,
  type Item,
  type Kind,
  ProtocolError,
  type Provider,
  ToolError,
} from '../../index.ts'
import type { HeldCalls } from './calls/held-calls.ts'
import { ProxiedItems } from './items.ts'
import { Loops } from './loops.ts'
import type { Settings } from './options.ts'
import { Pool } from './pool.ts'
import { findResource } from './resources.ts'
import type { UpstreamState } from './upstream/health.ts'
import type { Listing } from './upstream/listing.ts'
import type { Upstream } from './upstream/upstream.ts'

/** In the `_meta` of `resources/list`, this asks each proxy for its state in place of its resources. */
const ASKS_FOR_STATE = 'pipit-mcp/upstreams'
const STATE = 'pipit-mcp/upstream'

let count = 0

/** Lists and finds an upstream's items, over the connection of whoever asks. */
export class ProxyProvider implements Provider {
  readonly #settings: Settings
  readonly #pool: Pool
  readonly #held: HeldCalls
  readonly #items: ProxiedItems
  readonly #loops: Loops
  readonly #watchers = new Set<(change: Change) => Awaitable<void>>()
  readonly #stateUri = `pipit://upstreams/${++count}`

  constructor(settings: Settings, held: HeldCalls, report: (error: unknown) => string) {
    this.#settings = settings
    this.#held = held
    this.#loops = new Loops(settings.name)
    this.#pool = new Pool(settings, {
      report,
      itemFor: (kind, entry) => this.#items.listed(kind, entry),
      changed: (change) => {
        for (const watcher of this.#watchers) watcher(change)
      },
    })
    this.#items = new ProxiedItems(this.#pool, held)
  }

  async list(kind: Kind, ex: Exchange): Promise<readonly Item[]> {
    if (kind === 'resource' && ex.meta[ASKS_FOR_STATE] === true) return [this.#stateOf(ex)]
    if (this.#loops.hasReturned(ex)) return []
    try {
      const upstream = this.#pool.for(ex)
      await upstream.tokenFor(ex)
      const { items } = await upstream.lists.current(kind, this.#loops.metaFor(ex))
      this.#loops.throwIfFound()
      return items
    } catch (error) {
      // The upstream's failure has been reported, which a mount would do again for anything but a refusal.
      throw error instanceof ProtocolError ? new ToolError(error.message) : error
    }
  }

  find(kind: Kind, key: string, ex: Exchange): Awaitable<Item | undefined> {
    const upstream = this.#pool.for(ex)
    const known = upstream.lists.known(kind)?.get(key) ?? (kind === 'resource' && this.#byKnownTemplate(upstream, key))
    return known && !this.#loops.isFound ? known : this.#search(upstream, kind, key, ex)
  }

  watch(changed: (change: Change) => Awaitable<void>): () => void {
    this.#watchers.add(changed)
    return () => this.#watchers.delete(changed)
  }

  close(): Promise<void> {
    this.#held.close()
    return this.#pool.close()
  }

  /** A URI that a template covers needs no newer list, however often the upstream's many resources are read. */
  #byKnownTemplate({ lists }: Upstream, uri: string): Item | undefined {
    const template = lists.known('resource') && lists.known('template')?.templateFor(uri)
    return template && this.#items.unlisted({ ...template, uri }, template)
  }

  async #search(upstream: Upstream, kind: Kind, key: string, ex: Exchange): Promise<Item | undefined> {
    await upstream.tokenFor(ex)
    const recent = (of: Kind): Promise<Listing> => upstream.lists.recent(of, this.#loops.metaFor(ex))
    const [listing, templates] = await Promise.all([recent(kind), kind === 'resource' ? recent('template') : undefined])
    if (this.#loops.isFound) return undefined
    if (!templates || !upstream.client.capabilities.resources) return listing.get(key)
    return findResource(key, listing, templates, this.#items)
  }

  /** It is an item, so that the rules of each mount decide who learns of the upstream. */
  #stateOf(ex: Exchange): Item {
    const { name } = this.#settings
    const state: UpstreamState = { name, ...this.#pool.stateFor(ex) }
    return defineResource(this.#stateUri, { name, _meta: { [STATE]: state } }, () => state)
  }
}
