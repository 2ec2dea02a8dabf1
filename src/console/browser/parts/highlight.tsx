import type { JSX } from 'preact'
import { useMemo } from 'preact/hooks'
import { matchedRanges } from '../../../completion/ranges.ts'

/** Text with the letters that `typed` found marked. */
export function Highlight({ text, typed }: { text: string; typed: string }): JSX.Element {
  const ranges = useMemo(() => matchedRanges(text, typed), [text, typed])
  return (
    <>
      {ranges.flatMap(({ start, end }, index) => [
        text.slice(ranges[index - 1]?.end, start),
        <mark key={start}>{text.slice(start, end)}</mark>,
      ])}
      {text.slice(ranges.at(-1)?.end)}
    </>
  )
}
