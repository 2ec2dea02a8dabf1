import type { JSX } from 'preact'
import { openTask } from '../../../extensions/tasks/client.ts'
import { objectOf } from '../form/shape.ts'
import { useForm } from '../form/use-form.ts'
import type { Work } from '../state/runs.ts'
import { ItemForm, type ItemProps } from './item-form.tsx'

const NO_FIELDS = objectOf([])

/** Takes up a task by its id, as after a reload, and follows it to its result. */
export function TaskForm({ entry: { id, key }, client, connection }: ItemProps<'task'>): JSX.Element {
  const form = useForm(NO_FIELDS)
  const workFor = (): Work => ({
    send: async (options) => ({ kind: 'tool', result: await openTask(client, key).result(options) }),
  })
  return <ItemForm id={id} connection={connection} form={form} verb="Follow task" workFor={workFor} />
}
