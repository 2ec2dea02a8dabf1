import type { JSX } from 'preact'
import { listOf } from '../../../schema/json-schema.ts'
import { optionIndexOf } from './draft.ts'
import { asGroup } from './field.tsx'
import type { InputProps } from './input-props.ts'
import type { TicksShape } from './shape.ts'

/** A checkbox for each option. Until the person changes one, they show the default. */
export function TicksInput({ shape, draft, onEdit, labelled }: InputProps<TicksShape>): JSX.Element {
  const { options, fallback } = shape
  const ticked = new Set(listOf(draft ?? fallback).map((item) => optionIndexOf(options, item)))
  const toggle = (toggled: number): void => {
    const values = options.filter((_, index) => ticked.has(index) !== (index === toggled)).map(({ value }) => value)
    // Leaving the field out would bring the default back.
    onEdit(values.length > 0 || listOf(fallback).length > 0 ? values : undefined)
  }
  return (
    <fieldset class="choices" {...asGroup(labelled)}>
      {options.map(({ label }, index) => (
        <label key={index}>
          <input type="checkbox" checked={ticked.has(index)} onChange={() => toggle(index)} />
          {label}
        </label>
      ))}
      {listOf(draft).length === 0 && draft !== undefined && <span class="muted">An empty list</span>}
    </fieldset>
  )
}
