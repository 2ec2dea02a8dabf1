import type { CompletionRef } from '../../index.ts'
import { ErrorCode, quote } from '../../protocol/errors.ts'
import { readArguments } from '../arguments.ts'
import type { ClientCommand } from '../command.ts'
import { Exit, Failure, noSuch, usage } from '../failure.ts'
import { choose, listPrompts, listTemplates, promptItem, templateItem, valuesFor } from '../items.ts'
import { print, printJson } from '../terminal/output.ts'
import { andMore, oneLine } from '../terminal/printable.ts'
import { note } from '../terminal/status.ts'

export const command: ClientCommand = async ([ref, name, ...rest], { json }) => {
  if (ref === undefined || name === undefined) {
    throw usage(
      'Give a prompt or template, and one of its arguments: pipit complete REF ARGUMENT [TEXT], with the server before REF or after "--".',
    )
  }

  return async (context) => {
    const [prompts, templates] = await Promise.all([listPrompts(context), listTemplates(context)])
    const item = await choose(
      'prompt or template',
      [...prompts.map(promptItem), ...templates.map(templateItem)],
      ref,
      context,
    )
    const names = item.fields.map((field) => field.name)
    if (!names.includes(name)) throw new Failure(Exit.notFound, noSuch(quote(item.key), 'argument', name, names))

    const hasText = !names.some((other) => other !== name && rest[0]?.startsWith(`${other}=`))
    const [value = '', ...others] = hasText ? rest : ['', ...rest]
    const filled = Object.fromEntries(valuesFor(item, await readArguments(others))) as Record<string, string>
    const result = await context.client
      .complete(item.ref as CompletionRef, { name, value }, { arguments: filled, signal: context.signal })
      .catch((error) => {
        throw error.code === ErrorCode.MethodNotFound
          ? new Failure(Exit.failed, 'The server offers no completion.')
          : error
      })
    if (json) return printJson(result)

    const { completion } = result
    await print(completion.values.map((value) => `${oneLine(value)}\n`).join(''))
    const more = andMore(completion, completion.values.length)
    if (more && process.stdout.isTTY) note(`${more}\n`)
  }
}
