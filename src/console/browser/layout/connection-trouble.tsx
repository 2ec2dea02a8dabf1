import type { JSX } from 'preact'
import { Bird } from '../parts/icon.tsx'
import { useCell } from '../state/cell.ts'
import type { Connection, Status } from '../state/connection.ts'

/** Says why there is no connection: as the whole page, or as a banner above what was there before the gap. */
export function ConnectionTrouble({
  connection,
  status,
}: {
  connection: Connection
  status: Status
}): JSX.Element | null {
  const { state, client, problem } = status
  const offersSignIn = useCell(connection.signIn.isOffered) && state === 'refused'
  if (state === 'connected') return null
  if (state === 'connecting') {
    return client ? null : <p class="empty">Connecting to {connection.endpoint.href}…</p>
  }
  const signIn = (): void => {
    connection.signIn.begin()
    connection.open({ token: undefined })
  }
  const need = offersSignIn ? 'This server needs you to sign in' : 'This server needs a token'
  const refusal = connection.settings.token ? 'The server refused this token' : need
  const failure = client ? 'The connection is lost' : 'Could not connect'
  return (
    <section class={client ? 'trouble banner' : 'trouble'} aria-label="Connection">
      {!client && <Bird />}
      <h2>{state === 'refused' ? refusal : failure}</h2>
      <p class="problem" role="alert">
        {problem}
      </p>
      <p class="muted">
        {state === 'refused'
          ? `${offersSignIn ? 'Sign in, or put' : 'Put'} a bearer token in the field above and press Enter. The token is forgotten when you leave the page.`
          : 'The console keeps trying.'}
        {client && ' What you see here may be out of date.'}
      </p>
      <div class="actions">
        {offersSignIn && (
          <button type="button" class="primary" onClick={signIn}>
            Sign in
          </button>
        )}
        <button type="button" onClick={() => connection.reconnect()}>
          Try again
        </button>
      </div>
    </section>
  )
}
