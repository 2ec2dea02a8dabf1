import type { JSX } from 'preact'
import { useMemo } from 'preact/hooks'

const PART_CHARS = 10_000

/** Text of any length. The browser lays out only the parts that are near the view, yet finds and copies from all. */
export function LongText({ text }: { text: string }): JSX.Element {
  const parts = useMemo(() => partsOf(text), [text])
  return (
    <>
      {parts.map((part, index) => (
        <span key={index} class="part">
          {part}
        </span>
      ))}
    </>
  )
}

/** Each part ends with a line, if one ends in it, and never inside a surrogate pair. */
function partsOf(text: string): string[] {
  const parts: string[] = []
  for (let start = 0; start < text.length; ) {
    const most = text.slice(start, start + PART_CHARS)
    const isLast = start + PART_CHARS >= text.length
    const part = isLast ? most : most.slice(0, most.lastIndexOf('\n') + 1) || most.replace(/[\ud800-\udbff]$/, '')
    parts.push(part)
    start += part.length
  }
  return parts
}
