import { ErrorCode, invalidRequest, ProtocolError } from './errors.ts'
import { writeJson } from './exact-json.ts'
import type { Fields } from './types.ts'

/** An integer id beyond 2^53 is a `bigint`, so that it is echoed exactly. */
export type RequestId = string | number | bigint

export interface JsonRpcNotification {
  jsonrpc: '2.0'
  method: string
  params?: Fields
}

export interface JsonRpcRequest extends JsonRpcNotification {
  id: RequestId
}

/** An error as it goes over the wire. */
export interface JsonRpcError {
  code: number
  message: string
  data?: unknown
}

export interface JsonRpcResponse {
  jsonrpc: '2.0'
  id?: RequestId | null
  result?: Fields
  error?: JsonRpcError
}

/** A request, a notification or a response. */
export type JsonRpcMessage = JsonRpcRequest | JsonRpcNotification | JsonRpcResponse

export function isObject(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value)
}

export function isRequestId(value: unknown): value is RequestId {
  return typeof value === 'string' || Number.isSafeInteger(value) || typeof value === 'bigint'
}

export function isResponse(message: JsonRpcMessage): message is JsonRpcResponse {
  return (message as JsonRpcRequest).method === undefined
}

export function isRequest(message: JsonRpcMessage): message is JsonRpcRequest {
  return !isResponse(message) && (message as JsonRpcRequest).id !== undefined
}

/** The id to answer a malformed message under, if it has a usable one. */
export function idOf(value: unknown): RequestId | undefined {
  return isObject(value) && isRequestId(value.id) ? value.id : undefined
}

/** Checks the JSON-RPC envelope of a parsed value, and throws a `ProtocolError` naming what is wrong with it. */
export function toMessage(value: unknown): JsonRpcMessage {
  if (!isObject(value)) throw invalidRequest('A JSON-RPC message must be an object.')
  if (value.jsonrpc !== '2.0') throw invalidRequest('A message needs "jsonrpc": "2.0".')
  if (value.method === undefined) {
    if (value.result === undefined && value.error === undefined) {
      throw invalidRequest('A message needs a "method", a "result" or an "error".')
    }
  } else {
    if (typeof value.method !== 'string') throw invalidRequest('"method" must be a string.')
    if (value.id !== undefined && !isRequestId(value.id)) throw invalidRequest('"id" must be a string or an integer.')
    if (value.params !== undefined && value.params !== null && !isObject(value.params)) {
      throw new ProtocolError(ErrorCode.InvalidParams, '"params" must be an object.', { status: 400 })
    }
  }
  return value as unknown as JsonRpcMessage
}

export function encodeNotification(method: string, params?: object): string {
  return writeJson({ jsonrpc: '2.0', method, params })
}

/** Wraps a result that is already JSON text. */
export function encodeResult(id: RequestId, json: string): string {
  return `{"jsonrpc":"2.0","id":${typeof id === 'string' ? writeJson(id) : id},"result":${json}}`
}

/** With no id to echo the field is left out, as revisions since 2025-11-25 prescribe. */
export function encodeError(id: RequestId | undefined, { code, message, data }: JsonRpcError): string {
  return writeJson({ jsonrpc: '2.0', id, error: { code, message, data } })
}
