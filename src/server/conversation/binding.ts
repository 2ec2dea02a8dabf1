import { isObject } from '../../protocol/messages.ts'
import type { Fields } from '../../protocol/types.ts'
import type { Call } from '../call.ts'

let hashing: typeof import('./sha256.ts') | undefined

/** A hash of a request's operation and its arguments as they came, in whatever order their keys did. */
export async function bindingOf({ method, peer }: Call): Promise<string> {
  const { name, uri, arguments: args } = JSON.parse(peer.source as string).params as Fields
  hashing ??= await import('#sha256')
  return hashing.sha256(canonical([method, name, uri, args ?? {}]))
}

function canonical(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(canonical).join()}]`
  if (!isObject(value)) return JSON.stringify(value ?? null)
  const keys = Object.keys(value).sort()
  return `{${keys.map((key) => `${JSON.stringify(key)}:${canonical(value[key])}`).join()}}`
}
