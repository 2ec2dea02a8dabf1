import { orderOfNearMatch, orderOfStarts } from '../order.ts'
import { isDigit, type Worded } from '../words.ts'
import { Alignment } from './alignment.ts'
import type { Placement } from './key-view.ts'
import type { Need, Sieve } from './sieve.ts'
import { initialFeature, isRepeat, letterFeatures, pairFeature } from './signatures.ts'
import { type Gaps, type Term, termsOf } from './term.ts'

/** In characters, with one for each gap between words. */
const ONE_TYPO_FROM = 4
/** In letters. */
const TWO_TYPOS_FROM = 8
const LETTERS_PER_TYPO = 2
/** Nobody abbreviates or mistypes more than this, and the cost of a loose match grows with the text. */
const MAX_CHARACTERS = 200
/** The suggestions that a person looks at before typing on. */
const FIRST_FEW = 5

/** A way for keys to match typed text that they do not have as it stands. */
export interface LooseRank {
  /** How many words and letters were typed. The cost of a search grows with them. */
  readonly terms: number
  readonly letters: number
  /** Prepares to search keys that all start with the text's first `headLength` characters. */
  prepare(worded: Worded, headLength: number): KeyTest
  /** A quick guess at `place`'s cost, on a scale of its own, for choosing the keys that are worth placing. */
  guess(worded: Worded, from: number, to: number): number
  /** Where the text lies in a key that matches, and how unlikely it is that this key is the one meant. */
  place(worded: Worded, from: number, to: number): Placement
  /** Where a key with a placement of this cost goes among all matches. */
  order(cost: number): number
}

export interface KeyTest {
  /** Leaves in the sieve the keys that may match. */
  sift(sieve: Sieve): void
  matches(from: number, to: number): boolean
}

/** Ranks that are searched together, and only while the answer is not full. */
export interface Stage {
  readonly ranks: readonly LooseRank[]
  /** In a large list, the stage is skipped if this many values have been found that would all stay ahead of it. */
  readonly enough: number
}

/** The loose ranks for folded text, best first. */
export function looseStages(needle: string): Stage[] {
  const terms = needle.length > MAX_CHARACTERS ? [] : termsOf(needle)
  if (terms.length === 0) return []
  const alignment = new Alignment(needle, terms)
  const codes = terms.flatMap((term) => term.codes)
  const oneTypo = codes.length + terms.length - 1 >= ONE_TYPO_FROM ? [mistyped(terms, alignment, 1)] : []

  const stages: Stage[] = []
  const add = (enough: number, ...ranks: LooseRank[]) => stages.push({ ranks, enough })
  if (terms.length > 1) add(FIRST_FEW, abbreviated(terms, alignment, 'none'))
  add(FIRST_FEW, abbreviated(terms, alignment, 'beforeWords'))
  add(FIRST_FEW, ...oneTypo, abbreviated(terms, alignment, 'anywhere'))
  if (codes.filter((code) => !isDigit(code)).length >= TWO_TYPOS_FROM) add(1, mistyped(terms, alignment, 2))
  return stages
}

/** Every term, in any order, begins at the start of a word and has its letters in order. */
function abbreviated(terms: readonly Term[], alignment: Alignment, gaps: Gaps): LooseRank {
  function needsOf({ codes, startsWord }: Term, inHead: number): Need[] {
    const joints = codes.flatMap((code, index): Need[] => {
      const before = codes[index - 1]
      if (before === undefined) return startsWord ? [only(initialFeature(code))] : []
      if (gaps === 'none') return [only(pairFeature(before, code))]
      return gaps === 'anywhere' && !(isDigit(before) && isDigit(code))
        ? []
        : [[pairFeature(before, code), initialFeature(code)]]
    })
    // Without scattering, the joints already ask for each letter once.
    const letters = letterFeatures(codes.slice(inHead)).filter((feature) => gaps === 'anywhere' || isRepeat(feature))
    return [...joints, ...letters.map(only)]
  }

  return {
    ...sizeOf(terms),
    prepare(worded, headLength) {
      const open = terms
        .map((term) => ({ term, inHead: term.lettersIn(worded, 0, headLength, gaps, 0) }))
        .filter(({ term, inHead }) => inHead < term.codes.length)
      return {
        sift(sieve) {
          sieve.startWithAll()
          sieve.require(open.flatMap(({ term, inHead }) => needsOf(term, inHead)))
        },
        matches(from, to) {
          for (let index = 0; index < open.length; index++) {
            const { term, inHead } = open[index]!
            if (term.lettersIn(worded, from + headLength, to, gaps, inHead) < term.codes.length)
              return failAt(open, index)
          }
          return true
        },
      }
    },
    guess: (worded, from, to) => alignment.guess(worded, from, to),
    place: (worded, from, to) => alignment.place(worded, from, to, false),
    order: (cost) => (gaps === 'anywhere' ? orderOfNearMatch(cost, 0) : orderOfStarts(cost)),
  }
}

/** The terms, in any order, stand in the key with so many typos between them. */
function mistyped(terms: readonly Term[], alignment: Alignment, typos: number): LooseRank {
  // With two to spend, a short word could become almost any other, and so could an id or a number.
  const mostIn = ({ codes, hasDigit }: Term): number =>
    typos === 1 ? 1 : hasDigit ? 0 : Math.floor(codes.length / LETTERS_PER_TYPO)
  const pairsOf = ({ codes }: Term): number[] => codes.slice(1).map((code, index) => pairFeature(codes[index]!, code))

  return {
    ...sizeOf(terms),
    prepare({ text }, headLength) {
      const open = terms
        .map((term) => ({
          term,
          most: mostIn(term),
          inHead: term.typosIn(text, 0, headLength),
          // A match that ends after the head starts no earlier, even if two astral characters were dropped from it.
          skipped: Math.max(0, headLength - term.text.length - 4),
        }))
        .filter(({ inHead }) => inHead > 0)
      return {
        sift(sieve) {
          const sought = open.map(({ term }) => term)
          sieve.startWithPieces(sought, typos)
          sieve.require(open.flatMap(({ term, most }) => (most === 0 ? pairsOf(term).map(only) : [])))
          sieve.allowTypos(sought, typos)
        },
        matches(from, to) {
          for (let index = 0, spare = typos; index < open.length; index++) {
            const { term, most, inHead, skipped } = open[index]!
            const needed = Math.min(inHead, term.typosIn(text, from + skipped, to))
            spare -= needed
            if (spare < 0 || needed > most) return failAt(open, index)
          }
          return true
        },
      }
    },
    guess: (worded, from, to) => alignment.guess(worded, from, to),
    place: (worded, from, to) => alignment.place(worded, from, to, true),
    order: (cost) => orderOfNearMatch(cost, typos),
  }
}

function sizeOf(terms: readonly Term[]): Pick<LooseRank, 'terms' | 'letters'> {
  return { terms: terms.length, letters: terms.reduce((sum, { codes }) => sum + codes.length, 0) }
}

/** Moves the term that a key has failed on to the front, since it may well rule out the next key too. */
function failAt<Item>(terms: Item[], index: number): false {
  const failed = terms[index]!
  terms[index] = terms[0]!
  terms[0] = failed
  return false
}

function only(feature: number): Need {
  return [feature, feature]
}
