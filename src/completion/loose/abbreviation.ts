import { isSeparator } from '../words.ts'
import { type KeyView, MAX_LENGTH, type Placement } from './key-view.ts'

// What each gap between two typed letters costs.
const TO_NEXT_WORD = 1
const WITHIN_WORD = 1.5
const INTO_OTHER_WORD = 4
const FOR_SKIPPED_WORD = 0.7
const FOR_SKIPPED_CONSONANT = 0.4
/** What initials cost in all. */
const AS_INITIALS = 1.5
const FEWEST_INITIALS = 3

/** A term has up to 30 characters, of up to two code units each. */
const MAX_UNITS = 60
const NEVER = 1e9

/** By letter and position: the least cost of the term so far with that letter there, and where the one before is. */
const costs = new Float64Array(MAX_UNITS * MAX_LENGTH)
const previous = new Int16Array(MAX_UNITS * MAX_LENGTH)

export function isVowel(code: number): boolean {
  return code === 97 || code === 101 || code === 105 || code === 111 || code === 117 || code === 121
}

/** The cheapest way to find a term's letters in order in the key, if they are there. */
export function placeAbbreviated(key: KeyView, term: string): Placement | undefined {
  const [letters, initials] = [placeLetters(key, term), placeInitials(key, term)]
  return initials && !(letters && letters.cost < initials.cost) ? initials : letters
}

/** The initials of words in a row are one habit of typing, and so are likelier than that many separate gaps. */
function placeInitials(key: KeyView, term: string): Placement | undefined {
  const { codes, startsWord, taken, length } = key
  for (let first = 0; first < length && term.length >= FEWEST_INITIALS; first++) {
    if (!startsWord[first] || codes[first] !== term.charCodeAt(0)) continue
    const positions: number[] = []
    for (let at = first; at < length && positions.length < term.length; at++) {
      if (!startsWord[at] || isSeparator(codes[at]!)) continue
      if (codes[at] !== term.charCodeAt(positions.length) || taken[at]) break
      positions.push(at)
    }
    if (positions.length === term.length) return { cost: key.costToBeginAt(first) + AS_INITIALS, positions }
  }
  return undefined
}

function placeLetters(key: KeyView, term: string): Placement | undefined {
  const { codes, taken, length } = key
  for (let at = 0; at < length; at++) {
    costs[at] = codes[at] === term.charCodeAt(0) ? key.costToBeginAt(at) + taken[at]! : NEVER
  }
  for (let index = 1; index < term.length; index++) {
    if (!placeLetter(key, term.charCodeAt(index), index * MAX_LENGTH)) return undefined
  }

  const lastRow = (term.length - 1) * MAX_LENGTH
  let cost = NEVER
  let last = -1
  for (let at = 0; at < length; at++) {
    if (costs[lastRow + at]! >= cost) continue
    const ended = costs[lastRow + at]! + key.costToEndAt(at + 1)
    if (ended >= cost) continue
    cost = ended
    last = at
  }
  if (last < 0) return undefined
  const positions = [last]
  for (let row = lastRow; row > 0; row -= MAX_LENGTH) positions.push(previous[row + positions.at(-1)!]!)
  return { cost, positions: positions.reverse() }
}

/** Fills in one letter's row from the row above, and tells whether the letter has any place. */
function placeLetter({ codes, startsWord, taken, length }: KeyView, code: number, row: number): boolean {
  const above = row - MAX_LENGTH
  // The cheapest place so far for the letter before: in the present word, and in an earlier one.
  let inWord = NEVER
  let inWordAt = 0
  let earlier = NEVER
  let earlierAt = 0
  let isPlaced = false
  costs[row] = NEVER
  for (let at = 1; at < length; at++) {
    const adjacent = costs[above + at - 1]!
    if (inWord < NEVER && !isVowel(codes[at - 1]!)) inWord += FOR_SKIPPED_CONSONANT
    if (adjacent <= inWord) {
      inWord = adjacent
      inWordAt = at - 1
    }
    if (startsWord[at]) {
      earlier += FOR_SKIPPED_WORD
      if (inWord < NEVER && costs[above + inWordAt]! <= earlier) {
        earlier = costs[above + inWordAt]!
        earlierAt = inWordAt
      }
      inWord = NEVER
    }
    costs[row + at] = NEVER
    if (codes[at] !== code) continue

    const fromEarlier = earlier + (startsWord[at] ? TO_NEXT_WORD : INTO_OTHER_WORD)
    const cost = Math.min(adjacent, inWord + WITHIN_WORD, fromEarlier)
    if (cost >= NEVER) continue
    costs[row + at] = cost + taken[at]!
    previous[row + at] = cost === adjacent ? at - 1 : cost === fromEarlier ? earlierAt : inWordAt
    isPlaced = true
  }
  return isPlaced
}
