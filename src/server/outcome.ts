// From what a handler returned or threw to what the client is sent.
import { ErrorCode, invalidParams, ProtocolError } from '../protocol/errors.ts'
import { exceedsBytes } from '../protocol/json.ts'
import { isObject } from '../protocol/messages.ts'
import { type CacheHints, META, type Result } from '../protocol/types.ts'
import type { Call } from './call.ts'
import type { Core } from './core.ts'
import { InputPending, NotFound, ToolError, unknownResource } from './errors.ts'
import { membersOf } from './serialized.ts'

/** How a request ended: its result as JSON text in the client's revision, or an error. */
export type Outcome = string | ProtocolError

export function succeed(result: unknown, call: Call): Outcome {
  if (!isObject(result)) throw new TypeError('Middleware must return a result, such as what next() gives.')
  const { revision } = call.peer
  const json = revision.modern
    ? encodeModern(result, call)
    : `{${membersOf(call.definition?.downgrade?.(result as never, revision) ?? result)}}`
  const { messageBytes } = call.core.limits
  if (!exceedsBytes(json, messageBytes)) return json
  return new ProtocolError(ErrorCode.InternalError, `The result is larger than limits.messageBytes (${messageBytes}).`)
}

export function fail(error: unknown, call: Call): Outcome {
  call.failed = true
  if (error instanceof ProtocolError) return error
  if (error instanceof NotFound && call.method === 'resources/read') {
    return unknownResource(call.peer.revision, call.params.uri, error.message)
  }
  let text = 'The request was interrupted.'
  if (error instanceof ToolError) text = error.message
  else if (!(error instanceof InputPending && call.conversation) && !call.abortedWith(error)) {
    text = masked(call.core.report(error, call.method))
  }
  if (call.method === 'tools/call') return succeed({ content: [{ type: 'text', text }], isError: true }, call)
  return error instanceof ToolError ? invalidParams(text) : new ProtocolError(ErrorCode.InternalError, text)
}

/** For what is thrown outside any handler. */
export function toProtocolError(error: unknown, core: Core): ProtocolError {
  if (error instanceof ProtocolError) return error
  return new ProtocolError(ErrorCode.InternalError, masked(core.report(error)), { status: 500 })
}

function masked(id: string): string {
  return `Internal error ${id}.`
}

function encodeModern(result: Result & CacheHints, call: Call): string {
  const { signature } = call.core
  const { resultType = 'complete', _meta } = result
  const hints = call.definition?.cacheable && resultType === 'complete' ? cacheHints(result, call) : undefined
  const hasOwn = _meta || result.resultType || result.ttlMs !== undefined || result.cacheScope
  const fields = membersOf(hasOwn ? Object.assign({}, result, hints ? ENVELOPE_AND_HINTS : ENVELOPE) : result)
  const cache = hints ? `"ttlMs":${hints.ttlMs},"cacheScope":"${hints.cacheScope}",` : ''
  const meta = _meta?.[META.serverInfo]
    ? membersOf(_meta)
    : `"${META.serverInfo}":${signature}${after(_meta && membersOf(_meta))}`
  return `{"resultType":${resultType === 'complete' ? '"complete"' : JSON.stringify(resultType)},${cache}"_meta":{${meta}}${after(fields)}}`
}

const ENVELOPE = { resultType: undefined, _meta: undefined }
const ENVELOPE_AND_HINTS = { ...ENVELOPE, ttlMs: undefined, cacheScope: undefined }

function after(fields: string | undefined): string {
  return fields ? `,${fields}` : ''
}

function cacheHints(own: CacheHints, call: Call): Required<CacheHints> {
  const { cache, namespace } = call.core.options
  const { ttlMs = 0, scope = 'private' } = call.cache ?? cache ?? {}
  if (call.conversation) return { ttlMs: 0, cacheScope: 'private' }
  const isPublic = (own.cacheScope ?? scope) === 'public' && !call.personal && !namespace
  return {
    ttlMs: Number.isSafeInteger(own.ttlMs) ? Math.max(own.ttlMs as number, 0) : ttlMs,
    cacheScope: isPublic ? 'public' : 'private',
  }
}
