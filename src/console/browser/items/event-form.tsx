import type { JSX } from 'preact'
import { useEffect, useMemo, useState } from 'preact/hooks'
import { followEvents } from '../../../extensions/events/follow/subscription.ts'
import type { EventOccurrence } from '../../../extensions/events/wire.ts'
import { type Client, type Fields, writeJson } from '../../../index.ts'
import { FormFields } from '../form/fields.tsx'
import { formShapeOf } from '../form/shape.ts'
import { useForm } from '../form/use-form.ts'
import { Code, SharedRoom } from '../results/code.tsx'
import { Cell, useCell } from '../state/cell.ts'
import { count, messageOf, textOf } from '../text.ts'
import type { ItemProps } from './item-form.tsx'

const MOST_ROWS = 100
const REDRAW_MS = 50

/** What one press of Follow has brought. It outlasts a reconnection, and goes on from its cursor. */
interface Following {
  readonly args: Fields
  /** Newest first. A row without an event is a gap. */
  readonly rows: Cell<{ key: number; event: EventOccurrence | undefined }[]>
  readonly status: Cell<string>
  cursor: string | null
}

/** Follows an event type for as long as it is on the screen, and shows the latest events. */
export function EventForm({ entry: { id, key, item }, client }: ItemProps<'event'>): JSX.Element {
  const shape = useMemo(() => formShapeOf(item.inputSchema), [item])
  const form = useForm(shape, { id })
  const [following, setFollowing] = useState<Following>()
  const [isOn, setOn] = useState(false)
  useEffect(() => {
    if (!following || !isOn) return
    const leaving = new AbortController()
    follow(client, key, following, leaving.signal).catch((error) => {
      if (leaving.signal.aborted) return
      following.status.value = `Ended. ${messageOf(error)}`
      // A client that has been closed is about to be replaced.
      if (error.code !== 'closed') setOn(false)
    })
    return () => leaving.abort()
  }, [client, key, following, isOn])

  const submit = (event: Event): void => {
    event.preventDefault()
    const args = isOn ? undefined : form.check()
    if (args) setFollowing({ args, rows: new Cell([], REDRAW_MS), status: new Cell('Subscribing.'), cursor: null })
    else if (following && isOn) following.status.value = 'Stopped.'
    setOn(Boolean(args))
  }
  return (
    <>
      <form ref={form.ref} class="fields" noValidate onSubmit={submit}>
        <FormFields form={form} />
        <div class="actions">
          <button type="submit" class="primary">
            {isOn ? 'Stop' : 'Follow'}
          </button>
        </div>
      </form>
      {following && <EventList following={following} />}
    </>
  )
}

function EventList({ following }: { following: Following }): JSX.Element {
  const rows = useCell(following.rows)
  const total = rows[0]?.key ?? 0
  return (
    <section class="events" aria-label="Received events">
      <p class="muted">
        <span role="status">{useCell(following.status)}</span>
        {total > MOST_ROWS && ` These are the latest ${MOST_ROWS} of ${count(total)}.`}
      </p>
      <ol>
        <SharedRoom texts={rows.length}>
          {rows.map(({ key, event }) => (
            <EventRow key={key} event={event} />
          ))}
        </SharedRoom>
      </ol>
    </section>
  )
}

function EventRow({ event }: { event: EventOccurrence | undefined }): JSX.Element {
  const data = useMemo(() => event && <Code text={writeJson(event.data)} isJson />, [event])
  return (
    <li>
      <p class="muted">
        {event ? `${textOf(event.timestamp)} · ${event.eventId}` : 'Some events may have been missed here.'}
      </p>
      {data}
    </li>
  )
}

async function follow(client: Client, name: string, following: Following, signal: AbortSignal): Promise<void> {
  const { args, rows, status, cursor } = following
  const add = (event?: EventOccurrence): void => {
    rows.value = [{ key: (rows.value[0]?.key ?? 0) + 1, event }, ...rows.value.slice(0, MOST_ROWS - 1)]
  }
  const subscription = followEvents(client, name, { arguments: args, cursor, signal, onGap: add })
  try {
    await subscription.ready
    status.value = `Following by ${subscription.delivery}.`
    for await (const event of subscription) add(event)
  } finally {
    following.cursor = subscription.cursor
  }
}
