// A modern POST: its metadata, then the headers that must mirror its body, then dispatch.
import { ErrorCode, invalidRequest, ProtocolError } from '../protocol/errors.ts'
import { isRequest, isResponse, type JsonRpcRequest } from '../protocol/messages.ts'
import { decodeHeaderValue, mirroredValue } from '../protocol/mirrored-headers.ts'
import { META } from '../protocol/types.ts'
import { dispatch, findMethod } from '../server/dispatch.ts'
import type { Incoming } from '../server/legacy/receive.ts'
import { modernMeta, modernPeer, type Peer } from '../server/peer.ts'
import type { HttpHead } from './shell.ts'
import type { Visit } from './visit.ts'

export function postModern(visit: Visit, incoming: Incoming, text: string): void {
  if (Array.isArray(incoming) || isResponse(incoming)) {
    throw invalidRequest('This revision takes one request at a time, and no batches or responses.')
  }
  if (isRequest(incoming)) {
    const { core } = visit.site
    const meta = modernMeta(incoming)
    if (visit.version !== meta[META.protocolVersion]) throw mismatch(visit.shell, 'mcp-protocol-version')
    const peer = modernPeer(core, visit, meta, text)
    checkMirrors(visit, peer, incoming)
    dispatch(core, peer, incoming, visit)
  } else visit.empty(202)
}

function checkMirrors(
  { site: { core }, shell, principal }: Visit,
  peer: Peer,
  { method, params }: JsonRpcRequest,
): void {
  if (shell.header('mcp-method') !== method) throw mismatch(shell, 'mcp-method')
  const nameParam = findMethod(core, peer, method)?.nameParam
  const name = nameParam && params?.[nameParam]
  // Without a name in the body there is nothing to mirror, and the method says what is wrong.
  if (typeof name !== 'string') return
  expectHeader(shell, 'mcp-name', name)
  if (method !== 'tools/call') return
  for (const param of core.catalog.find(core.catalog.tool, name, principal)?.mirrored ?? []) {
    expectHeader(shell, param.header, mirroredValue(params?.arguments, param))
  }
}

/** For a header that may be wrapped in Base64, and that must be absent if its value is. */
function expectHeader(request: HttpHead, name: string, value: unknown): void {
  const header = request.header(name)
  if (header === undefined ? value !== undefined : !mirrors(decodeHeaderValue(header), value))
    throw mismatch(request, name)
}

function mismatch(request: HttpHead, name: string): ProtocolError {
  const fault = request.header(name) === undefined ? 'is missing' : 'does not match the body'
  return new ProtocolError(ErrorCode.HeaderMismatch, `The ${name} header ${fault}.`)
}

function mirrors(text: string | undefined, value: unknown): boolean {
  if (typeof value === 'number') return /^-?\d+(\.\d+)?$/.test(text ?? '') && Number(text) === value
  return typeof value === 'boolean' ? text === String(value) : text !== undefined && text === value
}
