// The scale on which all matches are sorted. The literal ranks take the first whole numbers, and a loose match goes by
// the cost of its alignment.

const LOOSE_FROM = 100
/** Starts of words that cost less than this are a better match than text inside a word: `gebi` is not `imageBitmap`. */
const CLOSE_COST = 5
/** More than any alignment costs. */
const SECOND_TYPO_COST = 10_000

export const INSIDE_WORD_ORDER = LOOSE_FROM + CLOSE_COST + 1

export function orderOfStarts(cost: number): number {
  return cost < CLOSE_COST ? LOOSE_FROM + cost : orderOfNearMatch(cost, 0)
}

/** For scattered letters and typos. Two typos always come after one. */
export function orderOfNearMatch(cost: number, typos: number): number {
  return INSIDE_WORD_ORDER + 1 + cost + (typos > 1 ? SECOND_TYPO_COST : 0)
}
