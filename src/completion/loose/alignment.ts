// Lays typed text over a key in the way that a person most likely meant it, and says how unlikely that still is.
import { nameStart, type Worded } from '../words.ts'
import { placeAbbreviated } from './abbreviation.ts'
import { KeyView, type Placement } from './key-view.ts'
import { CHEAPEST_TYPO, placeMistyped } from './misspelling.ts'
import { type Term, termsOf } from './term.ts'

/** For each typed word that stands in the key before the one typed ahead of it. */
const OUT_OF_ORDER = 0.5
/** For a term that has no place at all. */
const UNPLACED = 50
/** A longer key is a path or a sentence, which nobody types whole. */
const SHORT_KEY = 40
// What `guess` counts for a letter of a file's name and for a typed one, where a letter of a folder counts 1.
const NAME_LETTER_WEIGHT = 4
const TYPED_LETTER_WEIGHT = 16

/** Every alignment is synchronous, so they all share this. */
const view = new KeyView()

export class Alignment {
  readonly #needle: string
  readonly #terms: readonly Term[]
  /** A long term has fewer places to go, so it chooses first. */
  readonly #longestFirst: readonly number[]
  /** How many of the terms were typed before a slash. */
  readonly #folders: number

  constructor(needle: string, terms: readonly Term[]) {
    this.#needle = needle
    this.#terms = terms
    this.#folders = termsOf(needle.slice(0, nameStart(needle, 0, needle.length))).length
    this.#longestFirst = [...terms.keys()].sort((one, other) => terms[other]!.codes.length - terms[one]!.codes.length)
  }

  /** A whole number that is lower for a key that is short, and whose name is short and starts as a term does. */
  guess({ text }: Worded, from: number, to: number): number {
    const name = nameStart(text, from, to)
    let typed = 0
    for (const term of this.#terms) {
      let same = 0
      while (same < term.text.length && term.text.charCodeAt(same) === text.charCodeAt(name + same)) same++
      typed = Math.max(typed, same)
    }
    return name - from + NAME_LETTER_WEIGHT * (to - name) - TYPED_LETTER_WEIGHT * typed
  }

  /** The best placement of the whole text. Its positions count from `from`. */
  place(worded: Worded, from: number, to: number, withTypos: boolean): Placement {
    view.load(worded, from, to)
    // A typo may have moved, added or dropped a space, which only the text as a whole shows.
    const whole =
      withTypos && this.#terms.length > 1 && view.length <= SHORT_KEY ? placeMistyped(view, this.#needle) : undefined
    if (whole) {
      view.cover(whole.positions)
      whole.cost += view.costOfRest()
      view.uncover()
    }
    const apart = this.#placeTerms(withTypos)
    return whole && whole.cost < apart.cost ? whole : apart
  }

  #placeTerms(withTypos: boolean): Placement {
    const starts: number[] = []
    const positions: number[] = []
    let cost = 0
    for (const index of this.#longestFirst) {
      const { text } = this.#terms[index]!
      view.seekFolder(index < this.#folders)
      const abbreviated = placeAbbreviated(view, text)
      const mayBeMistyped = withTypos && !(abbreviated && abbreviated.cost <= CHEAPEST_TYPO)
      const mistyped = mayBeMistyped ? placeMistyped(view, text) : undefined
      const best = mistyped && !(abbreviated && abbreviated.cost < mistyped.cost) ? mistyped : abbreviated
      cost += best?.cost ?? UNPLACED
      starts[index] = best?.positions[0] ?? 0
      if (!best) continue
      view.cover(best.positions)
      positions.push(...best.positions)
    }
    for (let index = 1; index < starts.length; index++) if (starts[index]! < starts[index - 1]!) cost += OUT_OF_ORDER
    return { cost: cost + view.costOfRest(), positions }
  }
}
