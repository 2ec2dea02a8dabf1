// A mount's filter judges the items that come out of it. Code inside a mounted registry can also reach an item for its
// caller, by a transform's tool or by middleware that renames, and must not reach one that a filter leaves out.
import { andThen } from '../../runtime/awaitable.ts'
import { type Scope, type ScopedExchange, scoped } from '../scope.ts'
import { holds } from './access.ts'
import { findKept } from './kept-items.ts'
import type { AnyEntry, MountOptions } from './mount.ts'
import { prefixEntry } from './prefix.ts'
import type { Item, Kind, Provider } from './provider.ts'

/** A registry's scope, with the options of the mount through which the request came into it. */
interface MountedScope extends Scope, Pick<MountOptions, 'prefix' | 'filter'> {}

export function mountedScope(scope: Scope, { prefix, filter }: MountOptions): MountedScope {
  return { ...scope, prefix, filter }
}

/** The provider without the items that the mounts around the request leave out. */
export function withinFilters(provider: Provider): Provider {
  return {
    ...provider,
    list: (kind, ex) =>
      andThen(provider.list(kind, ex), (items) =>
        isFiltered(scoped(ex)) ? items.filter((item) => isKept(kind, item.entry, scoped(ex))) : items,
      ),
    find: (kind, key, ex) =>
      isFiltered(scoped(ex))
        ? findKept(provider, kind, key, ex, (entry) => isKept(kind, entry, scoped(ex)))
        : provider.find(kind, key, ex),
  }
}

/** Whether the exchange's registry is behind a filter, at any depth. */
function isFiltered(ex: ScopedExchange | undefined): ex is ScopedExchange {
  return ex !== undefined && ((ex.scope as MountedScope).filter !== undefined || isFiltered(ex.outer))
}

function isKept(kind: Kind, entry: Item['entry'], ex: ScopedExchange): boolean {
  const { filter, prefix }: MountedScope = ex.scope
  if (filter && !holds('filter', (given) => filter(given, kind), entry as AnyEntry, ex)) return false
  return !isFiltered(ex.outer) || isKept(kind, prefix ? prefixEntry(prefix, kind, entry) : entry, ex.outer)
}
