// What the OpenTelemetry conventions for MCP ask of client and server alike.
import {
  type Attributes,
  type Context,
  type Histogram,
  type Link,
  type MeterProvider,
  metrics,
  SpanKind,
  SpanStatusCode,
  type Tracer,
  type TracerProvider,
  trace,
} from '@opentelemetry/api'
import { checkOptions, type Fields, type OptionNames, writeJson } from '../../index.ts'

/** The options of tracing, on a server or a client. */
export interface TelemetryOptions {
  /** Default: the global one. */
  tracerProvider?: TracerProvider | undefined
  /** Default: the global one. */
  meterProvider?: MeterProvider | undefined
  /** Puts tools' arguments on spans. They may hold anything that people type. Default: no. */
  recordArguments?: boolean | undefined
  /** Puts tools' results on spans. Default: no. */
  recordResults?: boolean | undefined
}

const OPTIONS: OptionNames<TelemetryOptions> = {
  tracerProvider: true,
  meterProvider: true,
  recordArguments: true,
  recordResults: true,
}

/** The conventions' stand-in for a value that would give a metric too many series. */
export const OTHER = '_OTHER'

const SCOPE = 'pipit-mcp'
const BUCKETS = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300]
const LONGEST_TEXT = 2048
const ITEM_KEYS = new Map([
  ['tools/call', 'gen_ai.tool.name'],
  ['prompts/get', 'gen_ai.prompt.name'],
])
const URI_METHODS = new Set(['resources/read', 'resources/subscribe', 'resources/unsubscribe'])

export interface Start {
  /** These two make the span's name. */
  method: string
  item: string | undefined
  params: Fields
  /** For the span and the metric. */
  shared: Attributes
  /** For the span alone. */
  own?: Attributes
  parent: Context
  links?: Link[]
}

export interface End {
  /** These two are for the metric, and so must come from a bounded set. */
  method: string
  item: string | undefined
  errorType?: string
  statusCode?: string
  message?: string
  /** A successful result. It is made only if it is to be recorded. */
  result?: () => Fields
}

export interface Operation {
  /** The parent's context, with the span active. */
  readonly context: Context
  end(end: End): void
}

/** Text that the other side chose, cut to what a span should carry. */
export function clipped(value: unknown): string | undefined {
  return typeof value === 'string' ? value.slice(0, LONGEST_TEXT) : undefined
}

/** Gives the function that starts one side's span and clock for a request. */
export function recorder(side: 'client' | 'server', options: TelemetryOptions): (start: Start) => Operation {
  checkOptions(side === 'client' ? 'telemetryClient()' : 'telemetry()', options, OPTIONS)
  const tracer: Tracer = (options.tracerProvider ?? trace.getTracerProvider()).getTracer(SCOPE)
  const kind = side === 'client' ? SpanKind.CLIENT : SpanKind.SERVER
  const duration = durationOf(side, options)
  return ({ method, item, params, shared, own, parent, links }) => {
    const startedAt = performance.now()
    const isTool = method === 'tools/call'
    const itemKey = ITEM_KEYS.get(method)
    const common: Attributes = { 'mcp.method.name': method, ...shared }
    if (isTool) common['gen_ai.operation.name'] = 'execute_tool'
    const attributes = { ...common, ...own }
    if (itemKey) attributes[itemKey] = clipped(params.name)
    if (URI_METHODS.has(method)) attributes['mcp.resource.uri'] = clipped(params.uri)
    if (isTool && options.recordArguments) attributes['gen_ai.tool.call.arguments'] = writeJson(params.arguments)
    const span = tracer.startSpan(item ? `${method} ${item}` : method, { kind, attributes, links }, parent)
    return {
      context: trace.setSpan(parent, span),
      end({ method, item, errorType, statusCode, message, result }) {
        const outcome: Attributes = {}
        if (statusCode) outcome['rpc.response.status_code'] = statusCode
        if (errorType) {
          outcome['error.type'] = errorType
          span.setStatus({ code: SpanStatusCode.ERROR, message: clipped(message) })
        }
        if (isTool && options.recordResults && result) span.setAttributes(outputOf(result()))
        span.setAttributes(outcome).end()
        common['mcp.method.name'] = method
        if (itemKey) common[itemKey] = item ?? OTHER
        duration().record((performance.now() - startedAt) / 1000, { ...common, ...outcome }, this.context)
      },
    }
  }
}

/** A pending question or a task's handle is not the tool's output, and holds an id that gives access to it. */
function outputOf({ resultType = 'complete', structuredContent, content }: Fields): Attributes {
  return resultType === 'complete' ? { 'gen_ai.tool.call.result': writeJson(structuredContent ?? content) } : {}
}

/** Unlike a tracer, an instrument made before the SDK starts stays silent, so it is made again when that happens. */
function durationOf(side: string, { meterProvider }: TelemetryOptions): () => Histogram {
  let made: { provider: MeterProvider; histogram: Histogram } | undefined
  return () => {
    const provider = meterProvider ?? metrics.getMeterProvider()
    if (made?.provider !== provider) {
      const histogram = provider.getMeter(SCOPE).createHistogram(`mcp.${side}.operation.duration`, {
        description: `How long MCP requests take, as the ${side} sees them.`,
        unit: 's',
        advice: { explicitBucketBoundaries: BUCKETS },
      })
      made = { provider, histogram }
    }
    return made.histogram
  }
}

export function networkOf(isHttp: boolean): Attributes {
  return isHttp ? { 'network.transport': 'tcp', 'network.protocol.name': 'http' } : { 'network.transport': 'pipe' }
}
