import type { JSX } from 'preact'
import { useState } from 'preact/hooks'
import { PROTOCOL_VERSIONS, type ProtocolVersion } from '../../../index.ts'
import { HostDialog } from '../dialogs/host-dialog.tsx'
import { Bird, Icon } from '../parts/icon.tsx'
import { useCell } from '../state/cell.ts'
import type { Connection, Status } from '../state/connection.ts'
import { textOf } from '../text.ts'

const STATES: Record<Status['state'], string> = {
  connecting: 'Connecting',
  connected: 'Connected',
  unreachable: 'Unreachable',
  failed: 'Not connected',
  refused: 'Refused',
}

export function Header(props: { connection: Connection; status: Status; name: string }): JSX.Element {
  const { connection, status, name } = props
  const { revision, token } = connection.settings
  const { state, client } = status
  const isSignedIn = useCell(connection.signIn.isSignedIn)
  const offersSignIn = useCell(connection.signIn.isOffered)
  const signOut = (): void => {
    connection.signIn.forget()
    connection.open({})
  }
  const [showsHosts, setShowsHosts] = useState(false)
  return (
    <header>
      <a class="brand" href="#/" aria-label="Pipit console: overview">
        <Bird />
        <span>Pipit</span>
      </a>
      <div class="server">
        <h1>{name}</h1>
        <span class={`state ${state}`} role="status">
          {STATES[state]}
        </span>
        <button
          type="button"
          class="quiet"
          aria-label="Reconnect"
          title="Reconnect"
          onClick={() => connection.reconnect()}
        >
          <Icon name="again" />
        </button>
      </div>
      <div class="settings">
        <div class="with-arrow">
          <select
            aria-label="Protocol revision"
            title="Protocol revision"
            value={revision ?? ''}
            onChange={(event) =>
              connection.open({ revision: (event.currentTarget.value as ProtocolVersion) || undefined })
            }
          >
            <option value="">{client && !revision ? `${client.revision} (auto)` : 'Negotiate'}</option>
            {PROTOCOL_VERSIONS.map((version) => (
              <option key={version} value={version}>
                {version}
              </option>
            ))}
          </select>
          <Icon name="down" />
        </div>
        {isSignedIn ? (
          <button type="button" onClick={signOut}>
            Sign out
          </button>
        ) : (
          <input
            type="password"
            aria-label="Bearer token"
            title="Sent with each request, and never stored"
            placeholder="Token"
            autocomplete="off"
            onChange={(event) => connection.open({ token: event.currentTarget.value })}
          />
        )}
        <button type="button" onClick={() => setShowsHosts(true)}>
          Add to a host
        </button>
      </div>
      {showsHosts && (
        <HostDialog
          serverName={textOf(client?.serverInfo?.name)}
          endpoint={connection.endpoint}
          hasToken={Boolean(token) || (state === 'refused' && !offersSignIn)}
          onDismiss={() => setShowsHosts(false)}
        />
      )}
    </header>
  )
}
