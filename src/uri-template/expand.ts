import { encode, type Operator, type Part, type Variable } from './syntax.ts'

type Scalar = string | number | boolean

/** A variable's value: text, a list, or pairs. `null` and `undefined` leave it out. */
export type TemplateValue = Scalar | readonly Scalar[] | Readonly<Record<string, Scalar>> | null | undefined

/** Fills a template's expressions in (RFC 6570, section 3). */
export function expand(parts: readonly Part[], values: Readonly<Record<string, TemplateValue>>): string {
  const texts = parts.map((part) => {
    if (typeof part === 'string') return encode(part, true)
    const { operator, variables } = part
    const items = variables.flatMap((variable) =>
      Object.hasOwn(values, variable.name) ? itemsOf(variable, values[variable.name], operator) : [],
    )
    return items.length ? operator.first + items.join(operator.separator) : ''
  })
  return texts.join('')
}

function itemsOf({ name, explode, length }: Variable, value: TemplateValue, operator: Operator): string[] {
  if (value === undefined || value === null) return []
  const escaped = (scalar: Scalar): string => encode(String(scalar), operator.reserved)
  const pair = (key: string, text: string): string => (text === '' && operator.first === ';' ? key : `${key}=${text}`)
  const item = (text: string): string => (operator.named ? pair(name, text) : text)

  if (typeof value !== 'object') return [item(escaped(length ? [...String(value)].slice(0, length).join('') : value))]
  if (length) throw new TypeError(`The variable "${name}" is cut to ${length} characters, so its value must be text.`)
  if (!explode) {
    const members = Array.isArray(value) ? value : Object.entries(value).flat()
    return members.length ? [item(members.map(escaped).join(','))] : []
  }
  if (Array.isArray(value)) return value.map((member) => item(escaped(member)))
  return Object.entries(value).map(([key, member]) => pair(escaped(key), escaped(member)))
}
