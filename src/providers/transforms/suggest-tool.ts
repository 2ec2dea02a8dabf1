import {
  completedArguments,
  type Declared,
  defineTool,
  type Exchange,
  type Fields,
  type Item,
  type Provider,
  perList,
  result,
  suggestionsOf,
  type Tool,
  ToolError,
  type Transform,
  writeJson,
} from '../../index.ts'
import {
  checkTransformOptions,
  findUnlessFailing,
  fixedTools,
  type TransformOptions,
  withAdditions,
} from './additions.ts'
import { asStrings, asToolError, isForModels } from './for-models.ts'

const WHERE = 'suggestTool()'
/** The tool's description is in every one of a model's requests, so it names only as many tools as fit in this. */
const LISTED_CHARACTERS = 2000
const MAX_FILLED = 1000
/** Each nested field repeats the names around it, so one long name would be copied as often as it has fields. */
const LONGEST_FILLED_NAME = 1024

const SUGGEST = {
  description:
    "Finds valid values, such as ids, names and paths, for another tool's argument. Use it in place of guessing one, " +
    'then pass the "value" of the suggestion that fits.',
  input: {
    type: 'object',
    properties: {
      tool: { type: 'string', description: "The tool's name." },
      argument: { type: 'string', description: 'The name of its argument, with dots for a nested one: "lines.sku".' },
      text: { type: 'string', maxLength: 1024, description: 'What is known of the value: its start, or its name.' },
      filled: {
        type: 'object',
        additionalProperties: true,
        description: "The tool's other arguments, as far as they are chosen. The values on offer may depend on them.",
      },
      limit: { type: 'integer', minimum: 1, maximum: 100, description: 'How many values to give. Default: 20.' },
    },
    required: ['tool', 'argument'],
    additionalProperties: false,
  },
  annotations: { readOnlyHint: true },
} as const

/**
 * Adds the tool `suggest_values`, by which a model completes the arguments of other tools as a person would.
 *
 * @example
 * registry.transform(suggestTool())
 */
export function suggestTool(
  options: TransformOptions = {},
): Transform<Declared<'tool', 'suggest_values', typeof SUGGEST.input, undefined>> {
  checkTransformOptions(WHERE, options)
  return (provider, direct) => {
    const suggest = defineTool('suggest_values', SUGGEST, async (args, ex) => {
      try {
        return result({ structuredContent: await suggestValues(direct, args, ex) })
      } catch (error) {
        throw asToolError(error)
      }
    })
    let listed: Item = suggest

    /** `suggest_values` as it is listed for a caller who has these tools. */
    async function describedFor(tools: readonly Item[], ex: Exchange): Promise<Item> {
      const description = SUGGEST.description + (await helpOnOffer(direct, tools, ex))
      if (listed.entry.description !== description) listed = { ...suggest, entry: { ...suggest.entry, description } }
      return listed
    }

    return withAdditions(WHERE, options, provider, {
      ...fixedTools(suggest),
      list: async (_kind, ex, tools) => [await describedFor(tools, ex)],
    })
  }
}

async function suggestValues(direct: Provider, args: Fields, ex: Exchange): Promise<Fields> {
  const { tool: name, argument, text = '', filled = {}, limit = 20 } = args
  const tool = await direct.find('tool', name as string, ex)
  if (!tool || !isForModels(tool)) throw new ToolError(`Unknown tool ${writeJson(name)}.`)

  const typed = { name: argument as string, value: text as string }
  const found = await tool.complete?.({ argument: typed, context: { arguments: withDots(filled as Fields) } }, ex)
  const all = found ? suggestionsOf(found) : []
  const completed = completedArguments(tool.entry)
  if (all.length === 0 && !completed.includes(typed.name)) {
    const advice = completed.length > 0 ? `It has them for: ${completed.join(', ')}.` : 'Go by its input schema.'
    throw new ToolError(`The tool ${writeJson(name)} has no suggestions for ${writeJson(argument)}. ${advice}`)
  }
  const values = all.slice(0, limit as number)
  return { values, total: found?.completion.total, hasMore: found?.completion.hasMore || all.length > values.length }
}

/** A model gives nested arguments as the tool takes them, and completion names them with dots. */
function withDots(filled: Fields): Record<string, string> {
  const fields: [string, unknown][] = []
  function add(object: Fields, prefix: string): void {
    for (const [key, value] of Object.entries(object)) {
      const name = prefix + key
      if (name.length > LONGEST_FILLED_NAME) {
        throw new ToolError(`A name in "filled" has at most ${LONGEST_FILLED_NAME} characters, with those around it.`)
      }
      const isNested = typeof value === 'object' && value !== null && !Array.isArray(value)
      if (isNested) add(value as Fields, `${name}.`)
      else if (fields.push([name, value]) > MAX_FILLED)
        throw new ToolError(`"filled" takes at most ${MAX_FILLED} fields.`)
    }
  }
  add(filled, '')
  return asStrings(Object.fromEntries(fields))
}

const withSources = perList((tools: readonly Item[]) =>
  tools.filter((tool) => completedArguments(tool.entry as Tool).length > 0 && isForModels(tool)),
)

/** The end of the tool's description, which names the tools and arguments that have suggestions. */
async function helpOnOffer(direct: Provider, tools: readonly Item[], ex: Exchange): Promise<string> {
  let text = ''
  for (const { entry } of withSources(tools)) {
    // A later transform may hide the tool.
    if (!(await findUnlessFailing(direct, 'tool', entry.name, ex))) continue
    if (text.length > LISTED_CHARACTERS) return ` It helps with:${text}\nand with more tools that are not named here.`
    text += `\n${entry.name}: ${completedArguments(entry as Tool).join(', ')}`
  }
  return text && ` It helps with:${text}`
}
