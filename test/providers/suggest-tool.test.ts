import { choices, Registry } from 'pipit-mcp'
import { connect, everyRevision } from 'pipit-mcp/testing'
import { suggestTool, toolSearch } from 'pipit-mcp/transforms'
import { expect, test } from 'vitest'
import { z } from 'zod'

const input = z.object({
  customer: z.string(),
  note: z.string(),
  to: z.object({ zone: z.number(), depot: z.string() }),
})
const complete = {
  customer: choices([{ value: 'c_1', title: 'Acme Corp' }, ...Array.from({ length: 30 }, (_, at) => `guest ${at}`)]),
  'to.depot': (_typed, filled, ex) => [`${filled['to.zone']} for ${ex.principal?.subject}`],
}
const shop = (options, access) =>
  new Registry('shop', '1').tool('ship', { input, complete, ...access }, () => 'Sent.').transform(suggestTool(options))
const suggest = (client, args) => client.callTool('suggest_values', { tool: 'ship', argument: 'customer', ...args })
const textOf = async (...args) => (await suggest(...args)).content[0].text
const descriptionFor = async (client) =>
  (await client.listTools()).tools.find(({ name }) => name === 'suggest_values')?.description

test('a model gets bare values with their titles, and is told where it can ask', async () => {
  await everyRevision(shop(), async (client) => {
    expect(await descriptionFor(client)).toMatch(/It helps with:\nship: customer, to\.depot$/)
    expect(JSON.parse(await textOf(client, { text: 'acme' }))).toEqual({
      values: [{ value: 'c_1', title: 'Acme Corp' }],
      total: 1,
      hasMore: false,
    })
  })
})

test('twenty values are given unless more are asked for', async () => {
  await using client = await connect(shop())
  expect((await suggest(client)).structuredContent).toMatchObject({ values: { length: 20 }, total: 31, hasMore: true })
  expect((await suggest(client, { limit: 50 })).structuredContent).toMatchObject({
    values: { length: 31 },
    hasMore: false,
  })
})

test('a source sees the caller, and what is filled in as the tool would take it', async () => {
  await using client = await connect(shop(), { principal: { subject: 'ann' } })
  const { structuredContent } = await suggest(client, { argument: 'to.depot', filled: { to: { zone: 4 }, note: null } })
  expect(structuredContent.values).toEqual([{ value: '4 for ann' }])
})

test('an argument with no source is told apart from a search that found nothing', async () => {
  await using client = await connect(shop())
  expect((await suggest(client, { text: 'zzz' })).structuredContent.values).toEqual([])
  expect(await textOf(client, { argument: 'note' })).toContain('It has them for: customer, to.depot.')
})

test('a hidden tool is neither named nor completed, and scopes apply', async () => {
  await using stranger = await connect(shop({}, { visible: () => false }))
  expect(await descriptionFor(stranger)).not.toContain('ship')
  expect(await textOf(stranger)).toBe('Unknown tool "ship".')
  await using reader = await connect(shop({}, { scopes: ['sales'] }))
  await expect(suggest(reader)).rejects.toThrow('insufficient_scope')
})

test('middleware sees a completion, and the values that it drops stay dropped', async () => {
  const registry = shop().use(async ({ method }, _ex, next) => {
    const result = await next()
    return method === 'completion/complete'
      ? { ...result, completion: { values: result.completion.values.slice(1, 2) } }
      : result
  })
  await using client = await connect(registry)
  expect((await suggest(client)).structuredContent.values).toEqual([{ value: 'guest 0' }])
})

test('its description stays short for a large catalog, and it can be pinned in a search', async () => {
  const registry = shop().transform(toolSearch({ pinned: ['suggest_values'] }))
  for (let at = 0; at < 300; at++) registry.tool(`ship_${at}`, { input, complete }, () => 'Sent.')
  await using client = await connect(registry)
  expect((await descriptionFor(client)).length).toBeLessThan(2500)
  expect(await textOf(client, { tool: 'ship_299', text: 'acme' })).toContain('c_1')
})

test('it takes "when", and no unknown option', async () => {
  await using client = await connect(shop({ when: () => false }))
  expect(await descriptionFor(client)).toBeUndefined()
  expect(() => suggestTool({ pinned: [] })).toThrow('pinned')
})
