import type { JSX } from 'preact'
import { useMemo } from 'preact/hooks'
import type { ElicitResult, JsonSchema } from '../../../index.ts'
import { controlsOf } from '../form/controls.ts'
import { defaultsOf, read } from '../form/draft.ts'
import { SchemaFields } from '../form/schema-fields.tsx'
import { useForm } from '../form/use-form.ts'

export function FormQuestion(props: { schema: JsonSchema; onAnswer(answer: ElicitResult): void }): JSX.Element {
  const { schema, onAnswer } = props
  const controls = useMemo(() => controlsOf(schema), [schema])
  const form = useForm({ initial: defaultsOf(controls) })
  const submit = (event: Event): void => {
    event.preventDefault()
    const { values, problems } = read(controls, form.draft)
    if (form.passes(problems)) onAnswer({ action: 'accept', content: values })
  }
  return (
    <form ref={form.ref} class="fields" noValidate onSubmit={submit}>
      <SchemaFields controls={controls} form={form} />
      <div class="actions">
        <button type="button" onClick={() => onAnswer({ action: 'decline' })}>
          Decline
        </button>
        <button type="submit" class="primary">
          Accept
        </button>
      </div>
    </form>
  )
}
