import { readArguments } from '../arguments.ts'
import { choose, fill, listPrompts, promptItem, requireName } from '../items.ts'
import type { Task } from '../session.ts'
import { printContent, printJson } from '../terminal/output.ts'
import { watching } from '../terminal/status.ts'

export const task: Task = async ([name, ...words], options) => {
  requireName('prompt', name)
  const given = await readArguments(words)

  return async (session) => {
    const prompt = await choose('prompt', (await listPrompts(session)).map(promptItem), name, session)
    const args = await fill(prompt, given, { ask: options.ask || !name }, session)
    const result = await session.client.getPrompt(prompt.key, args as Record<string, string>, watching(session.signal))
    if (options.json) return printJson(result)

    const roles = result.messages.map(({ role }) => role)
    const blocks = result.messages.map(({ content }) => content)
    await printContent(blocks, options, roles.some((role) => role !== 'user') ? roles : undefined)
  }
}
