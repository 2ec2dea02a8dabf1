// A URI template as a form, and the URI for what is filled in.
import type { Fields } from '../../../index.ts'
import { expand, type TemplateValue } from '../../../uri-template/expand.ts'
import type { Expression, Part } from '../../../uri-template/syntax.ts'
import { type Member, objectOf, type Shape, TEXT } from '../form/shape.ts'

const LIST: Shape = { kind: 'lines', hint: 'a list', keywords: {} }

export function templateShapeOf(parts: Part[]): Shape {
  const all = parts.flatMap((part): Member[] => {
    if (typeof part === 'string') return []
    return part.variables.map(({ name, explode }, index) => ({
      name,
      required: part.operator.first === '' && index === 0,
      shape: explode ? LIST : TEXT,
    }))
  })
  return objectOf(all.filter(({ name }, index) => all.findIndex((other) => other.name === name) === index))
}

/** The URI from which the server reads back exactly these values. */
export function uriOf(parts: Part[], values: Fields): string {
  return parts.map((part) => expand([part], typeof part === 'string' ? {} : valuesFor(part, values))).join('')
}

/** `{+path}` lets escapes and delimiters through, so `a%20b` would be read as `a b`, and `a?b` as `a` with a query. */
function valuesFor({ operator, variables }: Expression, values: Fields): Record<string, TemplateValue> {
  const entries = variables.map(({ name, explode }) => {
    const value = (Object.hasOwn(values, name) ? values[name] : undefined) as TemplateValue
    if (!operator.reserved || value === undefined) return [name, value]
    const meaningful = explode || variables.length > 1 ? /[%?#,]/g : /[%?#]/g
    const escaped = (text: unknown): string => String(text).replace(meaningful, encodeURIComponent)
    return [name, Array.isArray(value) ? value.map(escaped) : escaped(value)]
  })
  return Object.fromEntries(entries)
}
