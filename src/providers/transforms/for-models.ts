// What a tool that stands in for another kind of request does so that a model can use its answer.
import {
  ErrorCode,
  type Exchange,
  type Fields,
  type Item,
  type Kind,
  ProtocolError,
  type Provider,
  ToolError,
  writeJson,
} from '../../index.ts'
import { keyOf } from './additions.ts'

const PAGE_SIZE = 100
const CALLERS_MISTAKES: readonly number[] = [ErrorCode.InvalidParams, ErrorCode.ResourceNotFound]

export const PAGE_INPUT = {
  type: 'object',
  properties: { cursor: { type: 'string', description: 'The nextCursor of the previous page, to get the next one.' } },
} as const

/** One page of these lists, taken as one. `fields` says under which name each kind's entries go. */
export async function pageOf(
  provider: Provider,
  fields: Partial<Record<Kind, string>>,
  cursor: unknown,
  ex: Exchange,
): Promise<Fields> {
  const kinds = Object.keys(fields) as Kind[]
  const lists = await Promise.all(kinds.map((kind) => provider.list(kind, ex)))
  // The cursor names the kind and the key of the last entry that was given.
  const cursorAfter = (kind: Kind, item: Item): string => `${kind}:${keyOf(kind, item)}`
  let start = cursor ? placeAfter(String(cursor), kinds, lists) : 0
  let room = PAGE_SIZE
  const page: Fields = {}
  let last: string | undefined
  for (const [at, items] of lists.entries()) {
    const kind = kinds[at] as Kind
    const shown = items.slice(start, start + room)
    page[fields[kind] as string] = shown.map(({ entry }) => forModel(entry))
    if (shown.length > 0) last = cursorAfter(kind, shown.at(-1) as Item)
    if (start + room < items.length) page.nextCursor = last
    start = Math.max(0, start - items.length)
    room -= shown.length
  }
  return page
}

/** How many entries of all the lists come up to the one that a cursor names. */
function placeAfter(cursor: string, kinds: readonly Kind[], lists: readonly (readonly Item[])[]): number {
  let before = 0
  for (const [at, items] of lists.entries()) {
    const kind = kinds[at] as Kind
    const key = cursor.startsWith(`${kind}:`) && cursor.slice(kind.length + 1)
    const place = key ? items.findIndex((item) => keyOf(kind, item) === key) : -1
    if (place >= 0) return before + place + 1
    before += items.length
  }
  throw new ToolError('The cursor is unknown, or the list has changed. List again without it.')
}

/** An entry without what only a host can use. An icon may be kilobytes of Base64. */
export function forModel<Entry extends { icons?: unknown; _meta?: unknown }>(
  entry: Entry,
): Omit<Entry, 'icons' | '_meta'> {
  const { icons: _icons, _meta, ...rest } = entry
  return rest
}

/** Hosts show a model a tool's failure but not a protocol error, so a mistake that it can mend becomes the former. */
export function asToolError(error: unknown): unknown {
  return error instanceof ProtocolError && CALLERS_MISTAKES.includes(error.code) ? new ToolError(error.message) : error
}

/** MCP Apps can reserve a tool for an app's view. The host enforces that, and only for the tools that it sees listed. */
export function isForModels({ entry }: Item): boolean {
  const visibility = (entry._meta?.ui as Fields | undefined)?.visibility
  return !Array.isArray(visibility) || visibility.includes('model')
}

/** The protocol sends prompts and completions only strings, and a model sends numbers as numbers and `null` for no value. */
export function asStrings(args: Fields): Record<string, string> {
  const given = Object.entries(args).filter(([, value]) => value !== null)
  return Object.fromEntries(given.map(([name, value]) => [name, typeof value === 'string' ? value : writeJson(value)]))
}
