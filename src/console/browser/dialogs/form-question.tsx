import type { JSX } from 'preact'
import { useMemo } from 'preact/hooks'
import type { ElicitResult, Fields, JsonSchema } from '../../../index.ts'
import { FormFields } from '../form/fields.tsx'
import { formShapeOf, type Shape } from '../form/shape.ts'
import { useForm } from '../form/use-form.ts'
import { AnswerButtons } from './answer-buttons.tsx'

export function FormQuestion(props: { schema: JsonSchema; onAnswer(answer: ElicitResult): void }): JSX.Element {
  const { schema, onAnswer } = props
  const shape = useMemo(() => formShapeOf(schema), [schema])
  const form = useForm(shape, { initial: defaultsOf(shape) })
  const submit = (event: Event): void => {
    event.preventDefault()
    const content = form.check()
    if (content) onAnswer({ action: 'accept', content })
  }
  return (
    <form ref={form.ref} class="fields" noValidate onSubmit={submit}>
      <FormFields form={form} />
      <AnswerButtons no="Decline" yes="Accept" onNo={() => onAnswer({ action: 'decline' })} />
    </form>
  )
}

/** In a question, applying the defaults is the client's job. */
function defaultsOf(shape: Shape): Fields {
  const members = shape.kind === 'object' ? shape.members : []
  return Object.fromEntries(members.map((member) => [member.name, member.shape.fallback]))
}
