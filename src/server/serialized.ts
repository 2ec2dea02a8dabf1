// JSON that is joined from text made earlier: a list, a form or a question is serialized once, however often it is sent.
import type { Fields } from '../protocol/types.ts'

/** The JSON of values that never change. One that middleware has replaced is not here, and is serialized anew. */
export const SERIALIZED = new WeakMap<object, string>()

/** Stands in for a field's value where only its JSON is at hand. */
export class JsonText {
  readonly text: string

  constructor(text: string) {
    this.text = text
  }
}

/** An object's JSON without its braces, so that more can follow with no copy of what may be megabytes. */
export function membersOf(object: object): string {
  let json = ''
  for (const key of Object.keys(object)) {
    const value = (object as Fields)[key]
    const text = value === undefined ? value : jsonOf(value)
    if (text !== undefined) json += `${json && ','}${/^\w+$/.test(key) ? `"${key}"` : JSON.stringify(key)}:${text}`
  }
  return json
}

function jsonOf(value: unknown): string | undefined {
  if (value instanceof JsonText) return value.text
  return SERIALIZED.get(value as object) ?? JSON.stringify(value)
}
