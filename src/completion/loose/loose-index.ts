import type { Work } from '../../runtime/work.ts'
import type { Corpus } from '../corpus.ts'
import type { Trie } from '../literal/trie.ts'
import type { Tally } from '../tally.ts'
import { MAX_LENGTH } from './key-view.ts'
import type { KeyTest, LooseRank } from './ranks.ts'
import { Sieve } from './sieve.ts'
import { buildSignatures, type Signatures } from './signatures.ts'

/** A rank stops at this many matches. Text that matches more has yet to single anything out. */
const MAX_MATCHES = 5000
/** A list with more keys than this is searched with some bounds that a smaller one does not need. */
export const LARGE_LIST = 250_000
/** How many of the keys that pass the sieve a rank tests in a large list. It bounds a keystroke on any values. */
const MAX_TESTED = 20_000
/** The most characters that a rank reads, in a list of any size. A key that matches counts once for each typed word. */
const MAX_READ = 2_000_000
/** Of a rank's matches, only this many of the most promising are weighed against each other. */
const SHORTLIST = 128
/** Fewer are weighed where the typed letters times the keys' characters would come to more than this. */
const MAX_WEIGHED = 400_000
const SHORTEST_SHORTLIST = 10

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
    const keys = this.#shortlist(rank, this.#countMatches(test, rank.terms))
    this.#tally.keepBest(keys, (key) => rank.order(rank.place(corpus, offsets[key]!, offsets[key + 1]! - 1).cost))
  }

  #countMatches(test: KeyTest, terms: number): number[] {
    const matches: number[] = []
    let keysLeft = this.#corpus.entries.length > LARGE_LIST ? MAX_TESTED : Number.POSITIVE_INFINITY
    let charactersLeft = MAX_READ
    for (const keys of this.#sieve.batches()) {
      preload(this.#corpus, keys)
      charactersLeft = this.#test(test, terms, keys, matches, charactersLeft)
      keysLeft -= keys.length
      if (matches.length >= MAX_MATCHES || keysLeft <= 0 || charactersLeft <= 0) break
    }
    return matches
  }

  /** Adds the keys that match to `matches`, and gives how many of the characters that it may read are left. */
  #test(test: KeyTest, terms: number, keys: Int32Array, matches: number[], characters: number): number {
    const { offsets, head } = this.#corpus
    let left = characters
    for (let index = 0; index < keys.length && matches.length < MAX_MATCHES && left > 0; index++) {
      const key = keys[index]!
      const [from, to] = [offsets[key]!, offsets[key + 1]! - 1]
      const isMatch = test.matches(from, to)
      left -= (to - from - head.length) * (isMatch ? terms : 1)
      if (!isMatch || !this.#tally.wants(key)) continue
      this.#tally.count(key)
      matches.push(key)
    }
    return left
  }

  /** The most promising keys, still in the given order. */
  #shortlist(rank: LooseRank, keys: number[]): number[] {
    const corpus = this.#corpus
    const { offsets } = corpus
    const characters = keys.reduce((sum, key) => sum + Math.min(offsets[key + 1]! - offsets[key]!, MAX_LENGTH), 0)
    const affordable = Math.floor((MAX_WEIGHED * keys.length) / (characters * rank.letters))
    const length = Math.max(SHORTEST_SHORTLIST, Math.min(SHORTLIST, affordable || 0))
    if (keys.length <= length) return keys
    const guesses = new Int32Array(keys.map((key) => rank.guess(corpus, offsets[key]!, offsets[key + 1]! - 1)))
    const sorted = guesses.toSorted()
    const worst = sorted[length - 1]!
    let ties = length - sorted.indexOf(worst)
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
