import { ToolError } from '../../../index.ts'
import { isObject } from '../document/values.ts'

/** Servers take a thousand or ten thousand fields. Each costs some microseconds, and a message can hold millions. */
const MOST_VALUES = 10_000
/** The name of a nested field is written again for each value below it. */
const MOST_NAME_CHARACTERS = 1024 * 1024

type IsJson = (name: string, value: unknown) => boolean

/**
 * Throws if a value is too large to be written out flat, as a query, a header or a form is. `what` names it. A field
 * for which `isJson` holds is written as one text, however large it is.
 */
export function requireFlatSize(what: string, value: unknown, isJson?: IsJson): void {
  let [values, characters] = [0, 0]
  function count(part: unknown, nameLength: number): void {
    characters += nameLength
    if (values++ > MOST_VALUES || characters > MOST_NAME_CHARACTERS) {
      throw new ToolError(`${what} has more than 10,000 values, or more than a million characters in their names.`)
    }
    if (Array.isArray(part)) for (const member of part) count(member, nameLength)
    if (!isObject(part)) return
    for (const name in part)
      count(part === value && isJson?.(name, part[name]) ? '' : part[name], nameLength + name.length)
  }
  count(value, 0)
}
