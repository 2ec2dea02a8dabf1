// A modern POST: its metadata, then the headers that must mirror its body, then dispatch.
import { invalidRequest } from '../protocol/errors.ts'
import { isRequest, isResponse } from '../protocol/messages.ts'
import { META } from '../protocol/types.ts'
import type { ReceivedMessage } from '../server/legacy/receive.ts'
import { modernClient, modernMeta } from '../server/request/client-context.ts'
import type { Server } from '../server/server.ts'
import { expectHeader, mismatch } from './mirrors.ts'
import type { HttpRequestContext } from './request-context.ts'

export function postModern(
  { dispatcher, revisions }: Pick<Server, 'dispatcher' | 'revisions'>,
  http: HttpRequestContext,
  received: ReceivedMessage,
  text: string,
): void {
  if (Array.isArray(received) || isResponse(received)) {
    throw invalidRequest('This revision takes one request at a time, and no batches or responses.')
  }
  if (!isRequest(received)) {
    http.empty(202)
    return
  }
  const { adapter } = http
  const meta = modernMeta(received)
  if (http.version !== meta[META.protocolVersion]) throw mismatch(adapter, 'mcp-protocol-version')
  const client = modernClient(revisions, http, meta, text)
  if (adapter.header('mcp-method') !== received.method) throw mismatch(adapter, 'mcp-method')
  const nameParam = dispatcher.find(client, received.method)?.nameParam
  const name = nameParam && received.params?.[nameParam]
  // Without a name in the body there is nothing to mirror, and the method says what is wrong.
  if (typeof name === 'string') expectHeader(adapter, 'mcp-name', name)
  dispatcher.dispatch(client, received, http)
}
