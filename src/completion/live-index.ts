import { MAX_COMPLETION_VALUES } from '../protocol/types.ts'
import { eachInSteps, type Work } from '../runtime/work.ts'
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
import { fold, withoutUnfinished } from './fold.ts'
import { exactRank, literalRanks, type Rank } from './literal/ranks.ts'
import { LARGE_LIST } from './loose/loose-index.ts'
import { looseStages } from './loose/ranks.ts'
import type { Indexing } from './match-modes.ts'
import { buildSegment, type Segment } from './segment.ts'
import { Segments } from './segments.ts'
import { type Hit, mergeHits } from './tally.ts'

const NEAREST_VALUES = 5
/** An argument may be a whole document, whose start shows well enough what it is near to. */
const NEAREST_CHARACTERS = 128

/** Checks and indexes a list. */
export function* buildIndex(list: Iterable<Choice>, indexing: Indexing): Work<LiveIndex> {
  const entries = takeList('choices()', list)
  yield* eachInSteps(entries.length, (index) => {
    entries[index] = checkedEntry(entries[index] as Choice, index)
  })
  return new LiveIndex(new Segments(yield* buildSegment(entries, indexing), indexing), indexing)
}

/** Answers keystrokes from a list that can change. */
export class LiveIndex {
  readonly segments: Segments
  readonly #indexing: Indexing

  constructor(segments: Segments, indexing: Indexing) {
    this.segments = segments
    this.#indexing = indexing
  }

  /** Roughly the memory that it holds. */
  get bytes(): number {
    return this.segments.row.reduce((sum, segment) => sum + segment.bytes, 0)
  }

  search(typed: string, filled: Filled | undefined): Matches {
    return this.#search(typed, filled, this.#indexing.match === 'fuzzy')
  }

  resolve(text: string, filled: Filled | undefined): Resolution {
    if (this.segments.row.some((segment) => segment.offers(text, filled))) return { value: text }
    this.#searchRanks([exactRank(fold(text))], filled)
    let { values } = this.#answer()
    if (values.length === 1 && values[0] !== undefined) return { value: valueIn(values[0]) }

    // Text that is near to nothing is shortened until it is, at the worst to nothing, which finds the first values.
    for (let length = Math.min(text.length, NEAREST_CHARACTERS); values.length === 0; length >>= 1) {
      values = this.#search(text.slice(0, length), filled, true).values
      if (length === 0) break
    }
    return { nearest: values.slice(0, NEAREST_VALUES) }
  }

  #search(typed: string, filled: Filled | undefined, isLoose: boolean): Matches {
    const needle = fold(typed)
    this.#searchRanks(literalRanks(needle, this.#indexing.match), filled)
    if (this.#total() === 0) {
      const finished = withoutUnfinished(typed)
      if (finished !== typed) return this.#search(finished, filled, isLoose)
    }
    if (isLoose && this.#total() < MAX_COMPLETION_VALUES) this.#searchLoosely(needle)
    return this.#answer()
  }

  #searchRanks(ranks: readonly Rank[], filled: Filled | undefined): void {
    for (const segment of this.segments.row) segment.search(ranks, filled)
  }

  #searchLoosely(needle: string): void {
    const { row } = this.segments
    const isLarge = row.reduce((sum, { size }) => sum + size, 0) > LARGE_LIST
    for (const { ranks, enough } of looseStages(needle)) {
      const best = Math.min(...ranks.map((rank) => rank.order(0)))
      const lastNeeded = isLarge ? bestHits(row)[enough - 1] : undefined
      if (this.#total() >= MAX_COMPLETION_VALUES || (lastNeeded && lastNeeded.order < best)) return
      for (const rank of ranks) for (const segment of row) segment.searchLoosely(rank)
    }
  }

  #total(): number {
    return this.segments.row.reduce((sum, segment) => sum + segment.total, 0)
  }

  #answer(): Matches {
    const hits = bestHits(this.segments.row)
    const total = this.#total()
    return { values: hits.map(({ entry }) => suggestionFor(entry)), total, hasMore: total > hits.length }
  }
}

/** Merges the segments' hits, which each has in order. Of two that tie, that of the earlier segment goes first. */
function bestHits(row: readonly Segment[]): readonly Hit[] {
  let best: readonly Hit[] = []
  for (const { hits } of row) best = mergeHits(best, hits)
  return best
}
