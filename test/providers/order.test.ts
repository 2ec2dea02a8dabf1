import { Client, Registry } from 'pipit-mcp'
import { resourcesAsTools, suggestTool, toolSearch } from 'pipit-mcp/transforms'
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
