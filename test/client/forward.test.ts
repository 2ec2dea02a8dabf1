import { fileURLToPath } from 'node:url'
import { ProtocolError, Registry } from 'pipit-mcp'
import { stdio } from 'pipit-mcp/node'
import { taskClient } from 'pipit-mcp/tasks'
import { describe, expect, test } from 'vitest'
import { clientOf, ERAS, failure, LEGACY, MODERN, mockServer, text } from './mock-server.ts'

const META = 'io.modelcontextprotocol/'

describe('forward', () => {
  test('leaves a question to its caller, who may answer through another client', async () => {
    const registry = new Registry('shop', '1').tool(
      'buy',
      {},
      async (_, ex) => (await ex.ask('sure', { message: 'Buy?' })).action,
    )
    const options = { capabilities: { elicitation: { form: {} } } }
    const { resultType, inputRequests, requestState } = await clientOf(registry).forward(
      'tools/call',
      { name: 'buy' },
      options,
    )
    expect(resultType).toBe('input_required')
    const inputResponses = { [Object.keys(inputRequests)[0]]: { action: 'accept', content: {} } }
    const result = await clientOf(registry).forward(
      'tools/call',
      { name: 'buy', inputResponses, requestState },
      options,
    )
    expect(result).toMatchObject(text('accept'))
  })

  test('gives a task, an unchecked result and a cacheable one as they came', async () => {
    const task = { resultType: 'task', taskId: 't', status: 'working' }
    const listing = { tools: [{ name: 'a', inputSchema: {}, outputSchema: { type: 'object' } }], ttlMs: 60_000 }
    const mock = await mockServer(MODERN, {
      'tools/list': () => listing,
      'tools/call': ({ params }) => (params.name === 'slow' ? task : { content: 'odd' }),
    })
    const client = mock.client({ extensions: [taskClient()] })
    await client.listTools()
    expect(await client.forward('tools/call', { name: 'slow' })).toEqual(task)
    expect(await client.forward('tools/call', { name: 'a' })).toEqual({ content: 'odd' })
    expect(await client.forward('tools/list')).toEqual(listing)
    expect(mock.all('tools/list')).toHaveLength(2)
  })

  test.for(ERAS)("passes _meta on, but for what describes another client's connection (%s)", async (version) => {
    const mock = await mockServer(version)
    const _meta = { trace: 'a', progressToken: 'theirs', [`${META}protocolVersion`]: '2030-01-01' }
    await mock.client().forward('tools/call', { name: 'a', _meta })
    const [{ id, params }] = mock.all('tools/call')
    expect(params._meta).toMatchObject({ trace: 'a', progressToken: id })
    expect(params._meta[`${META}protocolVersion`]).toBe(version === MODERN ? MODERN : undefined)
  })

  test('declares capabilities and a log level for one request, and mirrors by the schema that it is given', async () => {
    const mock = await mockServer(MODERN)
    const client = mock.client({ roots: [] })
    const inputSchema = { properties: { region: { type: 'string', 'x-mcp-header': 'Region' } } }
    const params = { name: 'a', arguments: { region: 'eu' } }
    await client.forward('tools/call', params, { capabilities: { sampling: {} }, logLevel: 'debug', inputSchema })
    await client.forward('tools/call', params)
    const [own, plain] = mock.all('tools/call')
    expect(own.params._meta[`${META}clientCapabilities`]).toEqual({ sampling: {} })
    expect(own.params._meta[`${META}logLevel`]).toBe('debug')
    expect(own.headers['mcp-param-region']).toBe('eu')
    expect(plain.params._meta[`${META}clientCapabilities`]).toEqual({ roots: {} })
  })

  test.for(ERAS)(
    'gives each call its own progress, and its own logs at its own level (%s)',
    async (protocolVersion) => {
      const registry = new Registry('shop', '1').tool('work', {}, async (_, ex) => {
        await ex.log('debug', 'detail')
        await ex.log('error', 'fault')
        await ex.progress(1)
        return 'done'
      })
      const client = clientOf(registry, { protocolVersion })
      const heardAt = async (logLevel) => {
        const heard = []
        const listeners = { onLog: ({ data }) => heard.push(data), onProgress: ({ progress }) => heard.push(progress) }
        await client.forward('tools/call', { name: 'work' }, { logLevel, ...listeners })
        return heard
      }
      expect(await Promise.all([heardAt('error'), heardAt('debug')])).toEqual([
        ['fault', 1],
        ['detail', 'fault', 1],
      ])
    },
  )

  test('is cancelled by the function that onAbort is given, also before it is sent', async () => {
    const mock = await mockServer(MODERN, { 'tools/call': ({ stream }) => void stream() })
    const client = mock.client()
    const call = (onAbort) => failure(client.forward('tools/call', { name: 'a' }, { onAbort }))
    const cancels = []
    const running = call((cancel) => cancels.push(cancel))
    await expect.poll(mock.names).toContain('tools/call')
    cancels[0]('enough')
    expect(await running).toBe('enough')
    await expect.poll(() => mock.all('tools/call')[0].isClosed).toBe(true)
    expect(await call((cancel) => cancel('too late'))).toBe('too late')
    expect(mock.all('tools/call')).toHaveLength(1)
  })

  test('does not repeat a request whose session was lost, and says that the connection has ended', async () => {
    const mock = await mockServer(LEGACY)
    const ends = []
    const client = mock.client({ onDisconnect: ({ code }) => ends.push(code) })
    await client.initialize()
    mock.sessions.clear()
    expect((await failure(client.forward('tools/call', { name: 'a' }))).code).toBe('session-lost')
    expect([client.isConnected, ends]).toEqual([false, ['session-lost']])
    expect(await client.forward('tools/call', { name: 'b' })).toEqual(text('b'))
    expect(mock.all('tools/call')).toHaveLength(2)
  })
})

describe('onRequest', () => {
  const asking = async () => {
    const mock = await mockServer(LEGACY, {
      'tools/call': ({ id, params, push }) => push({ id, method: params.name, params: { odd: true } }),
      response: ({ id, result, error }) =>
        mock
          .all('tools/call')
          .find((call) => call.id === id)
          .send({ result: { answer: result ?? error } }),
    })
    return mock
  }

  test("answers a legacy server's questions unchecked, each for its own call", async () => {
    const mock = await asking()
    const capabilities = { elicitation: { form: {} }, sampling: {} }
    const client = mock.client({ capabilities, onRequest: () => ({ by: 'client' }) })
    const methods = ['elicitation/create', 'sampling/createMessage', 'roots/list']
    const results = await Promise.all(
      methods.map((name, by) =>
        client.forward('tools/call', { name }, { onRequest: (request) => ({ ...request, by }) }),
      ),
    )
    expect(results).toEqual(methods.map((method, by) => ({ answer: { method, params: { odd: true }, by } })))
    expect(await client.forward('tools/call', { name: 'roots/list' })).toEqual({ answer: { by: 'client' } })
    expect(mock.all('initialize')[0].params.capabilities).toEqual(capabilities)
  })

  test('refuses with the code of the ProtocolError that it throws', async () => {
    const onRequest = () => Promise.reject(new ProtocolError(-1, 'Rejected', { data: 7 }))
    const result = await (await asking()).client().forward('tools/call', { name: 'roots/list' }, { onRequest })
    expect(result).toEqual({ answer: { code: -1, message: 'Rejected', data: 7 } })
  })
})

test('onDisconnect hears once of a program that exits, and not of the attempts before it', async () => {
  const args = [fileURLToPath(new URL('mock-program.js', import.meta.url)), 'exits']
  const ends = []
  const client = clientOf(stdio({ command: process.execPath, args }), {
    onDisconnect: ({ message }) => ends.push(message),
  })
  await failure(client.callTool('crash'))
  await client.close()
  expect(ends).toEqual([expect.stringContaining('exited with code 3')])
})

test('a notification, and a completion for a tool, go out as given', async () => {
  const mock = await mockServer(LEGACY, { 'completion/complete': () => ({ completion: { values: null } }) })
  const client = mock.client()
  await client.notify('notifications/roots/list_changed')
  const ref = { type: 'ref/tool', name: 'book' }
  expect((await client.complete(ref, { name: 'city', value: '' })).completion.values).toEqual([])
  expect(mock.names()).toContain('notifications/roots/list_changed')
  expect(mock.all('completion/complete')[0].params.ref).toEqual(ref)
})
