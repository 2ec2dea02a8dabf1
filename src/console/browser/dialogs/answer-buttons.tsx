import type { JSX } from 'preact'
import { useState } from 'preact/hooks'
import { useIsResting } from '../parts/repeats.ts'

interface Props {
  /** The words on the two buttons. A question that cannot be accepted has no `yes`. */
  no: string
  yes: string | undefined
  onNo(): void
}

/** The buttons of a question's form, which wake a moment after it appears. The second one submits the form. */
export function AnswerButtons({ no, yes, onNo }: Props): JSX.Element {
  const [shownAt] = useState(performance.now())
  const isResting = useIsResting(shownAt)
  return (
    <div class="actions">
      <button type="button" disabled={isResting} onClick={onNo}>
        {no}
      </button>
      {yes && (
        <button type="submit" class="primary" disabled={isResting}>
          {yes}
        </button>
      )}
    </div>
  )
}
