import type { JSX } from 'preact'
import { useLayoutEffect, useRef } from 'preact/hooks'
import { Highlight } from '../parts/highlight.tsx'
import { count } from '../text.ts'
import type { Suggestions } from './use-suggestions.ts'

interface Props {
  id: string
  labelledBy: string
  suggestions: Suggestions | undefined
  typed: string
  active: number
  onChoose(value: string): void
}

/** A combobox's popup. The focus stays in the input, whose keys work the list. */
export function SuggestionList({ id, labelledBy, suggestions, typed, active, onChoose }: Props): JSX.Element | null {
  // While an answer is awaited, blank rows keep the popup at its height.
  const rows = useRef(0)
  if (suggestions) rows.current = suggestions.values.length
  const popup = useRef<HTMLDivElement>(null)
  useLayoutEffect(() => void popup.current?.scrollIntoView({ block: 'nearest' }), [suggestions])
  useLayoutEffect(() => void document.getElementById(`${id}-${active}`)?.scrollIntoView({ block: 'nearest' }), [active])
  // With nothing to offer it takes no room, so that it never covers the button below a field of free text.
  if (rows.current === 0 && !suggestions?.problem) return null

  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: this only keeps the focus in the input
    <div ref={popup} class="popup" onMouseDown={(event) => event.preventDefault()}>
      {suggestions?.problem && <p class="field-problem">{suggestions.problem}</p>}
      {!suggestions && <div class="options blank" style={{ '--rows': rows.current }} />}
      {suggestions && suggestions.values.length > 0 && (
        <div id={id} class="options" role="listbox" aria-labelledby={labelledBy} tabIndex={-1}>
          {suggestions.values.map((value, index) => (
            // biome-ignore lint/a11y: the input has the focus and the keys, and points here with aria-activedescendant
            <div
              key={index}
              id={`${id}-${index}`}
              class="option"
              role="option"
              aria-selected={index === active}
              onClick={() => onChoose(value)}
            >
              <Highlight text={value} typed={typed} />
            </div>
          ))}
        </div>
      )}
      {!suggestions?.problem && (
        <div class="popup-foot" aria-hidden="true">
          <span>{suggestions ? summaryOf(suggestions) : 'Asking…'}</span>
          <span class="keys">
            <kbd>↑</kbd>
            <kbd>↓</kbd> move <kbd>Enter</kbd> choose
          </span>
        </div>
      )}
    </div>
  )
}

/** As in "100 suggestions, and 900 more". */
export function summaryOf(suggestions: Suggestions): string {
  return suggestions.problem ?? [matchesOf(suggestions), moreOf(suggestions)].filter(Boolean).join(', ')
}

function matchesOf({ values: { length } }: Suggestions): string {
  return length === 1 ? '1 suggestion' : `${length || 'No'} suggestions`
}

function moreOf({ more }: Suggestions): string {
  if (!more) return ''
  return more === true ? 'and more' : `and ${count(more)} more`
}
