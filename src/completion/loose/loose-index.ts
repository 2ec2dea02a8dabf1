// biome-ignore-all lint/style/noNonNullAssertion: indexes are in range by construction, and these loops are hot
import type { Corpus } from '../corpus.ts'
import type { Tally } from '../tally.ts'
import type { Work } from '../work.ts'
import type { LooseRank } from './ranks.ts'
import { Sieve } from './sieve.ts'
import { buildSignatures, type Signatures } from './signatures.ts'

/** A rank stops at this many matches. Text that matches more has yet to single anything out. */
const MAX_MATCHES = 5000
/** A rank reads no more than this share of a large list, which bounds a keystroke whatever the values look like. */
const READ_SHARE = 1 / 16
const ALWAYS_READ_CHARACTERS = 1_500_000
/** Of a rank's matches, only this many of the shortest are weighed against each other. */
const SHORTLIST = 200

export function* buildLooseIndex(corpus: Corpus, tally: Tally): Work<LooseIndex> {
  return new LooseIndex(corpus, yield* buildSignatures(corpus), tally)
}

/** Finds loose matches in three steps, each dearer and on fewer keys: it sifts them, tests them and weighs them. */
export class LooseIndex {
  readonly bytes: number
  readonly #corpus: Corpus
  readonly #sieve: Sieve
  readonly #tally: Tally

  constructor(corpus: Corpus, signatures: Signatures, tally: Tally) {
    this.bytes = signatures.sets.byteLength + signatures.shares.byteLength
    this.#corpus = corpus
    this.#sieve = new Sieve(signatures)
    this.#tally = tally
  }

  search(rank: LooseRank): void {
    const corpus = this.#corpus
    const { offsets } = corpus
    this.#sieve.reset()
    rank.sift(this.#sieve)
    const keys = this.#shortest(this.#countMatches(rank))
    this.#tally.keepBest(keys, (key) => rank.order(rank.place(corpus, offsets[key]!, offsets[key + 1]! - 1).cost))
  }

  #countMatches(rank: LooseRank): number[] {
    const corpus = this.#corpus
    const tally = this.#tally
    const { offsets, entries, text } = corpus
    const matches: number[] = []
    let unread = Math.max(ALWAYS_READ_CHARACTERS, text.length * READ_SHARE)
    this.#sieve.visit((key) => {
      if (key >= entries.length) return false
      if (!tally.wants(key)) return true
      const from = offsets[key]!
      const to = offsets[key + 1]! - 1
      if (rank.matches(corpus, from, to)) {
        tally.count(key)
        matches.push(key)
      }
      unread -= to - from
      return matches.length < MAX_MATCHES && unread > 0
    })
    return matches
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
