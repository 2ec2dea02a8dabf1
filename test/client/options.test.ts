import { Client, ClientError, Registry } from 'pipit-mcp'
import { stdio } from 'pipit-mcp/node'
import { taskClient } from 'pipit-mcp/tasks'
import { connect, everyRevision } from 'pipit-mcp/testing'
import { expect, test } from 'vitest'
import { clientOf } from './mock-server.ts'

const registry = new Registry('shop', '1').tool(
  'buy',
  {},
  async (_, ex) => (await ex.ask('sure', { message: 'Buy?' })).action,
)
const ref = { type: 'ref/prompt', name: 'a' }

test.for([
  ['Client', (_, options) => new Client(registry, options)],
  ['ClientError', (_, options) => new ClientError('http', 'Failed', options)],
  ['stdio', (_, options) => stdio({ command: 'node', ...options })],
  ['connect', (_, options) => connect(registry, options)],
  ['answers', (_, answers) => connect(registry, { answers })],
  ['everyRevision', (_, options) => everyRevision(registry, () => {}, options)],
  ['initialize', (client, options) => client.initialize(options)],
  ['listTools', (client, options) => client.listTools(options)],
  ['listPrompts', (client, options) => client.listPrompts(options)],
  ['listResources', (client, options) => client.listResources(options)],
  ['listResourceTemplates', (client, options) => client.listResourceTemplates(options)],
  ['callTool', (client, options) => client.callTool('buy', {}, options)],
  ['getPrompt', (client, options) => client.getPrompt('a', {}, options)],
  ['readResource', (client, options) => client.readResource('x://a', options)],
  ['complete', (client, options) => client.complete(ref, { name: 'a', value: '' }, options)],
  ['completer', (client, options) => client.completer(ref, 'a', options)],
  ['listen', (client, options) => client.listen({}, options)],
  ['request', (client, options) => client.request('ping', {}, options)],
  ['needs', (client, needs) => client.request('ping', {}, { needs })],
  ['forward', (client, options) => client.forward('ping', {}, options)],
])('%s refuses an option that it does not know', async ([, use]) => {
  await expect(async () => use(clientOf(registry), { timeout: 1 })).rejects.toThrow('there is no option "timeout"')
})

test("an extension's call option is known only to a client that has the extension", async () => {
  await expect(clientOf(registry).listTools({ task: 'handle' })).rejects.toThrow('no option "task"')
  expect((await clientOf(registry, { extensions: [taskClient()] }).listTools({ task: 'handle' })).tools).toHaveLength(1)
})

test('an option that is undefined acts as absent', async () => {
  const absent = (...names) => Object.fromEntries(names.map((name) => [name, undefined]))
  const answers = { ask: [{ action: 'accept' }], sample: undefined }
  const client = await connect(registry, {
    answers,
    ...absent('onAsk', 'info', 'timeoutMs', 'extensions', 'capabilities'),
  })
  const { content } = await client.callTool('buy', {}, absent('onAsk', 'signal', 'meta', 'timeoutMs', 'cache'))
  expect(content[0].text).toBe('accept')
  await client.close()
})
