import type { JSX } from 'preact'
import { useMemo } from 'preact/hooks'
import { completedArguments, type Fields, type JsonSchema } from '../../../index.ts'
import { completesTools } from '../../../protocol/tool-completion.ts'
import { INPUT_UNION } from '../../../protocol/types.ts'
import { sourcesFor } from '../completion/sources.ts'
import { FormFields } from '../form/fields.tsx'
import { formShapeOf } from '../form/shape.ts'
import { useForm } from '../form/use-form.ts'
import type { Work } from '../state/runs.ts'
import { ItemForm, type ItemProps } from './item-form.tsx'

export function ToolForm({ entry: { id, key, item }, client, connection }: ItemProps<'tool'>): JSX.Element {
  const shape = useMemo(
    () => formShapeOf((item._meta?.[INPUT_UNION] as JsonSchema | undefined) ?? item.inputSchema),
    [item],
  )
  const form = useForm(shape, { id })
  const workFor = (args: Fields): Work => ({
    args,
    async send(options, onTask) {
      const { task, ...result } = await client.callTool(key, args, { ...options, task: 'handle' })
      if (!task) return { kind: 'tool', result }
      onTask(task.id)
      return { kind: 'tool', result: await task.result(options) }
    },
  })
  const completing = completesTools(client.capabilities) ? completedArguments(item) : []
  const aside = (
    <button type="button" class="quiet" onClick={form.switchView}>
      {form.isJson ? 'Edit as a form' : 'Edit as JSON'}
    </button>
  )
  return (
    <ItemForm id={id} connection={connection} form={form} verb="Call tool" workFor={workFor} aside={aside}>
      <FormFields form={form} sources={sourcesFor(client, { type: 'ref/tool', name: key }, form.value, completing)} />
    </ItemForm>
  )
}
