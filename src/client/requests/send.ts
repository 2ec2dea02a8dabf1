import { isObject } from '../../protocol/messages.ts'
import { encodeHeaderValue, NAME_PARAMS } from '../../protocol/mirrored-headers.ts'
import type { Revision } from '../../protocol/revisions.ts'
import type { Fields } from '../../protocol/types.ts'
import { envelopeFor } from '../connection/capabilities.ts'
import type { ClientConnection } from '../connection/connection.ts'
import type { Subscriber } from '../connection/pending-requests.ts'
import { membersOf } from '../connection/request-text.ts'
import { mayConverse } from '../methods.ts'
import type { Operation } from '../operations/operation.ts'
import type { CallOptions, Settings } from '../options.ts'
import type { ToolIndex } from './tool-index.ts'

export type SendRequest = (
  connection: ClientConnection,
  operation: Operation,
  params: Fields,
  subscriber?: Subscriber,
) => Promise<Fields>

/** Sends a request in the terms of the connection's revision, with the `_meta` and the headers that it asks for. */
export function createSend(settings: Settings, tools: Pick<ToolIndex, 'mirror'>): SendRequest {
  const added = (settings.extensions ?? []).flatMap(({ nameParams = {} }) => Object.entries(nameParams))
  const nameParams = new Map([...NAME_PARAMS, ...added])
  /** The `_meta` of a modern request that adds nothing of its own. */
  let plainMeta: string | undefined

  return (connection, operation, params, subscriber) => {
    const { method, options } = operation
    // Progress is asked for even with nobody to see it, because it keeps the idle time-out away.
    const wantsProgress = options.onProgress !== undefined || mayConverse(method)
    const meta = metaFor(connection.revision as Revision, options, params._meta, wantsProgress)
    const rest = params._meta === undefined ? params : { ...params, _meta: undefined }
    const mirrored = connection.isModernHttp ? headersFor(method, params) : undefined
    return connection.request(operation, method, rest, { meta, wantsProgress, mirrored, subscriber })
  }

  /** The members of a request's `_meta`: what its revision asks for, then what the caller adds. */
  function metaFor(
    revision: Revision,
    { meta, onAsk, onLog }: CallOptions,
    inParams: unknown,
    wantsProgress: boolean,
  ): string {
    if (!meta && !inParams && !onAsk && !onLog) {
      if (!revision.modern) return ''
      plainMeta ??= membersOf(envelopeFor(revision, settings))
      return plainMeta
    }
    const handlers = { onAsk: onAsk ?? settings.onAsk, onLog: onLog ?? settings.onLog }
    return membersOf({
      ...(revision.modern && envelopeFor(revision, { ...settings, ...handlers })),
      ...(isObject(inParams) && inParams),
      ...meta,
      ...(wantsProgress && { progressToken: undefined }),
    })
  }

  function headersFor(method: string, params: Fields): Record<string, string> {
    const headers: Record<string, string> = { 'mcp-method': method }
    const param = nameParams.get(method)
    const name = param && params[param]
    if (typeof name === 'string') headers['mcp-name'] = encodeHeaderValue(name)
    if (method === 'tools/call') tools.mirror(name as string, params.arguments, headers)
    return headers
  }
}
