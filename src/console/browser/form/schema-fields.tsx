import type { JSX } from 'preact'
import { Icon } from '../parts/icon.tsx'
import type { Control } from './controls.ts'
import { defaultOf } from './draft.ts'
import { Field, type Labelled } from './field.tsx'
import { TextArea } from './text-area.tsx'
import type { Form } from './use-form.ts'

/** The inputs for a tool's arguments or a question's answer. */
export function SchemaFields({ controls, form }: { controls: Control[]; form: Form }): JSX.Element {
  return (
    <>
      {controls.map((control) => (
        <Field key={control.path} about={control} problem={form.problems.get(control.path)}>
          {(labelled) => <Input control={control} form={form} labelled={labelled} />}
        </Field>
      ))}
    </>
  )
}

function Input({ control, form, labelled }: { control: Control; form: Form; labelled: Labelled }): JSX.Element {
  const { type, path, options, keywords } = control
  const value = form.draft.get(path) ?? ''
  const set = (text: string): void => form.set(path, text)
  const placeholder = defaultOf(control)
  const { 'aria-required': _, ...grouped } = labelled
  if (type === 'group') {
    return (
      <fieldset class="members" {...grouped}>
        <SchemaFields controls={control.members} form={form} />
      </fieldset>
    )
  }
  if (type === 'choices') {
    const chosen = new Set(value.split('\n'))
    const toggle = (toggled: string): void =>
      set(options.flatMap(({ json }) => (chosen.has(json) !== (json === toggled) ? json : [])).join('\n'))
    return (
      <fieldset class="choices" tabIndex={-1} {...grouped}>
        {options.map(({ json, label }) => (
          <label key={json}>
            <input type="checkbox" checked={chosen.has(json)} onChange={() => toggle(json)} />
            {label}
          </label>
        ))}
      </fieldset>
    )
  }
  if (type === 'choice') {
    const fallback = options.find(({ json }) => json === placeholder)
    return (
      <div class="with-arrow">
        <select
          {...labelled}
          class={value ? '' : 'unset'}
          value={value}
          onChange={(event) => set(event.currentTarget.value)}
        >
          <option value="">
            {fallback ? `Default (${fallback.label})` : control.required ? 'Choose…' : 'Not set'}
          </option>
          {options.map(({ json, label }) => (
            <option key={json} value={json}>
              {label}
            </option>
          ))}
        </select>
        <Icon name="down" />
      </div>
    )
  }
  const typed = { ...labelled, value, placeholder }
  if (type === 'text' && keywords.format === 'date') {
    return <input {...typed} type="date" onInput={(event) => set(event.currentTarget.value)} />
  }
  if (type === 'number')
    return <input {...typed} autocomplete="off" onInput={(event) => set(event.currentTarget.value)} />
  return <TextArea {...typed} shape={type} onText={set} />
}
