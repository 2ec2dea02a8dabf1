import {
  Client,
  Extension,
  embed,
  fetchHandler,
  link,
  MemorySessionStore,
  NotFound,
  Registry,
  result,
  ToolError,
} from 'pipit-mcp'
import { connect, everyRevision } from 'pipit-mcp/testing'
import { promptsAsResources, resourcesAsTools, toolSearch } from 'pipit-mcp/transforms'
import { describe, expect, test, vi } from 'vitest'
import { z } from 'zod'

const named = (name, options) => new Registry(name, '1', options)
const toolsOf = async (client) => (await client.listTools()).tools.map(({ name }) => name)
const urisOf = async (client) => (await client.listResources()).resources.map(({ uri }) => uri)
const call = async (client, ...args) => (await client.callTool(...args)).content[0].text
const read = async (client, uri) => (await client.readResource(uri)).contents[0]
const complete = async (client, ref, name) => (await client.complete(ref, { name, value: '' })).completion.values

function billing(options) {
  return named('billing', options)
    .tool('refund', {}, () => 'Refunded.')
    .prompt('dun', { input: z.object({ tone: z.string() }), complete: { tone: ['kind'] } }, ({ tone }) => tone)
    .resource('books://terms', { name: 'terms' }, () => 'Net 30.')
    .resource('books://invoices/{id}', { name: 'invoice', complete: { id: ['7'] } }, ({ id }) => `Invoice ${id}.`)
}

describe('a mounted registry', () => {
  test('is live: what it declares or removes later is served or gone, and listeners are told', async () => {
    const inner = named('inner').tool('first', {}, () => 1)
    await using client = await connect(named('outer').mount(inner, { prefix: 'in' }))
    const listening = client.listen({ toolsListChanged: true })
    await listening.ready
    inner.tool('second', {}, () => 2)
    expect((await listening.next()).value.method).toBe('notifications/tools/list_changed')
    expect(await call(client, 'in_second')).toBe('2')
    inner.remove('tool', 'first')
    expect(await toolsOf(client)).toEqual(['in_second'])
    await expect(client.callTool('in_first')).rejects.toThrow('Unknown tool "in_first".')
  })

  test.each([true, false])(
    'is live for a tool that has been called, two deep, with notifications: %s',
    async (notifications) => {
      const inner = named('inner', { notifications }).tool('which', {}, () => 'First.')
      await using client = await connect(
        named('outer').mount(named('middle').mount(inner, { prefix: 'b' }), { prefix: 'a' }),
      )
      expect(await call(client, 'a_b_which')).toBe('First.')
      inner.remove('tool', 'which')
      await expect(client.callTool('a_b_which')).rejects.toThrow('Unknown tool')
      inner.tool('which', {}, () => 'Second.')
      expect(await call(client, 'a_b_which')).toBe('Second.')
      inner.use(() => result({ content: [{ type: 'text', text: 'Intercepted.' }] }))
      expect(await call(client, 'a_b_which')).toBe('Intercepted.')
      inner.transform(() => ({ list: () => [], find: () => undefined }))
      await expect(client.callTool('a_b_which')).rejects.toThrow('Unknown tool')
    },
  )

  test('keeps its middleware, inside the outer one, and each sees its own names and context', async () => {
    const log = []
    const logging = async ({ method, params }, ex, next) => {
      if (method !== 'tools/call') return next()
      log.push(`${ex.context} ${params.name}`)
      return Promise.resolve(next()).finally(() => log.push(`${ex.context} done`))
    }
    const inner = named('inner', { context: () => 'inner' })
      .use(logging)
      .tool('whose', {}, (_, ex) => ex.context)
    const outer = named('outer', { context: () => 'outer' })
      .use(logging)
      .tool('whose', {}, (_, ex) => ex.context)
    await using client = await connect(outer.mount(inner, { prefix: 'in' }))
    expect(await call(client, 'in_whose')).toBe('inner')
    expect(log.splice(0)).toEqual(['outer in_whose', 'inner whose', 'inner done', 'outer done'])
    expect(await call(client, 'whose')).toBe('outer')
    expect(log).toEqual(['outer whose', 'outer done'])
  })

  test('makes its context once for a request, and cleans up after it', async () => {
    const [made, released] = [vi.fn(), vi.fn()]
    const context = (ex) => {
      made()
      ex.defer(released)
    }
    const inner = named('inner', { context })
      .mount(billing())
      .use((_request, _ex, next) => next())
    await using client = await connect(named('outer').mount(inner, { prefix: 'in' }))
    await client.readResource('books://in/invoices/7')
    expect([made.mock.calls.length, released.mock.calls.length]).toEqual([1, 1])
  })

  test('has middleware that refuses every way to its items', async () => {
    const closed = billing().use(() => Promise.reject(new ToolError('Closed.')))
    const registry = named('outer')
      .tool('open', {}, () => 'Open.')
      .mount(closed, { prefix: 'b' })
    await using client = await connect(registry)
    expect(await toolsOf(client)).toEqual(['open'])
    expect(await client.callTool('b_refund')).toMatchObject({ isError: true, content: [{ text: 'Closed.' }] })
    await expect(client.getPrompt('b_dun', { tone: 'kind' })).rejects.toThrow('Closed.')
    await expect(complete(client, { type: 'ref/prompt', name: 'b_dun' }, 'tone')).rejects.toThrow('Closed.')
    for (const uri of ['books://b/terms', 'books://terms']) await expect(read(client, uri)).rejects.toThrow('Closed.')
    expect(await client.listen({ resourceSubscriptions: ['books://b/terms'] }).ready).toEqual({
      resourceSubscriptions: [],
    })
  })

  test('keeps its completion handler, which sees its own names', async () => {
    const asking = { input: z.object({ any: z.string() }) }
    const inner = named('inner')
      .prompt('ask', asking, () => '')
      .completions(({ ref }) => [`inner ${ref.name}`])
    const outer = named('outer')
      .prompt('ask', asking, () => '')
      .completions(({ ref }) => [`outer ${ref.name}`])
    await using client = await connect(outer.mount(inner, { prefix: 'in' }))
    expect(await complete(client, { type: 'ref/prompt', name: 'in_ask' }, 'any')).toEqual(['inner ask'])
    expect(await complete(client, { type: 'ref/prompt', name: 'ask' }, 'any')).toEqual(['outer ask'])
  })

  test("keeps its extensions' hooks, for its own tools alone", async () => {
    const loud = new Extension('com.example/loud').aroundTool(async (_tool, _ex, next) => `${await next()}!`)
    const outer = named('outer')
      .tool('own', {}, () => 'Own.')
      .mount(billing().extension(loud), { prefix: 'b' })
    await using client = await connect(outer)
    expect([await call(client, 'b_refund'), await call(client, 'own')]).toEqual(['Refunded.!', 'Own.'])
  })

  test("keeps its access rules, and the mount's come on top", async () => {
    const inner = billing()
      .tool('audit', { visible: (principal) => principal.subject === 'ada' }, () => 'Audited.')
      .tool('void', { scopes: ['write'] }, () => 'Void.')
    const registry = named('outer')
      .tool('open', {}, () => '')
      .mount(inner, { prefix: 'b', visible: (principal) => principal, scopes: ['billing'] })
    await using stranger = await connect(registry)
    await using bo = await connect(registry, { principal: { subject: 'bo', scopes: ['write'] } })
    await using ada = await connect(registry, { principal: { subject: 'ada', scopes: ['billing'] } })
    expect(await toolsOf(stranger)).toEqual(['open'])
    await expect(stranger.callTool('b_refund')).rejects.toThrow('Unknown tool')
    expect(await toolsOf(bo)).toEqual(['open', 'b_refund', 'b_void'])
    await expect(bo.callTool('b_void')).rejects.toThrow('insufficient_scope')
    await expect(read(bo, 'books://terms')).rejects.toThrow('insufficient_scope')
    expect(await call(ada, 'b_audit')).toBe('Audited.')
    await expect(ada.callTool('b_void')).rejects.toMatchObject({ data: { scopes: ['billing', 'write'] } })
  })

  test('uses the outer store, so that two workers share its handles', async () => {
    const sessionStore = new MemorySessionStore()
    const counter = () =>
      named('inner').tool('count', { input: z.object({ id: z.string().optional() }) }, async ({ id }, ex) => {
        const handle = id ? await ex.handles.open(id) : await ex.handles.create()
        return [handle.id, await handle.update('count', (count = 0) => count + 1)]
      })
    await using one = await connect(named('outer', { sessionStore }).mount(counter()))
    await using other = await connect(named('outer', { sessionStore }).mount(counter()))
    const [id] = JSON.parse(await call(one, 'count'))
    expect(JSON.parse(await call(other, 'count', { id }))).toEqual([id, 2])
  })

  test('can be mounted twice, and still be served alone', async () => {
    const inner = billing()
    await using both = await connect(named('outer').mount(inner, { prefix: 'eu' }).mount(inner, { prefix: 'us' }))
    await using alone = await connect(inner)
    expect([await toolsOf(both), await toolsOf(alone)]).toEqual([['eu_refund', 'us_refund'], ['refund']])
  })

  test('cannot be mounted in itself, however far round', () => {
    const [a, b, c] = ['a', 'b', 'c'].map((name) => named(name))
    a.mount(b.mount(c))
    expect(() => a.mount(a, { prefix: 'again' })).toThrow(/itself|cycle/)
    expect(() => c.mount(a, { prefix: 'again' })).toThrow(/itself|cycle/)
  })
})

describe('a prefix', () => {
  test('is in lists, templates, reads and completion refs, on every revision', async () => {
    await everyRevision(named('outer').mount(billing(), { prefix: 'b' }), async (client) => {
      expect(await toolsOf(client)).toEqual(['b_refund'])
      expect((await client.listPrompts()).prompts[0].name).toBe('b_dun')
      expect(await urisOf(client)).toEqual(['books://b/terms'])
      expect((await client.listResourceTemplates()).resourceTemplates[0].uriTemplate).toBe('books://b/invoices/{id}')
      expect(await read(client, 'books://b/invoices/7')).toMatchObject({
        uri: 'books://b/invoices/7',
        text: 'Invoice 7.',
      })
      expect(await complete(client, { type: 'ref/prompt', name: 'b_dun' }, 'tone')).toEqual(['kind'])
      expect(await complete(client, { type: 'ref/resource', uri: 'books://b/invoices/{id}' }, 'id')).toEqual(['7'])
      await expect(client.callTool('refund')).rejects.toThrow('Unknown tool')
    })
  })

  test('is in subscriptions and their updates, by either way of notifying', async () => {
    const inner = billing().tool('pay', {}, (_, ex) => ex.notify.resourceUpdated('books://invoices/7'))
    await everyRevision(named('outer').mount(inner, { prefix: 'b' }), async (client) => {
      const listening = client.listen({ resourceSubscriptions: ['books://b/terms', 'books://b/invoices/7'] })
      await listening.ready
      await inner.notify.resourceUpdated('books://terms')
      expect((await listening.next()).value.params.uri).toBe('books://b/terms')
      await client.callTool('b_pay')
      expect((await listening.next()).value.params.uri).toBe('books://b/invoices/7')
    })
  })

  test("is in links, embedded resources and _meta, but not in others' URIs or the author's data", async () => {
    const _meta = { ui: { resourceUri: 'books://terms' }, site: 'https://example.com/a' }
    const prefixed = { ui: { resourceUri: 'books://b/terms' }, site: 'https://example.com/a' }
    const inner = billing()
      .tool('links', { _meta }, () => [
        link('books://terms'),
        embed('books://invoices/7', 'Seven.'),
        link('https://example.com/a'),
      ])
      .tool('data', {}, () => result({ structuredContent: { uri: 'books://terms' }, _meta }))
      .prompt('cite', {}, () => link('books://terms'))
    await using client = await connect(named('outer').mount(inner, { prefix: 'b' }))
    const { content } = await client.callTool('b_links')
    expect(content.map(({ uri, resource }) => uri ?? resource.uri)).toEqual([
      'books://b/terms',
      'books://b/invoices/7',
      'https://example.com/a',
    ])
    expect(await client.callTool('b_data')).toMatchObject({
      structuredContent: { uri: 'books://terms' },
      _meta: prefixed,
    })
    expect((await client.listTools()).tools[1]._meta).toEqual({ ...prefixed, 'pipit-mcp/prefix': 'b_' })
    expect((await client.getPrompt('b_cite')).messages[0].content.uri).toBe('books://b/terms')
  })

  test('may be left off a URI that exactly one mount has', async () => {
    const registry = named('outer').mount(billing(), { prefix: 'eu' })
    await using client = await connect(registry)
    expect(await read(client, 'books://invoices/7')).toMatchObject({ uri: 'books://invoices/7', text: 'Invoice 7.' })
    registry.mount(billing(), { prefix: 'secret', visible: () => false })
    expect((await read(client, 'books://terms')).text).toBe('Net 30.')
    registry.mount(billing(), { prefix: 'us' })
    await expect(read(client, 'books://terms')).rejects.toThrow('"books://eu/terms", "books://us/terms"')
  })

  test('that is no plain name is refused', () => {
    for (const prefix of ['', 'a b', 'a/b', 7])
      expect(() => named('outer').mount(billing(), { prefix })).toThrow('prefix')
    expect(() => named('outer').mount(billing(), { prefx: 'b' })).toThrow('Did you mean "prefix"?')
  })
})

describe('a clash', () => {
  test('that is known at once throws, and mounts nothing', async () => {
    const registry = named('outer').resource('books://terms', {}, () => 'Mine.')
    expect(() => registry.mount(billing())).toThrow('books://terms')
    registry.tool('refund', {}, () => 'Mine.').mount(billing(), { prefix: 'b' })
    expect(() => registry.tool('b_refund', {}, () => '')).toThrow('b_refund')
    expect(() => registry.mount(billing(), { prefix: 'b' })).toThrow('b_refund')
    await using client = await connect(registry)
    expect(await toolsOf(client)).toEqual(['refund', 'b_refund'])
  })

  test('that appears later is reported once, and the earlier item stays until it is removed', async () => {
    const onError = vi.fn()
    const [first, second] = [named('first'), named('second').tool('same', {}, () => 'Earlier.')]
    await using client = await connect(named('outer', { onError }).mount(first).mount(second))
    first.tool('same', {}, () => 'Later.')
    expect([await call(client, 'same'), await toolsOf(client)]).toEqual(['Earlier.', ['same']])
    expect(onError).toHaveBeenCalledOnce()
    expect(onError.mock.calls[0][0].message).toMatch(/"same".*second.*first/)
    second.remove('tool', 'same')
    expect([await call(client, 'same'), await toolsOf(client)]).toEqual(['Later.', ['same']])
  })

  test("with a transform's tool throws at once", () => {
    const registry = named('outer').tool('read_resource', {}, () => '')
    expect(() => registry.transform(resourcesAsTools())).toThrow('read_resource')
  })
})

describe('what a filter leaves out', () => {
  const filter = ({ name }) => !['refund', 'dun', 'terms', 'invoice'].includes(name)

  test('is unknown, not merely unlisted', async () => {
    await using client = await connect(
      named('outer').mount(
        billing().tool('kept', {}, () => ''),
        { prefix: 'b', filter },
      ),
    )
    expect([await toolsOf(client), await urisOf(client)]).toEqual([['b_kept'], []])
    await expect(client.callTool('b_refund')).rejects.toThrow('Unknown tool')
    await expect(client.getPrompt('b_dun', { tone: 'kind' })).rejects.toThrow('Unknown prompt')
    await expect(complete(client, { type: 'ref/resource', uri: 'books://b/invoices/{id}' }, 'id')).rejects.toThrow(
      'Unknown',
    )
    for (const uri of ['books://b/terms', 'books://terms', 'books://b/invoices/7']) {
      await expect(read(client, uri)).rejects.toThrow('Unknown resource')
    }
  })

  test('follows the filter as its answer changes', async () => {
    let isOn = true
    await using client = await connect(named('outer').mount(named('middle').mount(billing(), { filter: () => isOn })))
    expect(await call(client, 'refund')).toBe('Refunded.')
    isOn = false
    await expect(client.callTool('refund')).rejects.toThrow('Unknown tool')
  })

  test("is not reached by renaming in the mounted registry's middleware", async () => {
    const inner = billing()
      .tool('alias', {}, () => '')
      .use(({ params }, _ex, next) => (params.name === 'alias' ? next({ params: { name: 'refund' } }) : next()))
    await using client = await connect(named('outer').mount(inner, { filter }))
    await expect(client.callTool('alias')).rejects.toThrow('Unknown tool')
  })

  test("is not reached through the mounted registry's own transforms", async () => {
    const inner = billing().transform(promptsAsResources()).transform(resourcesAsTools()).transform(toolSearch())
    const middle = named('middle').mount(inner, { prefix: 'in' })
    const outerFilter = ({ name }) => name !== 'in_refund'
    await using client = await connect(
      named('outer').mount(inner, { prefix: 'b', filter }).mount(middle, { filter: outerFilter }),
    )
    for (const prefix of ['b', 'in']) {
      expect(await call(client, `${prefix}_search_tools`, { query: 'refund' })).toBe('{"tools":[]}')
      await expect(client.callTool(`${prefix}_call_tool`, { name: 'refund' })).rejects.toThrow('Unknown tool')
    }
    expect(await call(client, 'b_list_resources')).toBe('{"resourceTemplates":[],"resources":[]}')
    expect(await call(client, 'b_read_resource', { uri: 'books://invoices/7' })).toContain('Unknown resource')
    expect(await call(client, 'in_read_resource', { uri: 'books://invoices/7' })).toBe('Invoice 7.')
  })
})

describe("a template's list", () => {
  const wiki = (options) =>
    named('wiki', options)
      .resource('wiki://about', {}, () => '')
      .resource(
        'wiki://pages/{title}',
        {
          list: async (ex) =>
            [ex.principal?.subject ?? 'guest', 'b', 'c'].map((name) => ({ uri: `wiki://pages/${name}`, name })),
        },
        ({ title }, ex) => (title === 'c' ? Promise.reject(new NotFound()) : ex.uri),
      )

  test('joins resources/list, for each caller, paged with the rest', async () => {
    await using client = await connect(wiki({ pageSize: 3 }), { principal: { subject: 'ada' } })
    expect((await client.request('resources/list')).resources).toHaveLength(3)
    expect(await urisOf(client)).toEqual(['wiki://about', 'wiki://pages/ada', 'wiki://pages/b', 'wiki://pages/c'])
  })

  test("has entries that a mount's filter can leave out, which are then not read either", async () => {
    await using client = await connect(named('outer').mount(wiki(), { filter: ({ name }) => name !== 'b' }))
    expect(await urisOf(client)).not.toContain('wiki://pages/b')
    for (const uri of ['wiki://pages/b', 'wiki://pages/%62']) await expect(read(client, uri)).rejects.toThrow('Unknown')
    expect((await read(client, 'wiki://pages/guest')).text).toBe('wiki://pages/guest')
  })

  test('takes the prefix, while ex.uri is the URI as its own registry knows it', async () => {
    await using client = await connect(named('outer').mount(wiki(), { prefix: 'w' }))
    expect(await urisOf(client)).toContain('wiki://w/pages/guest')
    expect(await read(client, 'wiki://w/pages/b')).toMatchObject({ uri: 'wiki://w/pages/b', text: 'wiki://pages/b' })
  })
})

test.each(['2026-07-28', '2025-06-18'])(
  "ex.query has the endpoint's query in a mounted registry, on %s",
  async (protocolVersion) => {
    const handle = fetchHandler(named('outer').mount(named('inner').tool('query', {}, (_, ex) => ex.query.get('team'))))
    await using client = new Client('http://localhost/mcp?team=a%20b', {
      protocolVersion,
      fetch: (...args) => handle(new Request(...args)),
    })
    expect(await call(client, 'query')).toBe('a b')
  },
)
