// How a suggestion looks in a terminal.
import { styleText } from 'node:util'
import { matchedRanges } from '../../completion/ranges.ts'
import type { TitledValue } from '../../index.ts'
import { oneLine } from './printable.ts'

/** What a form draws to the left of a suggestion, and the gaps between its parts. */
const MARGIN = 10

/** The title, the value and, if the line has room, the description. The letters that `typed` matches are underlined. */
export function suggestionLine({ value, title = '', description = '' }: TitledValue, typed: string): string {
  const isByTitle = Boolean(title) && matchedRanges(title, typed).length > 0
  const parts = isByTitle ? [marked(title, typed), oneLine(value)] : [title && oneLine(title), marked(value, typed)]
  const hasRoom = `${title}${value}${description}`.length + MARGIN <= (process.stderr.columns || 80)
  return [...parts, hasRoom && description && oneLine(description)].filter(Boolean).join('  ')
}

function marked(text: string, typed: string): string {
  let shown = ''
  let at = 0
  for (const { start, end } of matchedRanges(text, typed)) {
    shown += oneLine(text.slice(at, start)) + styleText('underline', oneLine(text.slice(start, end)))
    at = end
  }
  return shown + oneLine(text.slice(at))
}
