import { hasBit } from '../bits.ts'
import { codePointAt, isDigit, isSeparator, type Worded } from '../words.ts'

/** A term's characters are the bits of one small integer. A longer word is cut into several terms. */
const MAX_LETTERS = 30

/** Where a key may have other letters between those of a term. */
export type Gaps = 'none' | 'beforeWords' | 'anywhere'

/** The words of folded text. */
export function termsOf(needle: string): Term[] {
  const words: number[][] = [[]]
  for (const character of needle) {
    const code = character.codePointAt(0)!
    if (isSeparator(code)) words.push([])
    else words.at(-1)!.push(code)
  }
  return words.flatMap((codes) =>
    Array.from(
      { length: Math.ceil(codes.length / MAX_LETTERS) },
      (_, part) => new Term(codes.slice(part * MAX_LETTERS, (part + 1) * MAX_LETTERS), part === 0),
    ),
  )
}

/**
 * One typed word, and the ways in which a key can hold it. Each test reads the key once and follows every possible
 * match at the same time: bit `n` of a state is set while the term's first `n + 1` characters have been matched.
 */
export class Term {
  /** Its code points. */
  readonly codes: readonly number[]
  readonly text: string
  readonly hasDigit: boolean
  /** False for the later parts of a word that was cut. */
  readonly startsWord: boolean
  /** By character: where the term has it. */
  readonly #asciiMasks = new Int32Array(128)
  readonly #otherMasks = new Map<number, number>()
  readonly #lastBit: number
  /** The digits that follow a digit. They are never scattered. */
  readonly #insideNumber: number

  constructor(codes: readonly number[], startsWord: boolean) {
    this.startsWord = startsWord
    this.codes = codes
    this.text = String.fromCodePoint(...codes)
    this.#lastBit = 1 << (codes.length - 1)
    let digits = 0
    for (const [index, code] of codes.entries()) {
      if (code < 128) this.#asciiMasks[code]! |= 1 << index
      else this.#otherMasks.set(code, this.#maskOf(code) | (1 << index))
      if (isDigit(code)) digits |= 1 << index
    }
    this.hasDigit = digits !== 0
    this.#insideNumber = digits & (digits << 1)
  }

  /**
   * How many of the term's letters the text has in order, the first at the start of a word. The first `known` of them
   * have been found before `from`.
   */
  lettersIn({ text, wordStarts }: Worded, from: number, to: number, gaps: Gaps, known: number): number {
    const mayStartWord = gaps === 'none' ? 0 : -1
    const mayBeScattered = gaps === 'anywhere' ? ~this.#insideNumber : 0
    const mayBeginInside = this.startsWord ? 0 : 1
    let justMatched = 0
    let everMatched = (1 << known) - 1
    for (let at = from; at < to && everMatched < this.#lastBit; at++) {
      const code = codePointAt(text, at)
      const next = everMatched << 1
      const entered = hasBit(wordStarts, at) ? (next & mayStartWord) | 1 : (next & mayBeScattered) | mayBeginInside
      justMatched = ((justMatched << 1) | entered) & this.#maskOf(code)
      everMatched |= justMatched
      if (code > 0xffff) at++
    }
    return 32 - Math.clz32(everMatched)
  }

  /**
   * The fewest typos with which the term stands somewhere in the key, or 3 for more than two. A typo is a character
   * added, dropped, changed, or swapped with its neighbour. This is the bitap algorithm.
   */
  typosIn(text: string, from: number, to: number): number {
    // The states with no typo, up to one and up to two; and what the first two were a character earlier.
    let none = 0
    let one = 0b1
    let two = 0b11
    let noneBefore = 0
    let oneBefore = 0
    let maskBefore = 0
    let everOne = one
    let everTwo = two
    for (let at = from; at < to; at++) {
      const code = codePointAt(text, at)
      const mask = this.#maskOf(code)
      const swapped = (mask << 1) & maskBefore
      const nextNone = ((none << 1) | 1) & mask
      if (nextNone & this.#lastBit) return 0
      const nextOne = ((one << 1) & mask) | afterTypo(none, nextNone, noneBefore, swapped)
      two = ((two << 1) & mask) | afterTypo(one, nextOne, oneBefore, swapped)
      noneBefore = none
      oneBefore = one
      maskBefore = mask
      none = nextNone
      one = nextOne
      everOne |= one
      everTwo |= two
      if (code > 0xffff) at++
    }
    return everOne & this.#lastBit ? 1 : everTwo & this.#lastBit ? 2 : 3
  }

  #maskOf(code: number): number {
    return code < 128 ? this.#asciiMasks[code]! : (this.#otherMasks.get(code) ?? 0)
  }
}

/** What one more typo reaches: a character of the key dropped or changed, one added to it, or two swapped. */
function afterTypo(state: number, next: number, before: number, swapped: number): number {
  return state | ((state | next) << 1) | 1 | (((before << 2) | 0b10) & swapped)
}
