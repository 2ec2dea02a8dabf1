import type { ComponentChildren, JSX } from 'preact'
import { useId } from 'preact/hooks'
import { textOf } from '../text.ts'

/** What ties an input to its label, description and problem. */
export interface Labelled {
  id: string
  'aria-labelledby': string
  'aria-describedby': string
  'aria-required': boolean
  'aria-invalid': boolean
  onFocus?(): void
  onBlur?(): void
}

/** The same for a fieldset, which can take the focus to show a problem but cannot be required. */
export function asGroup({ 'aria-required': _, ...labelled }: Labelled): object {
  return { ...labelled, tabIndex: -1 }
}

export interface About {
  name: string
  title?: string
  description?: string
  required?: boolean
  hint?: string
}

interface Props {
  about: About
  problem: string | undefined
  /** Small controls that go beside the label. */
  extras?: ComponentChildren
  children(labelled: Labelled): ComponentChildren
}

/** The words around one input. */
export function Field({ about, problem, extras, children }: Props): JSX.Element {
  const id = useId()
  const [name, title, description] = [about.name, about.title, about.description].map(textOf)
  return (
    <div class="field">
      <div class="field-head">
        <label id={`${id}-label`} for={id}>
          {title || name}
        </label>
        {title && title !== name && <code>{name}</code>}
        <span class="field-hint">{[about.hint, !about.required && 'optional'].filter(Boolean).join(' · ')}</span>
        {extras}
      </div>
      {children({
        id,
        'aria-labelledby': `${id}-label`,
        'aria-describedby': `${id}-notes`,
        'aria-required': Boolean(about.required),
        'aria-invalid': problem !== undefined,
      })}
      <div id={`${id}-notes`} class="field-notes">
        {problem && (
          <p class="field-problem" role="alert">
            {problem}
          </p>
        )}
        {description && <p>{description}</p>}
      </div>
    </div>
  )
}
