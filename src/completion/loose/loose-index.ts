import type { Corpus } from '../corpus.ts'
import type { Trie } from '../literal/trie.ts'
import type { Tally } from '../tally.ts'
import type { Work } from '../work.ts'
import type { KeyTest, LooseRank } from './ranks.ts'
import { Sieve } from './sieve.ts'
import { buildSignatures, type Signatures } from './signatures.ts'

/** A rank stops at this many matches. Text that matches more has yet to single anything out. */
const MAX_MATCHES = 5000
/** A rank reads no more than this share of a large list, which bounds a keystroke whatever the values look like. */
const READ_SHARE = 1 / 40
const ALWAYS_READ_CHARACTERS = 750_000
/** Of a rank's matches, only this many of the shortest are weighed against each other. */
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
    const keys = this.#shortest(this.#countMatches(test))
    this.#tally.keepBest(keys, (key) => rank.order(rank.place(corpus, offsets[key]!, offsets[key + 1]! - 1).cost))
  }

  #countMatches(test: KeyTest): number[] {
    const matches: number[] = []
    const { text, head, entries } = this.#corpus
    let allowance = Math.max(ALWAYS_READ_CHARACTERS, (text.length - head.length * entries.length) * READ_SHARE)
    for (const keys of this.#sieve.batches()) {
      allowance -= preload(this.#corpus, keys)
      this.#test(test, keys, matches)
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

  /** The shortlist of some keys, still in the given order. */
  #shortest(keys: number[]): number[] {
    if (keys.length <= SHORTLIST) return keys
    const { offsets } = this.#corpus
    const lengths = new Int32Array(keys.map((key) => offsets[key + 1]! - offsets[key]!))
    const sorted = lengths.toSorted()
    const longest = sorted[SHORTLIST - 1]!
    let ties = SHORTLIST - sorted.indexOf(longest)
    return keys.filter((_, index) => lengths[index]! < longest || (lengths[index] === longest && ties-- > 0))
  }
}

/**
 * Gives the length of some keys after the head, and touches their text on the way. A loop with no branches lets the
 * processor wait for many cache misses at once, where the tests would wait for each in turn.
 */
function preload({ text, head, offsets, wordStarts }: Corpus, keys: Int32Array): number {
  let characters = 0
  for (let index = 0; index < keys.length; index++) {
    const from = offsets[keys[index]!]! + head.length
    touched[0] = text.charCodeAt(from) ^ wordStarts[from >>> 5]!
    characters += offsets[keys[index]! + 1]! - from
  }
  return characters
}
