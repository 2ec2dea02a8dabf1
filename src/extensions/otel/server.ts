import { context, propagation, type TextMapGetter, trace } from '@opentelemetry/api'
import { type Answered, ErrorCode, Extension, type Fields, readJson } from '../../index.ts'
import { clipped, type End, networkOf, OTHER, recorder, type TelemetryOptions } from './operation.ts'

/** The conventions count these against the caller, so they leave the server's error rate alone. */
const CALLERS_FAULTS: ReadonlySet<number> = new Set([
  ErrorCode.ParseError,
  ErrorCode.InvalidRequest,
  ErrorCode.MethodNotFound,
  ErrorCode.InvalidParams,
  ErrorCode.ResourceNotFound,
])

/** Propagators expect headers, and `_meta` may hold any JSON. */
const FROM_META: TextMapGetter<Fields> = {
  keys: (meta) => Object.keys(meta),
  get: (meta, key) => (typeof meta[key] === 'string' ? meta[key] : undefined),
}

/** For `registry.extension`: a span and a duration for each request, in the trace that its `_meta` names. */
export function telemetry(options: TelemetryOptions = {}): Extension {
  const start = recorder('server', options)
  return new Extension('pipit-mcp/otel', { advertised: false }).observe((request, proceed) => {
    const { id, method, params, isKnown, item, revision, principal, sessionId, isHttp } = request
    const ambient = context.active()
    const parent = params._meta ? propagation.extract(ambient, params._meta as Fields, FROM_META) : ambient
    const transport = trace.getSpanContext(ambient)
    const isElsewhere = transport && transport.spanId !== trace.getSpanContext(parent)?.spanId
    const known = { method: isKnown ? method : OTHER, item }
    const operation = start({
      ...known,
      params,
      shared: { 'mcp.protocol.version': revision, ...networkOf(isHttp) },
      own: {
        'jsonrpc.request.id': clipped(String(id)),
        // With no principal to bind it to, a session's id is all that it takes to use the session.
        'mcp.session.id': principal && sessionId,
        'mcp.method.name': clipped(method),
      },
      parent,
      links: isElsewhere ? [{ context: transport }] : undefined,
    })
    context.with(operation.context, () => proceed((answer) => operation.end({ ...known, ...outcomeOf(answer) })))
  })
}

function outcomeOf({ json, isError, error }: Answered): Omit<End, 'method' | 'item'> {
  if (error) {
    const statusCode = String(error.code)
    return { statusCode, errorType: CALLERS_FAULTS.has(error.code) ? undefined : statusCode, message: error.message }
  }
  if (json === undefined) return { errorType: 'cancelled' }
  return isError ? { errorType: 'tool_error' } : { result: () => readJson(json) as Fields }
}
