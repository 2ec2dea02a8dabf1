// An editable combobox with list autocomplete, as the ARIA Authoring Practices describe it.
import type { JSX } from 'preact'
import { useState } from 'preact/hooks'
import { Icon } from '../parts/icon.tsx'
import type { Labelled } from './field.tsx'
import { SuggestionList, summaryOf } from './suggestion-list.tsx'
import { type Source, useSuggestions } from './use-suggestions.ts'

const NONE = -1
const STEPS = new Map([
  ['ArrowDown', 1],
  ['ArrowUp', -1],
  ['PageDown', 8],
  ['PageUp', -8],
])

interface Props {
  labelled: Labelled
  source: Source
  value: string
  /** The value is a list with commas, and its last item is what gets completed. */
  isList?: boolean
  onText(text: string): void
}

export function Combobox({ labelled, source, value, isList, onText }: Props): JSX.Element {
  const [isOpen, setOpen] = useState(false)
  // It may point into a list that is still on its way, so that a quick typist's arrow key is not lost.
  const [pointer, setPointer] = useState(NONE)
  const head = (isList && /^.*, */.exec(value)?.[0]) || ''
  const typed = value.slice(head.length)
  const suggestions = useSuggestions(source, isOpen ? typed : undefined)
  const values = suggestions?.values ?? []
  const active = Math.min(pointer, values.length - 1)
  const listId = `${labelled.id}-list`

  const show = (shown: boolean): void => {
    setOpen(shown)
    setPointer(NONE)
  }
  const choose = (chosen: string): void => {
    onText(head + chosen)
    // A folder leads on to what is in it.
    show(chosen.endsWith('/'))
  }
  const move = (step: number): void => {
    const last = suggestions ? values.length - 1 : Number.MAX_SAFE_INTEGER
    const from = suggestions ? active : pointer
    const wrapped = step === 1 && from === last ? 0 : step === -1 && from <= 0 ? last : undefined
    setOpen(true)
    setPointer(wrapped ?? Math.max(0, Math.min(last, from + step)))
  }
  const onKeyDown = (event: KeyboardEvent): void => {
    const { key } = event
    const step = STEPS.get(key)
    const chosen = values[active]
    if (event.isComposing) return
    if (key === 'Tab') return void (chosen !== undefined && !event.shiftKey && choose(chosen))
    if (['ArrowLeft', 'ArrowRight', 'Home', 'End'].includes(key)) return void setPointer(NONE)
    if (step && event.altKey) show(step > 0)
    else if (step) move(step)
    else if (key === 'Escape' && isOpen) show(false)
    else if (key !== 'Enter') return
    else if (chosen !== undefined) choose(chosen)
    // Enter on a choice that has not come yet must not submit the half-typed text.
    else if (suggestions || pointer === NONE) return void show(false)
    event.preventDefault()
  }

  return (
    <div class="combobox with-arrow">
      <input
        {...labelled}
        role="combobox"
        aria-autocomplete="list"
        aria-expanded={values.length > 0}
        aria-controls={listId}
        aria-activedescendant={active === NONE ? undefined : `${listId}-${active}`}
        autocomplete="off"
        autocapitalize="off"
        spellcheck={false}
        value={value}
        onInput={(event) => {
          onText(event.currentTarget.value)
          show(true)
        }}
        onFocus={() => show(!labelled['aria-invalid'])}
        onClick={() => setOpen(true)}
        onBlur={() => show(false)}
        onKeyDown={onKeyDown}
      />
      <Icon name="down" />
      {isOpen && (
        <SuggestionList
          id={listId}
          labelledBy={labelled['aria-labelledby']}
          suggestions={suggestions}
          typed={typed}
          active={active}
          onChoose={choose}
        />
      )}
      <span
        class={typed && suggestions && !suggestions.problem && values.length === 0 ? 'no-match' : 'unseen'}
        role="status"
      >
        {suggestions && summaryOf(suggestions)}
      </span>
    </div>
  )
}
