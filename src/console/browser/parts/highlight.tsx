import type { JSX } from 'preact'
import { matchIn } from './match.ts'

/** Text with the part that `typed` found marked. */
export function Highlight({ text, typed }: { text: string; typed: string }): JSX.Element {
  const match = matchIn(text, typed)
  if (!match) return <>{text}</>
  return (
    <>
      {text.slice(0, match.start)}
      <mark>{text.slice(match.start, match.end)}</mark>
      {text.slice(match.end)}
    </>
  )
}
