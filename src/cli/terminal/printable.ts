// A server's text passes through here before it is shown. What could drive a terminal becomes a visible escape.
import type { Completion } from '../../index.ts'

/** C0 and C1 controls, DEL, line separators, and the characters that reorder the text around them. */
const UNSAFE = /[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu

function escaped(char: string): string {
  return char < ' ' ? JSON.stringify(char).slice(1, -1) : `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`
}

/** Takes any value, since a server may send anything where text belongs. */
export function oneLine(text: unknown): string {
  return String(text).replace(UNSAFE, escaped)
}

/** Keeps line breaks and tabs. Applied to JSON, it gives JSON of the same value. */
export function manyLines(text: unknown): string {
  return String(text)
    .replaceAll('\r\n', '\n')
    .replace(UNSAFE, (char) => (char === '\n' || char === '\t' ? char : escaped(char)))
}

/** What to say under a list of suggestions that ends after `shown` of them. */
export function andMore({ values, total, hasMore }: Completion, shown: number): string {
  const isCounted = typeof total === 'number' && total > values.length
  const left = (isCounted ? total : values.length) - shown
  if (hasMore && !isCounted) return 'and more'
  return left > 0 ? `and ${left.toLocaleString('en')} more` : ''
}
