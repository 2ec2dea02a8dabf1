import { invalidParams } from '../../protocol/errors.ts'
import type { Revision } from '../../protocol/revisions.ts'
import type { Fields } from '../../protocol/types.ts'
import type { Call } from '../call.ts'
import { CAPABILITY, type Shelf } from '../catalog/catalog.ts'
import type { Item, Kind } from '../catalog/item.ts'
import { downgradeEntry } from '../legacy/translate.ts'
import type { Method } from './method.ts'

/** The JSON of each list that we made. One that middleware has replaced is not here, and is serialized anew. */
const serialized = new WeakMap<object, string>()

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
      const items = visibleItems(shelf, call)
      const start = cursor === '' ? 0 : startAfter(cursor, items)
      const end = start + pageSize
      const nextCursor = end < items.length ? `${end}:${encodeURIComponent((items[end - 1] as Item).key)}` : undefined
      return { [field]: entriesOf(items.slice(start, end), call.peer.revision), nextCursor }
    },
    stringify(result) {
      const list = serialized.get(result[field] as object)
      if (list === undefined) return JSON.stringify(result)
      const rest = JSON.stringify({ ...result, [field]: undefined })
      return `{"${field}":${list}${rest === '{}' ? '}' : `,${rest.slice(1)}`}`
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
  serialized.set(list, `[${listed.map(({ json }) => json).join(',')}]`)
  return list
}

/**
 * A cursor names the last item sent and its place among those that the caller sees. The name holds when other items
 * come and go; the place stands in when that item itself has gone.
 */
function startAfter(cursor: unknown, items: readonly Item[]): number {
  const [, place, name] = (typeof cursor === 'string' && /^([1-9]\d*):(.+)$/.exec(cursor)) || []
  if (place === undefined) throw invalidCursor()
  const isNamed = (item: Item | undefined): boolean => item !== undefined && encodeURIComponent(item.key) === name
  if (isNamed(items[Number(place) - 1])) return Number(place)
  return items.findIndex(isNamed) + 1 || Number(place) - 1
}

function invalidCursor(): Error {
  return invalidParams('The cursor is not one that this server gave out. List again from the start.')
}
