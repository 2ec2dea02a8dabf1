import { once } from 'node:events'
import { ErrorCode, image, ProtocolError, Registry, ToolError } from 'pipit-mcp'
import { connect, everyRevision } from 'pipit-mcp/testing'
import { toolSearch } from 'pipit-mcp/transforms'
import { expect, test, vi } from 'vitest'
import { z } from 'zod'

const namesOf = ({ tools }) => tools.map(({ name }) => name)
const search = async (client, query, more) =>
  namesOf((await client.callTool('search_tools', { query, ...more })).structuredContent)
const callTool = (client, name, args, options) => client.callTool('call_tool', { name, arguments: args }, options)
const sum = z.object({ a: z.number(), b: z.number() })

function office(options) {
  const registry = new Registry('office', '1', options)
    .tool('help', { description: 'Explains the reports.' }, () => 'Help.')
    .tool(
      'add',
      { description: 'Adds two numbers.', input: sum, output: z.object({ sum: z.number() }) },
      ({ a, b }) => ({ sum: a + b }),
    )
  for (let year = 2020; year < 2028; year++) registry.tool(`report_${year}`, {}, () => year)
  return registry
}

test('only the pinned tools and the two of the search are listed, and the rest stay callable', async () => {
  await everyRevision(office().transform(toolSearch({ pinned: ['help', 'not_yet_declared'] })), async (client) => {
    expect(namesOf(await client.listTools())).toEqual(['help', 'search_tools', 'call_tool'])
    expect((await client.callTool('report_2020')).content[0].text).toBe('2020')
    const { content } = await client.callTool('search_tools', { query: 'adding numbers' })
    expect(namesOf(JSON.parse(content[0].text))).toEqual(['add'])
    expect((await callTool(client, 'add', { a: 1, b: 2 })).content[0].text).toBe('{"sum":3}')
  })
})

test('a search gives the entries of a list, five unless told otherwise', async () => {
  await using plain = await connect(office())
  await using client = await connect(office().transform(toolSearch()))
  const { structuredContent } = await client.callTool('search_tools', { query: 'add' })
  expect(structuredContent).toEqual({ tools: [(await plain.listTools()).tools[1]] })
  expect(await search(client, 'report')).toHaveLength(5)
  expect(await search(client, 'report', { limit: 7 })).toHaveLength(7)

  await using brief = await connect(office().transform(toolSearch({ limit: 2 })))
  expect(await search(brief, 'report')).toHaveLength(2)
})

test('a search follows changes, through mounts too', async () => {
  const billing = new Registry('billing', '1')
  await using client = await connect(office().mount(billing, { prefix: 'billing' }).transform(toolSearch()))
  expect(await search(client, 'refund')).toEqual([])
  billing.tool('refund', {}, () => 'Refunded.')
  expect(await search(client, 'refund')).toEqual(['billing_refund'])
  expect((await callTool(client, 'billing_refund')).content[0].text).toBe('Refunded.')
  billing.remove('tool', 'refund')
  expect(await search(client, 'refund')).toEqual([])
})

test('a caller finds and calls only what they may see and use', async () => {
  const registry = office()
    .tool('payroll', { visible: (principal) => principal?.subject === 'ada' }, () => 'Paid.')
    .tool('erase', { scopes: ['admin'] }, () => 'Erased.')
    .transform(toolSearch({ pinned: ['payroll'] }))
  await using ada = await connect(registry, { principal: { subject: 'ada', scopes: ['admin'] } })
  await using bo = await connect(registry, { principal: { subject: 'bo', scopes: [] } })
  expect(await search(ada, 'payroll')).toEqual(['payroll'])
  expect(await search(bo, 'payroll')).toEqual([])
  expect(namesOf(await bo.listTools())).toEqual(['search_tools', 'call_tool'])
  await expect(callTool(bo, 'payroll')).rejects.toThrow('Unknown tool "payroll".')
  await expect(callTool(bo, 'erase')).rejects.toThrow('insufficient_scope')
  expect((await callTool(ada, 'erase')).content[0].text).toBe('Erased.')
})

test('middleware that hides or refuses a tool does so for the search and for call_tool', async () => {
  const registry = office()
    .use(async (request, _ex, next) => {
      if (request.params.name === 'add') throw new ToolError('No sums today.')
      const result = await next()
      return result.tools ? { ...result, tools: result.tools.filter(({ name }) => name !== 'add') } : result
    })
    .transform(toolSearch())
  await using client = await connect(registry)
  expect(await search(client, 'add')).toEqual([])
  expect((await callTool(client, 'add', { a: 1, b: 2 })).content[0].text).toBe('No sums today.')
})

test('call_tool gives the result or the error of the direct call, on every revision', async () => {
  const fail = (error) => () => Promise.reject(error)
  const registry = office({ onError() {} })
    .tool('picture', {}, () => image(new Uint8Array([1]), 'image/png'))
    .tool('refuses', {}, fail(new ToolError('Closed.')))
    .tool('objects', {}, fail(new ProtocolError(ErrorCode.InvalidRequest, 'Not so.', { data: { why: 1 } })))
    .tool('crashes', {}, fail(new Error('hunter2')))
    .transform(toolSearch())
  const outcomeOf = async (calling) =>
    JSON.stringify(await calling.catch(({ code, message, data }) => ({ code, message, data }))).replace(
      /error \w{8}/,
      '',
    )
  const calls = [
    ['add', { a: 1, b: '2' }],
    ['add', { a: 'x' }],
    ['picture'],
    ['refuses'],
    ['objects'],
    ['crashes'],
    ['none'],
  ]
  await everyRevision(registry, async (client) => {
    for (const [name, args] of calls) {
      expect(await outcomeOf(callTool(client, name, args))).toBe(await outcomeOf(client.callTool(name, args)))
    }
  })
})

test.each(['2026-07-28', '2025-06-18'])(
  'call_tool keeps questions, steps and progress on %s',
  async (protocolVersion) => {
    const charge = vi.fn()
    const registry = office()
      .tool('book', {}, async (_, ex) => {
        await ex.once('charge', charge)
        const { action } = await ex.ask('confirm', { message: 'Book it?' })
        await ex.progress(1, 1)
        return action
      })
      .transform(toolSearch())
    await using client = await connect(registry, { protocolVersion, answers: { ask: [{ action: 'accept' }] } })
    const onProgress = vi.fn()
    expect((await callTool(client, 'book', {}, { onProgress })).content[0].text).toBe('accept')
    expect(charge).toHaveBeenCalledOnce()
    expect(onProgress).toHaveBeenCalledExactlyOnceWith({ progress: 1, total: 1 })
  },
)

test('cancelling call_tool aborts the tool', async () => {
  const aborted = vi.fn()
  const registry = office()
    .tool('wait', {}, (_, ex) => Promise.all([once(ex.signal, 'abort').then(aborted), ex.progress(1)]))
    .transform(toolSearch())
  await using client = await connect(registry)
  const controller = new AbortController()
  const options = { signal: controller.signal, onProgress: () => controller.abort() }
  await expect(callTool(client, 'wait', {}, options)).rejects.toThrow()
  await expect.poll(() => aborted.mock.calls).toHaveLength(1)
})

const READS = { readOnlyHint: true, openWorldHint: false }
const ADDS = { destructiveHint: false, idempotentHint: true, openWorldHint: false }

test.each([
  ['tools that only read', [READS, READS], [true, false, true, false]],
  ['one that reads the open world', [READS, { readOnlyHint: true }], [true, false, true, true]],
  ['one that adds', [READS, ADDS], [false, false, true, false]],
  ['one that may not be repeated', [ADDS, { ...ADDS, idempotentHint: false }], [false, false, false, false]],
  ['one that destroys', [ADDS, { ...ADDS, destructiveHint: true }], [false, true, true, false]],
  ['one that says nothing', [READS, undefined], [false, true, false, true]],
])('call_tool is annotated as the most dangerous of %s', async (_, hints, expected) => {
  const registry = new Registry('hints', '1').transform(toolSearch({ pinned: ['tool1'] }))
  for (const [number, annotations] of hints.entries()) registry.tool(`tool${number}`, { annotations }, () => '')
  await using client = await connect(registry)
  const { annotations } = (await client.listTools()).tools.at(-1)
  const { readOnlyHint, destructiveHint, idempotentHint, openWorldHint } = annotations
  expect([readOnlyHint, destructiveHint, idempotentHint, openWorldHint]).toEqual(expected)
})

test("call_tool's annotations follow the catalog, and tell nothing of hidden tools", async () => {
  const registry = new Registry('hints', '1')
    .tool('read', { annotations: READS }, () => '')
    .tool('secret', { visible: () => false }, () => '')
    .transform(toolSearch())
  await using client = await connect(registry)
  const isReadOnly = async () => (await client.listTools()).tools.at(-1).annotations.readOnlyHint
  expect(await isReadOnly()).toBe(true)
  const listening = client.listen({ toolsListChanged: true })
  await listening.ready
  registry.tool('erase', {}, () => '')
  expect((await listening.next()).value.method).toBe('notifications/tools/list_changed')
  expect(await isReadOnly()).toBe(false)
})

test('call_tool refuses an argument that stands beside the name, and takes arguments sent as JSON text', async () => {
  await using client = await connect(office().transform(toolSearch()))
  const refused = await client.callTool('call_tool', { name: 'help', dryRun: true })
  expect(refused).toMatchObject({ isError: true, content: [{ text: expect.stringContaining('dryRun') }] })
  expect((await callTool(client, 'add', '{"a":1,"b":2}')).structuredContent).toEqual({ sum: 3 })
})

test("a tool for an app's view alone stays listed, and is neither found nor run for the model", async () => {
  const registry = office().tool('redraw', { _meta: { ui: { visibility: ['app'] } } }, () => 'Drawn.')
  await using client = await connect(registry.transform(toolSearch()))
  expect(namesOf(await client.listTools())).toContain('redraw')
  expect(await search(client, 'redraw')).toEqual([])
  await expect(callTool(client, 'redraw')).rejects.toThrow('Unknown tool')
})

test('call_tool does not call itself', async () => {
  await using client = await connect(office().transform(toolSearch()))
  await expect(callTool(client, 'call_tool', { name: 'help' })).rejects.toThrow('Unknown tool "call_tool".')
})

test('bad options are refused by name', () => {
  expect(() => toolSearch({ pined: [] })).toThrow('Did you mean "pinned"?')
  expect(() => toolSearch({ pinned: 'help' })).toThrow(/pinned.*list/)
  expect(() => toolSearch({ limit: 0 })).toThrow(/limit.*from 1/)
  expect(() => toolSearch({ pinned: undefined, limit: undefined, when: undefined })).not.toThrow()
})
