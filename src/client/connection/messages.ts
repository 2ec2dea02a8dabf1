// Reads the text that a server sends as JSON-RPC messages.
import { ErrorCode, type ProtocolError, quote } from '../../protocol/errors.ts'
import { parseJson } from '../../protocol/json.ts'
import { isObject, type JsonRpcMessage, type JsonRpcNotification, toMessage } from '../../protocol/messages.ts'
import type { Fields } from '../../protocol/types.ts'
import { ClientError, invalidResponse } from '../errors.ts'

/** Deeper results overflow the stack of whatever walks them next, such as `JSON.stringify`. */
const MAX_DEPTH = 1000

/** The messages in a text, or what is wrong with it. `method` names the request that it answers, if that is known. */
export function parseMessages(text: string, method: string | undefined): JsonRpcMessage[] | ClientError {
  let value: unknown
  try {
    value = parseJson(text, MAX_DEPTH)
    return Array.isArray(value) ? value.map(toMessage) : [toMessage(value)]
  } catch (fault) {
    if (value === undefined && (fault as ProtocolError).code === ErrorCode.InvalidRequest) {
      return new ClientError('too-large', `The server sent a message that nests deeper than ${MAX_DEPTH}.`)
    }
    // A response is not quoted, since a page that is no MCP endpoint may repeat the request's credentials.
    const what = method ? `answer to ${method}. Check that the URL is an MCP endpoint.` : `line: ${quote(text)}`
    return invalidResponse(`The server sent no JSON-RPC message in this ${what}`)
  }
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
