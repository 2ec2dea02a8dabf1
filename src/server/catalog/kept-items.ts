// How a mount's filter judges an item that was found by its key. The filter was written for entries as they are listed.
import { type Awaitable, andThen } from '../../runtime/awaitable.ts'
import { normalizeUri } from '../../uri-template/normalize.ts'
import type { Exchange } from '../exchange.ts'
import { mayUse } from './access.ts'
import { resolvedUriOf } from './guarded-use.ts'
import { isMatched, perList } from './lists.ts'
import { type Item, type Kind, keyOf, type Provider } from './provider.ts'

/** Finds an item, and gives it only if `isKept` accepts both its own entry and the one under which it is listed. */
export function findKept(
  provider: Provider,
  kind: Kind,
  key: string,
  ex: Exchange,
  isKept: (entry: Item['entry']) => boolean,
): Awaitable<Item | undefined> {
  return andThen(provider.find(kind, key, ex), (item) => {
    // A presumed resource may be one that the filter leaves out, under another spelling of its URI.
    if (!item || item.isPresumed || !isKept(item.entry)) return undefined
    if (kind !== 'resource' || !isMatched(item)) return item
    // The item has its template's entry. If the template lists it too, the filter may have left out that entry.
    return andThen(listedAs(provider, item, ex), (listed) => (listed.every(isKept) ? item : undefined))
  })
}

/** The entries of the provider's list that stand for what a resource reads. */
function listedAs(provider: Provider, resource: Item, ex: Exchange): Awaitable<Item['entry'][]> {
  // Resolving asks the author's strict sources, which never run for a caller who may not use the item.
  const resolved = mayUse(resource, ex) ? resolvedUriOf(resource, ex) : keyOf('resource', resource.entry)
  return andThen(resolved, (uri) =>
    andThen(provider.list('resource', ex), (all) => {
      const normal = normalizeUri(uri)
      const alike = byLowerCaseUri(all).get(normal.toLowerCase()) ?? []
      const same = alike.filter((entry) => normalUriOf(entry) === normal)
      // A host's case does not matter, and a prefix moves the host into the path, where normalizing keeps its case.
      return same.length > 0 ? same : alike
    }),
  )
}

const byLowerCaseUri = perList((resources: readonly Item[]) => {
  const entries = new Map<string, Item['entry'][]>()
  for (const { entry } of resources) {
    const uri = normalUriOf(entry).toLowerCase()
    entries.set(uri, [...(entries.get(uri) ?? []), entry])
  }
  return entries
})

function normalUriOf(entry: Item['entry']): string {
  return normalizeUri(keyOf('resource', entry))
}
