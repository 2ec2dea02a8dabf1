import type { JSX } from 'preact'
import { useLayoutEffect, useRef } from 'preact/hooks'
import { Highlight } from '../parts/highlight.tsx'
import { clip, count } from '../text.ts'
import type { Suggestion, Suggestions } from './use-suggestions.ts'

const MAX_DESCRIPTION_CHARS = 200

interface Props {
  id: string
  labelledBy: string
  suggestions: Suggestions | undefined
  /** How many rows stand in for suggestions that have not come yet. */
  blankRows: number
  typed: string
  active: number
  onChoose(suggestion: Suggestion): void
}

/** A combobox's popup. The focus stays in the input, whose keys work the list. */
export function SuggestionList(props: Props): JSX.Element {
  const { id, labelledBy, suggestions, blankRows, typed, active, onChoose } = props
  const popup = useRef<HTMLDivElement>(null)
  useLayoutEffect(() => void popup.current?.scrollIntoView({ block: 'nearest' }), [suggestions])
  useLayoutEffect(() => void document.getElementById(`${id}-${active}`)?.scrollIntoView({ block: 'nearest' }), [active])

  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: this only keeps the focus in the input
    <div ref={popup} class="popup" onMouseDown={(event) => event.preventDefault()}>
      {!suggestions && <div class="options blank" style={{ '--rows': blankRows }} />}
      {suggestions && (
        <div id={id} class="options" role="listbox" aria-labelledby={labelledBy} tabIndex={-1}>
          {suggestions.values.map((suggestion, index) => (
            // biome-ignore lint/a11y: the input has the focus and the keys, and points here with aria-activedescendant
            <div
              key={index}
              id={`${id}-${index}`}
              class="option"
              role="option"
              aria-selected={index === active}
              onClick={() => onChoose(suggestion)}
            >
              <SuggestionRow suggestion={suggestion} typed={typed} />
            </div>
          ))}
        </div>
      )}
      <div class="popup-foot" aria-hidden="true">
        <span>{summaryOf(suggestions)}</span>
        <span class="keys">
          <kbd>↑</kbd>
          <kbd>↓</kbd> move <kbd>Enter</kbd> choose
        </span>
      </div>
    </div>
  )
}

function SuggestionRow({ suggestion, typed }: { suggestion: Suggestion; typed: string }): JSX.Element {
  const { value, title, description } = suggestion
  return (
    <>
      <span>
        <Highlight text={title || value} typed={typed} />
      </span>
      {title && (
        <code>
          <Highlight text={value} typed={typed} />
        </code>
      )}
      {description && <small>{clip(description, MAX_DESCRIPTION_CHARS)}</small>}
    </>
  )
}

/** As in "100 suggestions, and 900 more". */
export function summaryOf(suggestions: Suggestions | undefined): string {
  return suggestions ? [matchesOf(suggestions), moreOf(suggestions)].filter(Boolean).join(', ') : 'Asking…'
}

function matchesOf({ values: { length } }: Suggestions): string {
  return length === 1 ? '1 suggestion' : `${length || 'No'} suggestions`
}

function moreOf({ more }: Suggestions): string {
  if (!more) return ''
  return more === true ? 'and more' : `and ${count(more)} more`
}
