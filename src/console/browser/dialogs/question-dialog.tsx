import type { JSX } from 'preact'
import { useCell } from '../state/cell.ts'
import type { Questions } from '../state/questions.ts'
import { Dialog } from './dialog.tsx'
import { FormQuestion } from './form-question.tsx'
import { SampleQuestion } from './sample-question.tsx'
import { UrlQuestion } from './url-question.tsx'

/** The oldest question that the server is waiting on. */
export function QuestionDialog({ questions, asker }: { questions: Questions; asker: string }): JSX.Element | null {
  const [question, ...waiting] = useCell(questions.open)
  if (!question) return null
  const rest = waiting.length > 0 ? ` (${waiting.length} more waiting)` : ''
  if (question.kind === 'sample') {
    const refuse = (): void => question.refuse(new Error('You refused the sampling request.'))
    return (
      <Dialog key={question.serial} title={`${asker} asks for a model’s reply${rest}`} onDismiss={refuse}>
        <SampleQuestion params={question.params} onAnswer={question.answer} onRefuse={refuse} />
      </Dialog>
    )
  }
  const { params, answer } = question
  return (
    <Dialog key={question.serial} title={`${asker} asks${rest}`} onDismiss={() => answer({ action: 'cancel' })}>
      <p class="question">{params.message}</p>
      {params.mode === 'url' ? (
        <UrlQuestion address={params.url} onAnswer={answer} />
      ) : (
        <FormQuestion schema={params.requestedSchema} onAnswer={answer} />
      )}
    </Dialog>
  )
}
