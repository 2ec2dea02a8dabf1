// What the transforms share: their `when` option, and the way in which their items join those of the provider beneath.
import {
  type Awaitable,
  type Capability,
  checkOptions,
  type Exchange,
  type Item,
  type Kind,
  type Provider,
} from '../../index.ts'

/** The options that every transform takes. */
export interface TransformOptions {
  /**
   * Whether the transform applies to this request. It must answer at once. Default: always.
   *
   * @example
   * resourcesAsTools({ when: (ex) => ex.query.get('resources') === 'tool' })
   */
  when?: ((ex: Exchange) => unknown) | undefined
}

/** The items that a transform adds. */
export interface Additions {
  /** What they make the server advertise. Only the lists of that capability gain items. */
  readonly capability: 'tools' | 'resources'
  /** The added tools, where they are known at once, so that a name which is taken can be refused at once. */
  readonly tools?: readonly Item[]
  /** Whether a key is one that the transform would use. */
  owns(kind: Kind, key: string): boolean
  list(kind: Kind, ex: Exchange, beneath: readonly Item[]): Awaitable<readonly Item[]>
  find(kind: Kind, key: string, ex: Exchange): Awaitable<Item | undefined>
  /** Whether an item of the provider beneath stays in its list. Default: all do. */
  staysListed?(item: Item): boolean
}

const KINDS_OF: Record<Additions['capability'], readonly Kind[]> = {
  tools: ['tool'],
  resources: ['resource', 'template'],
}
const MAX_REPORTED_CLASHES = 1000

/** Refuses unknown options. `own` names those that the transform takes beside `when`. */
export function checkTransformOptions(where: string, options: TransformOptions, own: Record<string, true> = {}): void {
  checkOptions(where, options, { ...own, when: true })
  if (options.when !== undefined && typeof options.when !== 'function') {
    throw new TypeError(`${where}: "when" must be a function of the exchange.`)
  }
}

/** Additions that are the same tools for everybody. */
export function fixedTools(...tools: readonly Item[]): Additions {
  const byName = new Map(tools.map((tool) => [tool.entry.name, tool]))
  return {
    capability: 'tools',
    tools,
    owns: (_kind, name) => byName.has(name),
    list: () => tools,
    find: (_kind, name) => byName.get(name),
  }
}

/** The provider with the additions. Where it has one of their keys already, its item stays and the clash is reported. */
export function withAdditions(
  where: string,
  { when }: TransformOptions,
  provider: Provider,
  additions: Additions,
): Provider {
  const kinds = KINDS_OF[additions.capability]
  const reported = new Set<string>()
  const lastLists = new Map<Kind, Record<'beneath' | 'added' | 'items', readonly Item[]>>()

  function applies(ex: Exchange): boolean {
    const answer = when ? when(ex) : true
    if (answer instanceof Promise) throw new TypeError(`${where}: "when" must answer at once, not with a promise.`)
    return Boolean(answer)
  }

  function reportClash(kind: Kind, key: string, ex: Exchange): void {
    if (reported.has(key) || reported.size >= MAX_REPORTED_CLASHES) return
    reported.add(key)
    ex.report(new Error(`${where} cannot add its ${kind} "${key}", because there is one already. Rename that one.`))
  }

  async function list(kind: Kind, ex: Exchange): Promise<readonly Item[]> {
    const beneath = await provider.list(kind, ex)
    const added = await additions.list(kind, ex, beneath)
    // The same frozen array lets the transforms above this one reuse their work, and the registry the list's JSON.
    const last = lastLists.get(kind)
    if (last && areSame(last.beneath, beneath) && areSame(last.added, added)) return last.items
    const taken = new Set(beneath.map((item) => keyOf(kind, item)).filter((key) => additions.owns(kind, key)))
    for (const item of added) if (taken.has(keyOf(kind, item))) reportClash(kind, keyOf(kind, item), ex)
    const items = Object.freeze([
      ...beneath.filter((item) => taken.has(keyOf(kind, item)) || (additions.staysListed?.(item) ?? true)),
      ...added.filter((item) => !taken.has(keyOf(kind, item))),
    ])
    lastLists.set(kind, { beneath, added, items })
    return items
  }

  async function find(kind: Kind, key: string, ex: Exchange): Promise<Item | undefined> {
    const added = await additions.find(kind, key, ex)
    if (!added) return provider.find(kind, key, ex)
    const beneath = await findUnlessFailing(provider, kind, key, ex)
    if (beneath) reportClash(kind, key, ex)
    return beneath ?? added
  }

  return {
    list: (kind, ex) => (kinds.includes(kind) && applies(ex) ? list(kind, ex) : provider.list(kind, ex)),
    find: (kind, key, ex) =>
      kinds.includes(kind) && additions.owns(kind, key) && applies(ex)
        ? find(kind, key, ex)
        : provider.find(kind, key, ex),
    offers: (capability: Capability) => capability === additions.capability,
    declared: (kind) => (kind === 'tool' && additions.tools) || [],
  }
}

function areSame(one: readonly Item[], other: readonly Item[]): boolean {
  return one === other || (one.length === other.length && one.every((item, place) => item === other[place]))
}

/** A mount that is down must not take the transform's items with it. Its failure is reported when it is listed. */
export async function findUnlessFailing(
  provider: Provider,
  kind: Kind,
  key: string,
  ex: Exchange,
): Promise<Item | undefined> {
  try {
    return await provider.find(kind, key, ex)
  } catch {
    return undefined
  }
}

/** An item's name, URI or template text. */
export function keyOf(kind: Kind, { entry }: Item): string {
  if (kind === 'resource' && 'uri' in entry) return entry.uri
  return kind === 'template' && 'uriTemplate' in entry ? entry.uriTemplate : entry.name
}
