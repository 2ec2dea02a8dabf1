import { atOnce, inSlices } from '../../runtime/work.ts'
import { type Choice, takeList } from '../entries.ts'
import { buildIndex, type LiveIndex } from '../live-index.ts'
import type { Indexing } from '../match-modes.ts'
import { applyChange, type Change, type Lists } from './lists.ts'

/** A longer list is refreshed in slices, and its old values answer until that is done. */
const MOST_REFRESHED_AT_ONCE = 5000

/** A refresh of a long list: the entries that it has read, and the changes that have come since. */
interface Refresh {
  entries: readonly Choice[]
  changes: Change[]
  readonly done: Promise<void>
}

/** A list that the author gave as it is. It is indexed at once, so its answers are never promises. */
export class GivenList implements Lists<unknown> {
  readonly #values: Iterable<Choice>
  readonly #indexing: Indexing
  #index: LiveIndex
  /** One index is built at a time, since each takes as much memory as the list's own. */
  #running: Refresh | undefined
  /** All the calls of `refresh` that come meanwhile share the next build. */
  #waiting: Refresh | undefined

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
    this.#running?.changes.push(change)
    this.#waiting?.changes.push(change)
  }

  async refresh(): Promise<void> {
    // An iterator, such as a generator's, has been used up. Reading it again would empty the list.
    if ('next' in this.#values) return
    const entries = takeList('choices()', this.#values)
    if (entries.length > MOST_REFRESHED_AT_ONCE) return this.#enqueue(entries)
    this.#index = atOnce(buildIndex(entries, this.#indexing))
    // What the earlier refreshes have read is out of date now.
    this.#running = undefined
    this.#waiting = undefined
  }

  #enqueue(entries: readonly Choice[]): Promise<void> {
    if (this.#waiting) return Object.assign(this.#waiting, { entries, changes: [] }).done
    const done = Promise.allSettled([this.#running?.done]).then(() => this.#build(refresh))
    const refresh: Refresh = { entries, changes: [], done }
    this.#waiting = refresh
    return done
  }

  async #build(refresh: Refresh): Promise<void> {
    if (this.#waiting !== refresh) return
    this.#waiting = undefined
    this.#running = refresh
    try {
      const index = await inSlices(buildIndex(refresh.entries, this.#indexing))
      if (this.#running !== refresh) return
      for (const change of refresh.changes) applyChange(index, change)
      this.#index = index
    } finally {
      if (this.#running === refresh) this.#running = undefined
    }
  }
}
