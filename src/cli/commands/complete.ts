import { type CompletionRef, suggestionsOf, type TitledValue } from '../../index.ts'
import { ErrorCode, quote } from '../../protocol/errors.ts'
import { completesTools } from '../../protocol/tool-completion.ts'
import { fieldAt } from '../../schema/fields.ts'
import { readArguments } from '../arguments.ts'
import type { ClientCommand, CommandContext } from '../command.ts'
import { Exit, Failure, noSuch, usage } from '../failure.ts'
import {
  choose,
  type Item,
  listPrompts,
  listTemplates,
  listTools,
  promptItem,
  templateItem,
  toolItem,
  valuesFor,
} from '../items.ts'
import { print, printJson } from '../terminal/output.ts'
import { andMore, oneLine } from '../terminal/printable.ts'
import { note } from '../terminal/status.ts'
import { suggestionLine } from '../terminal/suggestion.ts'

export const command: ClientCommand = async ([ref, name, ...rest], { json }) => {
  if (ref === undefined || name === undefined) {
    throw usage(
      'Give a tool, prompt or template, and one of its arguments: pipit complete REF ARGUMENT [TEXT], with the server before REF or after "--".',
    )
  }

  return async (context) => {
    const item = await itemNamed(ref, context)
    const names = item.fields.map((field) => field.name)
    const isArgument = (name: string): boolean => names.includes(name) || fieldAt(item.schema, name) !== undefined
    if (!isArgument(name)) throw new Failure(Exit.notFound, noSuch(quote(item.key), 'argument', name, names))

    const other = /^([^=]*?):?=/.exec(rest[0] ?? '')?.[1]
    const [value = '', ...others] = other !== undefined && other !== name && isArgument(other) ? ['', ...rest] : rest
    const given = await readArguments(others)
    // What is filled in so far goes as it was typed, and may name a nested field.
    const fields = [
      ...item.fields,
      ...[...given.texts.keys()].filter(isArgument).map((name) => ({ name, required: false })),
    ]
    const filled = Object.fromEntries(valuesFor({ ...item, fields }, given)) as Record<string, string>
    const result = await context.client
      .complete(item.ref as CompletionRef, { name, value }, { arguments: filled, signal: context.signal })
      .catch((error) => {
        throw explained(error, item, context)
      })
    if (json) return printJson(result)

    const lineOf = process.stdout.isTTY ? suggestionLine : tabSeparated
    await print(
      suggestionsOf(result)
        .map((suggestion) => `${lineOf(suggestion, value)}\n`)
        .join(''),
    )
    const more = andMore(result.completion, result.completion.values.length)
    if (more && process.stdout.isTTY) note(`${more}\n`)
  }
}

/** A prompt goes before a tool of the same name, which is then named `tool:NAME`. */
async function itemNamed(ref: string, context: CommandContext): Promise<Item> {
  const [prompts, templates] = await Promise.all([listPrompts(context), listTemplates(context)])
  const items = [...prompts.map(promptItem), ...templates.map(templateItem)]
  const isFound = items.some(({ key, alias }) => key === ref || alias === ref)
  const tools = isFound
    ? []
    : (await listTools(context)).map((tool) => Object.assign(toolItem(tool), { alias: `tool:${tool.name}` }))
  return choose('tool, prompt or template', [...items, ...tools], ref, context)
}

function explained(error: { code?: unknown }, { ref }: Item, { client }: CommandContext): unknown {
  if (error.code === ErrorCode.MethodNotFound) return new Failure(Exit.failed, 'The server offers no completion.')
  const isRefusedRef = ref?.type === 'ref/tool' && !completesTools(client.capabilities)
  const isRefusal = error.code === ErrorCode.InvalidParams || error.code === ErrorCode.InternalError
  return isRefusedRef && isRefusal
    ? new Failure(Exit.failed, "The server does not complete a tool's arguments.")
    : error
}

/** For a script, the value comes first, so that `cut -f1` gives it. */
function tabSeparated({ value, title = '', description }: TitledValue): string {
  return (description ? [value, title, description] : title ? [value, title] : [value]).map(oneLine).join('\t')
}
