import type { JSX } from 'preact'
import type { Labelled } from './field.tsx'

interface Props extends Labelled {
  /** `text` looks and submits like a plain input, yet keeps the line breaks of what is pasted. */
  shape: 'text' | 'lines' | 'json'
  value: string
  placeholder?: string
  onText(text: string): void
}

/** A box that grows with its text. Ctrl+Enter submits its form. */
export function TextArea({ shape, onText, ...attributes }: Props): JSX.Element {
  return (
    <textarea
      {...attributes}
      class={`text-area shape-${shape}`}
      rows={Math.max(shape === 'text' ? 1 : 3, attributes.value.split('\n', 12).length)}
      spellcheck={false}
      autocapitalize="off"
      onInput={(event) => onText(event.currentTarget.value)}
      onKeyDown={(event) => {
        const submits = event.ctrlKey || event.metaKey || (shape === 'text' && !event.shiftKey)
        if (event.key !== 'Enter' || event.isComposing || !submits) return
        event.preventDefault()
        event.currentTarget.form?.requestSubmit()
      }}
    />
  )
}
