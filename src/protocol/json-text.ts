// JSON that is joined from text made earlier, so that a list, a form or a question is serialized once however often it
// is sent. This is the only file that splices JSON text.
import { writeJson } from './exact-json.ts'
import type { Fields } from './types.ts'

/** The JSON of frozen values. A value that middleware has replaced is not here, and is serialized anew. */
const remembered = new WeakMap<object, string | (() => string)>()

/** Stands in for a field's value where only its JSON is at hand. */
export class JsonText {
  readonly text: string

  constructor(text: string) {
    this.text = text
  }
}

/** Freezes a value, with everything in it, and remembers its JSON. Throws if it has no JSON form. */
export function freezeJson<T extends object>(value: T): T {
  if (remembered.has(value)) return value
  remembered.set(value, writeJson(value))
  freezeDeeply(value)
  return value
}

/** Like `freezeJson` for a list whose entries appear in other lists too: each entry is serialized only once. */
export function freezeJsonList<T extends object>(entries: readonly T[]): readonly T[] {
  for (const entry of entries) freezeDeeply(entry)
  // The text is made when it is first sent, since a list may only ever go out in an older revision's shape.
  remembered.set(entries, () => {
    const json = `[${entries.map((entry) => remembered.get(freezeJson(entry))).join(',')}]`
    remembered.set(entries, json)
    return json
  })
  return Object.freeze(entries)
}

/** Whether `freezeJson` or `freezeJsonList` has made sure that a value never changes. */
export function isFrozenJson(value: object): boolean {
  return remembered.has(value)
}

function freezeDeeply(value: object): void {
  for (const key in Object.freeze(value)) {
    const member = (value as Fields)[key]
    if (typeof member === 'object' && member !== null && !Object.isFrozen(member)) freezeDeeply(member)
  }
}

/** An object's JSON without its braces, so that more can follow with no copy of what may be megabytes. */
export function membersOf(object: object): string {
  let json = ''
  for (const key of Object.keys(object)) {
    const value = (object as Fields)[key]
    const text = value === undefined ? value : jsonOf(value)
    if (text !== undefined) json += `${json && ','}${labelOf(key)}${text}`
  }
  return json
}

/** Joins two runs of members, either of which may be empty. */
export function joinMembers(first: string, second: string): string {
  return first && second ? `${first},${second}` : first || second
}

/** An object's JSON, using the text of its fields where that is known. */
export function objectJson(object: object): string {
  return `{${membersOf(object)}}`
}

/** The JSON of an object with these members, and with a `_meta` that has those. */
export function withMetaJson(members: string, metaMembers: string): string {
  return `{${joinMembers(members, `"_meta":{${metaMembers}}`)}}`
}

/** Serializes a notification once, and gives the function that completes it with one value for a key of its `_meta`. */
export function notificationTemplate(method: string, params: Fields, metaKey: string): (value: unknown) => string {
  const { _meta, ...rest } = params
  const meta = joinMembers(membersOf({ ...(_meta as Fields), [metaKey]: undefined }), `${writeJson(metaKey)}:`)
  const start = `{"jsonrpc":"2.0","method":${writeJson(method)},"params":{${joinMembers(membersOf(rest), `"_meta":{${meta}`)}`
  return (value) => `${start}${writeJson(value)}}}}`
}

/** A few field names make up nearly every message, so each is quoted once. */
const labels = new Map<string, string>()
const MOST_LABELS = 1000

function labelOf(key: string): string {
  let label = labels.get(key)
  if (label === undefined) {
    label = `${writeJson(key)}:`
    if (labels.size < MOST_LABELS && key.length < 100) labels.set(key, label)
  }
  return label
}

function jsonOf(value: unknown): string | undefined {
  if (typeof value !== 'object') return writeJson(value)
  if (value instanceof JsonText) return value.text
  const known = remembered.get(value as object)
  return typeof known === 'function' ? known() : (known ?? writeJson(value))
}
