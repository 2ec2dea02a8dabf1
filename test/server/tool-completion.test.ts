import { choices, Registry } from 'pipit-mcp'
import { connect, everyRevision } from 'pipit-mcp/testing'
import { toolSearch } from 'pipit-mcp/transforms'
import { expect, test } from 'vitest'
import { z } from 'zod'

const input = z.object({
  customer: z.number(),
  tags: z.array(z.string()).optional(),
  speeds: z.array(z.enum(['slow', 'fast'])).optional(),
  lines: z.array(z.object({ depot: z.string(), sku: z.number(), gift: z.boolean().optional() })).optional(),
})
const complete = {
  customer: [{ value: '42', title: 'Acme' }],
  tags: [{ value: 't1', title: 'Urgent' }],
  'lines.sku': (_typed, filled) => [{ value: '7', title: `Bolt from ${filled['lines.depot']}` }],
}
const shop = (options) =>
  new Registry('shop', '1').tool('order', { input, complete, ...options }, (args) => JSON.stringify(args))
const ask = async (client, name, value = '', { tool = 'order', filled } = {}) =>
  (await client.complete({ type: 'ref/tool', name: tool }, { name, value }, { arguments: filled })).completion.values
const order = async (client, args) => JSON.parse((await client.callTool('order', args)).content[0].text)

test("a tool's arguments complete, by an extension that is advertised", async () => {
  await everyRevision(shop(), async (client) => {
    expect(client.capabilities[client.revision === '2026-07-28' ? 'extensions' : 'experimental']).toEqual({
      'pipit-mcp/toolCompletion': {},
    })
    expect(await ask(client, 'customer', 'ac')).toEqual(['⟦Acme ¦ 42⟧'])
    expect(await ask(client, 'nothing')).toEqual([])
  })
  await using client = await connect(shop())
  expect((await client.listTools()).tools[0]._meta).toEqual({
    'pipit-mcp/completes': ['customer', 'tags', 'lines.sku'],
  })
  expect(await ask(client, 'lines.sku', '', { filled: { 'lines.depot': 'Oslo' } })).toEqual(['⟦Bolt from Oslo ¦ 7⟧'])
})

test('enums and booleans complete by themselves, in lists and nested objects too', async () => {
  await using client = await connect(shop({ complete: undefined }))
  expect(await ask(client, 'speeds', 'f')).toEqual(['fast'])
  expect(await ask(client, 'lines.gift')).toEqual(['true', 'false'])
})

test("the registry's handler is not asked about tools", async () => {
  await using client = await connect(shop().completions(() => ['for prompts']))
  expect(await ask(client, 'lines.depot')).toEqual([])
})

test('titles come off numbers, members of lists and nested fields', async () => {
  await using client = await connect(shop())
  const titled = {
    customer: '⟦Acme ¦ 42⟧',
    tags: ['⟦Urgent ¦ t1⟧', 'x'],
    lines: [{ depot: '⟦a ¦ b⟧', sku: '⟦Bolt ¦ 7⟧' }],
  }
  const bare = { customer: 42, tags: ['t1', 'x'], lines: [{ depot: '⟦a ¦ b⟧', sku: 7 }] }
  expect(await order(client, titled)).toEqual(bare)
  expect(await order(client, bare)).toEqual(bare)
  expect(await order(client, { ...titled, tags: JSON.stringify(titled.tags) })).toEqual(bare)
})

test('completion crosses mounts, prefixes, middleware and transforms', async () => {
  const refs = []
  const inner = shop({ complete: { customer: choices(complete.customer) } }).use(({ params }, _ex, next) => {
    if (params.ref) refs.push(params.ref)
    return next()
  })
  await using client = await connect(new Registry('all', '1').mount(inner, { prefix: 'eu' }).transform(toolSearch()))
  expect(await ask(client, 'customer', '', { tool: 'eu_order' })).toEqual(['⟦Acme ¦ 42⟧'])
  expect(refs).toEqual([{ type: 'ref/tool', name: 'order' }])
})

test('a hidden tool is unknown, and its scopes guard its completion', async () => {
  await using stranger = await connect(shop({ visible: () => false }))
  await expect(ask(stranger, 'customer')).rejects.toThrow('Unknown tool "order".')
  await using reader = await connect(shop({ scopes: ['sales'] }))
  await expect(ask(reader, 'customer')).rejects.toThrow('insufficient_scope')
})

test.each(['buyer', 'lines.price', 'customer.id'])('a source for %s, which is no argument, throws', (name) => {
  expect(() => shop({ complete: { [name]: [] } })).toThrow(`complete.${name} is not one of its arguments`)
})
