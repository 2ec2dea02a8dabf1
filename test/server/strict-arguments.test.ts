import { choices, Registry } from 'pipit-mcp'
import { connect, everyRevision } from 'pipit-mcp/testing'
import { expect, test, vi } from 'vitest'
import { z } from 'zod'

const strictly = (values, options) => choices(values, { strict: true, ...options })
const echo = (args) => JSON.stringify(args)
const withTool = (shape, complete, handler = echo) =>
  new Registry('s', '1').tool('go', { input: z.object(shape), complete }, handler)
async function go(client, args) {
  const { isError, content } = await client.callTool('go', args)
  return isError ? content[0].text : JSON.parse(content[0].text)
}

const city = () => strictly(['São Paulo', 'Oslo', { value: 'NYC', title: 'New York', aliases: ['Big Apple'] }])

test('text that equals one value, alias or title once folded becomes that value', async () => {
  const options = { input: z.object({ city: z.string() }), complete: { city: city() } }
  const registry = withTool({ city: z.string() }, options.complete)
    .prompt('go', options, echo)
    .resource('go://{city}', options, echo)
  await everyRevision(registry, async (client) => {
    expect(await go(client, { city: 'sao paulo' })).toEqual({ city: 'São Paulo' })
    expect(await go(client, { city: '⟦Any title ¦ NYC⟧' })).toEqual({ city: 'NYC' })
    expect((await client.getPrompt('go', { city: 'big apple' })).messages[0].content.text).toBe('{"city":"NYC"}')
    expect((await client.readResource('go://new%20york')).contents[0].text).toBe('{"city":"NYC"}')
    await expect(client.getPrompt('go', { city: 'Olso' })).rejects.toMatchObject({ code: -32602 })
    await expect(client.readResource('go://Olso')).rejects.toThrow('The nearest are "Oslo"')
  })
})

test.each([
  ['a typo', 'New Yrok', '"NYC" (titled "New York")'],
  ['a prefix', 'Osl', '"Oslo"'],
  ['a made-up titled value', '⟦Oslo ¦ OSL⟧', '"Oslo"'],
  ['no text', '', '"São Paulo"'],
])('%s is refused with the nearest values, before the handler runs', async (_name, text, nearest) => {
  const handler = vi.fn()
  await using client = await connect(withTool({ city: z.string() }, { city: city() }, handler))
  expect(await go(client, { city: text })).toContain(`is not one of the values on offer. The nearest are ${nearest}`)
  expect(handler).not.toHaveBeenCalled()
})

test('a title that two values share is never guessed', async () => {
  const who = strictly([1, 2].map((id) => ({ value: `u${id}`, title: 'Ann Lee' })))
  await using client = await connect(withTool({ who: z.string() }, { who }))
  expect(await go(client, { who: 'ann lee' })).toContain('"u1" (titled "Ann Lee"), "u2" (titled "Ann Lee")')
})

test('an argument past the limit on its length is refused, its members counted together', async () => {
  await using client = await connect(withTool({ stops: z.array(z.string()) }, { stops: city() }))
  expect((await go(client, { stops: Array(20_000).fill('Oslo') })).stops).toHaveLength(20_000)
  for (const stops of [Array(20_001).fill('Oslo'), ['x'.repeat(100_001)]]) {
    expect(await go(client, { stops })).toContain('stops: a strict argument takes at most 100000 characters.')
  }
})

test('an argument that is left out is not checked', async () => {
  await using client = await connect(withTool({ city: z.string().optional() }, { city: city() }))
  expect([await go(client, {}), await go(client, { city: null })]).toEqual([{}, {}])
})

test('numbers, lists and nested fields are checked, each object by its own siblings', async () => {
  const shape = {
    id: z.number().optional(),
    stops: z.array(z.string()).optional(),
    lines: z.array(z.object({ depot: z.string(), sku: z.string() })).optional(),
  }
  const registry = withTool(shape, {
    id: strictly([{ value: '42', title: 'Acme' }]),
    stops: city(),
    'lines.sku': strictly((depot) => [`${depot} bolt`], { key: (filled) => filled['lines.depot'] }),
    'lines.depot': city(),
  })
  await using client = await connect(registry)
  expect([await go(client, { id: 42 }), await go(client, { id: 'acme' })]).toEqual([{ id: 42 }, { id: 42 }])
  expect(await go(client, { id: 43 })).toContain('id: "43" is not one')
  expect(await go(client, { stops: '["oslo","new york"]' })).toEqual({ stops: ['Oslo', 'NYC'] })
  expect(await go(client, { stops: ['Oslo', 'Rome'] })).toContain('stops: "Rome" is not one')
  const line = (depot, sku) => ({ depot, sku })
  expect(await go(client, { lines: [line('oslo', 'oslo bolt'), line('new york', 'nyc bolt')] })).toEqual({
    lines: [line('Oslo', 'Oslo bolt'), line('NYC', 'NYC bolt')],
  })
  expect(await go(client, { lines: [line('Oslo', 'Oslo bolt'), line('NYC', 'Oslo bolt')] })).toContain('lines.sku')
})

test("`when` goes by the other argument's resolved value, or by its default", async () => {
  const registry = withTool(
    { city: z.string(), country: z.string().default('FR') },
    {
      city: strictly([
        { value: 'Paris', when: { country: 'FR' } },
        { value: 'Bonn', when: { country: 'DE' } },
      ]),
      country: strictly(['FR', { value: 'DE', aliases: ['Germany'] }]),
    },
  )
  await using client = await connect(registry)
  expect(await go(client, { city: 'bonn', country: 'germany' })).toEqual({ city: 'Bonn', country: 'DE' })
  expect(await go(client, { city: 'Paris', country: 'germany' })).toContain('The nearest are "Bonn".')
  expect(await go(client, { city: 'Bonn' })).toContain('The nearest are "Paris".')
})

test('a loader never gets a key that was refused', async () => {
  const load = vi.fn((repo) => [`${repo}-main`])
  const complete = { branch: strictly(load, { key: (filled) => filled.repo }), repo: strictly(['pipit']) }
  await using client = await connect(withTool({ branch: z.string(), repo: z.string() }, complete))
  expect(await go(client, { branch: 'main', repo: 'pipt' })).toMatch(/"go": repo: "pipt" [^:]*"pipit"\.$/)
  expect(load).not.toHaveBeenCalled()
})

test("a caller can neither use nor learn another tenant's values", async () => {
  const account = strictly((tenant) => [`${tenant}-1`], { key: (_filled, ex) => ex.principal?.subject })
  await using client = await connect(withTool({ account: z.string() }, { account }), { principal: { subject: 'ann' } })
  expect(await go(client, { account: 'ANN-1' })).toEqual({ account: 'ann-1' })
  expect(await go(client, { account: 'bob-1' })).toMatch(/The nearest are "ann-1"\.$/)
})
