import type { JSX } from 'preact'
import { useRef, useState } from 'preact/hooks'
import { CompletingList } from '../completion/completing-list.tsx'
import { CompletingText } from '../completion/completing-text.tsx'
import type { InputProps } from './input-props.ts'
import type { TypedShape } from './shape.ts'
import { TextArea } from './text-area.tsx'
import { textOfValue, valueOfText } from './typing.ts'

const FORMATS: Record<string, string> = { date: 'YYYY-MM-DD', 'date-time': 'YYYY-MM-DDThh:mm:ssZ', time: 'hh:mm:ssZ' }

/** The input for anything that is typed. While it is empty it shows the default that then applies. */
export function TypedInput({ shape, draft, onEdit, labelled, source }: InputProps<TypedShape>): JSX.Element {
  // The person's own spelling, such as `1.` or `1e3`, stands for as long as the draft is what it gave.
  const spelling = useRef<{ text: string; draft: unknown }>(undefined)
  const [, redraw] = useState({})
  if (!spelling.current || !Object.is(spelling.current.draft, draft)) {
    spelling.current = { text: textOfValue(shape, draft), draft }
  }
  const onText = (text: string): void => {
    spelling.current = { text, draft: valueOfText(shape, text) }
    onEdit(spelling.current.draft)
    redraw({})
  }
  const { kind, fallback, keywords } = shape
  const placeholder = textOfValue(shape, fallback ?? undefined) || FORMATS[String(keywords.format)]
  const typed = { labelled, text: spelling.current.text, placeholder, onText }
  if (source && kind === 'lines') return <CompletingList {...typed} source={source} />
  if (source && kind !== 'json') return <CompletingText {...typed} source={source} />
  return <TextArea {...typed} look={kind === 'number' ? 'text' : kind} />
}
