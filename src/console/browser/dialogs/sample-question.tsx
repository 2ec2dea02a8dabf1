import type { JSX } from 'preact'
import type { SampleParams, SampleResult } from '../../../index.ts'
import { FormFields } from '../form/fields.tsx'
import { objectOf, TEXT } from '../form/shape.ts'
import { useForm } from '../form/use-form.ts'
import { Messages } from '../results/messages.tsx'
import { textOf } from '../text.ts'
import { AnswerButtons } from './answer-buttons.tsx'

interface Props {
  params: SampleParams
  onAnswer(answer: SampleResult): void
  onRefuse(): void
}

/** The console has no model, so the person writes what one would say. */
export function SampleQuestion({ params, onAnswer, onRefuse }: Props): JSX.Element {
  const { systemPrompt, messages, maxTokens } = params
  const shape = { ...TEXT, hint: `up to ${textOf(maxTokens)} tokens` }
  const description = 'The console has no model. Write what one would say. Shift+Enter starts a new line.'
  const form = useForm(objectOf([{ name: 'Reply', required: true, description, shape }]))
  const submit = (event: Event): void => {
    event.preventDefault()
    const text = textOf(form.check()?.Reply)
    if (!text) return
    onAnswer({ role: 'assistant', content: { type: 'text', text }, model: 'pipit-console', stopReason: 'endTurn' })
  }
  const system = systemPrompt ? [{ role: 'system', content: { type: 'text', text: systemPrompt } } as const] : []
  return (
    <form ref={form.ref} class="fields" noValidate onSubmit={submit}>
      <div class="blocks conversation">
        <Messages messages={[...system, ...messages]} />
      </div>
      <FormFields form={form} />
      <AnswerButtons no="Refuse" yes="Send reply" onNo={onRefuse} />
    </form>
  )
}
