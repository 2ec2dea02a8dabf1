import type { JSX } from 'preact'
import { useMemo } from 'preact/hooks'
import type { Fields, Prompt } from '../../../index.ts'
import { sourcesFor } from '../completion/sources.ts'
import { FormFields } from '../form/fields.tsx'
import { objectOf, type Shape, TEXT } from '../form/shape.ts'
import { useForm } from '../form/use-form.ts'
import type { Work } from '../state/runs.ts'
import { ItemForm, type ItemProps } from './item-form.tsx'

export function PromptForm({ entry: { id, key, item }, client, connection }: ItemProps<'prompt'>): JSX.Element {
  const shape = useMemo(() => shapeOf(item), [item])
  const form = useForm(shape, { id })
  const workFor = (args: Fields): Work => ({
    send: async (options) => ({
      kind: 'prompt',
      result: await client.getPrompt(key, args as Record<string, string>, options),
    }),
  })
  return (
    <ItemForm id={id} connection={connection} form={form} verb="Get prompt" workFor={workFor}>
      <FormFields form={form} sources={sourcesFor(client, { type: 'ref/prompt', name: key }, form.value)} />
    </ItemForm>
  )
}

function shapeOf(prompt: Prompt): Shape {
  return objectOf((prompt.arguments ?? []).map((argument) => ({ ...argument, shape: TEXT })))
}
