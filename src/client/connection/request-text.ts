// A modern request's `_meta` is most of its text and seldom changes, so it is serialized once and spliced in.
import { writeJson } from '../../protocol/json.ts'
import type { Fields } from '../../protocol/types.ts'

/** The JSON of an object without its braces, to which more members can be joined. */
export function membersOf(fields: Fields): string {
  return writeJson(fields).slice(1, -1)
}

/** `meta` holds the members of `_meta`, which `params` must not have. A progress token is the request's id. */
export function requestText(id: number, method: string, params: Fields, meta: string, progress: boolean): string {
  const allMeta = progress ? joined(meta, `"progressToken":${id}`) : meta
  const members = joined(membersOf(params), allMeta && `"_meta":{${allMeta}}`)
  return `{"jsonrpc":"2.0","id":${id},"method":${writeJson(method)},"params":{${members}}}`
}

function joined(first: string, second: string): string {
  return first && second ? `${first},${second}` : first || second
}
