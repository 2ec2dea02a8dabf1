import type { JSX } from 'preact'
import { CompletingFields, filledIn, missingFrom } from '../form/completing-fields.tsx'
import { useForm } from '../form/use-form.ts'
import type { Work } from '../state/runs.ts'
import { ItemForm, type ItemProps } from './item-form.tsx'

export function PromptForm({ entry: { id, key, item }, client, connection }: ItemProps<'prompt'>): JSX.Element {
  const args = item.arguments ?? []
  const form = useForm({ id })
  const prepare = (): Work | undefined => {
    if (!form.passes(missingFrom(args, form.draft))) return undefined
    const filled = filledIn(args, form.draft)
    return async (options) => ({ kind: 'prompt', result: await client.getPrompt(key, filled, options) })
  }
  return (
    <ItemForm id={id} connection={connection} form={form} verb="Get prompt" prepare={prepare}>
      <CompletingFields client={client} target={{ type: 'ref/prompt', name: key }} args={args} form={form} />
    </ItemForm>
  )
}
