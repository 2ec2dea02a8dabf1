import { readArguments } from '../arguments.ts'
import type { ClientCommand } from '../command.ts'
import { choose, fill, listPrompts, promptItem, requireName } from '../items.ts'
import { printContent, printJson } from '../terminal/output.ts'
import { watching } from '../terminal/status.ts'

export const namesItem = true

export const command: ClientCommand = async ([name, ...words], options) => {
  requireName('prompt', name)
  const given = await readArguments(words)

  return async (context) => {
    const prompt = await choose('prompt', (await listPrompts(context)).map(promptItem), name, context)
    const args = await fill(prompt, given, { ask: options.ask || !name }, context)
    const result = await context.client.getPrompt(prompt.key, args as Record<string, string>, watching(context.signal))
    if (options.json) return printJson(result)

    const roles = result.messages.map(({ role }) => role)
    const blocks = result.messages.map(({ content }) => content)
    await printContent(blocks, options, roles.some((role) => role !== 'user') ? roles : undefined)
  }
}
