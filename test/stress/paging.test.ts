import { Client, Registry } from 'pipit-mcp'
import { expect, test } from 'vitest'

test('listing in pages looks at each item about once, not once for every page', async () => {
  let looks = 0
  const registry = new Registry('test', '1', { pageSize: 10 })
  for (let n = 0; n < 1000; n++) registry.tool(`tool-${n}`, { visible: () => ++looks && n % 2 === 0 }, () => n)
  await using client = new Client(registry)
  expect((await client.listTools()).tools).toHaveLength(500)
  expect(looks).toBeLessThan(2000)
  await expect(client.request('tools/list', { cursor: 'tool-1' })).rejects.toThrow(/cursor is unknown/)
})
