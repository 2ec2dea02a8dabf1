import type { ComponentChildren, JSX } from 'preact'
import { useMemo, useState } from 'preact/hooks'
import { count } from '../text.ts'

/** Past this many characters, drawing takes long enough to ask first. */
const MAX_CHARS = 30_000
const MAX_INDENT = 40
const TOKEN = /"(?:[^"\\]|\\.)*"?(\s*:)?|\[\s*\]|\{\s*\}|[[\]{},]|[^\s"[\]{},]+/g

/** Text as it came, or JSON laid out and coloured. */
export function Code({ text, isJson }: { text: string; isJson?: boolean }): JSX.Element {
  const [isWhole, setWhole] = useState(false)
  const content = useMemo(() => {
    if (isWhole) return text
    return isJson ? layOut(text.slice(0, MAX_CHARS)) : text.slice(0, MAX_CHARS)
  }, [text, isJson, isWhole])
  return (
    <>
      <pre class={isJson ? 'code' : 'prose'}>{content}</pre>
      {text.length > MAX_CHARS && !isWhole && (
        <button type="button" class="quiet more" onClick={() => setWhole(true)}>
          Show all {count(text.length)} characters
        </button>
      )}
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
