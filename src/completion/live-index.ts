import type { Filled } from './conditions.ts'
import {
  type Choice,
  checkedEntry,
  type Matches,
  type Resolution,
  suggestionFor,
  takeList,
  valueIn,
} from './entries.ts'
import { fold } from './fold.ts'
import type { Indexing } from './match-modes.ts'
import { buildIndex as buildFixedIndex, type Index } from './search.ts'
import { atOnce, type Work } from './work.ts'

/** Checks and indexes a list. */
export function* buildIndex(list: Iterable<Choice>, indexing: Indexing): Work<LiveIndex> {
  const entries = takeList('choices()', list).map(checkedEntry)
  return new LiveIndex(entries, yield* buildFixedIndex(entries, indexing.match), indexing)
}

/** An index that is built again at each change. */
export class LiveIndex {
  readonly #indexing: Indexing
  #entries: Choice[]
  #index: Index
  #detailed: Map<string, Choice> | undefined

  constructor(entries: Choice[], index: Index, indexing: Indexing) {
    this.#entries = entries
    this.#index = index
    this.#indexing = indexing
  }

  get bytes(): number {
    return this.#entries.length * 200
  }

  entries(): Choice[] {
    return this.#entries
  }

  search(typed: string, filled: Filled | undefined): Matches {
    this.#detailed ??= new Map(
      this.#entries.filter((entry) => typeof entry !== 'string').map((entry) => [entry.value, entry]),
    )
    const { values, total = 0, hasMore = false } = this.#index.search(typed, filled)
    return { values: values.map((value) => suggestionFor(this.#detailed?.get(value) ?? value)), total, hasMore }
  }

  resolve(text: string, filled: Filled | undefined): Resolution {
    const { values } = this.search(text, filled)
    if (values.some((value) => valueIn(value) === text)) return { value: text }
    const [only, another] = values.filter((value) => {
      const entry = this.#detailed?.get(valueIn(value)) ?? value
      const names =
        typeof entry === 'string'
          ? [entry]
          : [entry.value, entry.title, ...((entry as Exclude<Choice, string>).aliases ?? [])]
      return names.some((name) => typeof name === 'string' && fold(name) === fold(text))
    })
    if (only !== undefined && another === undefined) return { value: valueIn(only) }
    const near = atOnce(buildFixedIndex(this.#entries, 'fuzzy')).search(text, filled).values
    return { nearest: (near.length > 0 ? near : this.search('', filled).values).slice(0, 5) }
  }

  add(entries: readonly Choice[]): void {
    const values = new Set(entries.map(valueIn))
    this.#replace([...this.#entries.filter((entry) => !values.has(valueIn(entry))), ...entries])
  }

  delete(values: Iterable<string>): void {
    const gone = new Set(values)
    this.#replace(this.#entries.filter((entry) => !gone.has(valueIn(entry))))
  }

  #replace(entries: Choice[]): void {
    this.#index = atOnce(buildFixedIndex(entries, this.#indexing.match))
    this.#entries = entries
    this.#detailed = undefined
  }
}
