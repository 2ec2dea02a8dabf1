import { fold } from './fold.ts'

/** A part of a text, in UTF-16 code units, up to but not including `end`. */
export interface Range {
  start: number
  end: number
}

/** The parts of `text` that `typed` matches, in order, for marking them in a list of suggestions. */
export function matchedRanges(text: string, typed: string): Range[] {
  const [folded, wanted] = [fold(text), fold(typed)]
  const start = wanted !== '' && folded.length === text.length ? folded.indexOf(wanted) : -1
  return start < 0 ? [] : [{ start, end: start + wanted.length }]
}
