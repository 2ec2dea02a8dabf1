import type { Choice } from '../entries.ts'
import { buildIndex, type LiveIndex } from '../live-index.ts'
import type { Indexing } from '../match-modes.ts'
import { atOnce } from '../work.ts'
import { applyChange, type Change, type Lists } from './lists.ts'

/** A list that the author gave as it is. It is indexed at once, so its answers are never promises. */
export class GivenList implements Lists<unknown> {
  readonly #values: Iterable<Choice>
  readonly #indexing: Indexing
  #index: LiveIndex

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
  }

  async refresh(): Promise<void> {
    // An iterator, such as a generator's, has been used up. Reading it again would empty the list.
    if (!('next' in this.#values)) this.#index = atOnce(buildIndex(this.#values, this.#indexing))
  }
}
