import type { ClientCommand } from '../command.ts'
import { usage } from '../failure.ts'
import {
  type Item,
  listPrompts,
  listResources,
  listTemplates,
  listTools,
  promptItem,
  resourceItem,
  toolItem,
} from '../items.ts'
import { print, printJson } from '../terminal/output.ts'
import { oneLine } from '../terminal/printable.ts'

const KINDS = ['tools', 'prompts', 'resources', 'templates']
/** A longer signature pushes only its own description to the right. */
const WIDEST_COLUMN = 44

export const command: ClientCommand = async (operands, { json }) => {
  const kinds = operands.map((word) => word.toLowerCase().replace(/s?$/, 's'))
  if (!kinds.every((kind) => KINDS.includes(kind))) throw usage(`KIND is one of ${KINDS.join(', ')}.`)
  const wants = (kind: string): true | undefined => kinds.length === 0 || kinds.includes(kind) || undefined

  return async (context) => {
    const [tools, prompts, resources, resourceTemplates] = await Promise.all([
      wants('tools') && listTools(context),
      wants('prompts') && listPrompts(context),
      wants('resources') && listResources(context),
      wants('templates') && listTemplates(context),
    ])
    if (json) return printJson({ tools, prompts, resources, resourceTemplates })
    const sections = [
      section('Tools', tools?.map(toolItem)),
      section('Prompts', prompts?.map(promptItem)),
      section('Resources', resources?.map(resourceItem)),
      section(
        'Templates',
        resourceTemplates?.map((template) => resourceItem({ ...template, uri: template.uriTemplate })),
      ),
    ]
    await print(sections.filter(Boolean).join('\n'))
  }
}

function section(title: string, items: Item[] = []): string {
  const rows = items.map(({ key, fields, description }) => ({
    signature: oneLine([key, ...fields.map(({ name, required }) => (required ? name : `[${name}]`))].join(' ')),
    summary: oneLine(
      String(description ?? '')
        .trim()
        .split(/\r?\n/, 1)[0],
    ),
  }))
  const width = rows.reduce(
    (most, { signature: { length } }) => (length > WIDEST_COLUMN ? most : Math.max(most, length)),
    0,
  )
  const lines = rows.map(({ signature, summary }) => `${`  ${signature.padEnd(width)}  ${summary}`.trimEnd()}\n`)
  return lines.length > 0 ? `${title}\n${lines.join('')}` : ''
}
