// biome-ignore-all lint/style/noNonNullAssertion: indexes are in range by construction, and these loops are hot
import { orderOfNearMatch, orderOfStarts } from '../order.ts'
import { isDigit, type Worded } from '../words.ts'
import { Alignment } from './alignment.ts'
import type { Placement } from './key-view.ts'
import { letterFeatures, type Need, type Sieve } from './sieve.ts'
import { initialFeature, pairFeature } from './signatures.ts'
import { type Term, termsOf } from './term.ts'

/** In characters, with one for each gap between words. */
const ONE_TYPO_FROM = 4
/** In letters. */
const TWO_TYPOS_FROM = 8
const LETTERS_PER_TYPO = 2
/** Nobody abbreviates or mistypes more than this, and the cost of a loose match grows with the text. */
const MAX_CHARACTERS = 200

/** A way for keys to match typed text that they do not have as it stands. */
export interface LooseRank {
  /** Rules out keys that cannot match. */
  sift(sieve: Sieve): void
  matches(worded: Worded, from: number, to: number): boolean
  /** Where the text lies in a key that matches, and how unlikely it is that this key is the one meant. */
  place(worded: Worded, from: number, to: number): Placement
  /** Where a key with a placement of this cost goes among all matches. */
  order(cost: number): number
}

/** The loose ranks for folded text, in stages. A stage is searched only while the answer is not full. */
export function looseStages(needle: string): LooseRank[][] {
  const terms = needle.length > MAX_CHARACTERS ? [] : termsOf(needle)
  if (terms.length === 0) return []
  const alignment = new Alignment(needle, terms)
  const codes = terms.flatMap((term) => term.codes)
  const letters = codes.filter((code) => !isDigit(code))
  // The longest term is the likeliest to rule a key out.
  const longestFirst = terms.toSorted((one, other) => other.codes.length - one.codes.length)
  return [
    [abbreviated(longestFirst, alignment, false)],
    [
      ...(codes.length + terms.length - 1 >= ONE_TYPO_FROM ? [mistyped(longestFirst, alignment, 1)] : []),
      abbreviated(longestFirst, alignment, true),
    ],
    letters.length >= TWO_TYPOS_FROM ? [mistyped(longestFirst, alignment, 2)] : [],
  ]
}

/** Every term, in any order, is made of starts of words, or else of letters that are `scattered`. */
function abbreviated(terms: readonly Term[], alignment: Alignment, scattered: boolean): LooseRank {
  const needsOf = (term: Term): Need[] => [
    ...letterFeatures(term).map(only),
    ...term.codes.flatMap((code, index): Need[] => {
      const before = term.codes[index - 1]
      if (before === undefined) return [only(initialFeature(code))]
      return scattered && !(isDigit(before) && isDigit(code)) ? [] : [[pairFeature(before, code), initialFeature(code)]]
    }),
  ]
  return {
    sift: (sieve) => sieve.require(terms.flatMap(needsOf)),
    matches: (worded, from, to) => terms.every((term) => term.abbreviates(worded, from, to, scattered)),
    place: (worded, from, to) => alignment.place(worded, from, to, false),
    order: (cost) => (scattered ? orderOfNearMatch(cost, 0) : orderOfStarts(cost)),
  }
}

/** The terms, in any order, stand in the key with so many typos between them. */
function mistyped(terms: readonly Term[], alignment: Alignment, typos: number): LooseRank {
  // With two to spend, a short word could become almost any other, and so could an id or a number.
  const mostIn = (term: Term): number =>
    typos === 1 ? 1 : term.hasDigit ? 0 : Math.floor(term.codes.length / LETTERS_PER_TYPO)
  const mustBeRight = terms.filter((term) => mostIn(term) === 0)
  const pairsOf = ({ codes }: Term): number[] => codes.slice(1).map((code, index) => pairFeature(codes[index]!, code))
  return {
    sift(sieve) {
      sieve.require(mustBeRight.flatMap(pairsOf).map(only))
      sieve.allowTypos(terms, typos)
    },
    matches({ text }, from, to) {
      let spare = typos
      for (const term of terms) {
        const needed = term.typosIn(text, from, to)
        spare -= needed
        if (spare < 0 || needed > mostIn(term)) return false
      }
      return true
    },
    place: (worded, from, to) => alignment.place(worded, from, to, true),
    order: (cost) => orderOfNearMatch(cost, typos),
  }
}

function only(feature: number): Need {
  return [feature, feature]
}
