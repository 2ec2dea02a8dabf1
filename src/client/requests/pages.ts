import { ErrorCode } from '../../protocol/errors.ts'
import { writeJson } from '../../protocol/json.ts'
import { isObject } from '../../protocol/messages.ts'
import type { Fields } from '../../protocol/types.ts'
import { ClientError, hasCode, invalidResponse, ServerError, statusOf } from '../errors.ts'
import { inSeries } from '../operations/operation.ts'
import type { CallOptions } from '../options.ts'

const MAX_PAGES = 10_000
const MAX_CHARS = 64 * 1024 * 1024
const MAX_ITEMS = 1_000_000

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
  const items: Fields[] = []
  const seen = new Set<string>()
  const { nextCursor, ...first } = await page({}, shared)
  let size = 0
  for (let result: Fields | undefined = { ...first, nextCursor }; result; ) {
    for (const item of listIn(result, field, method)) items.push(item)
    const cursor: unknown = typeof result.nextCursor === 'number' ? String(result.nextCursor) : result.nextCursor
    if (typeof cursor !== 'string' || (cursor === '' && seen.has(cursor))) break
    if (seen.has(cursor)) throw invalidResponse(`${method} gave the same cursor twice, so its pages would never end.`)
    if (seen.add(cursor).size === MAX_PAGES) throw invalidResponse(`${method} has more than ${MAX_PAGES} pages.`)
    size += writeJson(result).length
    if (size > MAX_CHARS || items.length > MAX_ITEMS) throw listTooLarge(method)
    const next = page({ cursor }, shared)
    result = await (cursor === '' ? unlessAtEnd(next, field, items, seen) : next)
  }
  return { ...first, [field]: items }
}

/** As `allPages`, and once more from the start if a cursor has gone stale, as when the list changes or was cached. */
export function wholeList(
  method: string,
  field: string,
  page: Parameters<typeof allPages>[2],
  options?: CallOptions,
): Promise<Fields> {
  const shared = inSeries(options)
  return allPages(method, field, page, shared).catch((error) => {
    if (hasCode(error, ErrorCode.InvalidParams)) return allPages(method, field, page, { ...shared, cache: false })
    throw error
  })
}

/**
 * An empty cursor is valid, but Go and Java servers also send one on their last page. Asked for more, such a server
 * refuses the cursor or starts over.
 */
async function unlessAtEnd(
  next: Promise<Fields>,
  field: string,
  items: Fields[],
  seen: Set<string>,
): Promise<Fields | undefined> {
  const result = await next.catch((error) => {
    const status = statusOf(error)
    if (status === undefined ? !(error instanceof ServerError) : status !== 400 && status !== 500) throw error
  })
  if (!result) return undefined
  const [head] = Array.isArray(result[field]) ? result[field] : []
  if (!isObject(head)) return seen.has(result.nextCursor as string) ? undefined : result
  const key = keyOf(head)
  return items.some((item) => keyOf(item) === key) ? undefined : result
}

function keyOf(item: Fields): unknown {
  return item.uri ?? item.uriTemplate ?? item.name ?? writeJson(item)
}

function listTooLarge(method: string): ClientError {
  const advice = `Read it a page at a time with request('${method}', { cursor }).`
  return new ClientError('too-large', `${method} has more than 64 MiB or a million items in its pages. ${advice}`)
}

/** The list of objects that a result must have in `field`. Go writes an empty list as `null`. */
export function listIn(result: Fields, field: string, method: string): Fields[] {
  if (result[field] === null) result[field] = []
  const list = result[field]
  if (Array.isArray(list) && list.every(isObject)) return list
  throw invalidResponse(`The result of ${method} needs "${field}", a list of objects.`)
}
