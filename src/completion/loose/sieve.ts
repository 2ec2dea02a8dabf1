// biome-ignore-all lint/style/noNonNullAssertion: indexes are in range by construction, and these loops are hot
import { lowestBit } from '../bits.ts'
import { letterFeature, pairFeature, type Signatures } from './signatures.ts'
import type { Term } from './term.ts'

/** Two features, at least one of which a key must have. They may be the same. */
export type Need = readonly [number, number]

/** A feature that nearly all keys have is not worth a test. */
const COMMON = 0.95
/** Beyond this many features or letters, testing another rules out too little. */
const MOST_TESTS = 24

/** The features of having each of a term's letters as often as the term does. */
export function letterFeatures({ codes }: Term): number[] {
  return codes.map((code, index) => letterFeature(code, codes.slice(0, index + 1).filter((c) => c === code).length))
}

/**
 * Narrows all keys down to those whose signatures allow a match. The keys that are left are kept as a list of the
 * 32-bit words that have any, so each test costs less than the one before.
 */
export class Sieve {
  readonly #signatures: Signatures
  readonly #words: Int32Array
  readonly #keys: Int32Array
  #count = 0

  constructor(signatures: Signatures) {
    this.#signatures = signatures
    this.#words = new Int32Array(signatures.width)
    this.#keys = new Int32Array(signatures.width)
  }

  /** Lets every key in, and some numbers beyond the last key. */
  reset(): void {
    this.#count = this.#words.length
    this.#keys.fill(-1)
    for (let word = 0; word < this.#count; word++) this.#words[word] = word
  }

  /** Calls `visit` with each key that is left, in order, for as long as it returns true. */
  visit(visit: (key: number) => boolean): void {
    for (let index = 0; index < this.#count; index++) {
      for (let keys = this.#keys[index]!; keys !== 0; keys &= keys - 1) {
        if (!visit(this.#words[index]! * 32 + lowestBit(keys))) return
      }
    }
  }

  /** Keeps the keys that meet every need. */
  require(needs: readonly Need[]): void {
    const { sets, width, shares } = this.#signatures
    const words = this.#words
    const keys = this.#keys
    const shareOf = ([one, other]: Need): number => shares[one]! + (one === other ? 0 : shares[other]!)
    for (const [one, other] of rarest(needs, shareOf)) {
      const [oneSet, otherSet] = [one * width, other * width]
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
    this.#allowMissing([...new Set(terms.flatMap(letterFeatures))], typos)
    this.#allowBreaks(terms, typos)
  }

  /** Each typo accounts for at most one letter that the key lacks. */
  #allowMissing(features: readonly number[], typos: number): void {
    const { sets, width, shares } = this.#signatures
    const starts = Int32Array.from(
      rarest(features, (feature) => shares[feature]!),
      (feature) => feature * width,
    )
    if (starts.length <= typos) return
    this.#keep((word, keys) => {
      let none = typos === 2 ? keys : 0
      let one = keys
      let two = keys
      for (let index = 0; index < starts.length && two !== 0; index++) {
        const has = sets[starts[index]! + word]!
        two = (two & has) | one
        one = (one & has) | none
        none &= has
      }
      return two
    })
  }

  /** Between typos, each typed letter must follow the one before it somewhere in the key. */
  #allowBreaks(terms: readonly Term[], typos: number): void {
    const { sets, width, shares } = this.#signatures
    const rarestShare = (term: Term): number => Math.min(...stepsOf(term).map(([pair]) => shares[pair]!))
    const steps = rarest(terms, rarestShare).flatMap(stepsOf).slice(0, MOST_TESTS)
    const starts = Int32Array.from(steps.flat(), (feature) => feature * width)
    this.#keep((word, keys) => {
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
    })
  }

  #keep(narrow: (word: number, keys: number) => number): void {
    let kept = 0
    for (let index = 0; index < this.#count; index++) {
      const word = this.#words[index]!
      const left = narrow(word, this.#keys[index]!)
      this.#words[kept] = word
      this.#keys[kept] = left
      kept += isNonZero(left)
    }
    this.#count = kept
  }
}

/** For each letter of a term, the features of its following the one before, of itself, and of those two swapped. */
function stepsOf({ codes }: Term): [pair: number, letter: number, swapped: number][] {
  return codes.map((code, index) => {
    const [before, letter] = [codes[index - 1], letterFeature(code)]
    return before === undefined
      ? [letter, letter, letter]
      : [pairFeature(before, code), letter, pairFeature(code, before)]
  })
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
