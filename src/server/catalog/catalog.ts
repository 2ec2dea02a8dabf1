import { invalidParams, quote } from '../../protocol/errors.ts'
import { type Awaitable, andThen, attempt } from '../../runtime/awaitable.ts'
import { TemplateRouter } from '../../uri-template/router.ts'
import { parseTemplate } from '../../uri-template/template.ts'
import { NotFound, type Report } from '../errors.ts'
import type { Exchange } from '../exchange.ts'
import { sees } from './access.ts'
import { checkToolName } from './checks.ts'
import type { LocalProvider } from './local.ts'
import type { Source } from './mount.ts'
import { prefixesOf, withPrefix } from './prefix.ts'
import {
  byKind,
  type Capability,
  type Change,
  EVERY_KIND,
  type Item,
  KINDS,
  type Kind,
  type KnownProvider,
  keyOf,
  type Viewer,
} from './provider.ts'
import { refusingBadUris } from './resource.ts'
import { Watchers } from './watchers.ts'

/** How many listed keys of a kind are remembered with their source, and how many clashes as reported. */
const REMEMBERED = 100_000

/** A key's length is bounded because routing reads a URI several times, in each mount that may have it. */
const LONGEST_KEY = 131_072

function checkLength(key: string): void {
  if (key.length > LONGEST_KEY) throw invalidParams(`A URI or name has at most ${LONGEST_KEY} characters.`)
}

/** Joins a registry's own declarations and its mounts into one provider. Where two have a key, the earlier keeps it. */
export class Catalog implements KnownProvider {
  readonly #local: LocalProvider
  readonly #own: Source
  readonly #report: Report
  readonly #sources: Source[] = []
  readonly #byPrefix = new Map<string, Source[]>()
  readonly #unprefixed: Source[] = []
  /** The source of each declared key. It finds an item without asking every mount, and shows a clash at once. */
  readonly #declarers = byKind(() => new Map<string, Source>())
  /** The declared keys whose items have `resolveArguments`. */
  readonly #resolving = byKind(() => new Set<string>())
  /** The source that first listed each other key. */
  readonly #listers = byKind(() => new Map<string, Source>())
  /** The settled items that have been found, so that the depth of a mount costs the next call nothing. */
  readonly #settled = byKind(() => new Map<string, Item>())
  /** Routes among the templates of all sources, so that the most specific wins. It is made with the first mount. */
  #templates: TemplateRouter<string> | undefined
  readonly #joined = byKind(() => ({ parts: [] as readonly (readonly Item[])[], items: [] as readonly Item[] }))
  readonly #clashes = new Set<string>()
  readonly #offered = new Set<Capability>()
  readonly #watchers = new Watchers()

  constructor(local: LocalProvider, report: Report) {
    this.#local = local
    this.#own = Object.assign(local, { label: "the registry's own declarations", prefix: undefined })
    this.#report = report
    this.add(this.#own)
  }

  /** Whether listing or finding can run any of the author's code. */
  get isDynamic(): boolean {
    return this.#sources.length > 1 || this.#local.hasListingTemplates
  }

  /** How long the slowest mount may take to list or find. */
  longestTimeoutMs(): number {
    return this.#sources.reduce((longest, source) => Math.max(longest, source.timeoutMs?.() ?? 0), 0)
  }

  /** Throws if something has declared this key. */
  assertFree(kind: Kind, key: string): void {
    const declarer = this.#declarers[kind].get(key)
    if (declarer === this.#own)
      throw new TypeError(`${kind} "${key}" is declared already. Remove it first to replace it.`)
    if (declarer)
      throw new TypeError(
        `${kind} "${key}" is declared already, by ${declarer.label}. Give one of them another name or a prefix.`,
      )
  }

  /** Takes all of a source, or throws and takes none of it. */
  add(source: Source): void {
    const declared = EVERY_KIND.flatMap((kind) =>
      source.declared(kind).map((added) => ({ kind, added, visible: added.visible })),
    )
    for (const { kind, added } of declared) {
      this.assertFree(kind, keyOf(kind, added.entry))
      if (kind === 'tool') checkToolName(added.entry.name)
    }
    source.watch((change) => this.#changed(source, change))
    if (this.#sources.push(source) === 2) {
      this.#templates = new TemplateRouter()
      for (const template of this.#declarers.template.keys()) this.#route(template)
    }
    const prefix = source.prefix?.toLowerCase()
    if (prefix) this.#byPrefix.set(prefix, [...(this.#byPrefix.get(prefix) ?? []), source])
    else this.#unprefixed.push(source)
    for (const change of declared) this.#changed(source, change)
    for (const kind of EVERY_KIND.filter((kind) => source.offers(KINDS[kind].capability))) {
      this.#changed(source, { kind, visible: source.visible, subject: `${source.label} ` })
    }
  }

  /** Whether a key is known to be that of an item, without asking any provider. */
  knows(kind: Kind, key: string): boolean {
    return this.#declarers[kind].has(key) || this.#listers[kind].has(key)
  }

  offers(capability: Capability): boolean {
    if (this.#offered.has(capability)) return true
    if (this.#sources.some((source) => source.offers(capability))) this.#offered.add(capability)
    return this.#offered.has(capability)
  }

  declared(kind: Kind): readonly Item[] {
    return this.#join(
      kind,
      this.#sources.map((source) => source.declared(kind)),
    )
  }

  list(kind: Kind, ex: Exchange): Awaitable<readonly Item[]> {
    if (this.#sources.length === 1) return this.#local.list(kind, ex)
    const lists = this.#sources.map((source) => source.list(kind, ex))
    const all = lists.some((list) => list instanceof Promise) ? Promise.all(lists) : (lists as (readonly Item[])[])
    return andThen(all, (parts) => {
      const last = this.#joined[kind]
      if (parts.length === last.parts.length && parts.every((part, place) => part === last.parts[place]))
        return last.items
      this.#joined[kind] = { parts, items: this.#join(kind, parts) }
      return this.#joined[kind].items
    })
  }

  find(kind: Kind, key: string, ex: Exchange): Awaitable<Item | undefined> {
    checkLength(key)
    if (this.#sources.length === 1) return this.#local.find(kind, key, ex)
    return this.#settled[kind].get(key) ?? this.#findAmongSources(kind, key, ex)
  }

  /** Finds an item that has arguments to resolve, going by declarations alone: no other provider is asked. */
  findResolving(kind: Kind, key: string, ex: Exchange): Awaitable<Item | undefined> {
    checkLength(key)
    if (kind !== 'resource')
      return this.#resolving[kind].has(key) ? this.#declarers[kind].get(key)?.find(kind, key, ex) : undefined
    const template = this.#declarers.resource.has(key) ? undefined : this.#templatesLike(key)[0]
    const source =
      template && this.#resolving.template.has(template) ? this.#declarers.template.get(template) : undefined
    return (source ?? this.#own).find(kind, key, ex)
  }

  isSettled(kind: Kind, key: string): boolean {
    return this.#declarers[kind].get(key)?.isSettled(kind, key) ?? false
  }

  #findAmongSources(kind: Kind, key: string, ex: Exchange): Awaitable<Item | undefined> {
    const found = this.#declarers[kind].get(key)?.find(kind, key, ex)
    // What comes by a promise may be out of date by then, so it is not kept.
    if (found && !(found instanceof Promise) && this.isSettled(kind, key)) this.#settled[kind].set(key, found)
    return andThen(found, (item) => (item && sees(item, ex) ? item : this.#search(kind, key, ex)))
  }

  mayRead(uri: string, viewer: Viewer): boolean | undefined {
    let answer: false | undefined
    for (const source of this.#candidates('resource', uri)) {
      const own = source.mayRead(uri, viewer)
      if (own) return true
      answer ??= own
    }
    return answer
  }

  watch(changed: (change: Change) => Awaitable<void>): () => void {
    return this.#watchers.add(changed)
  }

  async close(): Promise<void> {
    await Promise.all(this.#sources.map((source) => attempt<unknown>(() => source.close?.(), this.#report)))
  }

  /** The sources that may have a key, the likeliest first. One may come more than once. */
  *#candidates(kind: Kind, key: string): Generator<Source> {
    const known = this.#declarers[kind].get(key) ?? this.#listers[kind].get(key)
    if (known) yield known
    for (const prefix of prefixesOf(kind, key)) yield* this.#byPrefix.get(prefix) ?? []
    if (kind === 'resource') {
      yield* this.#templatesLike(key).map((template) => this.#declarers.template.get(template) as Source)
    }
    yield* this.#unprefixed
  }

  /** The declared templates that a URI may match, the most specific first. */
  #templatesLike(uri: string): string[] {
    const templates: string[] = []
    const collect = (template: string): boolean => {
      templates.push(template)
      return false
    }
    // The router offers each template in turn until one is accepted, so refusing them all collects them all.
    refusingBadUris(() => this.#templates?.match(uri, collect))
    return templates
  }

  /** Asks the candidates in turn. One that fails does not hide another's item, and its error is thrown if there is none. */
  #search(kind: Kind, key: string, ex: Exchange): Awaitable<Item | undefined> {
    const candidates = this.#candidates(kind, key)
    const asked = new Set<Source>()
    const failures: unknown[] = []
    let presumed: Item | undefined
    const certain = (item: Item | undefined): Item | undefined => {
      if (!item || !sees(item, ex)) return undefined
      if (!item.isPresumed) return item
      presumed ??= item
      return undefined
    }
    const visibleIn = (source: Source): Awaitable<Item | undefined> =>
      attempt(
        () => andThen(source.find(kind, key, ex), certain),
        (error) => void failures.push(error),
      )
    const next = (): Awaitable<Item | undefined> => {
      for (let { value: source } = candidates.next(); source; source = candidates.next().value) {
        if (asked.has(source)) continue
        asked.add(source)
        const found = visibleIn(source)
        if (found instanceof Promise) return found.then((item) => item ?? next())
        if (found) return found
      }
      if (failures.length > 0) throw failures[0]
      if (kind !== 'resource' || this.#byPrefix.size === 0) return presumed
      if (presumed && prefixesOf(kind, key).some((prefix) => this.#byPrefix.has(prefix))) return presumed
      return this.#findUnprefixed(key, ex).then((item) => item ?? presumed)
    }
    return next()
  }

  /** A URI without its prefix, such as one that a result spelt out in its text, is served if exactly one mount has it. */
  async #findUnprefixed(uri: string, ex: Exchange): Promise<Item | undefined> {
    const sources = [...this.#byPrefix.values()].flat()
    const items = await Promise.all(
      sources.map((source) =>
        attempt(
          () => source.findUnprefixed?.(uri, ex),
          () => undefined,
        ),
      ),
    )
    const holders = sources.filter((_, place) => items[place] && sees(items[place], ex))
    if (holders.length <= 1) return items[sources.indexOf(holders[0] as Source)]
    const meant = holders.map(({ prefix }) => quote(withPrefix(prefix as string, 'resource', uri)))
    throw new NotFound(`Several resources have this URI without their prefix. Name one of ${meant.join(', ')}.`)
  }

  /** Joins the sources' lists, which are in the order of the sources, and reports each key that two of them have. */
  #join(kind: Kind, parts: readonly (readonly Item[])[]): readonly Item[] {
    const [declarers, listers] = [this.#declarers[kind], this.#listers[kind]]
    const chosen = new Map<string, { item: Item; source: Source }>()
    for (const [place, items] of parts.entries()) {
      const source = this.#sources[place] as Source
      for (const item of items) {
        const key = keyOf(kind, item.entry)
        const rival = chosen.get(key)?.source
        const isEarlier = !rival || (rival !== source && (declarers.get(key) ?? listers.get(key)) === source)
        if (rival) this.#reportClash(kind, key, isEarlier ? source : rival, isEarlier ? rival : source)
        if (isEarlier) chosen.set(key, { item, source })
      }
    }
    if (listers.size > REMEMBERED + chosen.size) listers.clear()
    for (const [key, { source }] of chosen) if (!declarers.has(key)) listers.set(key, source)
    return Object.freeze(Array.from(chosen.values(), ({ item }) => item))
  }

  #changed(source: Source, change: Change): Awaitable<void> {
    if (!('kind' in change)) return this.#watchers.tell(change)
    const { kind, added, removed } = change
    this.#settled[kind].clear()
    const item = added ?? removed
    if (!item) return this.#watchers.tell(change)
    const key = keyOf(kind, item.entry)
    const declarer = this.#declarers[kind].get(key)
    if (declarer && declarer !== source) return added && this.#reportClash(kind, key, declarer, source)
    if (added) this.#declarers[kind].set(key, source)
    else this.#declarers[kind].delete(key)
    if (added?.resolveArguments) this.#resolving[kind].add(key)
    else this.#resolving[kind].delete(key)
    if (kind === 'template' && added) this.#route(key)
    if (kind === 'template' && removed) this.#templates?.remove(key)
    return this.#watchers.tell(change)
  }

  #route(template: string): void {
    attempt<unknown>(() => this.#templates?.add(parseTemplate(template), template), this.#report)
  }

  #reportClash(kind: Kind, key: string, earlier: Source, later: Source): void {
    const message = `The ${kind} ${quote(key)} comes from both ${earlier.label} and ${later.label}. The first keeps it; give one of them a prefix.`
    if (this.#clashes.has(message) || this.#clashes.size >= REMEMBERED) return
    this.#clashes.add(message)
    this.#report(new Error(message))
  }
}
