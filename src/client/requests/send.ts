import { joinMembers, membersOf } from '../../protocol/json-text.ts'
import { isObject } from '../../protocol/messages.ts'
import { encodeHeaderValue, NAME_PARAMS } from '../../protocol/mirrored-headers.ts'
import type { Revision } from '../../protocol/revisions.ts'
import { type ClientCapabilities, type Fields, META } from '../../protocol/types.ts'
import { capabilitiesFor, envelopeFor } from '../connection/capabilities.ts'
import type { ClientConnection } from '../connection/connection.ts'
import type { Subscriber } from '../connection/pending-requests.ts'
import { callListener } from '../errors.ts'
import { mayConverse } from '../methods.ts'
import type { Operation, OperationOptions } from '../operations/operation.ts'
import type { Settings } from '../options.ts'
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
  /** A modern request's `_meta` is most of its text and seldom changes, so it is serialized once, in two parts. */
  let envelope: { capabilities: string; rest: string } | undefined

  return (connection, operation, params, subscriber = subscriberOf(operation)) => {
    const { method, options } = operation
    // Progress is asked for even with nobody to see it, because it keeps the idle time-out away.
    const wantsProgress = options.onProgress !== undefined || mayConverse(method)
    const meta = metaFor(connection.revision as Revision, options, params._meta, wantsProgress)
    const rest = params._meta === undefined ? params : { ...params, _meta: undefined }
    const mirrored = connection.isModernHttp ? headersFor(method, params, options.inputSchema) : undefined
    return connection.request(operation, method, rest, { meta, wantsProgress, mirrored, subscriber })
  }

  function subscriberOf(operation: Operation): Subscriber | undefined {
    const { onNotification } = operation.options
    if (!onNotification) return undefined
    return (notification) => {
      operation.touch()
      callListener(settings, onNotification, notification)
    }
  }

  /** The members of a request's `_meta`: what its revision asks for, then what the caller adds. */
  function metaFor(revision: Revision, options: OperationOptions, inParams: unknown, wantsProgress: boolean): string {
    const { meta, onAsk, onLog, logLevel, capabilities } = options
    if (!meta && !inParams && !onAsk && !onLog && !logLevel) {
      if (!revision.modern) return ''
      envelope ??= {
        capabilities: declaring(capabilitiesFor(revision, settings)),
        rest: membersOf({ ...envelopeFor(revision, settings), [META.clientCapabilities]: undefined }),
      }
      return joinMembers(envelope.rest, capabilities ? declaring(capabilities) : envelope.capabilities)
    }
    const own = {
      onAsk: onAsk ?? settings.onAsk,
      onLog: onLog ?? settings.onLog,
      logLevel: logLevel ?? settings.logLevel,
    }
    return membersOf({
      ...(revision.modern && envelopeFor(revision, { ...settings, ...own }, capabilities)),
      ...(isObject(inParams) && inParams),
      ...meta,
      ...(wantsProgress && { progressToken: undefined }),
    })
  }

  function headersFor(method: string, params: Fields, inputSchema: Fields | undefined): Record<string, string> {
    const headers: Record<string, string> = { 'mcp-method': method }
    const param = nameParams.get(method)
    const name = param && params[param]
    if (typeof name === 'string') headers['mcp-name'] = encodeHeaderValue(name)
    if (method === 'tools/call' || inputSchema) tools.mirror(name as string, params.arguments, headers, inputSchema)
    return headers
  }
}

function declaring(capabilities: ClientCapabilities): string {
  return membersOf({ [META.clientCapabilities]: capabilities })
}
