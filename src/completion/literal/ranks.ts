import type { Match } from '../match-modes.ts'
import { INSIDE_WORD_ORDER } from '../order.ts'
import { END } from '../words.ts'
import { ANYWHERE, type Anchor, KEY_START, NAME_START, RUN_END, WORD_START } from './anchors.ts'
import { Pattern } from './pattern.ts'

/** The keys that have a pattern at an anchor. */
export interface Rank {
  readonly anchor: Anchor
  readonly pattern: Pattern
  /** Where its keys go among all matches. */
  readonly order: number
}

/** The anchors that each mode's ranks use. */
export const ANCHORS: Readonly<Record<Match, readonly Anchor[]>> = {
  prefix: [KEY_START],
  word: [KEY_START, WORD_START],
  anywhere: [KEY_START, WORD_START, ANYWHERE],
  fuzzy: [KEY_START, NAME_START, WORD_START, ANYWHERE],
}

/** The keys that equal `needle`: those of which it is a prefix that takes in the end. */
export function exactRank(needle: string): Rank {
  return { anchor: KEY_START, pattern: new Pattern(needle + END), order: 0 }
}

/** The ranks that find folded text as it stands, best first. The last one includes all the others. */
export function literalRanks(needle: string, match: Match): Rank[] {
  const ranks = [exactRank(needle), { anchor: KEY_START, pattern: new Pattern(needle), order: 1 }]
  if (match === 'prefix' || needle === '') return ranks

  const hasGaps = needle.includes(' ')
  const add = (anchor: Anchor, ending = '', openRun = 0) =>
    ranks.push({
      anchor,
      pattern: new Pattern(needle + ending, hasGaps, openRun),
      order: anchor === ANYWHERE ? INSIDE_WORD_ORDER : ranks.length,
    })

  if (hasGaps) for (const ending of [END, '']) add(KEY_START, ending)
  // A file's whole name, its name without the extension, and the start of its name.
  if (match === 'fuzzy') for (const ending of [END, '.', '']) add(NAME_START, ending)
  // The same for text that may begin in one of the file's folders.
  if (match === 'fuzzy' && /[ /]/.test(needle)) for (const ending of [END, '.']) add(WORD_START, ending)
  add(WORD_START)
  if (match !== 'word') add(ANYWHERE, '', longLeadingRun(needle))
  return ranks
}

/** A match that begins in the middle of a long run is found from the start of that run. */
function longLeadingRun(needle: string): number {
  let length = 1
  while (needle[length] === needle[0]) length++
  return length > RUN_END ? length : 0
}
