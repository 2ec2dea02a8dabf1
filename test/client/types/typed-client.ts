// Only compiled, never run. Each expected error is a check: tsc fails where there is none.
import { type CallOptions, type CallToolResult, Client, Extension, Registry } from 'pipit-mcp'
import { connect, everyRevision } from 'pipit-mcp/testing'
import { z } from 'zod'

const search = new Extension<undefined>('com.example/search').method(
  'search/query',
  { params: z.object({ text: z.string() }), result: z.object({ hits: z.number() }) },
  () => ({ hits: 1 }),
)
const registry = new Registry('typed', '1')
  .tool(
    'add',
    { input: z.object({ a: z.number(), b: z.number().default(1) }), output: z.object({ sum: z.number() }) },
    ({ a, b }) => ({ sum: a + b }),
  )
  .tool('now', {}, () => 'noon')
  .tool('find', { input: z.object({ limit: z.number().optional() }) }, () => [])
  .tool('plain', { input: { type: 'object' } }, () => '')
  .prompt('review', { input: z.object({ language: z.enum(['go', 'rust']), lines: z.number() }) }, () => '')
  .extension(search)

const client = new Client<typeof registry>('http://127.0.0.1:3000/mcp')
const added = await client.callTool('add', { a: 1 }, { timeoutMs: 5 })
added.structuredContent?.sum satisfies number | undefined
added.content[0]?.text satisfies string | undefined
await client.callTool('now')
await client.callTool('now', {}, { timeoutMs: 5 })
await client.callTool('find')
await client.callTool('plain', { anything: 1 })
await client.getPrompt('review', { language: 'go', lines: 5 })
;(await client.request('search/query', { text: 'x' })).hits satisfies number
;(await client.request('any/other', { x: 1 })).whatever satisfies unknown

// @ts-expect-error: no such tool
await client.callTool('sub', { a: 1 })
// @ts-expect-error: a prompt is no tool
await client.callTool('review', { language: 'go', lines: 5 })
// @ts-expect-error: the arguments are required
await client.callTool('add')
// @ts-expect-error: a wrong type
await client.callTool('add', { a: '1' })
// @ts-expect-error: an unknown argument
await client.callTool('add', { a: 1, c: 2 })
// @ts-expect-error: it takes no arguments
await client.callTool('now', { a: 1 })
// @ts-expect-error: no such field
added.structuredContent?.total
// @ts-expect-error: outside the enum
await client.getPrompt('review', { language: 'cobol', lines: 5 })
// @ts-expect-error: a declared method's parameters
await client.request('search/query', { text: 5 })

// @ts-expect-error: the type is inferred from a registry target
await new Client(registry).callTool('sub')
// @ts-expect-error: and by connect
await (await connect(registry)).callTool('sub')
// @ts-expect-error: and by everyRevision
await everyRevision(registry, (each) => each.callTool('sub'))

const name: string = 'any'
await new Client('http://127.0.0.1:3000/mcp').callTool(name, { a: 1 })
await new Client(new URL('http://127.0.0.1:3000/mcp')).getPrompt(name, { a: 1 })
await new Client(new Registry('bare', '1')).callTool(name, { a: 1 })
await new Client(new Registry('tools', '1').tool('now', {}, () => '')).getPrompt(name)
await new Client(new Registry('looped', '1').tool(name, {}, () => '')).callTool('other')

interface Arguments {
  a: number
}
await new Client('http://127.0.0.1:3000/mcp').callTool(name, { a: 1 } as Arguments)

/** A typed client goes wherever any client does. */
export const untyped: Client = client

export const annotated: Client<typeof registry> = new Client('http://127.0.0.1:3000/mcp')

class Calculator extends Client<typeof registry> {}
export const subclassed: Client = new Calculator('http://127.0.0.1:3000/mcp')

export class Logged extends Client {
  override callTool(tool: string, args?: object, options?: CallOptions): Promise<CallToolResult> {
    return super.callTool(tool, args, options)
  }
}

const narrowed: Pick<typeof client, 'callTool'> = client
await narrowed.callTool('add', { a: 1 })
// @ts-expect-error: a bound method is still checked
await client.callTool.bind(client)('sub')

await untyped.getPrompt(name, { a: 1 } as Arguments)

const partlyKnown = new Client(registry.tool(name, { input: z.object({ query: z.string() }) }, () => ''))
await partlyKnown.callTool('add', { a: 1 })
await partlyKnown.callTool('other', { query: 'x' })
// @ts-expect-error: a name that is any string leaves the known ones checked
await partlyKnown.callTool('add', { query: 'x' })

await untyped.complete({ type: 'ref/tool', name: 'add' }, { name: 'a', value: '' })
const forwarded = await untyped.forward('tools/call', { name: 'add' }, { capabilities: { roots: {} } })
await untyped.forward('tools/call', { name: 'add', requestState: forwarded.requestState })
// @ts-expect-error: nothing is cached when forwarding
await untyped.forward('tools/list', {}, { cache: false })
