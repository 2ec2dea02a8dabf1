import { Client, Registry } from 'pipit-mcp'
import { promptsAsTools, resourcesAsTools, suggestTool, toolSearch } from 'pipit-mcp/transforms'
import { expect, test } from 'vitest'

const hiding = (provider) => ({
  list: async (kind, ex) => (await provider.list(kind, ex)).filter(({ entry }) => !entry.name.includes('secret')),
  find: (kind, key, ex) => (key.includes('secret') ? undefined : provider.find(kind, key, ex)),
})

test("what a later transform hides, an earlier one's tools cannot run", async () => {
  const registry = new Registry('test', '1')
    .tool('secret', {}, () => 'leaked')
    .tool('open', {}, () => 'ok')
    .resource('a://secret', {}, () => 'leaked')
    .resource('a://open', {}, () => 'ok')
    .transform(resourcesAsTools())
    .transform(suggestTool())
    .transform(toolSearch())
    .transform(hiding)
  await using client = new Client(registry)
  const outcome = (name, args) => client.callTool(name, args).then(JSON.stringify, String)

  expect(await outcome('call_tool', { name: 'open' })).toContain('"ok"')
  expect(await outcome('call_tool', { name: 'read_resource', arguments: { uri: 'a://open' } })).toContain('"ok"')
  expect(await outcome('call_tool', { name: 'secret' })).toContain('Unknown tool')
  expect(await outcome('read_resource', { uri: 'a://secret' })).toContain('Unknown resource')
})

test.for([false, true])(
  "what a later transform hides, an earlier one's tools do not name (middleware: %s)",
  async (hasMiddleware) => {
    const withSource = { input: { type: 'object', properties: { id: { type: 'string' } } }, complete: { id: ['a'] } }
    const registry = new Registry('test', '1')
    for (const name of ['secret_file', 'open_file']) {
      registry
        .tool(name, withSource, () => '')
        .prompt(name, {}, () => '')
        .resource(`a://${name}`, {}, () => '')
    }
    if (hasMiddleware) registry.use((_request, _ex, next) => next())
    registry
      .transform(resourcesAsTools())
      .transform(promptsAsTools())
      .transform(suggestTool())
      .transform(toolSearch({ pinned: ['suggest_values'] }))
      .transform(hiding)
    await using client = new Client(registry)

    for (const answer of [
      await client.callTool('search_tools', { query: 'secret file', limit: 50 }),
      await client.callTool('list_resources'),
      await client.callTool('list_prompts'),
      await client.listTools(),
    ]) {
      expect(JSON.stringify(answer)).toContain('open_file')
      expect(JSON.stringify(answer)).not.toContain('secret')
    }
  },
)

test('a search gives the names that a later transform has given, which are those that can be called', async () => {
  const renamed = (tool) => (tool?.entry.name === 'old' ? { ...tool, entry: { ...tool.entry, name: 'fresh' } } : tool)
  const registry = new Registry('test', '1')
    .tool('old', { description: 'Bakes bread.' }, () => 'Baked.')
    .transform(toolSearch())
    .transform((provider) => ({
      list: async (kind, ex) => (await provider.list(kind, ex)).map(renamed),
      find: async (kind, key, ex) => renamed(await provider.find(kind, key === 'fresh' ? 'old' : key, ex)),
    }))
  await using client = new Client(registry)
  const [{ name }] = (await client.callTool('search_tools', { query: 'bread' })).structuredContent.tools
  expect(name).toBe('fresh')
  expect((await client.callTool('call_tool', { name })).content[0].text).toBe('Baked.')
})

test('transforms that list through `direct` do not list each other without end', async () => {
  const passing = (_provider, direct) => ({ list: direct.list, find: direct.find })
  const registry = new Registry('test', '1').tool('open', {}, () => 'ok').use((_request, _ex, next) => next())
  await using client = new Client(registry.transform(passing).transform(passing).transform(hiding))
  expect((await client.listTools()).tools).toMatchObject([{ name: 'open' }])
})
