// The tasks and the skills that the official suite expects.
import { setTimeout as sleep } from 'node:timers/promises'
import { ErrorCode, ProtocolError, ToolError } from 'pipit-mcp'
import { skills } from 'pipit-mcp/skills'
import { becomeTask, tasks } from 'pipit-mcp/tasks'
import { z } from 'zod'

const named = z.object({ name: z.string() })
const confirmed = z.object({ confirm: z.boolean() })

export async function addExtensions(registry) {
  registry
    .extension(await skills(new URL('skills', import.meta.url)))
    .extension(tasks())
    .tool('greet', { description: 'Greets at once.', input: named }, ({ name }) => `Hello, ${name}!`)
    .tool(
      'slow_compute',
      {
        description: 'Takes its time.',
        input: z.object({ seconds: z.number(), label: z.string().default('The work') }),
        task: true,
      },
      ({ seconds, label }, { signal }) => sleep(seconds * 1000, `${label} is done.`, { signal }),
    )
    .tool('failing_job', { description: 'Fails as a tool.', task: 'required' }, async () => {
      await sleep(100)
      throw new ToolError('This job fails on purpose.')
    })
    .tool('protocol_error_job', { description: 'Fails as a request.', task: true }, () => {
      throw new ProtocolError(ErrorCode.InternalError, 'This job breaks on purpose.')
    })
    .tool(
      'confirm_delete',
      { description: 'Asks while it runs.', input: z.object({ filename: z.string() }), task: true },
      async ({ filename }, ex) => {
        const { content } = await ex.ask('confirm', { message: `Delete ${filename}?`, schema: confirmed })
        return `${content?.confirm ? 'Deleted' : 'Kept'} ${filename}.`
      },
    )
    .tool('multi_input', { description: 'Asks two things at once.', task: true }, (_, ex) =>
      Promise.all([
        ex.ask('name', { message: 'Who are you?', schema: named }),
        ex.ask('confirm', { message: 'Go on?', schema: confirmed }),
      ]),
    )
    .tool(
      'test_tool_with_task',
      { description: 'Asks, then becomes a task.', task: { required: true, deferred: true } },
      async (_, ex) => {
        const answer = await ex.ask('user_name', { message: 'Who are you?', schema: named })
        if (answer.action !== 'accept') return 'Nobody to greet.'
        await becomeTask(ex)
        return `Hello, ${answer.content.name}!`
      },
    )
}
