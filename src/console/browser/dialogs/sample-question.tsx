import type { JSX } from 'preact'
import type { SampleParams, SampleResult } from '../../../index.ts'
import { REQUIRED } from '../form/draft.ts'
import { Field } from '../form/field.tsx'
import { TextArea } from '../form/text-area.tsx'
import { useForm } from '../form/use-form.ts'
import { Messages } from '../results/messages.tsx'
import { textOf } from '../text.ts'

const REPLY = 'Reply'

interface Props {
  params: SampleParams
  onAnswer(answer: SampleResult): void
  onRefuse(): void
}

/** The console has no model, so the person writes what one would say. */
export function SampleQuestion({ params, onAnswer, onRefuse }: Props): JSX.Element {
  const form = useForm({})
  const text = form.draft.get(REPLY) ?? ''
  const submit = (event: Event): void => {
    event.preventDefault()
    if (!form.passes(new Map(text ? [] : [[REPLY, REQUIRED]]))) return
    onAnswer({ role: 'assistant', content: { type: 'text', text }, model: 'pipit-console', stopReason: 'endTurn' })
  }
  const { systemPrompt, messages, maxTokens } = params
  const system = systemPrompt ? [{ role: 'system', content: { type: 'text', text: systemPrompt } } as const] : []
  const about = {
    name: REPLY,
    required: true,
    hint: `up to ${textOf(maxTokens)} tokens`,
    description: 'The console has no model. Write what one would say.',
  }
  return (
    <form ref={form.ref} class="fields" noValidate onSubmit={submit}>
      <div class="blocks conversation">
        <Messages messages={[...system, ...messages]} />
      </div>
      <Field about={about} problem={form.problems.get(REPLY)}>
        {(labelled) => <TextArea {...labelled} shape="lines" value={text} onText={(text) => form.set(REPLY, text)} />}
      </Field>
      <div class="actions">
        <button type="button" onClick={onRefuse}>
          Refuse
        </button>
        <button type="submit" class="primary">
          Send reply
        </button>
      </div>
    </form>
  )
}
