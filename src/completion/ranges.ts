import { createBits, hasBit } from './bits.ts'
import { fold, withoutUnfinished } from './fold.ts'
import { MAX_LENGTH } from './loose/key-view.ts'
import { looseStages } from './loose/ranks.ts'
import { markHumps, markWordStarts, nameStart, type Worded } from './words.ts'

/** A part of a text, in UTF-16 code units, up to but not including `end`. */
export interface Range {
  start: number
  end: number
}

/** A character with its marks, or a Hangul syllable however it is encoded, or a run of spaces. */
const LETTER = /\s+|[\u1100-\u115f]+[\u1160-\u11ff]*|\S(?:[\p{M}\uff9e\uff9f\p{Emoji_Modifier}]|\u200d\p{So}?)*/gu

/**
 * The parts of `text` that `typed` matches, in order, for marking them in a list of suggestions. It matches as
 * `'fuzzy'` does, and gives no ranges for a text that does not match.
 *
 * @example
 * matchedRanges('São Paulo', 'paul sao') // [{ start: 0, end: 3 }, { start: 4, end: 8 }]
 */
export function matchedRanges(text: string, typed: string): Range[] {
  const shown = text.slice(0, MAX_LENGTH)
  const { folded, origins } = foldWithOrigins(shown)
  const worded = { text: folded, wordStarts: createBits(folded.length) }
  markWordStarts(worded, 0, folded.length)
  markHumps(worded, shown, 0)

  const positions =
    literalPositions(worded, fold(typed)) ??
    literalPositions(worded, fold(withoutUnfinished(typed))) ??
    loosePositions(worded, fold(typed))
  const ranges: Range[] = []
  for (const position of positions.toSorted((one, other) => one - other)) {
    const [origin, last] = [origins[position]!, ranges.at(-1)]
    if (last && last.end >= origin.start) last.end = origin.end
    else ranges.push({ ...origin })
  }
  return ranges
}

/** Folding changes lengths, so each folded code unit remembers the letter that it came from. */
function foldWithOrigins(text: string): { folded: string; origins: Range[] } {
  const origins: Range[] = []
  let folded = ''
  for (const { 0: letter, index } of text.matchAll(LETTER)) {
    folded += letter.trim() === '' && folded !== '' ? ' ' : fold(letter)
    while (origins.length < folded.length) origins.push({ start: index, end: index + letter.length })
  }
  return { folded, origins }
}

/** Where the text has the needle as it stands, at the best of the places that the literal ranks tell apart. */
function literalPositions({ text, wordStarts }: Worded, needle: string): number[] | undefined {
  const starts: number[] = []
  for (let at = text.indexOf(needle); at >= 0 && at < text.length; at = text.indexOf(needle, at + 1)) starts.push(at)
  const name = nameStart(text, 0, text.length)
  const start = starts.find((at) => at === 0 || at === name) ?? starts.find((at) => hasBit(wordStarts, at)) ?? starts[0]
  return start === undefined ? undefined : Array.from({ length: needle.length }, (_, index) => start + index)
}

function loosePositions(worded: Worded, needle: string): readonly number[] {
  const { length } = worded.text
  const ranks = looseStages(needle).flatMap((stage) => stage.ranks)
  return ranks.find((rank) => rank.prepare(worded, 0).matches(0, length))?.place(worded, 0, length).positions ?? []
}
