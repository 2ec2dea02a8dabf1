import { isObject } from '../../protocol/messages.ts'
import type { Fields } from '../../protocol/types.ts'
import { invalidResponse } from '../errors.ts'
import { inSeries } from '../operations/operation.ts'
import type { CallOptions } from '../options.ts'

const MAX_PAGES = 10_000

/**
 * Follows `nextCursor` to the end, and resolves to the first page's result with every page's items in `field`.
 * Under the options that `page` is given, all its requests share one `totalTimeoutMs`.
 */
export async function allPages(
  method: string,
  field: string,
  page: (params: Fields, options: CallOptions) => Promise<Fields>,
  options?: CallOptions,
): Promise<Fields> {
  const shared = inSeries(options)
  const items: unknown[] = []
  const seen = new Set<string>()
  const { nextCursor, ...first } = await page({}, shared)
  for (let result: Fields = { ...first, nextCursor }; ; ) {
    for (const item of listIn(result, field, method)) items.push(item)
    const cursor = result.nextCursor
    if (typeof cursor !== 'string') return { ...first, [field]: items }
    if (seen.has(cursor)) throw invalidResponse(`${method} gave the same cursor twice, so its pages would never end.`)
    if (seen.add(cursor).size === MAX_PAGES) throw invalidResponse(`${method} has more than ${MAX_PAGES} pages.`)
    result = await page({ cursor }, shared)
  }
}

/** The list of objects that a result must have in `field`. */
export function listIn(result: Fields, field: string, method: string): Fields[] {
  const list = result[field]
  if (Array.isArray(list) && list.every(isObject)) return list
  throw invalidResponse(`The result of ${method} needs "${field}", a list of objects.`)
}
