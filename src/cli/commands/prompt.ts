import { readArguments } from '../arguments.ts'
import { choose, fill, listPrompts, promptItem, requireName } from '../items.ts'
import type { Task } from '../session.ts'
import { describe, printContent, printJson } from '../terminal/output.ts'
import { watching } from '../terminal/status.ts'

export const task: Task = async ([name, ...words], options) => {
  requireName('prompt', name)
  const given = await readArguments(words)

  return async (session) => {
    const prompt = await choose('prompt', (await listPrompts(session)).map(promptItem), name, session)
    const args = await fill(prompt, given, { ask: options.ask || !name }, session)
    const result = await session.client.getPrompt(prompt.key, args as Record<string, string>, watching(session.signal))
    if (options.json) return printJson(result)

    const isDialogue = result.messages.some(({ role }) => role !== 'user')
    const blocks = result.messages.map(({ role, content }) =>
      isDialogue ? { type: 'text' as const, text: `${role}: ${describe(content)}` } : content,
    )
    await printContent(blocks, options)
  }
}
