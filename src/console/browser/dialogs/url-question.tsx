import type { JSX } from 'preact'
import type { ElicitResult } from '../../../index.ts'
import { webUrl } from '../text.ts'
import { AnswerButtons } from './answer-buttons.tsx'

/** Shows the whole address. It opens by a button, since browsers connect ahead to a link under the pointer. */
export function UrlQuestion({
  address,
  onAnswer,
}: {
  address: string
  onAnswer(answer: ElicitResult): void
}): JSX.Element {
  const url = webUrl(address)
  const open = (event: Event): void => {
    event.preventDefault()
    window.open(url, '_blank', 'noopener,noreferrer')
    onAnswer({ action: 'accept' })
  }
  return (
    <form class="fields" onSubmit={open}>
      <code class="uri">{url?.href ?? address}</code>
      {url ? (
        <p class="muted">
          This opens <strong>{url.host}</strong> in a new tab.
          {url.hostname.includes('xn--') && ' Its name has letters that may imitate those of another site.'}
        </p>
      ) : (
        <p class="problem">This is no http or https address, so the console does not open it.</p>
      )}
      <AnswerButtons no="Decline" yes={url && 'Open and accept'} onNo={() => onAnswer({ action: 'decline' })} />
    </form>
  )
}
