import type { JSX } from 'preact'
import { isComposing } from '../parts/keys.ts'
import type { Labelled } from './field.tsx'

/** What every input of text gets. */
export interface TextProps {
  labelled: Labelled
  text: string
  placeholder?: string | undefined
  onText(text: string): void
}

/** A box that grows with its text. The look `text` submits on Enter like a plain input, and the others on Ctrl+Enter. */
export function TextArea(props: TextProps & { look: 'text' | 'lines' | 'json' }): JSX.Element {
  const { look, labelled, text, placeholder, onText } = props
  return (
    <textarea
      {...labelled}
      class={`text-area look-${look}`}
      value={text}
      placeholder={placeholder}
      rows={Math.max(look === 'lines' ? 3 : 1, text.split('\n', 12).length)}
      spellcheck={false}
      autocapitalize="off"
      onInput={(event) => onText(event.currentTarget.value)}
      onKeyDown={(event) => {
        const submits = event.ctrlKey || event.metaKey || (look === 'text' && !event.shiftKey)
        if (event.key !== 'Enter' || isComposing(event) || !submits) return
        event.preventDefault()
        event.currentTarget.form?.requestSubmit()
      }}
    />
  )
}
