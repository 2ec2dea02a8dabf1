import { hasBit } from '../bits.ts'
import { isSeparator, nameStart, type Worded } from '../words.ts'

/** A match that lies further into a key than this is found, but not weighed or marked. */
export const MAX_LENGTH = 320

// What a match costs for where it begins. The unit is one jump to the start of the next word.
const AT_LATER_WORD = 0.5
const INSIDE_WORD = 4
const IN_FOLDER = 1
/** For a word that was typed before a slash, and so is meant to be a folder. */
const IN_NAME = 2
// What it costs for where it ends, and for what it leaves out.
const UNFINISHED_WORD = 0.5
const TAKEN_LETTER = 3
const UNTYPED_WORD = 0.3
const UNTYPED_LETTER = 0.03
const UNTYPED_FOLDER_LETTER = 0.01
const UNTYPED_NAME = 3

/** Where some typed text lies in a key, and how unlikely it is that it was meant so. */
export interface Placement {
  cost: number
  readonly positions: readonly number[]
}

/** One key at a time, unpacked for aligning, with the letters that typed words have been given so far. */
export class KeyView {
  readonly codes = new Uint16Array(MAX_LENGTH + 1)
  readonly startsWord = new Uint8Array(MAX_LENGTH + 1)
  /** By position: what it costs to match a letter there, which is nothing unless another typed word has it. */
  readonly taken = new Uint8Array(MAX_LENGTH + 1)
  #length = 0
  #nameStart = 0
  #seeksFolder = false

  get length(): number {
    return this.#length
  }

  load({ text, wordStarts }: Worded, from: number, to: number): void {
    const length = Math.min(to - from, MAX_LENGTH)
    for (let at = 0; at < length; at++) {
      this.codes[at] = text.charCodeAt(from + at)
      this.startsWord[at] = hasBit(wordStarts, from + at) ? 1 : 0
    }
    this.startsWord[length] = 1
    this.#length = length
    this.#nameStart = nameStart(text, from, from + length) - from
    this.#seeksFolder = false
    this.uncover()
  }

  /** Says whether the next word to be placed was typed as a folder. */
  seekFolder(isFolder: boolean): void {
    this.#seeksFolder = isFolder
  }

  costToBeginAt(position: number): number {
    const isInFolder = position < this.#nameStart
    const part = isInFolder === this.#seeksFolder ? 0 : isInFolder ? IN_FOLDER : IN_NAME
    if (position === 0 || position === this.#nameStart) return part
    return part + (this.startsWord[position] ? AT_LATER_WORD : INSIDE_WORD)
  }

  costToEndAt(end: number): number {
    return this.startsWord[end] || isSeparator(this.codes[end]!) ? 0 : UNFINISHED_WORD
  }

  cover(positions: readonly number[]): void {
    for (const position of positions) this.taken[position] = TAKEN_LETTER
  }

  uncover(): void {
    this.taken.fill(0, 0, this.#length)
  }

  /** What the letters that nothing covers cost. Those of a file's name count for more than those of its folders. */
  costOfRest(): number {
    let cost = 0
    let isNameTyped = false
    for (let at = 0; at < this.#length; at++) {
      if (this.taken[at]) isNameTyped ||= at >= this.#nameStart
      else if (at < this.#nameStart) cost += UNTYPED_FOLDER_LETTER
      else cost += this.startsWord[at] ? UNTYPED_WORD : UNTYPED_LETTER
    }
    return isNameTyped ? cost : cost + UNTYPED_NAME
  }
}
