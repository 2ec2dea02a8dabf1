import { invalidParams } from '../../protocol/errors.ts'
import { exceedsBytes } from '../../protocol/json.ts'
import { objectJson } from '../../protocol/json-text.ts'
import type { Fields } from '../../protocol/types.ts'
import { andThen } from '../../runtime/awaitable.ts'
import { sees } from '../catalog/access.ts'
import type { CacheOptions } from '../catalog/declarations.ts'
import { entriesOf, perList } from '../catalog/lists.ts'
import type { Pipeline } from '../catalog/pipeline.ts'
import { type Item, KINDS, type Kind, keyOf, type Viewer } from '../catalog/provider.ts'
import type { Method } from '../request/method.ts'

const variesByCaller = perList((items: readonly Item[]) => items.some(({ visible }) => visible))

/** Room for what goes around a list in its message, such as the id and the server's name. */
const ENVELOPE_BYTES = 1024

interface ListSettings {
  readonly pageSize: number | undefined
  readonly cache: CacheOptions
  readonly messageBytes: number
}

/** The method that lists one kind of item. */
export function listMethod(provider: Pipeline, kind: Kind, { pageSize, cache, messageBytes }: ListSettings): Method {
  const { capability, field, list } = KINDS[kind]
  const placesIn = perList(
    (items: readonly Item[]) => new Map<unknown, number>(items.map(({ entry }, place) => [keyOf(kind, entry), place])),
  )

  /**
   * A cursor is the key of the last item sent, so it holds when other items come and go, is the same on every worker,
   * and tells nothing of hidden ones. If that item has gone, guessing its place could skip others.
   */
  function page(items: readonly Item[], cursor: unknown, size: number, viewer: Viewer): Fields {
    const last = cursor === '' ? -1 : placesIn(items).get(cursor)
    if (last === undefined || (last >= 0 && !sees(items[last] as Item, viewer))) throw invalidCursor()
    const found: Item[] = []
    // One more than fits shows whether there is another page.
    for (let place = last + 1; place < items.length && found.length <= size; place++) {
      if (sees(items[place] as Item, viewer)) found.push(items[place] as Item)
    }
    const nextCursor = found.length > size ? keyOf(kind, (found[size - 1] as Item).entry) : undefined
    return { [field]: entriesOf(found.slice(0, size)), nextCursor }
  }

  return {
    cache,
    isOffered: () => provider.offers(capability),
    runsAuthorCode: () => provider.isDynamic,
    run: (params, ex, request) =>
      andThen(provider.list(kind, ex), (items) => {
        const cursor = params.cursor ?? ''
        const varies = variesByCaller(items)
        if (varies) request.limitCaching('personal')
        const isWhole = pageSize === undefined && cursor === ''
        let result = isWhole
          ? { [field]: entriesOf(varies ? items.filter((item) => sees(item, ex)) : items) }
          : page(items, cursor, pageSize ?? items.length, ex)
        // What does not fit in one message goes out in pages. Its JSON is kept, so measuring it costs nothing more.
        for (;;) {
          const { length } = result[field] as unknown[]
          const json = objectJson(request.client.legacy?.translate(list, result) ?? result)
          if (length <= 1 || !exceedsBytes(json, messageBytes - ENVELOPE_BYTES)) return result
          result = page(items, cursor, Math.ceil(length / 2), ex)
        }
      }),
  }
}

function invalidCursor(): Error {
  return invalidParams('The cursor is unknown, or the list has changed. List again from the start.')
}
