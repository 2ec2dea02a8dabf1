import type { JSX } from 'preact'
import { useLayoutEffect, useRef } from 'preact/hooks'
import { TextArea, type TextProps } from '../form/text-area.tsx'
import { useLatch } from '../form/use-latch.ts'
import { Combobox } from './combobox.tsx'
import type { Source } from './sources.ts'

/** A combobox, which holds one line. Text of several lines moves to a text area, and the caret with it. */
export function CompletingText({ source, ...props }: TextProps & { source: Source }): JSX.Element {
  const { labelled, text, onText } = props
  const [hasLines, latch] = useLatch(text.includes('\n'))
  const caret = useRef<number>(undefined)
  useLayoutEffect(() => {
    const area = document.getElementById(labelled.id) as HTMLTextAreaElement
    if (!hasLines || caret.current === undefined) return
    area.focus()
    area.setSelectionRange(caret.current, caret.current)
  }, [hasLines])
  if (hasLines) return <TextArea {...props} look="text" labelled={{ ...labelled, ...latch }} />
  const onLines = (lines: string, at: number): void => {
    caret.current = at
    onText(lines)
  }
  return <Combobox {...props} source={source} onLines={onLines} />
}
