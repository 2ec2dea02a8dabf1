import type { JSX } from 'preact'
import { useLayoutEffect, useState } from 'preact/hooks'
import { QuestionDialog } from '../dialogs/question-dialog.tsx'
import { SignInDialog } from '../dialogs/sign-in-dialog.tsx'
import { ItemView } from '../items/item-view.tsx'
import { find } from '../state/catalog.ts'
import { useCell } from '../state/cell.ts'
import type { Connection } from '../state/connection.ts'
import { textOf } from '../text.ts'
import { Activity } from './activity.tsx'
import { ConnectionTrouble } from './connection-trouble.tsx'
import { Header } from './header.tsx'
import { Overview } from './overview.tsx'
import { Sidebar } from './sidebar.tsx'

export function App({ connection }: { connection: Connection }): JSX.Element {
  const status = useCell(connection.status)
  const catalog = useCell(connection.lists.catalog)
  const upstreams = useCell(connection.upstreams.all)
  const address = useAddress()
  const { client } = status
  const entry = client && find(catalog, address)
  const info = client?.serverInfo
  const name = textOf(info?.title ?? info?.name) || connection.endpoint.host
  useLayoutEffect(() => {
    document.title = [entry?.key, name, 'Pipit console'].filter(Boolean).join(' · ')
  }, [entry?.key, name])

  return (
    <div class={entry ? 'app has-item' : 'app'} data-state={status.state}>
      <Header connection={connection} status={status} name={name} />
      <Sidebar lists={connection.lists} upstreams={upstreams} current={entry?.id} />
      <main>
        <ConnectionTrouble connection={connection} status={status} />
        {client && entry && <ItemView key={entry.id} entry={entry} client={client} connection={connection} />}
        {client && !entry && (
          <Overview
            client={client}
            name={name}
            catalog={catalog}
            upstreams={upstreams}
            endpoint={connection.endpoint}
            address={address}
          />
        )}
      </main>
      <Activity connection={connection} />
      <QuestionDialog questions={connection.questions} asker={name} />
      <SignInDialog signIn={connection.signIn} />
    </div>
  )
}

/** What follows the `#`, so that an item can be linked to and survives a reload. */
function useAddress(): string {
  const [hash, setHash] = useState(location.hash)
  useLayoutEffect(() => addEventListener('hashchange', () => setHash(location.hash)), [])
  return hash.slice(1)
}
