import { type ComponentChildren, createContext, type JSX } from 'preact'
import { useContext, useMemo, useState } from 'preact/hooks'
import { count } from '../text.ts'
import { LongText } from './long-text.tsx'

/** Past this many characters, drawing takes long enough to ask first. */
const MAX_CHARS = 30_000
const MIN_CHARS = 1000
const MAX_INDENT = 40
const TOKEN = /"(?:[^"\\]|\\.)*"?(\s*:)?|\[\s*\]|\{\s*\}|[[\]{},]|[^\s"[\]{},]+/g
/** A wide gap inside a line, or the bars of a table. */
const COLUMNS = /\S( {2,}|\t)\S|[|│].*[|│]/

const CharsShown = createContext(MAX_CHARS)

/** Has so many texts share the characters that one would show by itself. */
export function SharedRoom({ texts, children }: { texts: number; children: ComponentChildren }): JSX.Element {
  const share = Math.ceil(MAX_CHARS / Math.max(texts, 1) / MIN_CHARS) * MIN_CHARS
  return <CharsShown.Provider value={share}>{children}</CharsShown.Provider>
}

/** Text as it came, or JSON laid out and coloured. */
export function Code({ text, isJson }: { text: string; isJson?: boolean }): JSX.Element {
  const [isWhole, setWhole] = useState(false)
  const most = useContext(CharsShown)
  const start = text.slice(0, most)
  const content = useMemo(() => (isJson ? layOut(start) : start), [start, isJson])
  const hasLines = !isJson && start.includes('\n')
  // Wrapping would break the columns, so such text scrolls sideways.
  const hasColumns = hasLines && COLUMNS.test(start)
  const looks = [isJson || hasLines ? 'code' : 'prose', hasColumns && 'columns', isWhole && 'whole']
  return (
    <>
      {text.length > most && (
        <p class="advice">
          {isWhole ? 'These are all' : `These are the first ${count(most)} of`} {count(text.length)} characters.
          <button type="button" onClick={() => setWhole(!isWhole)}>
            {isWhole ? 'Show less' : 'Show all'}
          </button>
        </p>
      )}
      <pre class={looks.filter(Boolean).join(' ')} tabIndex={hasColumns || isWhole ? 0 : undefined}>
        {isWhole ? <LongText text={text} /> : content}
      </pre>
      {text.length > most && !isWhole && <p class="muted">The text is cut here.</p>}
    </>
  )
}

export function looksLikeJson(text: string): boolean {
  try {
    return /^\s*[[{]/.test(text) && Boolean(JSON.parse(text))
  } catch {
    return false
  }
}

/** Works on the tokens, because parsing would round long numbers, and fail on JSON that was cut. */
function layOut(json: string): JSX.Element[] {
  const lines: JSX.Element[] = []
  let line: ComponentChildren[] = []
  let depth = 0
  const endLine = (): void => {
    const indent = Math.min(depth * 2, MAX_INDENT)
    // Each line knows its indent, so that a long one wraps beneath itself.
    lines.push(
      <span class="line" style={{ '--indent': `${indent + 2}ch` }}>
        {' '.repeat(indent)}
        {line}
        {'\n'}
      </span>,
    )
    line = []
  }
  for (const [token, colon] of json.matchAll(TOKEN)) {
    const [opens, closes] = [token === '{' || token === '[', token === '}' || token === ']']
    if (closes) {
      endLine()
      depth--
    }
    if (colon) line.push(`${token.slice(0, -colon.length)}: `)
    else if (/^[[\]{},]/.test(token)) line.push(token)
    else line.push(<span class={token.startsWith('"') ? 'json-string' : 'json-literal'}>{token}</span>)
    if (opens || token === ',') endLine()
    if (opens) depth++
  }
  endLine()
  return lines
}
