// From what a handler returned or threw to what the client is sent.
import { ErrorCode, invalidParams, ProtocolError } from '../protocol/errors.ts'
import { exceedsBytes } from '../protocol/json.ts'
import { isObject } from '../protocol/messages.ts'
import { type CacheHints, type Fields, META, type Result } from '../protocol/types.ts'
import type { Call } from './call.ts'
import type { Core } from './core.ts'
import { InputPending, ToolError } from './errors.ts'

/** How a request ended: its result as JSON text in the client's revision, or an error. */
export type Outcome = string | ProtocolError

export function succeed(result: unknown, call: Call): Outcome {
  if (!isObject(result)) throw new TypeError('Middleware must return a result, such as what next() gives.')
  const { revision } = call.peer
  const json = revision.modern
    ? encodeModern(result, call)
    : stringify(call.definition?.downgrade?.(result as never, revision) ?? result, call)
  const { messageBytes } = call.core.limits
  if (!exceedsBytes(json, messageBytes)) return json
  return new ProtocolError(ErrorCode.InternalError, `The result is larger than limits.messageBytes (${messageBytes}).`)
}

export function fail(error: unknown, call: Call): Outcome {
  call.failed = true
  if (error instanceof ProtocolError) return error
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

function stringify(result: object, call: Call): string {
  return call.definition?.stringify?.(result as Fields) ?? JSON.stringify(result)
}

function encodeModern(result: Result & CacheHints, call: Call): string {
  const cacheable = call.definition?.cacheable && (result.resultType ?? 'complete') === 'complete'
  const hints = cacheable ? cacheHints(result, call) : undefined
  if (result._meta || result.resultType || result.ttlMs !== undefined || result.cacheScope) {
    const _meta = { [META.serverInfo]: JSON.parse(call.core.signature), ...result._meta }
    return stringify({ ...result, ...hints, resultType: result.resultType ?? 'complete', _meta }, call)
  }
  // Most results have none of the envelope's fields, which can then be written after them without a copy.
  const json = stringify(result, call)
  const cache = hints ? `"ttlMs":${hints.ttlMs},"cacheScope":"${hints.cacheScope}",` : ''
  const fields = json.length === 2 ? '{' : `${json.slice(0, -1)},`
  return `${fields}${cache}"resultType":"complete","_meta":{"${META.serverInfo}":${call.core.signature}}}`
}

function cacheHints(own: CacheHints, call: Call): Required<CacheHints> {
  const { cache, namespace } = call.core.options
  const { ttlMs = 0, scope = 'private' } = call.cache ?? cache ?? {}
  if (call.conversation) return { ttlMs: 0, cacheScope: 'private' }
  return { ttlMs: own.ttlMs ?? ttlMs, cacheScope: call.personal || namespace ? 'private' : (own.cacheScope ?? scope) }
}
