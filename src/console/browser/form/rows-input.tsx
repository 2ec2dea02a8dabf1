import type { JSX } from 'preact'
import { useRef } from 'preact/hooks'
import { listOf } from '../../../schema/json-schema.ts'
import { pathTo } from './draft.ts'
import { asGroup } from './field.tsx'
import type { InputProps, MemberProps } from './input-props.ts'
import type { RowsShape } from './shape.ts'

interface Props extends InputProps<RowsShape> {
  /** Draws one item, which may hold any kind of value. */
  ItemField(props: MemberProps): JSX.Element
}

/** A list of objects, each with its own fields. Until the person changes it, it shows the default. */
export function RowsInput({ shape, draft, onEdit, path, problems, labelled, sources, ItemField }: Props): JSX.Element {
  const items = listOf(draft ?? shape.fallback)
  const addButton = useRef<HTMLButtonElement>(null)
  const remove = (index: number): void => {
    // Leaving the list out would bring its default back.
    onEdit(items.length > 1 || listOf(shape.fallback).length > 0 ? items.toSpliced(index, 1) : undefined)
    addButton.current?.focus()
  }
  return (
    <fieldset class="members" {...asGroup(labelled)}>
      {items.map((item, index) => (
        <ItemField
          key={index}
          member={{ name: `Item ${index + 1}`, required: true, shape: shape.item }}
          draft={item}
          path={pathTo(path, String(index))}
          problems={problems}
          sources={sources}
          onEdit={(value) => onEdit(items.with(index, value))}
          onRemove={() => remove(index)}
        />
      ))}
      {draft !== undefined && items.length === 0 && <span class="muted">An empty list</span>}
      <button ref={addButton} type="button" class="quiet more" onClick={() => onEdit([...items, undefined])}>
        Add an item
      </button>
    </fieldset>
  )
}
