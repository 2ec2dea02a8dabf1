import { invalidParams } from '../../protocol/errors.ts'
import type { Revision } from '../../protocol/revisions.ts'
import type { Fields } from '../../protocol/types.ts'
import type { Call } from '../call.ts'
import { CAPABILITY, type Shelf } from '../catalog/catalog.ts'
import type { Item, Kind } from '../catalog/item.ts'
import { downgradeEntry } from '../legacy/translate.ts'
import { SERIALIZED } from '../serialized.ts'
import type { Method } from './method.ts'

/** The method that lists one kind of item, under `field`. */
export function listOf(kind: Kind, field: string): Method {
  return {
    capability: CAPABILITY[kind],
    builtIn: true,
    cacheable: true,
    run(params, call) {
      const shelf: Shelf = call.core.catalog[kind]
      const { pageSize } = call.core.options
      const cursor = params.cursor ?? ''
      if (shelf.selective > 0) call.personal = true
      if (pageSize === undefined) {
        if (cursor !== '') throw invalidCursor()
        return { [field]: wholeList(shelf, call) }
      }
      // One more than fits shows whether there is another page.
      const items = itemsAfter(cursor, pageSize + 1, shelf, call)
      const nextCursor = items.length > pageSize ? items[pageSize - 1]?.key : undefined
      return { [field]: entriesOf(items.slice(0, pageSize), call.peer.revision), nextCursor }
    },
  }
}

function wholeList(shelf: Shelf, call: Call): readonly Fields[] {
  const { revision } = call.peer
  const list = shelf.lists.get(revision) ?? entriesOf(visibleItems(shelf, call), revision)
  if (shelf.selective === 0) shelf.lists.set(revision, list)
  return list
}

function visibleItems(shelf: Shelf, { core, principal }: Call): Item[] {
  return [...shelf.items.values()].filter(({ options }) => core.catalog.sees(options, principal))
}

function entriesOf(items: readonly Item[], revision: Revision): readonly Fields[] {
  const listed = items.map((item) => {
    let known = item.listed.get(revision)
    if (!known) {
      const entry = Object.freeze(revision.modern ? item.entry : downgradeEntry(item.entry, revision))
      known = { entry, json: JSON.stringify(entry) }
      item.listed.set(revision, known)
    }
    return known
  })
  const list = Object.freeze(listed.map(({ entry }) => entry))
  SERIALIZED.set(list, `[${listed.map(({ json }) => json).join(',')}]`)
  return list
}

/**
 * A cursor is the name of the last item sent, so it holds when other items come and go, is the same on every worker,
 * and tells nothing of hidden ones. If that item has gone, guessing its place could skip others.
 */
function itemsAfter(cursor: unknown, count: number, shelf: Shelf, { core, principal }: Call): Item[] {
  shelf.order ??= {
    items: [...shelf.items.values()],
    places: new Map([...shelf.items.values()].map(({ key }, place) => [key, place])),
  }
  const { items, places } = shelf.order
  const isVisible = (place: number): boolean => core.catalog.sees((items[place] as Item).options, principal)
  const last = cursor === '' ? -1 : places.get(cursor)
  if (last === undefined || (last >= 0 && !isVisible(last))) throw invalidCursor()
  const found: Item[] = []
  for (let place = last + 1; place < items.length && found.length < count; place++) {
    if (isVisible(place)) found.push(items[place] as Item)
  }
  return found
}

function invalidCursor(): Error {
  return invalidParams('The cursor is unknown, or the list has changed. List again from the start.')
}
