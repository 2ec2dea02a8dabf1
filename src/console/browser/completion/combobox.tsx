// An editable combobox with list autocomplete, as the ARIA Authoring Practices describe it.
import type { JSX } from 'preact'
import { useRef, useState } from 'preact/hooks'
import type { TextProps } from '../form/text-area.tsx'
import { Icon } from '../parts/icon.tsx'
import { isComposing } from '../parts/keys.ts'
import type { Source } from './sources.ts'
import { SuggestionList, summaryOf } from './suggestion-list.tsx'
import { type Suggestion, useSuggestions } from './use-suggestions.ts'

const NONE = -1
const STEPS = new Map([
  ['ArrowDown', 1],
  ['ArrowUp', -1],
  ['PageDown', 8],
  ['PageUp', -8],
])

interface Props extends TextProps {
  source: Source
  /** Gets text with line breaks, which the input itself would drop, and the place of the caret in it. */
  onLines(text: string, caret: number): void
}

export function Combobox({ labelled, source, text, placeholder, onText, onLines }: Props): JSX.Element {
  const [isOpen, setOpen] = useState(false)
  // It may point into a list that is still on its way, so that a quick typist's arrow key is not lost.
  const [pointer, setPointer] = useState(NONE)
  const [lastChosen, setLastChosen] = useState<Suggestion>()
  const { suggestions, problem } = useSuggestions(source, isOpen ? text : undefined)
  const values = suggestions?.values ?? []
  const active = Math.min(pointer, values.length - 1)
  const listId = `${labelled.id}-list`
  // While an answer is awaited, blank rows keep the popup at its height.
  const rows = useRef(0)
  if (suggestions || !isOpen) rows.current = values.length
  // With nothing to offer there is no popup, so that none covers the button below a field of free text.
  const hasPopup = isOpen && (rows.current > 0 || (!suggestions && pointer !== NONE))

  const show = (shown: boolean): void => {
    setOpen(shown)
    setPointer(NONE)
  }
  const choose = (chosen: Suggestion): void => {
    const { value } = chosen
    if (value.includes('\n')) onLines(value, value.length)
    else onText(value)
    setLastChosen(chosen)
    show(isFolder(chosen))
  }
  const move = (step: number): void => {
    const last = suggestions ? values.length - 1 : Number.MAX_SAFE_INTEGER
    const from = suggestions ? active : pointer
    const wrapped = step === 1 && from === last ? 0 : step === -1 && from <= 0 ? last : undefined
    setOpen(true)
    setPointer(wrapped ?? Math.max(0, Math.min(last, from + step)))
  }
  const insertLines = (event: Event, inserted: string | null | undefined): void => {
    if (!inserted || !/[\r\n]/.test(inserted)) return
    event.preventDefault()
    const { selectionStart, selectionEnd } = event.currentTarget as HTMLInputElement
    const head = text.slice(0, selectionStart ?? 0) + inserted.replace(/\r\n?/g, '\n')
    onLines(head + text.slice(selectionEnd ?? 0), head.length)
  }
  const onKeyDown = (event: KeyboardEvent): void => {
    const { key, shiftKey } = event
    const step = STEPS.get(key)
    const chosen = values[active]
    if (isComposing(event)) return
    if (key === 'Enter' && shiftKey) return void insertLines(event, '\n')
    if (['ArrowLeft', 'ArrowRight', 'Home', 'End'].includes(key)) return void setPointer(NONE)
    if (step && event.altKey) show(step > 0)
    else if (step) move(step)
    else if (chosen !== undefined && (key === 'Enter' || (key === 'Tab' && !shiftKey))) {
      choose(chosen)
      if (key === 'Tab' && !isFolder(chosen)) return
    } else if (key === 'Enter' || (key === 'Escape' && isOpen)) {
      show(false)
      // Under a list the text may be half typed, so Enter submits only when there is none.
      if (key === 'Enter' && !hasPopup) return
    } else return
    event.preventDefault()
  }

  const isAsking = isOpen && !suggestions
  const isSaid = !hasPopup && !problem && (isAsking || (isOpen && text !== ''))
  return (
    <>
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
          value={text}
          placeholder={placeholder}
          onInput={(event) => {
            onText(event.currentTarget.value)
            show(true)
          }}
          onPaste={(event) => insertLines(event, event.clipboardData?.getData('text/plain'))}
          onBeforeInput={(event) => insertLines(event, event.data)}
          onFocus={() => show(!labelled['aria-invalid'])}
          onClick={() => setOpen(true)}
          onBlur={() => show(false)}
          onKeyDown={onKeyDown}
        />
        {!isOpen && lastChosen?.value === text && lastChosen.title && (
          <span class="combobox-status chosen-title">{lastChosen.title}</span>
        )}
        <Icon name="down" />
        {hasPopup && (
          <SuggestionList
            id={listId}
            labelledBy={labelled['aria-labelledby']}
            suggestions={suggestions}
            blankRows={rows.current || 1}
            typed={text}
            active={active}
            onChoose={choose}
          />
        )}
        <span class={isSaid ? `combobox-status ${isAsking ? 'late' : ''}` : 'unseen'} role="status">
          {isOpen && (problem ?? summaryOf(suggestions))}
        </span>
      </div>
      {problem && <p class="source-problem">No suggestions: {problem}</p>}
    </>
  )
}

/** A folder leads on to what is in it. */
function isFolder({ value }: Suggestion): boolean {
  return value.endsWith('/')
}
