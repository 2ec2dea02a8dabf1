import type { Awaitable } from '../../runtime/awaitable.ts'
import type { Filled } from '../conditions.ts'
import { type Choice, checkedEntry, kindOf, takeList } from '../entries.ts'
import type { LiveIndex } from '../live-index.ts'

/** The part of a request's `ex` that takes errors. */
export interface Reporter {
  report(error: unknown): void
}

/** Tells the author about a failed refresh, through the request that started it if there is one. */
export type Report = (error: unknown, ex: Reporter | undefined) => void

/** One call of `add` or `delete`. */
export type Change = { readonly add: readonly Choice[] } | { readonly delete: readonly string[] }

/** Where a source's values come from: one given list, one loaded list, or a loaded list for each key. */
export interface Lists<Ex> {
  /** The index that serves a request. */
  indexFor(filled: Filled | undefined, ex: Ex | undefined): Awaitable<LiveIndex>
  change(change: Change, key: string | undefined): void
  refresh(key: string | undefined): Promise<void>
}

export function adding(entries: Iterable<Choice>): Change {
  return { add: takeList('choices().add()', entries).map(checkedEntry) }
}

export function deleting(given: Iterable<string>): Change {
  const values = takeList('choices().delete()', given)
  const wrong = values.findIndex((value) => typeof value !== 'string')
  if (wrong < 0) return { delete: values }
  throw new TypeError(`choices().delete(): the value at index ${wrong} is ${kindOf(values[wrong])}; give a string.`)
}

export function applyChange(index: LiveIndex, change: Change): void {
  if ('add' in change) index.segments.add(change.add)
  else index.segments.delete(change.delete)
}
