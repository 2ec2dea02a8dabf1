import type { JSX } from 'preact'
import { useLayoutEffect } from 'preact/hooks'
import { expand } from '../../../uri-template/expand.ts'
import { type Part, partsOf } from '../../../uri-template/syntax.ts'
import { type Argument, CompletingFields, missingFrom } from '../form/completing-fields.tsx'
import type { Draft } from '../form/draft.ts'
import { useForm } from '../form/use-form.ts'
import { useCell } from '../state/cell.ts'
import type { Work } from '../state/runs.ts'
import { ItemForm, type ItemProps } from './item-form.tsx'

/** Reads a resource or a filled-in template, and reads it again on each update while it is watched. */
export function ResourceForm({ entry, client, connection }: ItemProps<'resource' | 'template'>): JSX.Element {
  const { id, key } = entry
  const parts = entry.kind === 'template' ? partsOf(key) : undefined
  const args = variablesOf(parts ?? [])
  const form = useForm({ id })
  const uri = parts ? uriOf(parts, args, form.draft) : key
  const reading =
    (uri: string): Work =>
    async (options) => ({ kind: 'resource', uri, result: await client.readResource(uri, options) })

  const run = useCell(connection.runs.byId).get(id)
  const shown = run?.outcome?.kind === 'resource' ? run.outcome : undefined
  const updatedAt = useCell(connection.watched).get(shown?.uri ?? '')
  useLayoutEffect(() => {
    if (!run || !shown || run.controller || (updatedAt ?? 0) <= run.startedAt) return
    void connection.runs.start(id, reading(shown.uri), shown)
  }, [run, updatedAt])

  const aside = shown && client.capabilities.resources?.subscribe && (
    <label class="check">
      <input
        type="checkbox"
        checked={updatedAt !== undefined}
        onChange={(event) => connection.watch(shown.uri, event.currentTarget.checked)}
      />
      Watch for updates
    </label>
  )
  const missing = missingFrom(args, form.draft)
  const prepare = (): Work | undefined => (form.passes(missing) ? reading(uri) : undefined)
  return (
    <ItemForm id={id} connection={connection} form={form} verb="Read" prepare={prepare} aside={aside}>
      <CompletingFields client={client} target={{ type: 'ref/resource', uri: key }} args={args} form={form} />
      {parts && <code class="uri">{missing.size > 0 ? key : uri}</code>}
    </ItemForm>
  )
}

function variablesOf(parts: Part[]): Argument[] {
  const all = parts.flatMap((part): Argument[] => {
    if (typeof part === 'string') return []
    return part.variables.map(({ name, explode }, index) => ({
      name,
      required: part.operator.first === '' && index === 0,
      isList: explode,
      hint: explode ? 'a list, with commas' : undefined,
    }))
  })
  return all.filter(({ name }, index) => all.findIndex((other) => other.name === name) === index)
}

function uriOf(parts: Part[], args: Argument[], draft: Draft): string {
  const values = args.map(({ name, isList }) => {
    const text = draft.get(name) || undefined
    return [name, isList ? text?.split(/\s*,\s*/).filter(Boolean) : text]
  })
  return expand(parts, Object.fromEntries(values))
}
