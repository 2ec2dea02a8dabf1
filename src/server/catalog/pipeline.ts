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
    const reachable = withinFilters({ ...inner, find: this.#findThroughLater(inner, this.#transformed.length + 1) })
    const made = transform(inner, { ...inner, ...intercepted(reachable, entrance, () => false) })
    if (typeof made?.list !== 'function' || typeof made.find !== 'function') {
      throw new TypeError(
        'A transform must return a provider, with "list" and "find". If a function makes the transform, call it.',
      )
    }
    for (const kind of EVERY_KIND) {
      for (const { entry } of made.declared?.(kind) ?? []) this.#catalog.assertFree(kind, keyOf(kind, entry))
    }
    this.#transformed.push(made)
    // A transform with no `watch` of its own passes on the changes beneath it.
    this.#outermost = { ...restricted(made), watch: restricted(made.watch ? made : inner).watch }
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
   * How the tools of the transform at `place` find an item. A direct request passes through the transforms that were
   * added later, which may hide or guard the item, so these do too.
   */
  #findThroughLater(inner: Provider, place: number): Provider['find'] {
    // The search comes back in through this transform, and must not then go out again.
    const searches = new WeakSet<Exchange>()
    return (kind, key, ex) => {
      if (this.#transformed.length <= place || searches.has(ex)) return inner.find(kind, key, ex)
      const search = scoped(ex).fork()
      searches.add(search)
      return this.#outermost.find(kind, key, search)
    }
  }
}

/** A transform may rename or hide an item, so a change beneath it says nothing of what is declared above it. */
function withoutItems(change: Change): Change {
  if (!('kind' in change)) return change
  const item = change.added ?? change.removed
  return item ? { ...change, added: undefined, removed: undefined, subject: keyOf(change.kind, item.entry) } : change
}
