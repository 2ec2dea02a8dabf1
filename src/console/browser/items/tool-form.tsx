import type { JSX } from 'preact'
import { useMemo } from 'preact/hooks'
import type { Fields } from '../../../index.ts'
import { controlsOf } from '../form/controls.ts'
import { parseArguments, type Reading, read } from '../form/draft.ts'
import { Field } from '../form/field.tsx'
import { SchemaFields } from '../form/schema-fields.tsx'
import { TextArea } from '../form/text-area.tsx'
import { useForm } from '../form/use-form.ts'
import type { Work } from '../state/runs.ts'
import { messageOf } from '../text.ts'
import { ItemForm, type ItemProps } from './item-form.tsx'

/** The draft's key for all the arguments as JSON. No control has such a path. */
const WHOLE = 'json'
const ABOUT_WHOLE = { name: 'Arguments', required: true, hint: 'JSON, sent unchecked' }

export function ToolForm({ entry, client, connection }: ItemProps<'tool'>): JSX.Element {
  const { id, key, item } = entry
  const controls = useMemo(() => controlsOf(item.inputSchema), [item])
  const form = useForm({ id })
  const json = form.draft.get(WHOLE)

  const prepare = (): Work | undefined => {
    const { values, problems } = json === undefined ? read(controls, form.draft) : readWhole(json)
    if (!form.passes(problems)) return undefined
    return async (options) => ({ kind: 'tool', result: await client.callTool(key, values as Fields, options) })
  }
  const toggle = (): void =>
    form.set(WHOLE, json === undefined ? JSON.stringify(read(controls, form.draft).values, null, 2) : undefined)
  const aside = (
    <button type="button" class="quiet" onClick={toggle}>
      {json === undefined ? 'Edit as JSON' : 'Discard the JSON'}
    </button>
  )

  return (
    <ItemForm id={id} connection={connection} form={form} verb="Call tool" prepare={prepare} aside={aside}>
      {json === undefined ? (
        <SchemaFields controls={controls} form={form} />
      ) : (
        <Field about={ABOUT_WHOLE} problem={form.problems.get(WHOLE)}>
          {(labelled) => <TextArea {...labelled} shape="json" value={json} onText={(text) => form.set(WHOLE, text)} />}
        </Field>
      )}
    </ItemForm>
  )
}

function readWhole(json: string): Reading {
  try {
    return { values: parseArguments(json), problems: new Map() }
  } catch (error) {
    return { values: {}, problems: new Map([[WHOLE, messageOf(error)]]) }
  }
}
