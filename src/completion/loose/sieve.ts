import { addBit, type Bits, lowestBit } from '../bits.ts'
import { keyAt } from '../corpus.ts'
import type { Trie } from '../literal/trie.ts'
import { rarestPieces } from './pieces.ts'
import { EVERY_KEY, letterFeature, letterFeatures, pairFeature, type Signatures } from './signatures.ts'
import type { Term } from './term.ts'

/** Two features, at least one of which a key must have. They may be the same. */
export type Need = readonly [number, number]

/** A feature that nearly all keys have is not worth a test. */
const COMMON = 0.95
/** Beyond this many features or letters, testing another rules out too little. */
const MOST_TESTS = 24
/** Marking this many positions of a trie costs about as much as sifting one word of keys. */
const POSITIONS_PER_WORD = 2
/** A list this narrow is sifted sooner than pieces are chosen. */
const SMALL_WIDTH = 32
const BATCH_WORDS = 64

const batch = new Int32Array(32 * BATCH_WORDS)

/**
 * Narrows all keys down to those whose signatures allow a match. The keys that are left are kept as a list of the
 * 32-bit words that have any, so each test costs less than the one before.
 */
export class Sieve {
  readonly #signatures: Signatures
  readonly #anywhere: Trie | undefined
  readonly #allWords: Int32Array
  readonly #words: Int32Array
  readonly #keys: Int32Array
  #count = 0

  /** `anywhere` is the trie of all positions, if the list has one. */
  constructor(signatures: Signatures, anywhere: Trie | undefined) {
    this.#signatures = signatures
    this.#anywhere = anywhere
    this.#allWords = new Int32Array(signatures.width).map((_, word) => word)
    this.#words = new Int32Array(signatures.width)
    this.#keys = new Int32Array(signatures.width)
  }

  /** Starts afresh with every key. */
  startWithAll(): void {
    this.#count = this.#words.length
    this.#words.set(this.#allWords)
    this.#keys.fill(-1)
    this.#keys[this.#count - 1] = -1 >>> -this.#signatures.size
  }

  /** Starts afresh with the keys in which the terms' rarest pieces survive so many typos, if those are few. */
  startWithPieces(terms: readonly Term[], typos: number): void {
    const trie = this.#anywhere
    const { width } = this.#signatures
    const pieces = trie && width > SMALL_WIDTH ? rarestPieces(trie, terms, typos + 1) : undefined
    this.startWithAll()
    if (!trie || !pieces || pieces.size > POSITIONS_PER_WORD * width) return
    this.#keys.fill(0)
    for (const { node, positions } of pieces.nodes) {
      for (let at = node.from; at < node.to; at++) addBit(this.#keys, keyAt(trie.corpus, positions[at]!))
    }
    this.#dropEmptyWords()
  }

  /** The keys that are left, in order, a batch at a time. Each batch overwrites the one before. */
  *batches(): Generator<Int32Array> {
    for (let index = 0; index < this.#count; index += BATCH_WORDS) yield this.#batchFrom(index)
  }

  keepOnly(keys: Bits): void {
    for (let index = 0; index < this.#count; index++) this.#keys[index]! &= keys[this.#words[index]!]!
    this.#dropEmptyWords()
  }

  /** Keeps the keys that meet every need. */
  require(needs: readonly Need[]): void {
    const { sets, width, shares } = this.#signatures
    const words = this.#words
    const keys = this.#keys
    const shareOf = ([one, other]: Need): number => shares[one]! + (one === other ? 0 : shares[other]!)
    for (const [one, other] of rarest(needs, shareOf)) {
      const oneSet = one * width
      const otherSet = other * width
      let kept = 0
      for (let index = 0, count = this.#count; index < count; index++) {
        const word = words[index]!
        const left = keys[index]! & (sets[oneSet + word]! | sets[otherSet + word]!)
        words[kept] = word
        keys[kept] = left
        kept += isNonZero(left)
      }
      this.#count = kept
    }
  }

  /** Keeps the keys that may hold the terms with so many typos in all, which is one or two. */
  allowTypos(terms: readonly Term[], typos: number): void {
    const { sets, width, shares, head } = this.#signatures
    const words = this.#words
    const keys = this.#keys
    const startsOf = (features: number[]) => new Int32Array(features).map((feature) => feature * width)

    const features = terms.flatMap(({ codes }) => letterFeatures(codes.filter((code) => !isIn(head, code))))
    const letters = startsOf(rarest([...new Set(features)], (feature) => shares[feature]!))
    for (let index = 0, count = this.#count; index < count; index++) {
      keys[index] = lackingFew(sets, letters, words[index]!, keys[index]!, typos)
    }
    this.#dropEmptyWords()

    const byTerm = rarest(
      terms.map((term) => stepsOf(term, head)),
      (steps) => Math.min(...steps.map(([pair]) => shares[pair]!)),
    )
    const steps = startsOf(byTerm.flat().slice(0, MOST_TESTS).flat())
    for (let index = 0, count = this.#count; index < count; index++) {
      keys[index] = breakingSeldom(sets, steps, words[index]!, keys[index]!, typos)
    }
    this.#dropEmptyWords()
  }

  #batchFrom(from: number): Int32Array {
    let length = 0
    for (let index = from; index < Math.min(this.#count, from + BATCH_WORDS); index++) {
      const first = this.#words[index]! * 32
      for (let keys = this.#keys[index]!; keys !== 0; keys &= keys - 1) batch[length++] = first + lowestBit(keys)
    }
    return batch.subarray(0, length)
  }

  #dropEmptyWords(): void {
    const words = this.#words
    const keys = this.#keys
    let kept = 0
    for (let index = 0, count = this.#count; index < count; index++) {
      const left = keys[index]!
      words[kept] = words[index]!
      keys[kept] = left
      kept += isNonZero(left)
    }
    this.#count = kept
  }
}

/** Of 32 keys, those that lack at most `typos` of some features. `starts` has where each feature's set starts. */
function lackingFew(sets: Int32Array, starts: Int32Array, word: number, keys: number, typos: number): number {
  // By typos to spare.
  let spare2 = typos === 2 ? keys : 0
  let spare1 = keys
  let spare0 = keys
  for (let index = 0; index < starts.length && spare0 !== 0; index++) {
    const has = sets[starts[index]! + word]!
    spare0 = (spare0 & has) | spare1
    spare1 = (spare1 & has) | spare2
    spare2 &= has
  }
  return spare0
}

/** Of 32 keys, those that have each step's pair of letters, except where one of `typos` explains why not. */
function breakingSeldom(sets: Int32Array, starts: Int32Array, word: number, keys: number, typos: number): number {
  // By typos to spare. `joined`: the last letter is in place. `free`: a typo there lets any letter follow.
  let joined2 = typos === 2 ? keys : 0
  let joined1 = keys
  let free1 = 0
  let joined0 = keys
  let free0 = 0
  let before2 = 0
  let before1 = 0
  for (let index = 0; index < starts.length && (joined0 | free0) !== 0; index += 3) {
    const pair = sets[starts[index]! + word]!
    const letter = sets[starts[index + 1]! + word]!
    const swapped = sets[starts[index + 2]! + word]!
    const any1 = joined1 | free1
    joined0 = (joined0 & pair) | ((free0 | any1) & letter)
    free0 = any1 | (before1 & swapped)
    joined1 = (joined1 & pair) | ((free1 | joined2) & letter)
    free1 = joined2 | (before2 & swapped)
    before1 = any1
    before2 = joined2
    joined2 &= pair
  }
  return joined0 | free0
}

/** For each letter of a term, the features of its following the one before, of itself, and of those two swapped. */
function stepsOf({ codes }: Term, head: string): [pair: number, letter: number, swapped: number][] {
  return codes.map((code, index) => {
    const [before, letter] = [codes[index - 1], isIn(head, code) ? EVERY_KEY : letterFeature(code)]
    return before === undefined
      ? [letter, letter, letter]
      : [pairFeature(before, code), letter, pairFeature(code, before)]
  })
}

function isIn(head: string, code: number): boolean {
  return head.includes(String.fromCodePoint(code))
}

/** The items that are worth a test, those that rule out the most keys first. */
function rarest<Item>(items: readonly Item[], shareOf: (item: Item) => number): Item[] {
  return items
    .map((item) => ({ item, share: shareOf(item) }))
    .filter(({ share }) => share < COMMON)
    .sort((one, other) => one.share - other.share)
    .slice(0, MOST_TESTS)
    .map(({ item }) => item)
}

/** 1 or 0, with no branch for the processor to mispredict. */
function isNonZero(word: number): number {
  return (word | -word) >>> 31
}
