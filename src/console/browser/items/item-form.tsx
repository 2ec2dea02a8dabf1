import type { ComponentChildren, JSX } from 'preact'
import { useRef } from 'preact/hooks'
import type { Client, Fields } from '../../../index.ts'
import type { Form } from '../form/use-form.ts'
import { useIsResting } from '../parts/repeats.ts'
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
  /** The request for the form's value. */
  workFor(value: Fields): Work
  /** Goes beside the button. */
  aside?: ComponentChildren
  children?: ComponentChildren
}

/** The form around an item's fields. It makes one request at a time, and rests a moment before it repeats one. */
export function ItemForm({ id, connection, form, verb, workFor, aside, children }: Props): JSX.Element {
  const { runs } = connection
  const run = useCell(runs.byId).get(id)
  const isConnected = useCell(connection.status).state === 'connected'
  const sent = useRef<{ draft: unknown; endedAt?: number }>(undefined)
  if (sent.current && !run?.controller) sent.current.endedAt ??= performance.now()
  const isResting = useIsResting(sent.current?.draft === form.draft ? sent.current?.endedAt : undefined)
  // A run with an outcome is a watch reading again, which gives way to the person.
  const isBlocked = !isConnected || isResting || (run !== undefined && !run.outcome)
  const submit = (event: Event): void => {
    event.preventDefault()
    if (isBlocked) return
    const value = form.check()
    // An earlier result must not pass for the result of what was refused.
    if (!value) return void runs.forget(id)
    sent.current = { draft: form.draft }
    void runs.start(id, workFor(value))
  }
  return (
    <form ref={form.ref} class="fields" noValidate onSubmit={submit}>
      {children}
      <div class="actions">
        <button type="submit" class="primary" aria-disabled={isBlocked}>
          {verb}
        </button>
        {aside}
      </div>
    </form>
  )
}
