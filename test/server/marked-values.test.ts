import { image, Registry, result, text, user } from 'pipit-mcp'
import { everyRevision } from 'pipit-mcp/testing'
import { expect, test, vi } from 'vitest'

const chart = image('AAAA', 'image/png')

test("middleware can answer with result(), which outer middleware sees in the protocol's shape", async () => {
  const content = [{ type: 'text', text: 'cached' }]
  const registry = new Registry('desk', '1')
    .tool('look', {}, () => 'fresh')
    .use(async (_request, _ex, next) => ({ ...(await next()) }))
    .use((request, _ex, next) => (request.method === 'tools/call' ? result({ content }) : next()))
  await everyRevision(registry, async (client) => expect((await client.callTool('look')).content).toEqual(content))
})

test.each([
  ['a whole result', () => result({ content: [text('Look')] })],
  ['a message', () => user(['Look', chart]).value.content],
  ['an object', () => ({ chart })],
])("a helper's value inside %s is an error that says so, and never goes out as JSON", async (_where, handler) => {
  const onError = vi.fn()
  await everyRevision(new Registry('desk', '1', { onError }).tool('look', {}, handler), async (client) => {
    expect((await client.callTool('look')).isError).toBe(true)
    expect(onError.mock.calls.pop()[0].message).toContain('Return it alone, or in an array')
  })
})
