import type { JSX } from 'preact'
import { useCell } from '../state/cell.ts'
import type { SignIn } from '../state/sign-in.ts'
import { Dialog } from './dialog.tsx'

/** Stands while a sign-in is awaited. A call that needs further scopes starts one with no window open yet. */
export function SignInDialog({ signIn }: { signIn: SignIn }): JSX.Element | null {
  const pending = useCell(signIn.pending)
  if (!pending) return null
  const { url, cancel } = pending
  const scopes = url.searchParams.get('scope')
  return (
    <Dialog title="Sign in" onDismiss={cancel}>
      <p class="question">
        {signIn.isUnderWay ? 'Finish signing in' : 'This request needs more permission. Sign in again'} at {url.host}.
      </p>
      <div class="fields">
        {scopes && <p class="muted">The console asks for these scopes: {scopes}</p>}
        <div class="actions">
          <button type="button" onClick={cancel}>
            Cancel
          </button>
          <button type="button" class="primary" onClick={() => window.open(url, '_blank', 'noopener,noreferrer')}>
            Open the sign-in page
          </button>
        </div>
      </div>
    </Dialog>
  )
}
