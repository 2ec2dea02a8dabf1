// The inputs of a form. Objects, lists and unions hold other values, so their components and `ValueInput` call one another.
import type { JSX } from 'preact'
import { useLayoutEffect, useRef, useState } from 'preact/hooks'
import { valueAt } from '../../../schema/json-schema.ts'
import { type Sources, sourcesWithin } from '../completion/sources.ts'
import { useFirst } from '../parts/use-first.tsx'
import { AddField } from './add-field.tsx'
import { blanksOf, canShow, isRecord, isSame, othersIn, Picked, pathTo, pickOf } from './draft.ts'
import { asGroup, Field } from './field.tsx'
import type { InputProps, MemberProps } from './input-props.ts'
import { RowsInput } from './rows-input.tsx'
import { ANY_JSON, type Member, type ObjectShape, type UnionShape } from './shape.ts'
import { TicksInput } from './ticks-input.tsx'
import { TypedInput } from './typed-input.tsx'
import { UnionSelect } from './union-select.tsx'
import type { Form } from './use-form.ts'
import { useLatch } from './use-latch.ts'

const FIRST_FIELDS = 50
const ABOUT_JSON = { name: 'Arguments', required: true, hint: 'JSON, sent unchecked' }

/** A form's draft, as fields or as JSON. */
export function FormFields({ form, sources }: { form: Form; sources?: Sources }): JSX.Element {
  const { shape, draft, problems, edit } = form
  const whole = { draft, onEdit: edit, path: '', problems, sources }
  if (form.isJson) {
    return (
      <Field about={ABOUT_JSON} problem={problems.get('')}>
        {(labelled) => <TypedInput {...whole} shape={ANY_JSON} labelled={labelled} />}
      </Field>
    )
  }
  if (shape.kind === 'object') return <Members {...whole} shape={shape} />
  const name = (shape as UnionShape).discriminator ?? 'Arguments'
  return <MemberField {...whole} member={{ name, required: true, shape }} />
}

/** An object's fields: those that its schema names, and then any others that it holds. */
function Members({
  shape,
  draft,
  onEdit,
  path,
  problems,
  sources,
}: Omit<InputProps<ObjectShape>, 'labelled'>): JSX.Element {
  // Until the person changes a field, they show the object's default.
  const shown = draft ?? shape.fallback
  const fields = isRecord(shown) ? shown : {}
  const [added, setAdded] = useState<string>()
  // A field that has held a value stays, so that it does not go from under the person who empties it.
  const [used] = useState(() => new Set<string>())
  for (const name of Object.keys(fields)) used.add(name)
  const [members, more] = useFirst(shape.members, FIRST_FIELDS, ({ name, required }) => required || used.has(name))
  const remove = (name: string): void => {
    const others = Object.entries(fields).filter(([other]) => other !== name)
    // Leaving the object out would bring its default back.
    onEdit(others.length > 0 || isRecord(shape.fallback) ? Object.fromEntries(others) : undefined)
  }
  const set = (name: string, value: unknown): void => onEdit({ ...fields, [name]: value })
  const propsOf = (member: Member): Omit<MemberProps, 'onEdit'> => ({
    member,
    draft: valueAt(fields, [member.name]),
    path: pathTo(path, member.name),
    problems,
    takesFocus: member.name === added,
  })
  return (
    <>
      {members.map((member) => (
        <MemberField
          key={member.name}
          {...propsOf(member)}
          source={sources?.(member.name, fields)}
          sources={sourcesWithin(member.name, sources)}
          onEdit={(value) => (value === undefined ? remove(member.name) : set(member.name, value))}
        />
      ))}
      {more}
      {othersIn(shape, fields).map((member) => (
        <MemberField
          key={member.name}
          {...propsOf(member)}
          onEdit={(value) => set(member.name, value)}
          onRemove={() => remove(member.name)}
        />
      ))}
      {shape.rest && (
        <AddField
          onAdd={(name) => {
            set(name, valueAt(fields, [name]))
            setAdded(name)
          }}
        />
      )}
    </>
  )
}

/** One field, with a checkbox for each value that cannot be typed, such as `null`. */
function MemberField({ member, takesFocus, onRemove, ...props }: MemberProps): JSX.Element {
  const { draft, onEdit, path, problems } = props
  const blanks = blanksOf(member.shape)
  const isBlank = blanks.some(({ value }) => isSame(value, draft))
  const inputId = useRef('')
  useLayoutEffect(() => void (takesFocus && document.getElementById(inputId.current)?.focus()), [takesFocus])
  const extras = (
    <>
      {blanks.map(({ value, label }) => (
        <label key={label} class="blank-value">
          <input
            type="checkbox"
            checked={isSame(value, draft)}
            onChange={(event) => onEdit(event.currentTarget.checked ? value : undefined)}
          />
          {label}
        </label>
      ))}
      {onRemove && (
        <button type="button" class="quiet" aria-label={`Remove ${member.name}`} onClick={onRemove}>
          Remove
        </button>
      )}
    </>
  )
  const shown = isBlank
    ? { shape: { ...member.shape, fallback: undefined }, draft: undefined }
    : { shape: member.shape }
  return (
    <Field about={{ ...member, hint: member.shape.hint }} problem={problems.get(path)} extras={extras}>
      {(labelled) => {
        inputId.current = labelled.id
        return <ValueInput {...props} {...shown} labelled={labelled} />
      }}
    </Field>
  )
}

function ValueInput(props: InputProps): JSX.Element {
  const { shape, draft, labelled } = props
  const [isJson, latch] = useLatch(!canShow(shape, draft))
  if (isJson) return <TypedInput key="stand-in" {...props} shape={ANY_JSON} labelled={{ ...labelled, ...latch }} />
  switch (shape.kind) {
    case 'object':
      return (
        <fieldset class="members" {...asGroup(labelled)}>
          <Members {...props} shape={shape} />
          {isRecord(draft) && Object.keys(draft).length === 0 && <span class="muted">An empty object</span>}
        </fieldset>
      )
    case 'union':
      return <UnionInput {...props} shape={shape} />
    case 'rows':
      return <RowsInput {...props} shape={shape} ItemField={MemberField} />
    case 'ticks':
      return <TicksInput {...props} shape={shape} />
    default:
      return <TypedInput key={shape.kind} {...props} shape={shape} />
  }
}

/** The menu of a union, and beneath it the input of the chosen branch alone. */
function UnionInput(props: InputProps<UnionShape>): JSX.Element {
  const { shape, draft, onEdit, labelled } = props
  const picked = pickOf(shape, draft)
  const branch = picked && shape.branches[picked.branch]
  return (
    <div class="union">
      <UnionSelect {...props} labelled={branch ? { ...labelled, 'aria-invalid': false } : labelled} />
      {branch && (
        <ValueInput
          {...props}
          key={picked.branch}
          shape={branch.shape}
          draft={picked.value}
          onEdit={(value) => onEdit(new Picked(picked.branch, value))}
          labelled={{ ...labelled, id: `${labelled.id}-value` }}
        />
      )}
    </div>
  )
}
