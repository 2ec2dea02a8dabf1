import type { JSX } from 'preact'
import { listOf } from '../../../schema/json-schema.ts'
import { useFirst } from '../parts/use-first.tsx'
import { optionIndexOf } from './draft.ts'
import { asGroup } from './field.tsx'
import type { InputProps } from './input-props.ts'
import type { TicksShape } from './shape.ts'

const FIRST_OPTIONS = 50

/** A checkbox for each option. Until the person changes one, they show the default. */
export function TicksInput({ shape, draft, onEdit, labelled }: InputProps<TicksShape>): JSX.Element {
  const { options, fallback } = shape
  const ticked = new Set(listOf(draft ?? fallback).map((item) => optionIndexOf(options, item)))
  const [shown, more] = useFirst([...options.entries()], FIRST_OPTIONS, ([index]) => ticked.has(index))
  const toggle = (toggled: number): void => {
    const values = options.filter((_, index) => ticked.has(index) !== (index === toggled)).map(({ value }) => value)
    // Leaving the field out would bring the default back.
    onEdit(values.length > 0 || listOf(fallback).length > 0 ? values : undefined)
  }
  return (
    <fieldset class="choices" {...asGroup(labelled)}>
      {shown.map(([index, { label }]) => (
        <label key={index}>
          <input type="checkbox" checked={ticked.has(index)} onChange={() => toggle(index)} />
          {label}
        </label>
      ))}
      {more}
      {listOf(draft).length === 0 && draft !== undefined && <span class="muted">An empty list</span>}
    </fieldset>
  )
}
