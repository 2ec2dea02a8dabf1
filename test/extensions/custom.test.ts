import { Client, Extension, NotFound, PROTOCOL_VERSIONS, Registry, ToolError } from 'pipit-mcp'
import { serve } from 'pipit-mcp/node'
import { connect, everyRevision } from 'pipit-mcp/testing'
import { describe, expect, onTestFinished, test } from 'vitest'
import { z } from 'zod'

const ID = 'com.example/search'
const MODERN = PROTOCOL_VERSIONS[0]
const declaring = { extensions: [{ id: ID }] }

function searchServer(options = {}, registryOptions = {}) {
  const errors = []
  const search = new Extension(ID, { settings: { fuzzy: true }, ...options })
    .method(
      'search/query',
      { params: z.object({ text: z.string(), limit: z.number().default(2) }), result: z.object({ hits: z.number() }) },
      ({ text, limit }) => ({ hits: text === 'broken' ? 'many' : limit }),
    )
    .method('search/forget', {}, () => {})
    .method('search/fail', { params: z.object({ how: z.string() }) }, ({ how }) => {
      if (how === 'list') return []
      throw { openly: new ToolError('No index.'), absent: new NotFound() }[how] ?? new Error('password=1')
    })
    .method('search/stream', { negotiated: true, nameParam: 'index' }, () => ({ ok: true }))
    .method('search/rebuild', { scopes: ['admin'] }, () => ({ ok: true }))
    .method('search/debug', { visible: (principal) => principal }, () => ({ ok: true }))
    .notification('search/indexed', { params: z.object({ count: z.number() }) })
    .notification('search/cleared')
    .notification('search/ready', { filter: 'indexes', keyParam: 'index', grant: (keys) => keys.slice(0, 1) })
  const onError = (error) => errors.push(error)
  return { errors, registry: new Registry('search', '1.0', { onError, ...registryOptions }).extension(search) }
}

describe.each(PROTOCOL_VERSIONS.flatMap((version) => ['http', 'pipe'].map((way) => [version, way])))(
  'on %s over %s',
  (protocolVersion, way) => {
    async function open(options, serverOptions) {
      const { registry, errors } = searchServer(serverOptions)
      const server = way === 'http' && (await serve(registry, { port: 0 }))
      const client = new Client(server ? server.url : registry, { protocolVersion, ...options })
      onTestFinished(async () => {
        await client.close()
        if (server) await server.close()
      })
      await client.initialize()
      return { client, registry, errors }
    }

    test('settings are advertised, and methods validate both ways', async () => {
      const { client, errors } = await open()
      expect(client.capabilities.extensions).toEqual({ [ID]: { fuzzy: true } })
      expect(await client.request('search/query', { text: 'a' })).toMatchObject({ hits: 2 })
      expect(await client.request('search/forget')).toBeTypeOf('object')
      await expect(client.request('search/query', { text: 1 })).rejects.toMatchObject({
        code: -32602,
        message: expect.stringContaining('text'),
      })
      await expect(client.request('search/query', { text: 'broken' })).rejects.toMatchObject({ code: -32603 })
      expect(errors.map(String)).toEqual([expect.stringContaining('method "search/query" gave a value that breaks')])
    })

    test('only errors that are meant for the caller reach it', async () => {
      const { client, errors } = await open()
      const failing = (how) => client.request('search/fail', { how }).catch(({ code, message }) => [code, message])
      expect(await failing('openly')).toEqual([-32602, 'No index.'])
      expect(await failing('absent')).toEqual([-32602, 'Not found.'])
      expect(await failing('badly')).toEqual([-32603, expect.stringMatching(/^Internal error \w+\.$/)])
      expect(await failing('list')).toEqual([-32603, expect.stringMatching(/^Internal error \w+\.$/)])
      expect(errors).toHaveLength(2)
    })

    test('a negotiated method needs a client that declares the extension', async () => {
      await expect((await open()).client.request('search/stream')).rejects.toMatchObject({
        code: protocolVersion === MODERN ? -32021 : -32600,
        data: { requiredCapabilities: { extensions: { [ID]: {} } } },
      })
      const { client } = await open({ extensions: [{ id: ID, nameParams: { 'search/stream': 'index' } }] })
      expect(await client.request('search/stream', { index: 'São Paulo' })).toMatchObject({ ok: true })
    })

    test('a listener hears the notification that it names, and no other', async () => {
      const { client, registry } = await open(declaring)
      const heard = client.listen({ 'search/indexed': true })
      await heard.ready
      await registry.notify.send('search/cleared')
      await registry.notify.send('search/indexed', { count: 3 })
      expect((await heard.next()).value).toEqual({ method: 'search/indexed', params: { count: 3 } })
    })

    test('a modern-only extension does not exist for legacy clients', async () => {
      const { client } = await open(declaring, { modernOnly: true })
      const outcome = await client.request('search/query', { text: 'a' }).catch((error) => error)
      expect(outcome).toMatchObject(protocolVersion === MODERN ? { hits: 2 } : { code: -32601 })
      expect(client.capabilities.extensions !== undefined).toBe(protocolVersion === MODERN)
    })
  },
)

test('scopes and visibility guard methods', async () => {
  const { registry } = searchServer()
  await everyRevision(registry, async (client) => {
    await expect(client.request('search/rebuild')).rejects.toMatchObject({ code: 403 })
    await expect(client.request('search/debug')).rejects.toMatchObject({ code: -32601 })
  })
  await everyRevision(
    registry,
    async (client) => {
      expect(await client.request('search/rebuild')).toMatchObject({ ok: true })
      expect(await client.request('search/debug')).toMatchObject({ ok: true })
    },
    { principal: { subject: 'ada', scopes: ['admin'] } },
  )
})

test('a keyed notification reaches only the keys that were granted', async () => {
  const { registry } = searchServer()
  await using client = await connect(registry)
  const heard = client.listen({ indexes: ['books', 'films'] })
  expect(await heard.ready).toEqual({ indexes: ['books'] })
  for (const index of ['films', 'music', 'books']) await registry.notify.send('search/ready', { index })
  expect((await heard.next()).value.params).toEqual({ index: 'books' })
})

test('a notification must be declared, and fit its schema', async () => {
  const { notify } = searchServer().registry
  await expect(notify.send('search/other')).rejects.toThrow('No extension declares the notification "search/other"')
  await expect(notify.send('search/indexed', { count: 'many' })).rejects.toThrow(/search\/indexed.*count/)
})

describe('registration', () => {
  const other = () => new Extension('com.example/other')
  test.each([
    ['a core method', other().method('tools/call', {}, () => {})],
    ['a legacy method', other().method('initialize', {}, () => {})],
    ['a question', other().method('elicitation/create', {}, () => {})],
    ['a core notification', other().notification('notifications/tools/list_changed')],
    ['progress', other().notification('notifications/progress')],
    ["another's method", other().method('search/query', {}, () => {})],
    ["another's notification", other().method('search/indexed', {}, () => {})],
    ['itself', other().notification('other/a').notification('other/a')],
    ['a core filter', other().notification('other/a', { filter: 'toolsListChanged' })],
    ["another's filter", other().notification('other/a', { filter: 'indexes' })],
    ["another's id", new Extension(ID)],
  ])('a clash with %s throws', (_, extension) => {
    expect(() => searchServer().registry.extension(extension)).toThrow(/is taken by the protocol or by an extension/)
  })

  test('an extension that is refused leaves nothing behind', async () => {
    const { registry } = searchServer()
    registry.resource('docs://b', {}, () => 'b')
    const extension = other()
      .method('other/fine', {}, () => {})
      .resource('docs://a', {}, () => 'a')
      .resource('docs://b', {}, () => 'b')
    expect(() => registry.extension(extension)).toThrow('resource "docs://b" is declared already')
    await using client = await connect(registry)
    expect(Object.keys(client.capabilities.extensions)).toEqual([ID])
    expect((await client.listResources()).resources).toHaveLength(1)
    await expect(client.request('other/fine')).rejects.toMatchObject({ code: -32601 })
  })

  test('what is declared after registration throws, since it would never be served', () => {
    const extension = other()
    searchServer().registry.extension(extension)
    expect(() => extension.method('other/late', {}, () => {})).toThrow(/before registry.extension/)
  })

  test('mistakes are named', () => {
    expect(() => new Extension('search')).toThrow(/a prefix and a name/)
    expect(() => new Registry('a', '1').extension(Promise.resolve(other()))).toThrow(/await/)
    expect(() => new Registry('a', '1').extension(other().method('other/a', {}))).toThrow(/method "other\/a"/)
  })
})

test('middleware and aroundTool wrap a call, the first added outermost', async () => {
  const steps = []
  const wrapping = (name) =>
    new Extension(`com.example/${name}`)
      .use(({ method }, _, next) => {
        if (method === 'tools/call') steps.push(`use ${name}`)
        return next()
      })
      .aroundTool((tool, _, run) => `${name}(${tool.name}: ${run()})`)
  const registry = new Registry('a', '1').extension(wrapping('one')).extension(wrapping('two'))
  await using client = await connect(registry.tool('now', {}, () => 'noon'))
  expect((await client.callTool('now')).content[0].text).toBe('one(now: two(now: noon))')
  expect(steps).toEqual(['use one', 'use two'])
})

test('an observer sees refusals too, and cannot break a request', async () => {
  const seen = []
  const { registry, errors } = searchServer()
  const watching = new Extension('com.example/watch', { advertised: false })
    .observe(() => {})
    .observe(() => {
      throw new Error('Before.')
    })
    .observe(({ method, isKnown }, proceed) =>
      proceed(({ error }) => {
        if (method.startsWith('search/')) seen.push([method, isKnown, error?.code])
        throw new Error('After.')
      }),
    )
  await using client = await connect(registry.extension(watching))
  errors.length = 0
  expect(await client.request('search/query', { text: 'a' })).toMatchObject({ hits: 2 })
  await expect(client.request('search/none')).rejects.toMatchObject({ code: -32601 })
  expect(seen).toEqual([
    ['search/query', true, undefined],
    ['search/none', false, -32601],
  ])
  expect(errors.map(({ message }) => message)).toEqual(['Before.', 'After.', 'Before.', 'After.'])
  expect(Object.keys(client.capabilities.extensions)).toEqual([ID])
})
