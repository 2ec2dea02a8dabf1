import { ErrorCode, type ServerError } from '../../index.ts'
import { parseTemplate, type TemplateValue } from '../../uri-template/template.ts'
import { readArguments } from '../arguments.ts'
import type { ClientCommand, CommandContext } from '../command.ts'
import { Exit, Failure, usage } from '../failure.ts'
import { choose, fill, listResources, listTemplates, requireName, resourceItem, templateItem } from '../items.ts'
import { printContent, printJson } from '../terminal/output.ts'
import { watching } from '../terminal/status.ts'

export const command: ClientCommand = async ([name, ...words], options) => {
  requireName('resource', name)
  const given = await readArguments(words)
  // A server can read more than it lists.
  const isUri = name !== undefined && /^[a-z][\w+.-]*:[^{]*$/i.test(name)
  if (isUri && words.length > 0) throw usage('Only a template takes arguments. Put it in quotes, with its {braces}.')

  async function chooseUri(context: CommandContext): Promise<string> {
    const [resources, templates] = await Promise.all([listResources(context), listTemplates(context)])
    const item = await choose(
      'resource',
      [...templates.map(templateItem), ...resources.map(resourceItem)],
      name,
      context,
    )
    const values = await fill(item, given, { ask: options.ask || !name }, context)
    return item.ref ? parseTemplate(item.key).expand(values as Record<string, TemplateValue>) : item.key
  }

  return async (context) => {
    const uri = isUri ? name : await chooseUri(context)
    const result = await context.client.readResource(uri, watching(context.signal)).catch((error) => {
      if (!isUnknownResource(error)) throw error
      throw new Failure(Exit.notFound, `Cannot read ${uri}: ${error.message}`)
    })
    if (options.json) return printJson(result)
    await printContent(
      result.contents.map((resource) => ({ type: 'resource', resource })),
      options,
    )
  }
}

/**
 * The modern revision has no code of its own for this, and marks it with `data.uri`. Version 1 of the official
 * TypeScript SDK sends the same code with no data, so only its words tell.
 */
function isUnknownResource({ code, data, message }: ServerError): boolean {
  if (code !== ErrorCode.InvalidParams) return code === ErrorCode.ResourceNotFound
  return Object(data).uri !== undefined || /\bResource \S+ not found$/.test(message)
}
