// A provider as the registry that mounts it sees it: filtered, behind the mount's access rules, and under its prefix.
import type { Fields } from '../../protocol/types.ts'
import { type Awaitable, andThen, attempt } from '../../runtime/awaitable.ts'
import { checkOptions, type OptionNames } from '../../runtime/options.ts'
import { LONGEST_TIMER_MS } from '../../runtime/timers.ts'
import { NotFound, type Report } from '../errors.ts'
import type { Exchange } from '../exchange.ts'
import { bothOf, holds, mayUse, sees } from './access.ts'
import { trust } from './checked-item.ts'
import { ACCESS_OPTIONS, checkAccess, checkTimeout, checkToolName } from './checks.ts'
import { contained } from './contained.ts'
import type { Access } from './declarations.ts'
import { resolvedUriOf } from './guarded-use.ts'
import { findKept } from './kept-items.ts'
import { NO_ITEMS, perItem, perList } from './lists.ts'
import { checkPrefix, mapUris, mayHoldUris, prefixEntry, withoutPrefix, withPrefix } from './prefix.ts'
import {
  byKind,
  type Change,
  type Entries,
  type Item,
  type Kind,
  type KnownProvider,
  keyOf,
  type Provider,
} from './provider.ts'

/** An entry of any kind, so that a filter can take the fields that it needs. */
export type AnyEntry = { name: string } & Partial<
  Omit<Entries['tool'] & Entries['prompt'] & Entries['resource'] & Entries['template'], 'name'>
>

/** The options of `registry.mount`. `visible` and `scopes` apply to every item, on top of the item's own. */
export interface MountOptions<Prefix extends string | undefined = string | undefined> extends Access {
  /** Names become `prefix_name`, and URIs `scheme://prefix/rest`. */
  prefix?: Prefix | undefined
  /** Gets each entry, without the prefix. What it leaves out is unknown, not merely unlisted. */
  filter?: ((entry: AnyEntry, kind: Kind) => unknown) | undefined
  /**
   * How long the provider may take to list its items or to find one. It does not limit a call. Default: 5,000,
   * and for a registry 5,000 more than its own mounts have, so that a slow one of those does not cost the rest.
   */
  timeoutMs?: number | undefined
}

const OPTIONS: OptionNames<MountOptions> = { ...ACCESS_OPTIONS, prefix: true, filter: true, timeoutMs: true }

/** One of the providers that a catalog joins. */
export interface Source extends KnownProvider, Pick<Access, 'visible'> {
  /** Names it in reports. */
  readonly label: string
  readonly prefix: string | undefined
  /** How long it may take to list or find. */
  timeoutMs?(): number
  /** Finds a resource by the URI that it has without the prefix. */
  findUnprefixed?(uri: string, ex: Exchange): Awaitable<Item | undefined>
}

export function checkMountOptions(options: MountOptions): void {
  checkOptions('mount()', options, OPTIONS)
  checkAccess(options, 'mount()')
  checkTimeout(options.timeoutMs, 'mount()')
  if (options.prefix !== undefined) checkPrefix(options.prefix)
  if (options.filter !== undefined && typeof options.filter !== 'function') {
    throw new TypeError('mount(): "filter" must be a function of an entry.')
  }
}

export function checkProvider(given: unknown): asserts given is Provider {
  const { list, find, then } = Object(given)
  if (then) throw new TypeError('mount() got a promise. Await it first.')
  if (typeof list !== 'function' || typeof find !== 'function') {
    throw new TypeError('mount() takes a Registry, or a provider with "list" and "find".')
  }
}

const DEFAULT_TIMEOUT_MS = 5000

/** A registry as a provider also says how long its slowest mount may take. */
export type Mountable = Provider & { longestTimeoutMs?(): number }

export function mounted(given: Mountable, options: MountOptions, label: string, report: Report): Source {
  const { prefix, filter, visible, scopes } = options
  const timeoutMs = (): number =>
    options.timeoutMs ?? Math.min(DEFAULT_TIMEOUT_MS + (given.longestTimeoutMs?.() ?? 0), LONGEST_TIMER_MS)
  const access = { visible, scopes }
  const provider = contained(given, { label, timeoutMs, report })
  const inward = (kind: Kind, key: string): string | undefined => (prefix ? withoutPrefix(prefix, kind, key) : key)

  const passesFilter = (kind: Kind, entry: Item['entry']): boolean =>
    !filter || holds('filter', (entry) => filter(entry, kind), entry as AnyEntry, { report })
  const isKept = (kind: Kind, { entry, isPresumed }: Item): boolean =>
    !filter || (!isPresumed && passesFilter(kind, entry))

  /** Prefixes those URIs of a result that this provider can read. The others, such as links to the web, stay as they are. */
  async function withPrefixedUris<Result>(result: Result, own: string | undefined, ex: Exchange): Promise<Result> {
    const uris = new Set<string>()
    mapUris(result, (uri) => uris.add(uri) && uri)
    const isReadable = (uri: string): Awaitable<unknown> =>
      uri === own ||
      attempt(
        () => provider.find('resource', uri, ex),
        () => undefined,
      )
    await Promise.all([...uris].map(async (uri) => (await isReadable(uri)) || uris.delete(uri)))
    return mapUris(result, (uri) => (uris.has(uri) ? withPrefix(prefix as string, 'resource', uri) : uri))
  }

  const prefixedUriOf =
    (resource: Item): Item['resolveUri'] =>
    (ex) =>
      andThen(resolvedUriOf(resource, ex), (uri) => withPrefix(prefix as string, 'resource', uri))

  const outward = byKind((kind) =>
    perItem((item: Item): Item => {
      if (!prefix) return trust({ ...item, ...bothOf(access, item) })
      const own = kind === 'resource' ? keyOf(kind, item.entry) : undefined
      const run = (args: Fields, ex: Exchange): ReturnType<Item['run']> =>
        andThen(item.run(args, ex), (result) => (mayHoldUris(result) ? withPrefixedUris(result, own, ex) : result))
      const entry = prefixEntry(prefix, kind, item.entry)
      return trust({ ...item, ...bothOf(access, item), entry, run, resolveUri: item.resolveUri && prefixedUriOf(item) })
    }),
  )

  /** The prefix can make a tool's name too long. */
  function hasValidName(kind: Kind, { entry }: Item): boolean {
    try {
      if (kind === 'tool') checkToolName(entry.name)
      return true
    } catch (error) {
      report(error)
      return false
    }
  }

  const outwardList = byKind((kind) => {
    const convert = (items: readonly Item[]): readonly Item[] =>
      Object.freeze(
        items
          .filter((item) => isKept(kind, item))
          .map(outward[kind])
          .filter((item) => hasValidName(kind, item)),
      )
    // A filter may depend on something that changes, such as a feature flag, so its answers are not kept.
    return filter ? convert : perList(convert)
  })

  /** Finds an item by the key that the provider knows it by. */
  function findInside(kind: Kind, key: string | undefined, ex: Exchange): Awaitable<Item | undefined> {
    // A provider is never asked on behalf of a caller from whom it is hidden.
    if (key === undefined || !sees(access, ex)) return undefined
    if (!filter) return provider.find(kind, key, ex)
    return findKept(provider, kind, key, ex, (entry) => passesFilter(kind, entry))
  }

  function outwardChange(change: Change): Change | undefined {
    if ('uri' in change) return prefix ? { ...change, uri: withPrefix(prefix, 'resource', change.uri) } : change
    if (!('kind' in change)) return change
    const { kind, added, removed } = change
    const item = added ?? removed
    if (item && !isKept(kind, item)) return undefined
    const { visible } = bothOf(access, change)
    const subject = `${label} ${change.subject ?? ''}`
    return {
      ...change,
      visible,
      subject,
      added: added && outward[kind](added),
      removed: removed && outward[kind](removed),
    }
  }

  return {
    label,
    prefix,
    visible,
    timeoutMs,
    offers: provider.offers,
    close: provider.close,
    declared: (kind) =>
      provider
        .declared(kind)
        .filter((item) => isKept(kind, item))
        .map(outward[kind]),
    list: (kind, ex) => (sees(access, ex) ? andThen(provider.list(kind, ex), outwardList[kind]) : NO_ITEMS),
    find: (kind, key, ex) => andThen(findInside(kind, inward(kind, key), ex), (item) => item && outward[kind](item)),
    // The entry has the prefix, for the filters further out. The contents repeat the URI as it was asked for.
    findUnprefixed: (uri, ex) =>
      andThen(findInside('resource', uri, ex), (item) =>
        item && !item.isPresumed ? { ...outward.resource(item), run: item.run, subscribe: unwatchable } : undefined,
      ),
    isSettled: (kind, key) => !filter && !visible && provider.isSettled(kind, inward(kind, key) as string),
    mayRead(uri, viewer) {
      const inner = inward('resource', uri)
      const answer = inner === undefined ? undefined : provider.mayRead(inner, viewer)
      const isOurs = answer !== undefined || (prefix !== undefined && inner !== undefined)
      return isOurs && !mayUse(access, viewer) ? false : answer
    },
    watch: (changed) =>
      provider.watch((change) => {
        const shown = outwardChange(change)
        return shown && changed(shown)
      }),
  }
}

/** Updates carry the prefixed URI, so a subscription without the prefix would never hear one. */
function unwatchable(): never {
  throw new NotFound()
}
