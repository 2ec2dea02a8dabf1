// Writes the client's requests, and reads what a server sends, accepting the deviations whose meaning is plain.
import { ErrorCode, type ProtocolError, quote } from '../../protocol/errors.ts'
import { parseJson, writeJson } from '../../protocol/json.ts'
import { joinMembers, membersOf, objectJson, withMetaJson } from '../../protocol/json-text.ts'
import { isObject, type JsonRpcMessage, type JsonRpcNotification } from '../../protocol/messages.ts'
import type { Fields } from '../../protocol/types.ts'
import { invalidResponse, isRpcError } from '../errors.ts'

/** Deeper results overflow the stack of whatever walks them next, such as `JSON.stringify`. */
export const MAX_DEPTH = 1000
/** A request's id goes back in its answer, which may have to wait in a queue. */
const LONGEST_ID = 1024

/** `meta` holds the members of `_meta`, which `params` must not have. A progress token is the request's id. */
export function requestText(id: number, method: string, params: Fields, meta: string, wantsProgress: boolean): string {
  const allMeta = wantsProgress ? joinMembers(meta, `"progressToken":${id}`) : meta
  const json = allMeta ? withMetaJson(membersOf(params), allMeta) : objectJson(params)
  return `{"jsonrpc":"2.0","id":${id},"method":${writeJson(method)},"params":${json}}`
}

/**
 * The messages in a text, with `undefined` for whatever is no message. `awaited` is the id of the request on whose own
 * stream the text came.
 */
export function parseMessages(text: string, awaited: number | undefined): (JsonRpcMessage | undefined)[] | 'too-deep' {
  try {
    const value = parseJson(text, MAX_DEPTH)
    return Array.isArray(value) ? value.map((each) => toMessage(each, awaited)) : [toMessage(value, awaited)]
  } catch (fault) {
    return (fault as ProtocolError).code === ErrorCode.InvalidRequest ? 'too-deep' : [undefined]
  }
}

/** Java's and Go's serializers write `null` for a field that is absent, and PHP's writes `[]` for an empty object. */
function toMessage(value: unknown, awaited: number | undefined): JsonRpcMessage | undefined {
  if (!isObject(value)) return undefined
  const { jsonrpc, method, params } = value
  const id = value.id ?? undefined
  if (!method) {
    const { result, error } = value
    // An object without "jsonrpc" may be a line of the server's log, so all else about it must fit.
    const fits = awaited !== undefined && ownId(id) === awaited && (isObject(result) || isRpcError(error))
    if (jsonrpc === '2.0' ? result === undefined && !error : !fits) return undefined
    if (method !== undefined) delete value.method
    return value as unknown as JsonRpcMessage
  }
  const hasValidId =
    typeof id === 'string' ? id.length <= LONGEST_ID : typeof id !== 'object' && typeof id !== 'boolean'
  if (jsonrpc !== '2.0' || typeof method !== 'string' || !hasValidId) return undefined
  return { jsonrpc, ...(id !== undefined && { id }), method, ...(isObject(params) && { params }) }
}

/** The error for text that is no message. `origin` is the request on whose own stream it came. */
export function noMessage(text: string, origin: { method: string } | undefined): Error {
  // A response is not quoted, since a page that is no MCP endpoint may repeat the request's credentials.
  const what = origin ? `answer to ${origin.method}. Check that the URL is an MCP endpoint.` : `line: ${quote(text)}`
  return invalidResponse(`The server sent no JSON-RPC message in this ${what}`)
}

/** The client's ids and progress tokens are numbers, which some servers send back as text. */
export function ownId(id: unknown): unknown {
  return typeof id === 'string' ? Number(id) : id
}

export function metaOf({ params }: JsonRpcNotification): Fields {
  return isObject(params?._meta) ? params._meta : {}
}

/** A message's params without one key of `_meta`, which only routes it and which other revisions lack. */
export function paramsWithout(message: JsonRpcNotification, key: string): Fields {
  const { _meta, ...params } = message.params ?? {}
  const { [key]: _, ...meta } = metaOf(message)
  return Object.keys(meta).length > 0 ? { ...params, _meta: meta } : params
}
