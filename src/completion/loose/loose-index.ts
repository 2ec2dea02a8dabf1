import type { Corpus } from '../corpus.ts'
import type { Trie } from '../literal/trie.ts'
import type { Tally } from '../tally.ts'
import type { Work } from '../work.ts'
import type { KeyTest, LooseRank } from './ranks.ts'
import { Sieve } from './sieve.ts'
import { buildSignatures, type Signatures } from './signatures.ts'

/** A rank stops at this many matches. Text that matches more has yet to single anything out. */
const MAX_MATCHES = 5000
/** A list with more keys than this is searched with some bounds that a smaller one does not need. */
export const LARGE_LIST = 250_000
/** How many of the keys that pass the sieve a rank tests in a large list. It bounds a keystroke on any values. */
const MAX_TESTED = 20_000
/** Of a rank's matches, only this many of the most promising are weighed against each other. */
const SHORTLIST = 128

/** Written to, so that the compiler keeps the reads in `preload`. */
const touched = new Int32Array(1)

export function* buildLooseIndex(corpus: Corpus, anywhere: Trie | undefined, tally: Tally): Work<LooseIndex> {
  return new LooseIndex(corpus, yield* buildSignatures(corpus), anywhere, tally)
}

/** Finds loose matches in three steps, each dearer and on fewer keys: it sifts them, tests them and weighs them. */
export class LooseIndex {
  readonly bytes: number
  readonly #corpus: Corpus
  readonly #sieve: Sieve
  readonly #tally: Tally

  constructor(corpus: Corpus, signatures: Signatures, anywhere: Trie | undefined, tally: Tally) {
    this.bytes = signatures.sets.byteLength + signatures.shares.byteLength
    this.#corpus = corpus
    this.#sieve = new Sieve(signatures, anywhere)
    this.#tally = tally
  }

  search(rank: LooseRank): void {
    const corpus = this.#corpus
    const { offsets } = corpus
    const test = rank.prepare(corpus, corpus.head.length)
    test.sift(this.#sieve)
    if (this.#tally.offered) this.#sieve.keepOnly(this.#tally.offered)
    const keys = this.#shortlist(rank, this.#countMatches(test))
    this.#tally.keepBest(keys, (key) => rank.order(rank.place(corpus, offsets[key]!, offsets[key + 1]! - 1).cost))
  }

  #countMatches(test: KeyTest): number[] {
    const matches: number[] = []
    let allowance = this.#corpus.entries.length > LARGE_LIST ? MAX_TESTED : Number.POSITIVE_INFINITY
    for (const keys of this.#sieve.batches()) {
      preload(this.#corpus, keys)
      this.#test(test, keys, matches)
      allowance -= keys.length
      if (matches.length >= MAX_MATCHES || allowance <= 0) break
    }
    return matches
  }

  #test(test: KeyTest, keys: Int32Array, matches: number[]): void {
    const { offsets } = this.#corpus
    for (let index = 0; index < keys.length && matches.length < MAX_MATCHES; index++) {
      const key = keys[index]!
      if (!test.matches(offsets[key]!, offsets[key + 1]! - 1) || !this.#tally.wants(key)) continue
      this.#tally.count(key)
      matches.push(key)
    }
  }

  /** The most promising keys, still in the given order. */
  #shortlist(rank: LooseRank, keys: number[]): number[] {
    if (keys.length <= SHORTLIST) return keys
    const corpus = this.#corpus
    const { offsets } = corpus
    const guesses = new Int32Array(keys.map((key) => rank.guess(corpus, offsets[key]!, offsets[key + 1]! - 1)))
    const sorted = guesses.toSorted()
    const worst = sorted[SHORTLIST - 1]!
    let ties = SHORTLIST - sorted.indexOf(worst)
    return keys.filter((_, index) => guesses[index]! < worst || (guesses[index] === worst && ties-- > 0))
  }
}

/**
 * Touches the text of some keys. A loop with no branches lets the processor wait for many cache misses at once, where
 * the tests would wait for each in turn.
 */
function preload({ text, head, offsets, wordStarts }: Corpus, keys: Int32Array): void {
  for (let index = 0; index < keys.length; index++) {
    const from = offsets[keys[index]!]! + head.length
    touched[0] = text.charCodeAt(from) ^ wordStarts[from >>> 5]!
  }
}
