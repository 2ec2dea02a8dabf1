import { END_CODE, isSeparator, SPACE_CODE } from '../words.ts'

export const NO_MATCH = -1

/**
 * Folded text to find as it stands, read one character at a time. The state of a reading is the number of the
 * pattern's characters matched so far.
 */
export class Pattern {
  readonly text: string
  readonly #hasGaps: boolean
  readonly #openRun: number

  /**
   * With `hasGaps`, a space before a word matches any run of separators. `openRun` is the length of a run of one
   * character at the start of the text that may match a longer one.
   */
  constructor(text: string, hasGaps = false, openRun = 0) {
    this.text = text
    this.#hasGaps = hasGaps
    this.#openRun = openRun
  }

  /** Whether only the pattern's own next character can follow. */
  isRigid(state: number): boolean {
    return !(this.#isGap(state) || this.#isGap(state - 1) || (state > 0 && state === this.#openRun))
  }

  /** The state after reading one more character. */
  step(state: number, code: number): number {
    if (code === this.text.charCodeAt(state)) return state + 1
    if (this.#hasGaps && isSeparator(code)) {
      if (this.#isGap(state)) return state + 1
      if (this.#isGap(state - 1)) return state
    }
    return state > 0 && state === this.#openRun && code === this.text.charCodeAt(0) ? state : NO_MATCH
  }

  /** The state after reading on from `position`, until the pattern is complete or fails, or the text ends. */
  read(text: string, position: number, from: number): number {
    let state = from
    for (let at = position; at < text.length && state !== NO_MATCH && state < this.text.length; at++) {
      state = this.step(state, text.charCodeAt(at))
    }
    return state
  }

  #isGap(index: number): boolean {
    if (!this.#hasGaps || index < 0 || this.text.charCodeAt(index) !== SPACE_CODE) return false
    const next = this.text.charCodeAt(index + 1)
    return next !== END_CODE && !isSeparator(next)
  }
}
