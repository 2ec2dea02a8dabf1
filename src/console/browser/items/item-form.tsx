import type { ComponentChildren, JSX } from 'preact'
import type { Client } from '../../../index.ts'
import type { Form } from '../form/use-form.ts'
import type { EntryOf, Kind } from '../state/catalog.ts'
import { useCell } from '../state/cell.ts'
import type { Connection } from '../state/connection.ts'
import type { Work } from '../state/runs.ts'

export interface ItemProps<K extends Kind> {
  entry: EntryOf<K>
  client: Client
  connection: Connection
}

interface Props {
  id: string
  connection: Connection
  form: Form
  verb: string
  /** The request that the form stands for, or nothing if it has problems. */
  prepare(): Work | undefined
  /** Goes beside the button. */
  aside?: ComponentChildren
  children: ComponentChildren
}

/** The form around an item's fields. It makes one request at a time, so a double click runs a tool once. */
export function ItemForm({ id, connection: { runs }, form, verb, prepare, aside, children }: Props): JSX.Element {
  const isRunning = useCell(runs.byId).get(id)?.controller !== undefined
  const submit = (event: Event): void => {
    event.preventDefault()
    const work = isRunning ? undefined : prepare()
    if (work) void runs.start(id, work)
  }
  return (
    <form ref={form.ref} class="fields" noValidate onSubmit={submit}>
      {children}
      <div class="actions">
        <button type="submit" class="primary" aria-disabled={isRunning} onClick={ignoreSecondClick}>
          {verb}
        </button>
        {aside}
      </div>
    </form>
  )
}

function ignoreSecondClick(event: MouseEvent): void {
  if (event.detail > 1) event.preventDefault()
}
