// Finds the catalog's words that a word of a query may stand for.
import { stem as stemOf } from 'porter2'

// What each kind of likeness is worth, where the same English stem is worth 1.
const SAME_START = 0.7
const ONE_TYPO = 0.35
const PART = 0.3
const TWO_TYPOS = 0.2

const NOT_ASCII = /[^ -~]/

interface Word {
  readonly text: string
  readonly stem: string
}

export class Vocabulary {
  readonly #words: Word[] = []
  readonly #stems = new Set<string>()
  // These two rule out nearly every word before its text is looked at.
  readonly #letters: number[] = []
  readonly #starts: number[] = []

  /** Takes a word of the catalog that it does not have yet. */
  add(text: string, stem: string): void {
    this.#words.push({ text, stem })
    this.#stems.add(stem)
    this.#letters.push(lettersOf(text))
    this.#starts.push(startOf(text))
  }

  /** The stems that `text` may stand for, each with its worth, from 0 to 1. The first is its own. */
  readingsOf(text: string): Map<string, number> {
    const typed = { text, stem: stemOf(text) }
    const readings = new Map([[typed.stem, 1]])
    if (text.length < 3) return readings

    // A word that the catalog has is taken to be spelt right.
    const typos = this.#stems.has(typed.stem) ? 0 : typosAllowedIn(text)
    const stemLetters = lettersOf(typed.stem)
    const letters = lettersOf(text)
    const start = startOf(text)
    for (let at = 0; at < this.#letters.length; at++) {
      const lacking = stemLetters & ~(this.#letters[at] as number)
      const surplus = (this.#letters[at] as number) & ~letters
      const mayBeTypo = typos > 0 && hasAtMost(lacking, typos) && hasAtMost(surplus, typos + 1)
      if (lacking !== 0 && surplus !== 0 && this.#starts[at] !== start && !mayBeTypo) continue
      const word = this.#words[at] as Word
      const worth = Math.max(overlap(typed, word), mayBeTypo ? asTypo(typed, word, typos) : 0)
      if (worth > (readings.get(word.stem) ?? 0)) readings.set(word.stem, worth)
    }
    return readings
  }
}

function overlap(typed: Word, word: Word): number {
  const shortest = NOT_ASCII.test(typed.text) ? 3 : 4
  const shared = sharedStart(typed.text, word.text)
  // Another form of the same word, in any language (`Rechnungen`, `файлы`), or a word cut short (`repo`).
  if (shared >= shortest && shared >= 0.7 * Math.min(typed.stem.length, word.stem.length)) {
    return SAME_START * Math.sqrt(shared / Math.max(typed.text.length, word.text.length))
  }
  // Words that are run together: `airquality`, `Kundennummer`.
  const holds = (whole: string, part: string) => part.length >= shortest && whole.includes(part)
  return holds(word.text, typed.stem) || holds(typed.text, word.text) ? PART : 0
}

function typosAllowedIn(text: string): number {
  if (text.length < 4) return 0
  return text.length < 8 ? 1 : 2
}

function asTypo(typed: Word, word: Word, typos: number): number {
  if (isWithin(1, typed.text, word.text)) return ONE_TYPO
  const isOtherForm = word.stem.length >= 4 && isWithin(1, typed.stem, word.stem)
  return isOtherForm || (typos > 1 && isWithin(2, typed.text, word.text)) ? TWO_TYPOS : 0
}

function sharedStart(one: string, other: string): number {
  let length = 0
  while (length < one.length && one[length] === other[length]) length++
  return length
}

/** Whether that many typos turn one word into the other. A typo adds, drops or changes a letter, or swaps two. */
function isWithin(typos: number, one: string, other: string): boolean {
  if (one === other) return true
  if (typos === 0 || Math.abs(one.length - other.length) > typos) return false
  const same = sharedStart(one, other)
  const isRestWithin = (skipOne: number, skipOther: number) =>
    isWithin(typos - 1, one.slice(same + skipOne), other.slice(same + skipOther))
  const isSwap = one[same] === other[same + 1] && one[same + 1] === other[same]
  return isRestWithin(1, 1) || isRestWithin(1, 0) || isRestWithin(0, 1) || (isSwap && isRestWithin(2, 2))
}

/** A bit for each letter of the word. Letters may share a bit. */
function lettersOf(text: string): number {
  let bits = 0
  for (let at = 0; at < text.length; at++) bits |= 1 << (text.charCodeAt(at) % 32)
  return bits
}

/** A hash of the first three letters. */
function startOf(text: string): number {
  return (text.charCodeAt(0) << 16) ^ (text.charCodeAt(1) << 8) ^ text.charCodeAt(2)
}

function hasAtMost(bits: number, count: number): boolean {
  let left = bits
  for (let cleared = 0; cleared < count; cleared++) left &= left - 1
  return left === 0
}
