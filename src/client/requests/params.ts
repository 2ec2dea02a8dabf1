// Turns what a caller passes into the params of a request.
import { writeJson } from '../../protocol/json.ts'
import { isObject } from '../../protocol/messages.ts'
import { type Fields, META } from '../../protocol/types.ts'

const PER_HOP: readonly string[] = [
  META.protocolVersion,
  META.clientCapabilities,
  META.clientInfo,
  META.logLevel,
  'progressToken',
]

export function checkedParams(method: string, params: unknown): Fields {
  if (isObject(params)) return params
  throw new TypeError(`The params of ${method} must be an object.`)
}

/** Another client's params, without the fields of `_meta` that describe its own connection. */
export function forwardedParams(params: Fields): Fields {
  const meta = params._meta
  if (!isObject(meta)) return params
  const kept = Object.keys(meta).filter((key) => !PER_HOP.includes(key))
  return { ...params, _meta: kept.length > 0 ? Object.fromEntries(kept.map((key) => [key, meta[key]])) : undefined }
}

/** The arguments of a prompt or a completion, which the protocol has only as strings. */
export function asStrings(args: Fields): Record<string, string> {
  const given = Object.entries(args).filter(([, value]) => value !== undefined && value !== null)
  return Object.fromEntries(
    given.map(([name, value]) => [name, typeof value === 'object' ? writeJson(value) : String(value)]),
  )
}
