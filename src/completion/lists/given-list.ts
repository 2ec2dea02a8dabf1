import { atOnce, inSlices } from '../../runtime/work.ts'
import { type Choice, takeList } from '../entries.ts'
import { buildIndex, type LiveIndex } from '../live-index.ts'
import type { Indexing } from '../match-modes.ts'
import { applyChange, type Change, type Lists } from './lists.ts'

/** A longer list is refreshed in slices, and its old values answer until that is done. */
const MOST_REFRESHED_AT_ONCE = 5000

/** A list that the author gave as it is. It is indexed at once, so its answers are never promises. */
export class GivenList implements Lists<unknown> {
  readonly #values: Iterable<Choice>
  readonly #indexing: Indexing
  #index: LiveIndex
  /** For each running refresh, the earliest first: the changes that have come since it began. */
  readonly #refreshes = new Set<Change[]>()

  constructor(values: Iterable<Choice>, indexing: Indexing) {
    this.#values = values
    this.#indexing = indexing
    this.#index = atOnce(buildIndex(values, indexing))
  }

  indexFor(): LiveIndex {
    return this.#index
  }

  change(change: Change): void {
    applyChange(this.#index, change)
    for (const changes of this.#refreshes) changes.push(change)
  }

  async refresh(): Promise<void> {
    // An iterator, such as a generator's, has been used up. Reading it again would empty the list.
    if ('next' in this.#values) return
    const entries = takeList('choices()', this.#values)
    const building = buildIndex(entries, this.#indexing)
    const changes: Change[] = []
    this.#refreshes.add(changes)
    try {
      const index = entries.length > MOST_REFRESHED_AT_ONCE ? await inSlices(building) : atOnce(building)
      if (!this.#refreshes.has(changes)) return
      for (const change of changes) applyChange(index, change)
      this.#index = index
      // What the earlier refreshes have read is out of date now.
      for (const earlier of this.#refreshes) {
        if (earlier === changes) break
        this.#refreshes.delete(earlier)
      }
    } finally {
      this.#refreshes.delete(changes)
    }
  }
}
