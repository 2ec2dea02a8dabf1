// The modern revision repeats parts of a request in its headers. A proxy may have routed on them, so they must agree.
import { ErrorCode, ProtocolError } from '../protocol/errors.ts'
import { decodeHeaderValue, type MirroredParam, mirroredParams, mirroredValue } from '../protocol/mirrored-headers.ts'
import type { Fields } from '../protocol/types.ts'
import type { HttpHead } from './adapter.ts'

const markedParams = new WeakMap<Fields, readonly MirroredParam[]>()

export function checkMirroredArguments(request: HttpHead, inputSchema: Fields, args: unknown): void {
  let params = markedParams.get(inputSchema)
  if (!params) {
    params = mirroredParams(inputSchema)
    markedParams.set(inputSchema, params)
  }
  for (const param of params) expectHeader(request, param.header, mirroredValue(args, param))
}

/** For a header that may be wrapped in Base64, and that must be absent if its value is. */
export function expectHeader(request: HttpHead, name: string, value: unknown): void {
  const header = request.header(name)
  if (header === undefined ? value !== undefined : !mirrors(decodeHeaderValue(header), value))
    throw mismatch(request, name)
}

export function mismatch(request: HttpHead, name: string): ProtocolError {
  const fault = request.header(name) === undefined ? 'is missing' : 'does not match the body'
  return new ProtocolError(ErrorCode.HeaderMismatch, `The ${name} header ${fault}.`)
}

function mirrors(text: string | undefined, value: unknown): boolean {
  if (typeof value === 'number') return /^-?\d+(\.\d+)?$/.test(text ?? '') && Number(text) === value
  return typeof value === 'boolean' || typeof value === 'bigint'
    ? text === String(value)
    : text !== undefined && text === value
}
