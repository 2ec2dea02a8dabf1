import type { JSX } from 'preact'
import type { Client, CompletionRef } from '../../../index.ts'
import { Combobox } from './combobox.tsx'
import { type Draft, type Problems, REQUIRED } from './draft.ts'
import { type About, Field } from './field.tsx'
import type { Form } from './use-form.ts'

/** A prompt's argument or a template's variable. */
export interface Argument extends About {
  isList?: boolean
}

interface Props {
  client: Client
  target: CompletionRef
  args: Argument[]
  form: Form
}

/** A combobox for each argument, which completes in the light of the others. */
export function CompletingFields({ client, target, args, form }: Props): JSX.Element {
  return (
    <>
      {args.map((argument) => {
        const { name } = argument
        const others = args.filter((other) => other !== argument)
        return (
          <Field key={name} about={argument} problem={form.problems.get(name)}>
            {(labelled) => (
              <Combobox
                labelled={labelled}
                source={{ client, target, name, filled: filledIn(others, form.draft) }}
                value={form.draft.get(name) ?? ''}
                isList={argument.isList}
                onText={(text) => form.set(name, text)}
              />
            )}
          </Field>
        )
      })}
    </>
  )
}

/** The arguments that have a value. */
export function filledIn(args: Argument[], draft: Draft): Record<string, string> {
  return Object.fromEntries(args.map(({ name }) => [name, draft.get(name)]).filter(([, text]) => text))
}

export function missingFrom(args: Argument[], draft: Draft): Problems {
  return new Map(args.filter(({ name, required }) => required && !draft.get(name)).map(({ name }) => [name, REQUIRED]))
}
