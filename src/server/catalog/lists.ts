// Lists of items pass through mounts, transforms and revisions. A frozen list cannot change, so each step keeps what
// it made of one, and an unchanged catalog is listed without touching its items.
import { freezeJsonList } from '../../protocol/json-text.ts'
import type { Item } from './provider.ts'

/** Wraps `derive` so that it runs once for each frozen list, and every time for any other. */
export function perList<List extends readonly unknown[], T>(derive: (list: List) => T): (list: List) => T {
  const known = new WeakMap<List, T>()
  return (list) => {
    if (!Object.isFrozen(list)) return derive(list)
    if (!known.has(list)) known.set(list, derive(list))
    return known.get(list) as T
  }
}

/** Wraps `derive` so that it runs once for each item. A resource that a template matched serves one request, and is not kept. */
export function perItem<T>(derive: (item: Item) => T): (item: Item) => T {
  const kept = perObject(derive)
  return (item) => (isMatched(item) ? derive(item) : kept(item))
}

/** Whether an item is the resource that a template made for one URI. */
export function isMatched(item: Item): boolean {
  // A faulty provider may have given anything in place of an item.
  const { uri, uriTemplate } = Object(item?.entry)
  return uri !== undefined && uriTemplate !== undefined
}

/** Wraps `derive` so that it runs once for each object. */
export function perObject<Key extends object, T>(derive: (item: Key) => T): (item: Key) => T {
  const known = new WeakMap<Key, T>()
  return (item) => {
    let derived = known.get(item)
    if (derived === undefined) {
      derived = derive(item)
      known.set(item, derived)
    }
    return derived
  }
}

/** The items' entries, frozen and with their JSON ready. */
export const entriesOf: (items: readonly Item[]) => readonly object[] = perList((items: readonly Item[]) =>
  freezeJsonList(items.map(({ entry }) => entry)),
)

export const NO_ITEMS: readonly Item[] = Object.freeze([])
