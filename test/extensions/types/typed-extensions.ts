// Only compiled, never run, and against the built declarations. Each expected error is a check.
import { Client, Extension, Registry } from 'pipit-mcp'
import { telemetry, telemetryClient } from 'pipit-mcp/otel'
import { listSkills, readSkill, skills } from 'pipit-mcp/skills'
import { becomeTask, openTask, taskClient, tasks } from 'pipit-mcp/tasks'
import { z } from 'zod'

const search = new Extension<{ index: string[] }>('com.example/search')
  .method(
    'search/query',
    { params: z.object({ text: z.string() }), result: z.object({ hits: z.array(z.string()) }) },
    ({ text }, { context }) => ({ hits: context.index.filter((entry) => entry.includes(text)) }),
  )
  .notification('search/indexed', { params: z.object({ count: z.number() }) })

// @ts-expect-error: the result breaks its schema
new Extension('com.example/wrong').method('wrong/one', { result: z.object({ hits: z.number() }) }, () => ({ hits: '' }))
// @ts-expect-error: this registry has no such context
new Registry('bare', '1').extension(search)

const registry = new Registry('typed', '1', { context: () => ({ index: ['a'] }) })
  .extension(search)
  .extension(tasks())
  .extension(telemetry())
  .extension(await skills('skills'))
  .tool('sum', { input: z.object({ a: z.number() }), output: z.object({ sum: z.number() }), task: true }, ({ a }) => ({
    sum: a,
  }))
  .tool('later', { task: { required: true, deferred: true } }, (_, ex) => becomeTask(ex))

// @ts-expect-error: no such value
registry.tool('typo', { task: 'require' }, () => '')

const client = new Client<typeof registry>(registry, { extensions: [taskClient(), telemetryClient()] })

;(await client.request('search/query', { text: 'a' })).hits satisfies string[]
// @ts-expect-error: text is a string
await client.request('search/query', { text: 1 })
// @ts-expect-error: the params are required
await client.request('search/query')

for await (const { method, params } of client.listen({ 'search/indexed': true })) {
  if (method === 'search/indexed') params.count satisfies number
  // @ts-expect-error: only that notification has a count
  else params.count satisfies number
}

const started = await client.callTool('sum', { a: 1 }, { task: 'handle' })
started.structuredContent?.sum satisfies number | undefined
const task = await (started.task ?? openTask(client, 'id')).get()
if (task.status === 'failed') task.error.code satisfies number
// @ts-expect-error: only a completed task has a result
task.result
// @ts-expect-error: no such tool
await client.callTool('other')

for (const skill of await listSkills(client)) (await readSkill(client, skill)).bytes satisfies Uint8Array
