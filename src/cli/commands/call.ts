import { readArguments } from '../arguments.ts'
import type { ClientCommand } from '../command.ts'
import { Exit, Failure } from '../failure.ts'
import { choose, fill, listTools, requireName, toolItem } from '../items.ts'
import { describe, printContent, printJson } from '../terminal/output.ts'
import { manyLines } from '../terminal/printable.ts'
import { note, watching } from '../terminal/status.ts'

export const namesItem = true

export const command: ClientCommand = async ([name, ...words], options) => {
  requireName('tool', name)
  const given = await readArguments(words)

  return async (context) => {
    const tool = await choose('tool', (await listTools(context)).map(toolItem), name, context)
    const args = await fill(tool, given, { ask: options.ask || !name }, context)
    const result = await context.client.callTool(tool.key, args, watching(context.signal))
    const { content, structuredContent, isError } = result

    if (options.json) await printJson(result)
    else if (isError) note(`pipit: ${manyLines(content.map(describe).join('\n')).trim() || 'The tool failed.'}\n`)
    else if (content.length === 0 && structuredContent !== undefined) await printJson(structuredContent)
    else await printContent(content, options)
    if (isError) throw new Failure(Exit.failed)
  }
}
