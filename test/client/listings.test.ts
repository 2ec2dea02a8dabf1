import { listSkills } from 'pipit-mcp/skills'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { ERAS, failure, MODERN, mockServer, sleep, text } from './mock-server.ts'

const tool = (name, more) => ({ name, inputSchema: { type: 'object' }, ...more })

describe.for(ERAS)('pages on %s', (version) => {
  test('are followed to the end, through an empty cursor and an empty page', async () => {
    const pages = new Map([
      [undefined, { prompts: [{ name: 'a' }], nextCursor: '' }],
      ['', { prompts: [], nextCursor: 'x' }],
      ['x', { prompts: [{ name: 'b' }], nextCursor: null }],
    ])
    const mock = await mockServer(version, { 'prompts/list': ({ params }) => pages.get(params.cursor) })
    expect(await mock.client().listPrompts()).toEqual({ prompts: [{ name: 'a' }, { name: 'b' }] })
  })

  test('that go round are an error, not a loop', async () => {
    const mock = await mockServer(version, {
      'resources/list': ({ params }) => ({ resources: [], nextCursor: params.cursor === 'a' ? 'b' : 'a' }),
    })
    await expect(mock.client().listResources()).rejects.toThrow('same cursor twice')
    expect(mock.all('resources/list')).toHaveLength(3)
  })
})

describe.for(ERAS)('totalTimeoutMs on %s', (version) => {
  const HOUR = 3_600_000
  const limits = { timeoutMs: Infinity, totalTimeoutMs: 2.5 * HOUR }

  /** Each of five pages takes an hour by the client's clock. */
  function slowPages(handlers) {
    vi.useFakeTimers({ toFake: ['performance'] })
    onTestFinished(() => void vi.useRealTimers())
    const page = ({ params: { cursor = '' } }) => {
      vi.advanceTimersByTime(HOUR)
      return { tools: [], skills: [], nextCursor: cursor.length < 4 ? `${cursor}+` : undefined }
    }
    return mockServer(version, { 'tools/list': page, 'skills/list': page, ...handlers })
  }

  test.for([
    ['of the call', (mock) => mock.client().listTools(limits)],
    ['of the client', (mock) => mock.client(limits).listTools()],
    ['of listSkills', (mock) => listSkills(mock.client(), limits)],
  ])('%s bounds a whole list', async ([, list]) => {
    const error = await failure(list(await slowPages()))
    expect(error).toMatchObject({ code: 'timeout', message: expect.stringContaining('totalTimeoutMs') })
  })

  test('does not start anew when a stale cursor makes the list start over', async () => {
    let pages = 0
    const mock = await slowPages({
      before: ({ method, refuse }) => method === 'tools/list' && ++pages === 3 && refuse(-32602),
    })
    const listing = mock.client().listTools({ ...limits, totalTimeoutMs: 5.5 * HOUR })
    expect((await failure(listing)).code).toBe('timeout')
  })

  test('starts anew for each list, and stands still during a sign-in', async () => {
    const headers = async () => {
      await sleep(0)
      vi.advanceTimersByTime(HOUR)
      return {}
    }
    const client = (await slowPages()).client({ auth: { headers } })
    const options = { ...limits, totalTimeoutMs: 5.5 * HOUR }
    for (const _ of [1, 2]) expect((await client.listTools(options)).tools).toEqual([])
  })
})

describe('mirrored arguments', () => {
  const marked = (name, type) =>
    tool(name, { inputSchema: { type: 'object', properties: { region: { type, 'x-mcp-header': 'Region' } } } })

  test('are learned from a refusal, and a tool with a bad mark is left out', async () => {
    let runs = 0
    const mock = await mockServer(MODERN, {
      'tools/list': () => ({ tools: [marked('good', 'string'), marked('bad', 'number')] }),
      'tools/call': ({ headers, refuse }) => (headers['mcp-param-region'] ? text(++runs) : refuse(-32020, 400)),
    })
    const faults = []
    const client = mock.client({ onError: ({ message }) => faults.push(message) })
    await client.callTool('good', { region: 'eu' })
    expect(runs).toBe(1)
    expect(faults).toEqual([expect.stringContaining('"bad" is left out')])
    expect((await client.listTools()).tools.map(({ name }) => name)).toEqual(['good'])
    expect((await failure(client.callTool('good'))).code).toBe(-32020)
  })
})

describe.for(ERAS)('a declared output on %s', (version) => {
  const outputSchema = { type: 'object', properties: { sum: { type: 'number' } }, required: ['sum'] }
  const listed = async (schemaOf) => {
    const mock = await mockServer(version, {
      'tools/list': () => ({ tools: schemaOf() && [tool('add', { outputSchema: schemaOf() })] }),
      'tools/call': ({ params }) => ({ content: [], ...params.arguments }),
      GET: ({ stream }) => void stream(),
      'subscriptions/listen': ({ push, params }) =>
        push({ method: 'notifications/subscriptions/acknowledged', params }),
    })
    const client = mock.client()
    await client.listTools()
    return { mock, client }
  }

  test('is checked, except on a failed call', async () => {
    const { client } = await listed(() => outputSchema)
    expect((await client.callTool('add', { structuredContent: { sum: 3 } })).structuredContent).toEqual({ sum: 3 })
    expect((await client.callTool('add', { isError: true })).isError).toBe(true)
    const wrong = await failure(client.callTool('add', { structuredContent: { sum: '3' } }))
    expect(wrong).toMatchObject({ code: 'invalid-output', message: expect.stringContaining('sum') })
    await expect(client.callTool('add')).rejects.toThrow('no structuredContent')
  })

  test('that has changed since the listing does not fail a good result', async () => {
    let schema = outputSchema
    const { client, mock } = await listed(() => schema)
    schema = { type: 'object', required: ['total'] }
    await client.callTool('add', { structuredContent: { total: 3 } })
    expect(mock.all('tools/call')).toHaveLength(1)
  })

  const unusable = { $ref: '#/nowhere' }
  const outdate = (client) => client.listen({ toolsListChanged: true }).ready

  test('is still checked once the tools may have changed', async () => {
    const { client } = await listed(() => outputSchema)
    await outdate(client)
    expect((await failure(client.callTool('add'))).code).toBe('invalid-output')
  })

  test('is still checked after the server has lost its sessions', async () => {
    const { client, mock } = await listed(() => outputSchema)
    mock.sessions.clear()
    await client.request('ping')
    expect((await failure(client.callTool('add'))).code).toBe('invalid-output')
  })

  test('that could not be used gives way to a mended one', async () => {
    let schema = unusable
    const { client } = await listed(() => schema)
    await expect(client.callTool('add')).rejects.toThrow('cannot be used')
    schema = outputSchema
    await expect(client.callTool('add')).rejects.toThrow('no structuredContent')
    await client.callTool('add', { structuredContent: { sum: 3 } })
  })

  test.for([outputSchema, unusable])('%j fails no call once it is outdated and no listing can be had', async (old) => {
    let schema = old
    const { client } = await listed(() => schema)
    schema = undefined
    expect((await failure(client.callTool('add'))).code).toBe('invalid-output')
    await outdate(client)
    expect(await client.callTool('add')).toMatchObject({ content: [] })
  })

  test('with a network $ref is refused before the tool runs, and nothing is fetched', async () => {
    const other = await mockServer(MODERN)
    const { client, mock } = await listed(() => ({ $ref: other.url }))
    expect((await failure(client.callTool('add'))).code).toBe('invalid-output')
    expect([...mock.all('tools/call'), ...other.all()]).toEqual([])
  })
})

describe('the cache', () => {
  async function counting(hints, handlers) {
    let reads = 0
    const mock = await mockServer(MODERN, {
      'resources/read': ({ params: { uri } }) => ({ contents: [{ uri, text: `${++reads}` }], ...hints }),
      ...handlers,
    })
    const reader = (options) => {
      const client = mock.client(options)
      const read = async (uri = 'a://x', more) => (await client.readResource(uri, more)).contents[0].text
      return Object.assign(read, { client })
    }
    return Object.assign(reader, { mock })
  }

  test('serves a fresh result again, as a copy, unless told not to', async () => {
    const reader = await counting({ ttlMs: 60_000, cacheScope: 'private' })
    const read = reader()
    ;(await read.client.readResource('a://x')).contents.pop()
    expect([await read(), await read('a://y'), await read()]).toEqual(['1', '2', '1'])
    expect([await read('a://x', { cache: false }), await read()]).toEqual(['3', '3'])
    const uncached = reader({ cache: false })
    expect([await uncached(), await uncached()]).toEqual(['4', '5'])
  })

  test.for([{ ttlMs: 0 }, { ttlMs: -1 }, {}, { ttlMs: 5 }])('does not serve a result with %j later', async (hints) => {
    const read = (await counting(hints))()
    await read()
    await sleep(20)
    expect(await read()).toBe('2')
  })

  test.for([
    ['private', '2'],
    [undefined, '2'],
    ['public', '1'],
  ])('keeps a result of scope %s from other credentials as it should', async ([cacheScope, expected]) => {
    let user = 'ann'
    const read = (await counting({ ttlMs: 60_000, cacheScope }))({ token: () => user })
    expect([await read(), await read()]).toEqual(['1', '1'])
    user = 'bob'
    expect(await read()).toBe(expected)
  })

  test('does not keep what came after a question', async () => {
    const reader = await counting(
      {},
      {
        'resources/read': ({ params }) =>
          params.requestState
            ? { contents: [{ text: 'x' }], ttlMs: 60_000 }
            : { resultType: 'input_required', requestState: 's' },
      },
    )
    const read = reader()
    await read()
    await read()
    expect(reader.mock.all('resources/read')).toHaveLength(4)
  })

  test('forgets what a notification says has changed, even while it is being read', async () => {
    let stream = null
    let whileReading = null
    let reads = 0
    const reader = await counting(
      {},
      {
        'subscriptions/listen': (exchange) => {
          stream = exchange
          stream.push({ method: 'notifications/subscriptions/acknowledged', params: exchange.params })
        },
        'resources/read': async () => {
          const result = { contents: [{ text: `${++reads}` }], ttlMs: 60_000 }
          await whileReading?.()
          return result
        },
      },
    )
    const read = reader()
    const changes = read.client.listen({ resourceSubscriptions: ['a://x'] })
    await changes.ready
    const change = () => {
      stream.push({ method: 'notifications/resources/updated', params: { uri: 'a://x' } })
      return changes.next()
    }
    expect([await read('a://x'), await read('a://y')]).toEqual(['1', '2'])
    await change()
    whileReading = change
    expect([await read('a://y'), await read('a://x')]).toEqual(['2', '3'])
    whileReading = undefined
    expect([await read('a://x'), await read('a://x')]).toEqual(['4', '4'])
  })
})
