// What authors give to `choices`, and what they get back.
import type { TitledValue } from '../protocol/types.ts'

export type { TitledValue }

/** A value to suggest, alone or with a title, other ways to find it and conditions on offering it. */
export type Choice = string | DetailedChoice

/** A choice that is more than a string. */
export interface DetailedChoice extends TitledValue {
  /** Other text that finds the value: `Germany` for `DE`. */
  readonly aliases?: readonly string[] | undefined
  /** Offers the entry only while each of these arguments is unfilled, or equal once folded. */
  readonly when?: Readonly<Record<string, string>> | undefined
}

/** One match: the bare value, unless its entry has a title or a description. */
export type Suggestion = string | TitledValue

/** The best matches for some typed text, and how many were found. */
export interface Matches<Value = Suggestion> {
  values: Value[]
  total: number
  hasMore: boolean
}

/** The one value that a text stands for, or else the values that come nearest to it. */
export type Resolution = { value: string; nearest?: undefined } | { value?: undefined; nearest: Suggestion[] }

const MAX_ENTRIES = 20_000_000

export function valueIn(entry: Choice): string {
  return typeof entry === 'string' ? entry : entry.value
}

export function suggestionFor(entry: Choice): Suggestion {
  if (typeof entry === 'string') return entry
  const { value, title, description } = entry
  if (!title && !description) return value
  return { value, ...(title && { title }), ...(description && { description }) }
}

/** Roughly the memory that an entry holds. */
export function bytesOf(entry: Choice): number {
  if (typeof entry === 'string') return 24 + entry.length
  const { value, title, description, aliases = [], when = {} } = entry
  let bytes = 64
  for (const text of [value, title, description, ...aliases, ...Object.values(when)]) bytes += text ? bytesOf(text) : 0
  return bytes
}

/** Takes a list's items at once: later the list could change, and a database cursor would hold its connection. */
export function takeList<Item>(where: string, list: Iterable<Item>): Item[] {
  if (typeof list !== 'object' || list === null || !(Symbol.iterator in list)) {
    const loader = where === 'choices()' ? ', or a function that returns one,' : ','
    throw new TypeError(`${where} needs a list of values${loader} but got ${kindOf(list)}.`)
  }
  if (Array.isArray(list)) {
    if (list.length > MAX_ENTRIES) throw tooLarge(MAX_ENTRIES, 'entries')
    return list.slice()
  }
  const items: Item[] = []
  for (const item of list) if (items.push(item) > MAX_ENTRIES) throw tooLarge(MAX_ENTRIES, 'entries')
  return items
}

export function tooLarge(limit: number, unit: string): RangeError {
  return new RangeError(
    `choices(): the list is too large to index; the limit is ${limit.toLocaleString('en')} ${unit}. ` +
      'Split it with the "key" option, or search it where it is stored with a plain function.',
  )
}

/** Checks an entry, and copies it so that later changes to the author's object cannot put the index out of step. */
export function checkedEntry(entry: Choice, index: number): Choice {
  if (typeof entry === 'string') return entry
  const fault = faultOf(entry)
  if (fault) throw new TypeError(`choices(): the entry at index ${index} ${fault}.`)
  const { value, title, description, aliases, when } = entry
  return { value, title, description, aliases: aliases?.slice(), when: when && { ...when } }
}

function faultOf(entry: DetailedChoice): string | undefined {
  if (typeof entry !== 'object' || entry === null) return `is ${kindOf(entry)}; give a string or { value: string }`
  const { value, aliases, when } = entry
  if (!isString(value)) return `has ${kindOf(value)} as its "value"; give a string`
  for (const name of ['title', 'description'] as const) {
    // A database gives null for a row that has none.
    if (!isString(entry[name] ?? '')) return `has ${kindOf(entry[name])} as its "${name}"; give a string`
  }
  if (aliases !== undefined && !(Array.isArray(aliases) && aliases.every(isString))) {
    return 'has "aliases" that are not an array of strings; write aliases: ["other name"]'
  }
  if (when !== undefined && !(kindOf(when) === 'an object' && Object.values(when).every(isString))) {
    return 'has a "when" that is not an object of strings; write when: { argument: "value" }'
  }
  return undefined
}

function isString(value: unknown): boolean {
  return typeof value === 'string'
}

export function kindOf(value: unknown): string {
  if (value === null || value === undefined) return String(value)
  if (value instanceof Promise) return 'a promise'
  if (Array.isArray(value)) return 'an array'
  return typeof value === 'object' ? 'an object' : `a ${typeof value}`
}
