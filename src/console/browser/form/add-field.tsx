import type { JSX } from 'preact'
import { useState } from 'preact/hooks'
import { isComposing } from '../parts/keys.ts'

/** Names a new field of a record. */
export function AddField({ onAdd }: { onAdd(name: string): void }): JSX.Element {
  const [name, setName] = useState('')
  const add = (): void => {
    if (name) onAdd(name)
    setName('')
  }
  return (
    <div class="add-field">
      <input
        aria-label="Name of a new field"
        placeholder="Name of a new field"
        autocomplete="off"
        autocapitalize="off"
        value={name}
        onInput={(event) => setName(event.currentTarget.value)}
        onKeyDown={(event) => {
          if (event.key !== 'Enter' || isComposing(event)) return
          event.preventDefault()
          add()
        }}
      />
      <button type="button" onClick={add}>
        Add
      </button>
    </div>
  )
}
