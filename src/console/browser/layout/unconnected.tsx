import type { JSX } from 'preact'
import { Bird } from '../parts/icon.tsx'
import type { Connection, Status } from '../state/connection.ts'

/** Stands in for an item while there is no connection. */
export function Unconnected({ connection, status }: { connection: Connection; status: Status }): JSX.Element {
  if (status.state !== 'failed') return <p class="empty connecting">Connecting to {connection.endpoint.href}…</p>
  const refusal = connection.settings.token ? 'The server refused this token' : 'This server needs a token'
  return (
    <article class="overview failed">
      <Bird />
      <h2>{status.needsToken ? refusal : 'Could not connect'}</h2>
      {status.needsToken ? (
        <p class="lead">
          Put a bearer token in the field above and press Enter. It is forgotten when you leave the page.
        </p>
      ) : (
        <p class="problem">{status.problem}</p>
      )}
      <button type="button" onClick={() => connection.open({})}>
        Try again
      </button>
    </article>
  )
}
