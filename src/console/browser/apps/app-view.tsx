import type { JSX } from 'preact'
import { useLayoutEffect, useRef, useState } from 'preact/hooks'
import type { Tool } from '../../../index.ts'
import { appUriOf } from '../../../protocol/apps.ts'
import type { ItemProps } from '../items/item-form.tsx'
import { useCell } from '../state/cell.ts'
import type { Run } from '../state/runs.ts'
import { messageOf, textOf } from '../text.ts'
import { AppHost } from './app-host.ts'
import { domainsOf, grantsFor } from './policy.ts'
import { readApp } from './resource.ts'

/** A tool's app, if it has one. Each call gets a new one, from the moment that the call starts. */
export function AppView({ entry, ...shared }: ItemProps<'tool'>): JSX.Element | null {
  const run = useCell(shared.connection.runs.byId).get(entry.id)
  const uri = appUriOf(entry.item)
  return run && uri ? <CallsApp key={run.startedAt} uri={uri} tool={entry.item} run={run} {...shared} /> : null
}

interface Props extends Omit<ItemProps<'tool'>, 'entry'> {
  uri: string
  tool: Tool
  run: Run
}

function CallsApp({ uri, tool, run: { args = {}, outcome }, client, connection }: Props): JSX.Element {
  const stage = useRef<HTMLDivElement>(null)
  const [shown, setShown] = useState<{ host: AppHost; allowed: string[]; refused: unknown[] }>()
  const [problem, setProblem] = useState<string>()

  useLayoutEffect(() => {
    const leaving = new AbortController()
    const { signal } = leaving
    async function show(): Promise<void> {
      const listed = connection.lists.catalog.value.resource?.entries.find(({ key }) => key === uri)
      const { html, declared } = await readApp(
        client,
        uri,
        listed?.kind === 'resource' ? listed.item : undefined,
        signal,
      )
      signal.throwIfAborted()
      const { refused, ...grants } = grantsFor(declared, [connection.endpoint, new URL(location.href)])
      const onFailure = (): void => setProblem('The page of its sandbox did not load.')
      const host = new AppHost({ html, grants, tool, args, connection, onFailure })
      signal.addEventListener('abort', () => void host.close())
      stage.current?.append(host.frame)
      setShown({ host, refused, allowed: [...domainsOf(grants.csp), ...Object.keys(grants.permissions)] })
    }
    show().catch((error) => signal.aborted || setProblem(messageOf(error)))
    return () => leaving.abort()
  }, [])

  useLayoutEffect(() => {
    if (outcome) shown?.host.finish(outcome)
  }, [shown, outcome])

  return (
    <section class="result app-view" aria-label="App">
      <div class="result-head">
        <h3>App</h3>
        <code class="muted">{uri}</code>
        {shown && <span class="muted app-grants">Sandboxed, with {shown.allowed.join(', ') || 'no network'}</span>}
      </div>
      {problem && <p class="problem">The app cannot be shown. {problem}</p>}
      {shown && shown.refused.length > 0 && (
        <p class="problem">
          The app declares {shown.refused.map(textOf).join(', ')}. The console allows only named hosts, and not its own
          or the endpoint's.
        </p>
      )}
      <div ref={stage} hidden={problem !== undefined} />
    </section>
  )
}
