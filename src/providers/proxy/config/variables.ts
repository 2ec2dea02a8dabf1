/** What `${…}` in a config can stand for. */
export interface Variables {
  readonly env: Readonly<Record<string, string | undefined>>
  readonly inputs: Readonly<Record<string, string | undefined>>
  /** Those that editors define, such as `workspaceFolder`. */
  readonly predefined: Readonly<Record<string, string>>
}

const VARIABLE = /\$\{(?:(env|input):)?([\w./-]+?)(?::-([^}]*))?\}/g

/** Replaces `${env:NAME}`, `${NAME}`, `${NAME:-default}` and `${input:id}`. A value is never searched for more of them. */
export function expand(text: string, { env, inputs, predefined }: Variables, fail: (why: string) => never): string {
  return text.replace(VARIABLE, (_all, source: string | undefined, name: string, fallback: string | undefined) => {
    if (source === 'input') {
      // Only an editor can prompt for an input, so the environment stands in for the person.
      const variable = name.toUpperCase().replace(/\W/g, '_')
      const advice = `needs the input "${name}". Set the environment variable ${variable}.`
      return own(inputs, name) ?? own(env, variable) ?? fail(advice)
    }
    const value = (source ? undefined : own(predefined, name)) ?? own(env, name)
    if (fallback !== undefined) return value || fallback
    return value ?? fail(`needs the environment variable ${name}, which is not set.`)
  })
}

function own(values: Readonly<Record<string, string | undefined>>, name: string): string | undefined {
  return Object.hasOwn(values, name) ? values[name] : undefined
}
