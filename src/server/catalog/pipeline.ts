import type { Awaitable } from '../../runtime/awaitable.ts'
import type { Exchange } from '../exchange.ts'
import { scoped } from '../scope.ts'
import { restricted } from './access.ts'
import type { Catalog } from './catalog.ts'
import { withinFilters } from './filters.ts'
import { type Entrance, intercepted } from './intercepted.ts'
import { NO_ITEMS } from './lists.ts'
import {
  type Capability,
  type Change,
  EVERY_KIND,
  type Item,
  type Kind,
  type KnownProvider,
  keyOf,
  type Provider,
  type Transform,
  type Viewer,
} from './provider.ts'
import { Watchers } from './watchers.ts'

/** What a registry serves: its catalog, behind each of its transforms in turn. */
export class Pipeline implements KnownProvider {
  readonly #catalog: Catalog
  readonly #transformed: Provider[] = []
  readonly #watchers = new Watchers()
  /** For an exchange that a transform's tool lists with: that transform's place, and the kind that it lists. */
  readonly #listings = new WeakMap<Exchange, { readonly place: number; readonly kind: Kind }>()
  #outermost: Provider
  #stopWatching: () => void

  constructor(catalog: Catalog) {
    this.#catalog = catalog
    this.#outermost = catalog
    this.#stopWatching = catalog.watch((change) => this.#watchers.tell(change))
  }

  /** Whether listing or finding can run any of the author's code. */
  get isDynamic(): boolean {
    return this.#transformed.length > 0 || this.#catalog.isDynamic
  }

  add(transform: Transform<unknown>, entrance: Entrance): void {
    const inner = restricted(this.#outermost)
    const place = this.#transformed.length
    const made = transform(inner, this.#direct(inner, place, entrance))
    if (typeof made?.list !== 'function' || typeof made.find !== 'function') {
      throw new TypeError(
        'A transform must return a provider, with "list" and "find". If a function makes the transform, call it.',
      )
    }
    for (const kind of EVERY_KIND) {
      for (const { entry } of made.declared?.(kind) ?? []) this.#catalog.assertFree(kind, keyOf(kind, entry))
    }
    this.#transformed.push(made)
    const passable: Provider = {
      list: (kind, ex) => (this.#passesOver(place, kind, ex) ? inner : made).list(kind, ex),
      find: (kind, key, ex) => made.find(kind, key, ex),
    }
    // A transform with no `watch` of its own passes on the changes beneath it.
    this.#outermost = { ...restricted(passable), watch: restricted(made.watch ? made : inner).watch }
    this.#stopWatching()
    this.#stopWatching =
      this.#outermost.watch?.((change) => this.#watchers.tell(withoutItems(change))) ?? (() => undefined)
    for (const kind of EVERY_KIND) this.#watchers.tell({ kind })
  }

  list(kind: Kind, ex: Exchange): Awaitable<readonly Item[]> {
    return this.#outermost.list(kind, ex)
  }

  find(kind: Kind, key: string, ex: Exchange): Awaitable<Item | undefined> {
    return this.#outermost.find(kind, key, ex)
  }

  findResolving(kind: Kind, key: string, ex: Exchange): Awaitable<Item | undefined> {
    return this.#catalog.findResolving(kind, key, ex)
  }

  offers(capability: Capability): boolean {
    return this.#catalog.offers(capability) || this.#transformed.some((made) => made.offers?.(capability) ?? true)
  }

  /** What a transform will make of the declared items is not known until somebody asks. */
  declared(kind: Kind): readonly Item[] {
    return this.#transformed.length > 0 ? NO_ITEMS : this.#catalog.declared(kind)
  }

  isSettled(kind: Kind, key: string): boolean {
    return this.#transformed.length === 0 && this.#catalog.isSettled(kind, key)
  }

  mayRead(uri: string, viewer: Viewer): boolean | undefined {
    return this.#catalog.mayRead(uri, viewer)
  }

  watch(changed: (change: Change) => Awaitable<void>): () => void {
    return this.#watchers.add(changed)
  }

  async close(): Promise<void> {
    await Promise.all([this.#catalog.close(), ...this.#transformed.map((made) => made.close?.())])
  }

  /**
   * The provider that the tools of the transform at `place` use. A direct request passes through the transforms that
   * were added later, which may hide, rename or guard an item, so what these tools list and find does too.
   */
  #direct(inner: Provider, place: number, entrance: Entrance): Provider {
    const isLast = (): boolean => this.#transformed.length <= place + 1
    // Another transform's listing has been through the middleware already, and will go through the later transforms.
    const isListing = (kind: Kind, ex: Exchange): boolean => this.#listings.get(ex)?.kind === kind
    // A `find` through the later transforms reaches this one again. If it then calls `direct`, that goes straight down.
    const searches = new WeakSet<Exchange>()
    const throughLater: Provider = {
      list: (kind, ex) => {
        if (isLast() || isListing(kind, ex)) return inner.list(kind, ex)
        const listing = scoped(ex).fork()
        this.#listings.set(listing, { place, kind })
        return this.#outermost.list(kind, listing)
      },
      find: (kind, key, ex) => {
        if (isLast() || searches.has(ex)) return inner.find(kind, key, ex)
        const search = scoped(ex).fork()
        searches.add(search)
        return this.#outermost.find(kind, key, search)
      },
    }
    const { list, find } = intercepted(withinFilters(throughLater), entrance, () => false)
    return { ...inner, find, list: (kind, ex) => (isListing(kind, ex) ? inner.list(kind, ex) : list(kind, ex)) }
  }

  /** Whether a list skips the transform at `place`, as it does when that transform's own tool has asked for it. */
  #passesOver(place: number, kind: Kind, ex: Exchange): boolean {
    const listing = this.#listings.get(ex)
    return listing?.place === place && listing.kind === kind
  }
}

/** A transform may rename or hide an item, so a change beneath it says nothing of what is declared above it. */
function withoutItems(change: Change): Change {
  if (!('kind' in change)) return change
  const item = change.added ?? change.removed
  return item ? { ...change, added: undefined, removed: undefined, subject: keyOf(change.kind, item.entry) } : change
}
