import { canonical } from '../../protocol/json.ts'
import type { Fields } from '../../protocol/types.ts'
import type { Awaitable } from '../../runtime/awaitable.ts'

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
