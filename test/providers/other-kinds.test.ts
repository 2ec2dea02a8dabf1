import { assistant, audio, Client, fetchHandler, image, NotFound, Registry, ToolError } from 'pipit-mcp'
import { connect, everyRevision } from 'pipit-mcp/testing'
import { promptsAsResources, promptsAsTools, resourcesAsTools, toolSearch } from 'pipit-mcp/transforms'
import { describe, expect, test, vi } from 'vitest'
import { z } from 'zod'

const ADA = { subject: 'ada', scopes: ['admin'] }
const namesOf = ({ tools }) => tools.map(({ name }) => name)
const json = async (client, ...args) => JSON.parse((await client.callTool(...args)).content[0].text)
const texts = (blocks) => blocks.map(({ text }) => text)

function library(options) {
  const secret = { visible: (principal) => principal?.subject === 'ada' }
  const review = z.object({ language: z.string(), 'max-lines': z.number().optional() })
  return new Registry('library', '1', options)
    .resource('lib://about', { name: 'about', description: 'What this is.' }, () => 'A library.')
    .resource('lib://logo', { mimeType: 'image/png' }, () => new Uint8Array([1, 2, 3]))
    .resource('lib://jingle', {}, () => audio(new Uint8Array([4]), 'audio/wav'))
    .resource('lib://archive', { mimeType: 'application/zip' }, () => new Uint8Array([5]))
    .resource('lib://ledger', secret, () => 'Owed: 3.')
    .resource('lib://keys', { scopes: ['admin'] }, () => 'Under the mat.')
    .resource('lib://books/{title}', { name: 'book' }, async ({ title }, ex) => {
      if (title === 'lost') throw new NotFound()
      return title === 'rare' ? (await ex.ask('gloves', { message: 'Gloves on?' })).action : `${title} at ${ex.uri}`
    })
    .prompt('Review', { description: 'Reviews code.', input: review, complete: { language: ['go', 'rust'] } }, (args) =>
      JSON.stringify(args),
    )
    .prompt('chat', {}, () => ['Look.', image(new Uint8Array([1]), 'image/png'), assistant('I see.')])
    .prompt('closed', {}, () => Promise.reject(new ToolError('Closed today.')))
    .prompt('gossip', secret, () => 'Psst.')
    .prompt('orders', { scopes: ['admin'] }, () => 'Attention!')
}

describe('resourcesAsTools', () => {
  test('lists and reads resources and templates on every revision, and leaves them in place', async () => {
    await everyRevision(library().transform(resourcesAsTools()), async (client) => {
      expect(namesOf(await client.listTools())).toEqual(['list_resources', 'read_resource'])
      const { resources, resourceTemplates } = await json(client, 'list_resources')
      expect(resources).toEqual((await client.listResources()).resources)
      expect(resources).toHaveLength(5)
      expect(resourceTemplates).toEqual([{ name: 'book', uriTemplate: 'lib://books/{title}' }])
      const { content } = await client.callTool('read_resource', { uri: 'lib://books/Emma' })
      expect(texts(content)).toEqual(['Emma at lib://books/Emma'])
    })
  })

  test('an image is an image, a sound is a sound, and other bytes are embedded', async () => {
    await using client = await connect(library().transform(resourcesAsTools()))
    const read = async (uri) => (await client.callTool('read_resource', { uri })).content[0]
    expect(await read('lib://logo')).toEqual({ type: 'image', data: 'AQID', mimeType: 'image/png' })
    expect(await read('lib://jingle')).toEqual({ type: 'audio', data: 'BA==', mimeType: 'audio/wav' })
    expect((await read('lib://archive')).resource).toMatchObject({ uri: 'lib://archive', blob: 'BQ==' })
  })

  test('access and questions are those of a direct read', async () => {
    const registry = library().transform(resourcesAsTools())
    await using ada = await connect(registry, { principal: ADA, answers: { ask: [{ action: 'accept' }] } })
    await using stranger = await connect(registry)
    const read = (client, uri) => client.callTool('read_resource', { uri })
    expect(texts((await read(ada, 'lib://ledger')).content)).toEqual(['Owed: 3.'])
    expect(texts((await read(ada, 'lib://books/rare')).content)).toEqual(['accept'])
    for (const uri of ['lib://ledger', 'lib://nothing', 'lib://books/lost']) {
      expect(await read(stranger, uri)).toMatchObject({
        isError: true,
        content: [{ text: `Unknown resource "${uri}".` }],
      })
    }
    await expect(read(stranger, 'lib://keys')).rejects.toThrow('insufficient_scope')
  })

  test('middleware sees the read', async () => {
    const registry = library()
      .use((request, _ex, next) => (request.params.uri ? Promise.reject(new ToolError(request.method)) : next()))
      .transform(resourcesAsTools())
    await using client = await connect(registry)
    expect(texts((await client.callTool('read_resource', { uri: 'lib://about' })).content)).toEqual(['resources/read'])
  })

  test('a long list comes in pages', async () => {
    const registry = new Registry('many', '1').transform(resourcesAsTools())
    const uris = Array.from({ length: 250 }, (_, number) => `many://item/${number}`)
    for (const uri of uris) registry.resource(uri, {}, () => '')
    await using client = await connect(registry)
    const pages = [await json(client, 'list_resources')]
    while (pages.at(-1).nextCursor)
      pages.push(await json(client, 'list_resources', { cursor: pages.at(-1).nextCursor }))
    expect(pages).toHaveLength(3)
    expect(pages.flatMap(({ resources }) => resources.map(({ uri }) => uri))).toEqual(uris)
    expect((await client.callTool('list_resources', { cursor: 'made-up' })).isError).toBe(true)
  })
})

describe('promptsAsTools', () => {
  test('lists and gets prompts on every revision', async () => {
    await everyRevision(library().transform(promptsAsTools()), async (client) => {
      expect(namesOf(await client.listTools())).toEqual(['list_prompts', 'get_prompt'])
      expect((await json(client, 'list_prompts')).prompts).toEqual((await client.listPrompts()).prompts)
      const args = { language: 'go', 'max-lines': 5 }
      expect(await json(client, 'get_prompt', { name: 'Review', arguments: args })).toEqual(args)
    })
  })

  test('a conversation says who speaks, and keeps its images', async () => {
    await using client = await connect(library().transform(promptsAsTools()))
    const { content } = await client.callTool('get_prompt', { name: 'chat' })
    expect(content.map(({ type, text }) => text ?? type)).toEqual(['[user]', 'Look.', 'image', '[assistant]', 'I see.'])
  })

  test('what a direct request is refused, the model is told', async () => {
    await using client = await connect(library().transform(promptsAsTools()))
    for (const name of ['gossip', 'nothing', 'closed', 'Review']) {
      const { message } = await client.getPrompt(name).catch((error) => error)
      expect(await client.callTool('get_prompt', { name })).toMatchObject({
        isError: true,
        content: [{ text: message }],
      })
    }
    await expect(client.callTool('get_prompt', { name: 'orders' })).rejects.toThrow('insufficient_scope')
  })
})

describe('promptsAsResources', () => {
  const TEMPLATE = 'prompt://prompts/Review{?language,max%2Dlines}'

  test('a prompt is a template that is read and completed, on every revision', async () => {
    await everyRevision(library().transform(promptsAsResources()), async (client) => {
      const { resourceTemplates } = await client.listResourceTemplates()
      expect(resourceTemplates).toContainEqual({ name: 'Review', description: 'Reviews code.', uriTemplate: TEMPLATE })
      const uri = 'prompt://prompts/Review?language=c%2B%2B&max%2Dlines=5'
      expect((await client.readResource(uri)).contents).toEqual([
        { uri, mimeType: 'text/plain', text: '{"language":"c++","max-lines":5}' },
      ])
      const { completion } = await client.complete(
        { type: 'ref/resource', uri: TEMPLATE },
        { name: 'language', value: 'r' },
      )
      expect(completion.values).toEqual(['rust'])
      await expect(client.readResource('prompt://prompts/Review')).rejects.toThrow('language')
    })
  })

  test('a prompt with no arguments is also a plain resource', async () => {
    await using client = await connect(library().transform(promptsAsResources()))
    expect((await client.listResources()).resources).toContainEqual({ name: 'chat', uri: 'prompt://prompts/chat' })
    const { contents } = await client.readResource('prompt://prompts/chat')
    expect(contents.map(({ text, mimeType }) => text ?? mimeType)).toEqual([
      '[user]',
      'Look.',
      'image/png',
      '[assistant]',
      'I see.',
    ])
  })

  test("access is the prompt's", async () => {
    const registry = library().transform(promptsAsResources())
    await using ada = await connect(registry, { principal: ADA })
    await using stranger = await connect(registry)
    expect(texts((await ada.readResource('prompt://prompts/gossip')).contents)).toEqual(['Psst.'])
    expect(JSON.stringify([await stranger.listResources(), await stranger.listResourceTemplates()])).not.toContain(
      'gossip',
    )
    await expect(stranger.readResource('prompt://prompts/gossip')).rejects.toThrow('Unknown resource')
    await expect(stranger.readResource('prompt://prompts/orders')).rejects.toThrow('insufficient_scope')
  })

  test('a server of prompts alone offers resources, and says when they change', async () => {
    const registry = new Registry('prompts', '1').prompt('first', {}, () => '').transform(promptsAsResources())
    await using client = await connect(registry)
    expect(client.capabilities.resources).toBeDefined()
    const listening = client.listen({ resourcesListChanged: true })
    await listening.ready
    registry.prompt('second', {}, () => '')
    expect((await listening.next()).value.method).toBe('notifications/resources/list_changed')
  })
})

describe.each([
  ['resourcesAsTools', resourcesAsTools, 'tool', 'read_resource'],
  ['promptsAsTools', promptsAsTools, 'tool', 'get_prompt'],
  ['promptsAsResources', promptsAsResources, 'resource', 'prompt://prompts/chat'],
  ['toolSearch', toolSearch, 'tool', 'call_tool'],
])('%s', (_, transform, kind, key) => {
  const listed = async (client) => JSON.stringify(await (kind === 'tool' ? client.listTools() : client.listResources()))
  const use = (client) => (kind === 'tool' ? client.callTool(key) : client.readResource(key))

  test.each(['2026-07-28', '2025-06-18'])('applies only when `when` says so, on %s', async (protocolVersion) => {
    const registry = library()
      .tool('other', {}, () => '')
      .transform(transform({ when: (ex) => ex.query.get('host') === 'plain' }))
    const handle = fetchHandler(registry)
    const options = { protocolVersion, fetch: (...args) => handle(new Request(...args)) }
    await using plain = new Client('http://localhost/mcp?host=plain', options)
    await using other = new Client('http://localhost/mcp', options)
    expect(await listed(plain)).toContain(key)
    expect(await listed(other)).not.toContain(key)
    await expect(use(other)).rejects.toThrow('Unknown')
  })

  test("a name that is taken stays the author's, and the clash is reported once", async () => {
    const onError = vi.fn()
    const registry = library({ onError }).transform(transform())
    registry[kind](key, { description: 'Mine.' }, () => 'Mine.')
    await using client = await connect(registry)
    expect((await listed(client)).split(`"${kind === 'tool' ? 'name' : 'uri'}":"${key}"`)).toHaveLength(2)
    expect(JSON.stringify(await use(client))).toContain('Mine.')
    expect(onError).toHaveBeenCalledOnce()
    expect(onError.mock.calls[0][0].message).toContain(key)
  })

  test('bad options are refused by name', () => {
    expect(() => transform({ wen: () => true })).toThrow('Did you mean "when"?')
    expect(() => transform({ when: true })).toThrow(/when.*function/)
  })
})
