import type { JSX } from 'preact'
import { useMemo } from 'preact/hooks'
import { Icon } from '../parts/icon.tsx'
import { textOf } from '../text.ts'
import { isRecord, optionIndexOf, Picked, pickOf } from './draft.ts'
import type { InputProps } from './input-props.ts'
import type { Shape, UnionShape } from './shape.ts'

/** Chooses one of a union's options or branches. In the menu, the branches follow the options. */
export function UnionSelect({ shape, draft, onEdit, labelled }: InputProps<UnionShape>): JSX.Element {
  const { options, branches, fallback } = shape
  const picked = pickOf(shape, draft)
  const place = picked ? options.length + picked.branch : optionIndexOf(options, draft)
  const choose = (chosen: number): void => {
    const branch = branches[chosen - options.length]
    onEdit(branch ? new Picked(chosen - options.length, startOf(branch.shape, picked?.value)) : options[chosen]?.value)
  }
  const usual = options[optionIndexOf(options, fallback)]?.label ?? textOf(fallback)
  // There may be thousands, and the form is drawn again at each keystroke.
  const menu = useMemo(
    () =>
      [...options, ...branches].map(({ label }, index) => (
        <option key={index} value={index}>
          {label}
        </option>
      )),
    [options, branches],
  )
  return (
    <div class="with-arrow">
      <select
        {...labelled}
        class={place < 0 ? 'unset' : ''}
        value={place}
        onChange={(event) => choose(Number(event.currentTarget.value))}
      >
        <option value={-1}>{usual ? `Default (${usual})` : labelled['aria-required'] ? 'Choose…' : 'Not set'}</option>
        {menu}
      </select>
      <Icon name="down" />
    </div>
  )
}

/** What a branch starts with. Of the branch that was left, only the fields that both have come along. */
function startOf(shape: Shape, left: unknown): unknown {
  if (shape.kind !== 'object') return undefined
  const entries = Object.entries(isRecord(left) ? left : {})
  const shared = entries.filter(([name]) => shape.members.some((member) => member.name === name))
  return { ...shape.tag, ...Object.fromEntries(shared) }
}
