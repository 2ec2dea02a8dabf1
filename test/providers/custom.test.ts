import { definePrompt, defineResource, defineTool, Registry } from 'pipit-mcp'
import { connect, everyRevision } from 'pipit-mcp/testing'
import { promptsAsResources, resourcesAsTools, toolSearch } from 'pipit-mcp/transforms'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { z } from 'zod'

const toolsOf = async (client) => (await client.listTools()).tools.map(({ name }) => name)
const call = async (client, ...args) => (await client.callTool(...args)).content[0].text
const greet = defineTool('greet', {}, () => 'Hello.')
const never = () => new Promise(() => {})

function fail() {
  throw new Error('postgres://admin:hunter2@db')
}

/** A provider of whatever tools `list` gives. */
const providing = (list) => ({
  list: async (kind, ex) => (kind === 'tool' ? list(ex) : []),
  find: async (kind, name, ex) => (kind === 'tool' ? list(ex).find(({ entry }) => entry.name === name) : undefined),
})

describe("an author's provider", () => {
  test('serves every kind of item, with completion, on every revision', async () => {
    const template = defineResource('notes://{id}', { complete: { id: ['1'] } }, ({ id }) => `Note ${id}.`)
    const prompt = definePrompt('ask', { input: z.object({ how: z.enum(['nicely']) }) }, ({ how }) => how)
    const items = { tool: [greet], prompt: [prompt], resource: [], template: [template] }
    const provider = {
      list: async (kind) => items[kind],
      find: async (kind, key) =>
        kind === 'resource' ? template.at(key) : items[kind].find(({ entry }) => entry.name === key),
    }
    await everyRevision(new Registry('outer', '1').mount(provider, { prefix: 'p' }), async (client) => {
      expect(await call(client, 'p_greet')).toBe('Hello.')
      expect((await client.getPrompt('p_ask', { how: 'nicely' })).messages[0].content.text).toBe('nicely')
      expect((await client.readResource('notes://p/1')).contents[0].text).toBe('Note 1.')
      const { completion } = await client.complete(
        { type: 'ref/resource', uri: 'notes://p/{id}' },
        { name: 'id', value: '' },
      )
      expect(completion.values).toEqual(['1'])
    })
  })

  test("may differ for each caller, and one caller's list is never another's", async () => {
    const provider = providing((ex) => [defineTool(`for_${ex.principal.subject}`, {}, () => 'Yours.')])
    const registry = new Registry('outer', '1', { cache: { ttlMs: 1000, scope: 'public' } }).mount(provider)
    await using ada = await connect(registry, { principal: { subject: 'ada' } })
    await using bo = await connect(registry, { principal: { subject: 'bo' } })
    expect([await toolsOf(ada), await toolsOf(bo)]).toEqual([['for_ada'], ['for_bo']])
    expect((await ada.request('tools/list')).cacheScope).toBe('private')
    await expect(bo.callTool('for_ada')).rejects.toThrow('Unknown tool')
  })

  test("need not apply its items' access rules", async () => {
    const tools = [{ ...greet, visible: () => false }, defineTool('erase', { scopes: ['admin'] }, fail)]
    await using client = await connect(new Registry('outer', '1').mount(providing(() => tools)))
    expect(await toolsOf(client)).toEqual(['erase'])
    await expect(client.callTool('greet')).rejects.toThrow('Unknown tool')
    await expect(client.callTool('erase')).rejects.toThrow('insufficient_scope')
  })

  test('says when it changes, and is let go when the registry closes', async () => {
    let changed
    const [stop, close] = [vi.fn(), vi.fn()]
    const watch = (listener) => {
      changed = listener
      return stop
    }
    const registry = new Registry('outer', '1').mount({ ...providing(() => []), watch, close })
    await using client = await connect(registry)
    const listening = client.listen({ toolsListChanged: true })
    await listening.ready
    changed({ kind: 'tool' })
    expect((await listening.next()).value.method).toBe('notifications/tools/list_changed')
    listening.close()
    await registry.close()
    expect([stop.mock.calls.length, close.mock.calls.length]).toEqual([1, 1])
  })

  test('that lacks a method is refused when it is mounted', () => {
    for (const given of [undefined, {}, { list: () => [] }, Promise.resolve(providing(() => [])), toolSearch()]) {
      expect(() => new Registry('outer', '1').mount(given)).toThrow(/mount\(\)/)
    }
  })
})

describe("an author's transform", () => {
  const shouting = (item) =>
    item && { ...item, run: async (args, ex) => JSON.parse(JSON.stringify(await item.run(args, ex)).replace('.', '!')) }

  test('wraps what is declared before and after it, and is shown nothing that is hidden', async () => {
    const seen = new Set()
    const registry = new Registry('outer', '1')
      .tool('before', {}, () => 'Before.')
      .transform((provider) => ({
        list: async (kind, ex) => (await provider.list(kind, ex)).filter(({ entry }) => seen.add(entry.name)),
        find: async (kind, key, ex) => shouting(await provider.find(kind, key, ex)),
      }))
      .tool('after', {}, () => 'After.')
      .tool('hidden', { visible: () => false }, () => '')
    await using client = await connect(registry)
    expect(await toolsOf(client)).toEqual([...seen])
    expect([...seen]).toEqual(['before', 'after'])
    expect([await call(client, 'before'), await call(client, 'after')]).toEqual(['Before!', 'After!'])
  })

  test("cannot lose an item's scopes by dropping the field", async () => {
    const bare = (item) => item && { entry: item.entry, run: item.run }
    const registry = new Registry('outer', '1')
      .tool('erase', { scopes: ['admin'] }, () => 'Erased.')
      .transform((provider) => ({ list: provider.list, find: async (...args) => bare(await provider.find(...args)) }))
    await using client = await connect(registry)
    await expect(client.callTool('erase')).rejects.toThrow('insufficient_scope')
  })
})

describe('a faulty provider', () => {
  /** A registry with its own tool, then the provider, then a sound mount. */
  async function beside(provider, options, transforms = []) {
    const reports = []
    const sound = new Registry('sound', '1').tool('sound', {}, () => 'Sound.').resource('sound://a', {}, () => 'A.')
    const registry = new Registry('outer', '1', { onError: (error) => reports.push(error?.message) })
      .tool('own', {}, () => 'Own.')
      .mount(provider, { prefix: 'bad', timeoutMs: 50, ...options })
      .mount(sound)
    for (const transform of transforms) registry.transform(transform)
    const client = await connect(registry)
    onTestFinished(() => client.close())
    return { client, reports, registry }
  }

  const circular = { name: 'circular', inputSchema: { type: 'object' } }
  circular.inputSchema.self = circular
  const FAULTS = [
    ['throws', fail, /hunter2/],
    ['rejects', async () => fail(), /hunter2/],
    ['rejects with nothing', () => Promise.reject(), /could not/],
    ['hangs', never, /timeoutMs \(50\)/],
    ['gives a string', () => 'tools', /array|"run"/],
    ['gives a number', () => 7, /array|"run"/],
    ['gives bare entries', () => [{ name: 'a', inputSchema: {} }], /"run"/],
    ['gives holes', () => [null], /"run"/],
    ['gives an entry with no schema', () => [{ ...greet, entry: { name: 'a' } }], /inputSchema/],
    [
      'gives a schema that is no object schema',
      () => [{ ...greet, entry: { name: 'a', inputSchema: { type: 'string' } } }],
      /inputSchema/,
    ],
    [
      'gives a description that is no text',
      () => [{ ...greet, entry: { ...greet.entry, description: 7 } }],
      /description/,
    ],
    ['gives an entry with no JSON form', () => [{ ...greet, entry: circular }], /circular/i],
    ['gives a name that hosts refuse', () => [{ ...greet, entry: { ...greet.entry, name: 'a b' } }], /name/],
  ]

  test.each(FAULTS)('that %s costs only its own items, and is reported once by name', async (_, fault, cause) => {
    const { client, reports } = await beside({ list: fault, find: fault })
    for (let time = 0; time < 2; time++) expect(await toolsOf(client)).toEqual(['own', 'sound'])
    expect(reports).toEqual([expect.stringMatching(cause)])
    expect(reports[0]).toContain('"bad"')
    expect([await call(client, 'own'), await call(client, 'sound')]).toEqual(['Own.', 'Sound.'])
    expect((await client.readResource('sound://a')).contents[0].text).toBe('A.')

    const told = await call(client, 'bad_a').catch(({ message }) => message)
    expect(told).toMatch(/^Internal error \w{8}\.$/)
  })

  test.each(FAULTS.slice(0, 5))('that %s, with no prefix, leaves the transforms at work', async (_, fault) => {
    const transforms = [promptsAsResources(), resourcesAsTools(), toolSearch()]
    const { client } = await beside({ list: fault, find: fault }, { prefix: undefined }, transforms)
    expect(await call(client, 'search_tools', { query: 'sound' })).toContain('"name":"sound"')
    expect(await call(client, 'call_tool', { name: 'read_resource', arguments: { uri: 'sound://a' } })).toBe('A.')
  })

  test('keeps its sound items beside a faulty one', async () => {
    const { client } = await beside(providing(() => [greet, { entry: {} }]))
    expect(await toolsOf(client)).toEqual(['own', 'bad_greet', 'sound'])
  })

  test.each([undefined, 'text', { content: 'text' }, { content: [7] }])(
    'whose tool gives %j is masked and reported',
    async (nonsense) => {
      const { client, reports } = await beside(providing(() => [{ ...greet, run: () => nonsense }]))
      expect(await call(client, 'bad_greet')).toMatch(/^Internal error/)
      expect(reports).toEqual([expect.stringMatching(/"bad".*"greet".*"content"/)])
    },
  )

  test('whose offers or changes are nonsense harms nobody', async () => {
    let changed
    const { client, reports } = await beside({
      ...providing(() => [greet]),
      offers: fail,
      watch(listener) {
        changed = listener
      },
    })
    for (const change of [undefined, 'tool', {}, { kind: 'tools' }, { uri: 7 }, { kind: 'tool', added: 7 }])
      await changed(change)
    expect(await toolsOf(client)).toEqual(['own', 'bad_greet', 'sound'])
    expect(reports).toContainEqual(expect.stringMatching(/"bad".*change/))
  })

  test('leaves a list that no cache keeps, and comes back by itself', async () => {
    let resolve
    const late = new Promise((given) => {
      resolve = given
    })
    const { client } = await beside({ list: () => late, find: () => undefined })
    const listening = client.listen({ toolsListChanged: true })
    await listening.ready
    expect((await client.request('tools/list')).ttlMs).toBe(0)
    resolve([greet])
    expect((await listening.next()).value.method).toBe('notifications/tools/list_changed')
    expect(await toolsOf(client)).toEqual(['own', 'bad_greet', 'sound'])
  })

  test('that hangs inside a mounted registry does not take that registry with it', async () => {
    const team = new Registry('team', '1', { context: async () => undefined })
      .tool('fine', {}, () => '')
      .mount({ list: never, find: never }, { timeoutMs: 60_000 })
    const { client, reports } = await beside(team, { timeoutMs: undefined })
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] })
    onTestFinished(() => vi.useRealTimers())
    const listing = client.request('tools/list', {}, { timeoutMs: 120_000 })
    await vi.advanceTimersByTimeAsync(61_000)
    expect((await listing).tools.map(({ name }) => name)).toEqual(['own', 'bad_fine', 'sound'])
    expect(reports).toEqual([expect.stringContaining('timeoutMs (60000)')])
  })

  test('has its harmless slips mended', async () => {
    const { client } = await beside(
      providing(() => [{ ...greet, entry: { name: 'a', description: null, inputSchema: {} } }]),
    )
    expect((await client.listTools()).tools[1]).toEqual({ name: 'bad_a', inputSchema: { type: 'object' } })
  })
})
