import {
  type Declared,
  defineTool,
  type Fields,
  type GetPromptResult,
  NotFound,
  result,
  type Transform,
  writeJson,
} from '../../index.ts'
import { checkTransformOptions, fixedTools, type TransformOptions, withAdditions } from './additions.ts'
import { asStrings, asToolError, PAGE_INPUT, pageOf } from './for-models.ts'
import { blocksOf } from './prompt-blocks.ts'

const WHERE = 'promptsAsTools()'

const LIST = {
  description: 'Lists the prompts, which are ready-made instructions, with their arguments.',
  input: PAGE_INPUT,
  annotations: { readOnlyHint: true },
}

const GET = {
  description: "Gives a prompt's messages, filled in with the arguments.",
  input: {
    type: 'object',
    properties: {
      name: { type: 'string', description: 'The name of a listed prompt.' },
      arguments: { type: 'object', additionalProperties: true, description: "The prompt's arguments, by name." },
    },
    required: ['name'],
    additionalProperties: false,
  },
  annotations: { readOnlyHint: true },
} as const

type Added =
  | Declared<'tool', 'list_prompts', typeof LIST.input, undefined>
  | Declared<'tool', 'get_prompt', typeof GET.input, undefined>

/**
 * Adds the tools `list_prompts` and `get_prompt`, for hosts that know only tools.
 *
 * @example
 * registry.transform(promptsAsTools({ when: (ex) => ex.query.get('prompts') === 'tool' }))
 */
export function promptsAsTools(options: TransformOptions = {}): Transform<Added> {
  checkTransformOptions(WHERE, options)
  return (provider, direct) => {
    const list = defineTool('list_prompts', LIST, async ({ cursor }, ex) =>
      result({ structuredContent: await pageOf(direct, { prompt: 'prompts' }, cursor, ex) }),
    )
    const get = defineTool('get_prompt', GET, async ({ name, arguments: args = {} }, ex) => {
      try {
        const prompt = await direct.find('prompt', name as string, ex)
        if (!prompt) throw new NotFound(`Unknown prompt ${writeJson(name)}.`)
        return result({ content: blocksOf((await prompt.run(asStrings(args as Fields), ex)) as GetPromptResult) })
      } catch (error) {
        throw asToolError(error)
      }
    })
    return withAdditions(WHERE, options, provider, fixedTools(list, get))
  }
}
