import type { JSX } from 'preact'
import { useLayoutEffect, useMemo } from 'preact/hooks'
import type { Fields } from '../../../index.ts'
import { partsOf } from '../../../uri-template/syntax.ts'
import { sourcesFor } from '../completion/sources.ts'
import { FormFields } from '../form/fields.tsx'
import { useForm } from '../form/use-form.ts'
import { useCell } from '../state/cell.ts'
import type { Work } from '../state/runs.ts'
import { ItemForm, type ItemProps } from './item-form.tsx'
import { templateShapeOf, uriOf } from './template.ts'

/** Reads a resource or a filled-in template, and reads it again on each update while it is watched. */
export function ResourceForm({ entry, client, connection }: ItemProps<'resource' | 'template'>): JSX.Element {
  const { id, key, kind } = entry
  const parts = useMemo(() => (kind === 'template' ? partsOf(key) : undefined), [id])
  const shape = useMemo(() => templateShapeOf(parts ?? []), [parts])
  const form = useForm(shape, { id })
  const reading = (uri: string): Work => ({
    uri,
    send: async (options) => ({ kind: 'resource', result: await client.readResource(uri, options) }),
  })

  const run = useCell(connection.runs.byId).get(id)
  const uri = run?.uri
  const changedAt = useCell(connection.watches.changedAt).get(uri ?? '')
  const isConnected = useCell(connection.status).state === 'connected'
  useLayoutEffect(() => {
    if (!isConnected || !run || !uri || run.controller || (changedAt ?? 0) <= run.startedAt) return
    void connection.runs.start(id, reading(uri), run.outcome)
  }, [run, changedAt, isConnected])

  const isWatched = changedAt !== undefined
  const canWatch = isWatched || (run?.outcome?.kind === 'resource' && client.capabilities.resources?.subscribe)
  const aside = uri && canWatch && (
    <label class="check">
      <input
        type="checkbox"
        checked={isWatched && isConnected}
        disabled={!isConnected}
        onChange={(event) => connection.watch(uri, event.currentTarget.checked)}
      />
      Watch for updates{isWatched && !isConnected && ' (paused until connected)'}
    </label>
  )
  const workFor = (values: Fields): Work => reading(parts ? uriOf(parts, values) : key)
  return (
    <ItemForm id={id} connection={connection} form={form} verb="Read" workFor={workFor} aside={aside}>
      <FormFields form={form} sources={sourcesFor(client, { type: 'ref/resource', uri: key }, form.value)} />
      {parts && <code class="uri">{form.isValid ? uriOf(parts, form.value) : key}</code>}
    </ItemForm>
  )
}
