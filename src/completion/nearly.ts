// A typo is one character added, dropped, changed, or swapped with its neighbour. None reaches across the end of a key.
import { END_CODE } from './corpus.ts'
import { isSecondHalf, widthAt, widthBefore } from './utf16.ts'

/** Whether `part`, give or take one typo, starts at `start`. */
export function nearlyFollows(text: string, start: number, part: string): boolean {
  if (start >= text.length) return false
  let same = 0
  while (same < part.length && part.charCodeAt(same) === text.charCodeAt(start + same)) same++
  if (same === part.length) return true
  if (isSecondHalf(part.charCodeAt(same))) same--
  const at = start + same
  const rest = same + widthAt(part, same)
  if (equal(text, at, part, rest, part.length)) return true
  if (text.charCodeAt(at) === END_CODE) return false
  const width = widthAt(text, at)
  return (
    equal(text, at + width, part, rest, part.length) ||
    equal(text, at + width, part, same, part.length) ||
    (equal(text, at, part, rest, rest + width) &&
      equal(text, at + width, part, same, rest) &&
      equal(text, start + rest + width, part, rest + width, part.length))
  )
}

/** Whether `part`, give or take one typo, ends at `end`. */
export function nearlyPrecedes(text: string, end: number, part: string): boolean {
  const start = end - part.length
  let same = part.length
  while (same > 0 && start + same > 0 && part.charCodeAt(same - 1) === text.charCodeAt(start + same - 1)) same--
  if (same === 0) return true
  if (same < part.length && isSecondHalf(part.charCodeAt(same))) same++
  const at = start + same
  const rest = same - widthBefore(part, same)
  if (equal(text, at - rest, part, 0, rest)) return true
  if (at === 0 || text.charCodeAt(at - 1) === END_CODE) return false
  const width = widthBefore(text, at)
  return (
    equal(text, at - width - rest, part, 0, rest) ||
    equal(text, at - width - same, part, 0, same) ||
    (equal(text, at - width, part, rest - width, rest) &&
      equal(text, start + rest - width, part, rest, same) &&
      equal(text, start, part, 0, rest - width))
  )
}

/** Whether `part`, from `from` up to `to`, stands in the text at `at`. */
function equal(text: string, at: number, part: string, from: number, to: number): boolean {
  if (at < 0 || from < 0 || to > part.length || at + to - from > text.length) return false
  for (let index = from; index < to; index++) {
    if (part.charCodeAt(index) !== text.charCodeAt(at + index - from)) return false
  }
  return true
}
