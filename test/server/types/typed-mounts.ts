// Compiled, never run. Each `@ts-expect-error` is a mistake that must not compile.
import { Client, defineTool, type Provider, Registry, type Transform } from 'pipit-mcp'
import { files } from 'pipit-mcp/node'
import { promptsAsResources, resourcesAsTools, toolSearch } from 'pipit-mcp/transforms'
import { expectTypeOf } from 'vitest'
import { z } from 'zod'

const billing = new Registry('billing', '1', { context: () => ({ currency: 'EUR' }) })
  .tool('refund', { input: z.object({ amount: z.number() }), output: z.object({ id: z.string() }) }, () => ({
    id: 'r',
  }))
  .prompt('dun', { input: z.object({ tone: z.enum(['kind', 'firm']) }) }, ({ tone }) => tone)

export async function prefixedNames() {
  const europe = new Registry('europe', '1').tool('own', {}, () => '').mount(billing, { prefix: 'billing' })
  const client = new Client(new Registry('company', '1').mount(europe, { prefix: 'eu' }).mount(billing))

  const refunded = await client.callTool('eu_billing_refund', { amount: 1 })
  expectTypeOf(refunded.structuredContent).toEqualTypeOf<{ id: string } | undefined>()
  await client.callTool('eu_own')
  await client.callTool('refund', { amount: 1 })
  await client.getPrompt('eu_billing_dun', { tone: 'kind' })
  // @ts-expect-error The name needs both prefixes.
  await client.callTool('billing_refund', { amount: 1 })
  // @ts-expect-error The amount is a number.
  await client.callTool('eu_billing_refund', { amount: '1' })
  // @ts-expect-error There is no such tone.
  await client.getPrompt('eu_billing_dun', { tone: 'rude' })
}

export async function genericHelper() {
  const withPing = <T extends Registry>(registry: T) =>
    registry.tool('ping', {}, () => 'pong').mount(billing, { prefix: 'b' })
  const client = new Client(
    withPing(new Registry('a', '1').tool('first', { input: z.object({ n: z.number() }) }, () => '')),
  )
  await client.callTool('first', { n: 1 })
  await client.callTool('ping')
  await client.callTool('b_refund', { amount: 1 })
  // @ts-expect-error The earlier tool keeps its input.
  await client.callTool('first', { n: 'one' })
  // @ts-expect-error There is no such tool.
  await client.callTool('second')
}

export async function providersAndTransforms() {
  const greet = defineTool('greet', { input: z.object({ name: z.string() }) }, ({ name }) => name.toUpperCase())
  const provider: Provider = { list: async () => [greet], find: () => greet }
  const unchanged: Transform = (provider) => provider
  const registry = new Registry('company', '1')
    .mount(billing, { prefix: 'billing', filter: ({ name }) => !name.startsWith('delete'), scopes: undefined })
    .mount(provider, { prefix: 'any' })
    .mount(files('.', { uri: 'docs://a/', maxBytes: undefined }), { prefix: 'docs' })
    .transform(unchanged)
    .transform(promptsAsResources({ when: (ex) => ex.query.has('plain') }))
    .transform(resourcesAsTools())
    .transform(toolSearch({ pinned: ['billing_refund'] }))
  const client = new Client(registry)
  await client.callTool('any_name', { of: 'a provider' })
  await client.callTool('read_resource', { uri: 'docs://a/b' })
  await client.callTool('search_tools', { query: 'refund' })
  // @ts-expect-error The amount is still a number.
  await client.callTool('billing_refund', { amount: '1' })
  // @ts-expect-error Nothing adds this tool.
  await client.callTool('get_prompt', { name: 'dun' })
  // @ts-expect-error The function that makes a transform is not one.
  registry.transform(toolSearch)
}
