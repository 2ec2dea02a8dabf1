import { once } from 'node:events'
import { createServer } from 'node:http'
import { context, metrics, propagation, SpanKind, SpanStatusCode, trace } from '@opentelemetry/api'
import { AsyncLocalStorageContextManager } from '@opentelemetry/context-async-hooks'
import { CompositePropagator, W3CBaggagePropagator, W3CTraceContextPropagator } from '@opentelemetry/core'
import { MeterProvider, MetricReader } from '@opentelemetry/sdk-metrics'
import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-base'
import { Client, PROTOCOL_VERSIONS, ProtocolError, Registry, ToolError } from 'pipit-mcp'
import { nodeHandler, serve } from 'pipit-mcp/node'
import { telemetry, telemetryClient } from 'pipit-mcp/otel'
import { taskClient, tasks } from 'pipit-mcp/tasks'
import { connect } from 'pipit-mcp/testing'
import { beforeEach, expect, onTestFinished, test } from 'vitest'
import { z } from 'zod'

const { CLIENT, SERVER } = SpanKind
const exporter = new InMemorySpanExporter()
trace.setGlobalTracerProvider(new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }))
context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable())
propagation.setGlobalPropagator(
  new CompositePropagator({ propagators: [new W3CTraceContextPropagator(), new W3CBaggagePropagator()] }),
)
const tracer = trace.getTracer('test')

class Reader extends MetricReader {
  async onShutdown() {}
  async onForceFlush() {}
}
let reader
function startMetrics() {
  reader = new Reader()
  metrics.disable()
  metrics.setGlobalMeterProvider(new MeterProvider({ readers: [reader] }))
}
beforeEach(() => {
  exporter.reset()
  startMetrics()
})

const spans = (kind, name) => exporter.getFinishedSpans().filter((span) => span.kind === kind && span.name === name)
async function metric(side) {
  const all = (await reader.collect()).resourceMetrics.scopeMetrics.flatMap((scope) => scope.metrics)
  return all.find(({ descriptor }) => descriptor.name === `mcp.${side}.operation.duration`)
}

function shop(options) {
  return new Registry('shop', '1.0', { onError() {} })
    .extension(telemetry(options))
    .extension(tasks())
    .tool('pay', { input: z.object({ card: z.string() }) }, async () => {
      await Promise.resolve()
      tracer.startSpan('charge').end()
      return `Receipt for ${propagation.getActiveBaggage()?.getEntry('tenant')?.value}.`
    })
    .tool('ship', { task: true }, () => tracer.startSpan('pack').end())
    .tool('confirm', {}, async (_, ex) => (await ex.ask('sure', { message: 'Sure?' })).action)
    .tool('careless', {}, (_, ex) =>
      ex.ask('sure', { message: 'Sure?' }).catch(() => Promise.reject(new Error('Lost.'))),
    )
    .tool('refuse', {}, () => Promise.reject(new ToolError('No stock.')))
    .tool('crash', {}, () => Promise.reject(new Error('password=1')))
    .tool('quota', {}, () => Promise.reject(new ProtocolError(-32050, 'No quota.')))
    .tool('hang', {}, (_, ex) => {
      ex.progress(1)
      return once(ex.signal, 'abort')
    })
    .tool('quote', {}, () => '"isError":true')
    .prompt('review', {}, () => 'Review.')
    .resource('shop://items/{id}', { cache: { ttlMs: 1000, scope: 'public' } }, ({ id }) => id)
}

async function open(options, clientOptions, registry = shop(options)) {
  const onAsk = () => ({ action: 'accept' })
  const client = await connect(registry, { extensions: [telemetryClient(options)], onAsk, ...clientOptions })
  onTestFinished(() => client.close())
  return client
}

test.each(PROTOCOL_VERSIONS)('on %s, one trace runs from the caller through _meta to the handler', async (version) => {
  await using server = await serve(shop(), { port: 0 })
  await using client = new Client(server.url, { protocolVersion: version, extensions: [telemetryClient()] })
  await client.initialize()
  const turn = tracer.startSpan('turn')
  const baggage = propagation.createBaggage({ tenant: { value: 'acme' } })
  const active = propagation.setBaggage(trace.setSpan(context.active(), turn), baggage)
  const { content } = await context.with(active, () => client.callTool('pay', { card: '4111' }))
  expect(content[0].text).toBe('Receipt for acme.')

  const [[sent], [received]] = [CLIENT, SERVER].map((kind) => spans(kind, 'tools/call pay'))
  const [charge] = spans(SpanKind.INTERNAL, 'charge')
  expect([sent, received, charge].map((span) => span.parentSpanContext.spanId)).toEqual(
    [turn, sent, received].map((span) => span.spanContext().spanId),
  )
  expect(received.parentSpanContext).toMatchObject({ isRemote: true, traceId: turn.spanContext().traceId })
  const common = {
    'mcp.method.name': 'tools/call',
    'mcp.protocol.version': version,
    'gen_ai.operation.name': 'execute_tool',
    'gen_ai.tool.name': 'pay',
    'network.transport': 'tcp',
    'network.protocol.name': 'http',
  }
  const address = { 'server.address': '127.0.0.1', 'server.port': Number(new URL(server.url).port) }
  expect(sent.attributes).toEqual({ ...common, ...address })
  expect(received.attributes).toEqual({ ...common, 'jsonrpc.request.id': expect.any(String) })
  for (const [side, attributes] of Object.entries({ client: { ...common, ...address }, server: common })) {
    const { descriptor, dataPoints } = await metric(side)
    expect(descriptor.unit).toBe('s')
    expect(dataPoints.at(-1).attributes).toEqual(attributes)
    expect(dataPoints.at(-1).value).toMatchObject({
      count: 1,
      buckets: { boundaries: expect.arrayContaining([0.01, 300]) },
    })
  }
})

test('arguments and results are recorded only when asked for', async () => {
  await (await open()).callTool('pay', { card: 'card-4111' })
  expect(JSON.stringify(exporter.getFinishedSpans().map(({ attributes, events }) => [attributes, events]))).not.toMatch(
    /card-4111|Receipt/,
  )
  exporter.reset()
  const client = await open({ recordArguments: true, recordResults: true })
  await client.callTool('pay', { card: 'card-4111' })
  await client.callTool('confirm')
  for (const kind of [CLIENT, SERVER]) {
    expect(spans(kind, 'tools/call pay')[0].attributes).toMatchObject({
      'gen_ai.tool.call.arguments': '{"card":"card-4111"}',
      'gen_ai.tool.call.result': '[{"type":"text","text":"Receipt for undefined."}]',
    })
  }
  expect(spans(SERVER, 'tools/call confirm')[0].attributes).not.toHaveProperty(['gen_ai.tool.call.result'])
})

test.each([
  ['refuse', 'tool_error', 'tool_error', undefined],
  ['crash', 'tool_error', 'tool_error', undefined],
  ['quota', '-32050', '-32050', '-32050'],
  ['absent', undefined, '-32602', '-32602'],
  ['quote', undefined, undefined, undefined],
])('the tool %s is the error %s to the server, and %s to the client', async (name, atServer, atClient, code) => {
  await (await open()).callTool(name).catch(() => {})
  const [received, sent] = exporter.getFinishedSpans().slice(-2)
  for (const [{ attributes, status }, type] of [
    [received, atServer],
    [sent, atClient],
  ]) {
    expect([attributes['error.type'], attributes['rpc.response.status_code']]).toEqual([type, code])
    expect(status.code).toBe(type ? SpanStatusCode.ERROR : SpanStatusCode.UNSET)
    expect(JSON.stringify([attributes, status])).not.toContain('password')
  }
  expect((await metric('server')).dataPoints.at(-1).attributes['error.type']).toBe(atServer)
})

test.each(['confirm', 'careless'])('a pending question of the tool %s is no error', async (name) => {
  expect((await (await open()).callTool(name)).isError).toBeUndefined()
  const [sent, ...more] = spans(CLIENT, `tools/call ${name}`)
  const rounds = spans(SERVER, `tools/call ${name}`)
  expect([more.length, rounds.length]).toEqual([0, 2])
  for (const { parentSpanContext } of rounds) expect(parentSpanContext.spanId).toBe(sent.spanContext().spanId)
  for (const { status } of [sent, ...rounds]) expect(status.code).toBe(SpanStatusCode.UNSET)
  for (const { attributes } of (await metric('server')).dataPoints) expect(attributes['error.type']).toBeUndefined()
})

test('a cancelled call ends both spans', async () => {
  const stop = new AbortController()
  const call = (await open()).callTool('hang', {}, { signal: stop.signal, onProgress: () => stop.abort() })
  await expect(call).rejects.toThrow()
  await expect.poll(() => spans(SERVER, 'tools/call hang')).toHaveLength(1)
  for (const kind of [CLIENT, SERVER])
    expect(spans(kind, 'tools/call hang')[0].attributes['error.type']).toBe('cancelled')
})

test("a task's work and its polls stay in the call's trace", async () => {
  await (await open({}, { extensions: [telemetryClient(), taskClient()] })).callTool('ship')
  const { traceId } = spans(CLIENT, 'tools/call ship')[0].spanContext()
  for (const span of [spans(SpanKind.INTERNAL, 'pack')[0], spans(SERVER, 'tasks/get')[0]]) {
    expect(span.spanContext().traceId).toBe(traceId)
  }
})

test('names that callers make up do not multiply series or span names', async () => {
  const client = await open()
  const flood = async (from) => {
    for (let at = from; at < from + 300; at++) {
      const calls = [
        client.callTool(`tool-${at}`),
        client.getPrompt(`prompt-${at}`),
        client.request(`method-${at}`),
        client.readResource(`shop://items/${at}`),
      ]
      await Promise.allSettled(calls)
    }
    return Promise.all(['client', 'server'].map(async (side) => (await metric(side)).dataPoints.length))
  }
  const series = await flood(0)
  expect(await flood(300)).toEqual(series)
  expect(series).toEqual([4, 5])
  const received = exporter.getFinishedSpans().filter(({ kind }) => kind === SERVER)
  expect([...new Set(received.map(({ name }) => name))].sort()).toEqual([
    '_OTHER',
    'prompts/get',
    'resources/read',
    'server/discover',
    'tools/call',
  ])
  expect(spans(SERVER, 'resources/read')[0].attributes['mcp.resource.uri']).toBe('shop://items/0')
  expect(spans(SERVER, 'tools/call')[0].attributes['gen_ai.tool.name']).toBe('tool-0')
})

test("nor does a server that answers to any name multiply a client's series", async () => {
  const lenient = shop().use((request, _, next) => (request.method === 'tools/call' ? { content: [] } : next()))
  const client = await open({}, {}, lenient)
  for (let at = 0; at < 400; at++) await client.callTool(`tool-${at}`)
  expect((await metric('client')).dataPoints).toHaveLength(257)
})

test("the transport's span is linked, and is the parent when _meta names none", async () => {
  const handler = nodeHandler(shop())
  const server = createServer((request, response) =>
    tracer.startActiveSpan('POST', { root: true }, (span) => {
      response.once('close', () => span.end())
      // As the HTTP instrumentation does, so that the span is still active when the body arrives.
      handler(context.bind(context.active(), request), response)
    }),
  ).listen(0, '127.0.0.1')
  onTestFinished(() => void server.close())
  await once(server, 'listening')
  for (const extensions of [[telemetryClient()], []]) {
    await using client = new Client(`http://127.0.0.1:${server.address().port}/mcp`, { extensions })
    await client.getPrompt('review')
  }
  const [linked, child] = spans(SERVER, 'prompts/get review')
  await expect.poll(() => spans(SpanKind.INTERNAL, 'POST')).toHaveLength(4)
  const posts = spans(SpanKind.INTERNAL, 'POST').map((span) => span.spanContext().spanId)
  expect(linked.links.map(({ context }) => context.spanId)).toEqual([posts[1]])
  expect([child.parentSpanContext.spanId, child.links]).toEqual([posts[3], []])
})

test('tracing changes nothing that a client sees', async () => {
  const client = await open({}, { extensions: [] })
  expect(Object.keys(client.capabilities.extensions)).toEqual(['io.modelcontextprotocol/tasks'])
  const meta = { traceparent: { not: 'text' }, baggage: 7 }
  expect(await client.readResource('shop://items/1', { meta })).toMatchObject({ cacheScope: 'public' })
  expect(spans(SERVER, 'resources/read')[0].attributes['network.transport']).toBe('pipe')
})

test('a session id is recorded only where a principal guards the session', async () => {
  for (const principal of [undefined, { subject: 'ada', scopes: [] }]) {
    await (await open({}, { protocolVersion: '2025-11-25', principal })).getPrompt('review')
  }
  const ids = spans(SERVER, 'prompts/get review').map(({ attributes }) => attributes['mcp.session.id'])
  expect(ids).toEqual([undefined, expect.any(String)])
})

test('metrics start when the SDK does, even after the first request', async () => {
  metrics.disable()
  const client = await open()
  await client.getPrompt('review')
  startMetrics()
  await client.getPrompt('review')
  for (const side of ['client', 'server']) expect((await metric(side)).dataPoints[0].value.count).toBe(1)
})

test('a misspelt option is refused', () => {
  for (const make of [telemetry, telemetryClient]) {
    expect(() => make({ recordArgs: true })).toThrow('no option "recordArgs"')
  }
})
