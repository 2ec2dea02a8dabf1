import { type Awaitable, attempt } from '../../runtime/awaitable.ts'
import { normalizeUri } from '../../uri-template/normalize.ts'
import { TemplateRouter } from '../../uri-template/router.ts'
import type { Exchange } from '../exchange.ts'
import { scoped } from '../scope.ts'
import { mayUse, sees } from './access.ts'
import { NO_ITEMS } from './lists.ts'
import {
  byKind,
  type Capability,
  type Change,
  type Item,
  KINDS,
  type Kind,
  type KnownProvider,
  keyOf,
  type Viewer,
} from './provider.ts'
import { type DeclaredTemplate, refusingBadUris } from './resource.ts'
import { withoutTitles } from './titled-uri.ts'
import { Watchers } from './watchers.ts'

/** A registry's own declarations, in the order in which they were made. It is the registry's first provider. */
export class LocalProvider implements KnownProvider {
  readonly #items = byKind(() => new Map<string, Item>())
  readonly #lists = byKind<readonly Item[] | undefined>(() => undefined)
  /** Fixed resources by the normal form of their URI, for clients that spell it differently. */
  readonly #normalized = new Map<string, Item>()
  readonly #router = new TemplateRouter<DeclaredTemplate>()
  readonly #listingTemplates = new Set<DeclaredTemplate>()
  /** A capability stays once advertised, since clients that were told of it will go on asking. */
  readonly #capabilities = new Set<Capability>()
  readonly #watchers = new Watchers()
  readonly #hasCompletionHandler: () => boolean

  /** The registry's completion handler, once it has one, is a source for every variable. */
  constructor(hasCompletionHandler: () => boolean) {
    this.#hasCompletionHandler = hasCompletionHandler
  }

  /** Whether listing runs any of the author's code. */
  get hasListingTemplates(): boolean {
    return this.#listingTemplates.size > 0
  }

  /** The key must be free. */
  add(kind: Kind, item: Item): void {
    const key = keyOf(kind, item.entry)
    this.#items[kind].set(key, item)
    if (kind === 'resource') this.#normalized.set(normalizeUri(key), item)
    if (kind === 'template') {
      const template = item as DeclaredTemplate
      this.#router.add(template.template, template)
      if (template.list) this.#listingTemplates.add(template)
    }
    this.advertise(KINDS[kind].capability)
    this.#changed({ kind, added: item, visible: item.visible })
  }

  remove(kind: Kind, key: string): boolean {
    const item = this.#items[kind].get(key)
    if (!item) return false
    this.#items[kind].delete(key)
    if (kind === 'resource' && this.#normalized.get(normalizeUri(key)) === item)
      this.#normalized.delete(normalizeUri(key))
    if (kind === 'template') this.#router.remove(key)
    this.#listingTemplates.delete(item as DeclaredTemplate)
    this.#changed({ kind, removed: item, visible: item.visible })
    return true
  }

  advertise(capability: Capability): void {
    this.#capabilities.add(capability)
  }

  offers(capability: Capability): boolean {
    return this.#capabilities.has(capability)
  }

  declared(kind: Kind): readonly Item[] {
    this.#lists[kind] ??= Object.freeze([...this.#items[kind].values()])
    return this.#lists[kind]
  }

  list(kind: Kind, ex: Exchange): Awaitable<readonly Item[]> {
    return kind === 'resource' && this.hasListingTemplates ? this.#listResources(ex) : this.declared(kind)
  }

  /** A resource that the caller cannot see takes no part, so that a template gets its URI as if it did not exist. */
  find(kind: Kind, key: string, viewer: Viewer): Item | undefined {
    const item = this.#items[kind].get(key)
    if (kind !== 'resource' || (item && !item.visible)) return item
    return refusingBadUris(() => this.#findResource(key, viewer))
  }

  #findResource(key: string, viewer: Viewer): Item | undefined {
    const route = (uri: string) => this.#router.match(uri, (template) => sees(template, viewer))
    const uri = withoutTitles(key, (marked) => {
      const match = route(marked)
      const hasSource = (name: string): boolean =>
        this.#hasCompletionHandler() || match?.value.sources.has(name) === true
      return match && { template: match.value.template, variables: match.variables, hasSource }
    })
    const fixed =
      this.#items.resource.get(uri) ?? (this.#normalized.size > 0 ? this.#normalized.get(normalizeUri(uri)) : undefined)
    if (fixed && sees(fixed, viewer)) return fixed
    const match = route(uri)
    return match?.value.matched(uri, match.variables)
  }

  isSettled(kind: Kind, key: string): boolean {
    const item = this.#items[kind].get(key)
    return item !== undefined && !item.visible
  }

  mayRead(uri: string, viewer: Viewer): boolean | undefined {
    const item = this.find('resource', uri, viewer)
    if (item) return mayUse(item, viewer)
    return this.#normalized.has(normalizeUri(uri)) || this.#router.match(uri, () => true) ? false : undefined
  }

  watch(changed: (change: Change) => Awaitable<void>): () => void {
    return this.#watchers.add(changed)
  }

  #changed(change: Change & { kind: Kind }): void {
    this.#lists[change.kind] = undefined
    this.#watchers.tell(change)
  }

  /** The fixed resources, then those that templates list. A `list` that fails costs only its own entries. */
  async #listResources(ex: Exchange): Promise<readonly Item[]> {
    const failed = (error: unknown): readonly Item[] => {
      ex.report(error)
      scoped(ex).preventCaching()
      return NO_ITEMS
    }
    const templates = [...this.#listingTemplates].filter((template) => sees(template, ex))
    const lists = await Promise.all(templates.map(({ list }) => attempt(() => list?.(ex) ?? NO_ITEMS, failed)))
    const items = new Map<string, Item>()
    for (const item of [this.declared('resource').filter((fixed) => sees(fixed, ex)), ...lists].flat()) {
      const uri = keyOf('resource', item.entry)
      if (!items.has(uri)) items.set(uri, item)
    }
    return [...items.values()]
  }
}
