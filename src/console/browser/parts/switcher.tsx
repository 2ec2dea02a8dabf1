import type { JSX } from 'preact'

interface Props<Option> {
  label: string
  options: readonly Option[]
  chosen: Option
  onChoose(option: NoInfer<Option>): void
  /** A number to show beside an option. */
  counts?: Partial<Record<Option & string, number>>
}

/** A row of buttons, of which one is pressed. */
export function Switcher<Option extends string>(props: Props<Option>): JSX.Element {
  return (
    <fieldset class="switcher" aria-label={props.label}>
      {props.options.map((option) => (
        <button
          key={option}
          type="button"
          aria-pressed={option === props.chosen}
          onClick={() => props.onChoose(option)}
        >
          {option}
          {!!props.counts?.[option] && <span class="count">{props.counts[option]}</span>}
        </button>
      ))}
    </fieldset>
  )
}
