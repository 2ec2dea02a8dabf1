import { eachInSteps, type Work } from '../runtime/work.ts'
import type { Filled } from './conditions.ts'
import { buildCorpus, type Corpus, keysOfValue } from './corpus.ts'
import { type Choice, valueIn } from './entries.ts'
import { fold } from './fold.ts'
import { buildLiteralIndex, type LiteralIndex } from './literal/literal-index.ts'
import { exactRank, type Rank } from './literal/ranks.ts'
import { buildLooseIndex, type LooseIndex } from './loose/loose-index.ts'
import type { LooseRank } from './loose/ranks.ts'
import type { Indexing } from './match-modes.ts'
import { type Hit, Tally } from './tally.ts'

/** Indexes checked entries. */
export function* buildSegment(entries: readonly Choice[], { match, strict }: Indexing): Work<Segment> {
  const corpus = yield* buildCorpus(entries, match !== 'prefix' || strict)
  const tally = new Tally(corpus)
  const literal = yield* buildLiteralIndex(corpus, match, tally)
  const loose = match === 'fuzzy' || strict ? yield* buildLooseIndex(corpus, literal.anywhere, tally) : undefined
  return new Segment(corpus, tally, literal, loose)
}

/**
 * An indexed part of a list. Values can be removed from it, but not added. It holds the result of its latest search,
 * which is safe because a search is synchronous.
 */
export class Segment {
  /** Roughly the memory that it holds, its entries included. */
  readonly bytes: number
  readonly #corpus: Corpus
  readonly #tally: Tally
  readonly #literal: LiteralIndex
  readonly #loose: LooseIndex | undefined
  #removedKeys = 0

  constructor(corpus: Corpus, tally: Tally, literal: LiteralIndex, loose: LooseIndex | undefined) {
    this.#corpus = corpus
    this.#tally = tally
    this.#literal = literal
    this.#loose = loose
    this.bytes = corpus.entryBytes + 2.5 * corpus.text.length + 24 * this.size + literal.bytes + (loose?.bytes ?? 0)
  }

  /** How many keys are left. */
  get size(): number {
    return this.#corpus.entries.length - this.#removedKeys
  }

  get isMostlyRemoved(): boolean {
    return this.#removedKeys > this.size
  }

  get hits(): Hit[] {
    return this.#tally.hits
  }

  get total(): number {
    return this.#tally.total
  }

  /** Starts a search. */
  search(ranks: readonly Rank[], filled: Filled | undefined): void {
    this.#tally.start(filled && this.#corpus.narrow(filled))
    this.#literal.search(ranks)
  }

  /** Goes on with a search that has found less than a full answer. */
  searchLoosely(rank: LooseRank): void {
    this.#loose?.search(rank)
  }

  /** Whether exactly this value is on offer. */
  offers(value: string, filled: Filled | undefined): boolean {
    this.#tally.start(filled && this.#corpus.narrow(filled))
    return this.#keysOf(value).some((key) => this.#tally.wants(key))
  }

  entriesOf(value: string): Choice[] {
    return [...new Set(this.#keysOf(value).map((key) => this.#corpus.entries[key]!))]
  }

  /** Removes a value, and tells whether it was here. */
  remove(value: string): boolean {
    const keys = this.#keysOf(value)
    if (keys.length === 0) return false
    for (const key of keys) this.#tally.remove(key)
    this.#literal.discount(keys)
    this.#removedKeys += keys.length
    return true
  }

  /** Appends the entries that are left, in the given order. */
  copyEntriesTo(list: Choice[]): Work<void> {
    const { entries, titledValuesFrom } = this.#corpus
    return eachInSteps(titledValuesFrom, (key) => {
      if (!this.#tally.isRemoved(key) && (key === 0 || entries[key] !== entries[key - 1])) list.push(entries[key]!)
    })
  }

  #keysOf(value: string): number[] {
    let found = -1
    this.#literal.visitKeys(exactRank(fold(value)), (key) => {
      if (found < 0 && valueIn(this.#corpus.entries[key]!) === value) found = key
    })
    return found < 0 || this.#tally.isRemoved(found) ? [] : keysOfValue(this.#corpus, found)
  }
}
