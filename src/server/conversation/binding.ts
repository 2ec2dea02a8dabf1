import type { Awaitable } from '../../protocol/awaitable.ts'
import { isObject } from '../../protocol/messages.ts'
import type { Fields } from '../../protocol/types.ts'

let hashing: typeof import('./sha256.ts') | undefined

/** A hash of an operation and its arguments, in whatever order their keys came. */
export function bindingOf(method: string, { name, uri, arguments: args }: Fields): Awaitable<string> {
  const text = canonical([method, name, uri, args ?? {}])
  if (hashing) return hashing.sha256(text)
  return import('#sha256').then((loaded) => {
    hashing = loaded
    return loaded.sha256(text)
  })
}

/** JSON with every object's keys in order. */
export function canonical(value: unknown): string {
  let text = ''
  if (Array.isArray(value)) {
    for (const item of value) text += `${text && ','}${canonical(item)}`
    return `[${text}]`
  }
  if (!isObject(value)) return value === undefined ? 'null' : JSON.stringify(value)
  for (const key of Object.keys(value).sort()) text += `${text && ','}${JSON.stringify(key)}:${canonical(value[key])}`
  return `{${text}}`
}
