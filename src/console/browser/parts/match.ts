import { fold } from '../../../completion/fold.ts'

/** No row is wide enough to show a match that lies further in. */
const MAX_CHARS = 300
const graphemes = new Intl.Segmenter()

export interface Span {
  start: number
  end: number
}

/** Where `typed` is in `text`, compared as completion compares: at a word's start if it can be, else anywhere. */
export function matchIn(text: string, typed: string): Span | undefined {
  const wanted = fold(typed)
  if (!wanted) return undefined
  // Folding changes lengths, so each folded unit remembers the letter that it came from.
  const origins: Span[] = []
  let folded = ''
  for (const { segment, index } of graphemes.segment(text.slice(0, MAX_CHARS))) {
    const units = /^\s/.test(segment) ? (folded.endsWith(' ') ? '' : ' ') : fold(segment)
    folded += units
    while (origins.length < folded.length) origins.push({ start: index, end: index + segment.length })
  }
  let at = folded.indexOf(wanted)
  for (let next = at; next >= 0; next = folded.indexOf(wanted, next + 1)) {
    if (/[\p{L}\p{N}]/u.test(folded.charAt(next - 1))) continue
    at = next
    break
  }
  const [first, last] = [origins[at], origins[at + wanted.length - 1]]
  return first && last && { start: first.start, end: last.end }
}
