import { isVowel } from './abbreviation.ts'
import { type KeyView, MAX_LENGTH, type Placement } from './key-view.ts'

// What each typo costs. The likelier kinds cost less.
const WRONG_LETTER = 4
const WRONG_VOWEL = 3.2
const EXTRA_LETTER = 4
const MISSING_LETTER = 3
const DOUBLING = 2
const SWAP = 2.5
export const CHEAPEST_TYPO = DOUBLING
/** People seldom get the first letter wrong. */
const AT_FIRST_LETTER = 1
/** Someone who mistypes a word has more often finished it than someone who abbreviates. */
const UNFINISHED_FACTOR = 3

/** For some number of typed letters, by where in the key they end: their least cost, and where they then begin. */
interface Row {
  readonly costs: Float64Array
  readonly starts: Int16Array
}

const rows: Row[] = [0, 1, 2].map(() => ({
  costs: new Float64Array(MAX_LENGTH + 1),
  starts: new Int16Array(MAX_LENGTH + 1),
}))

/** The stretch of the key that is the cheapest to turn into the typed text: an edit distance with weights. */
export function placeMistyped(key: KeyView, typed: string): Placement {
  for (let at = 0; at <= key.length; at++) {
    rows[0]!.costs[at] = key.costToBeginAt(at)
    rows[0]!.starts[at] = at
  }
  for (let index = 0; index < typed.length; index++) fillRow(key, typed, index)

  const { costs, starts } = rows[typed.length % 3]!
  let cost = Number.POSITIVE_INFINITY
  let end = 0
  for (let at = 0; at <= key.length; at++) {
    if (costs[at]! >= cost) continue
    const ended = costs[at]! + UNFINISHED_FACTOR * key.costToEndAt(at)
    if (ended >= cost) continue
    cost = ended
    end = at
  }
  const positions: number[] = []
  for (let at = starts[end]!; at < end; at++) positions.push(at)
  return { cost, positions }
}

/** Fills in the row that takes in the typed letter at `index`, from the two rows before it. */
function fillRow({ codes, taken, length }: KeyView, typed: string, index: number): void {
  const { costs, starts } = rows[(index + 1) % 3]!
  const above = rows[index % 3]!
  const twoAbove = rows[(index + 2) % 3]!
  const code = typed.charCodeAt(index)
  const codeBefore = index > 0 ? typed.charCodeAt(index - 1) : -1
  const surcharge = index === 0 ? AT_FIRST_LETTER : 0
  const extra = (code === codeBefore ? DOUBLING : EXTRA_LETTER) + surcharge
  const typedVowel = isVowel(code)

  costs[0] = above.costs[0]! + extra
  starts[0] = 0
  for (let end = 1; end <= length; end++) {
    const own = codes[end - 1]!
    const change = own === code ? 0 : (typedVowel && isVowel(own) ? WRONG_VOWEL : WRONG_LETTER) + surcharge
    let cost = above.costs[end - 1]! + change + taken[end - 1]!
    let start = above.starts[end - 1]!

    if (above.costs[end]! + extra < cost) {
      cost = above.costs[end]! + extra
      start = above.starts[end]!
    }
    const missing = costs[end - 1]! + (own === code ? DOUBLING : MISSING_LETTER)
    if (missing < cost) {
      cost = missing
      start = starts[end - 1]!
    }
    if (own === codeBefore && end > 1 && codes[end - 2] === code && twoAbove.costs[end - 2]! + SWAP < cost) {
      cost = twoAbove.costs[end - 2]! + SWAP
      start = twoAbove.starts[end - 2]!
    }
    costs[end] = cost
    starts[end] = start
  }
}
