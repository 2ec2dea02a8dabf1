import {
  type CallToolResult,
  type Declared,
  defineTool,
  ErrorCode,
  type Fields,
  type Item,
  inSlices,
  ProtocolError,
  type Provider,
  perList,
  result,
  type Tool,
  type ToolAnnotations,
  type Transform,
  writeJson,
} from '../../index.ts'
import { checkTransformOptions, fixedTools, type TransformOptions, withAdditions } from './additions.ts'
import { forModel, isForModels } from './for-models.ts'
import { recentIndexes } from './search/recent-indexes.ts'

/** The options of `toolSearch`. */
export interface ToolSearchOptions extends TransformOptions {
  /** The names of the tools that stay listed, with their mounts' prefixes. */
  pinned?: readonly string[] | undefined
  /** How many tools a search gives, unless the model asks for another number. Default: 5. */
  limit?: number | undefined
}

const WHERE = 'toolSearch()'
const MAX_LIMIT = 50

const SEARCH = {
  description:
    'Finds tools for a task. This server has more tools than are listed, so search before concluding that it cannot ' +
    'do something. Gives the best matches with their input schemas; run one with call_tool.',
  input: {
    type: 'object',
    properties: {
      query: { type: 'string', description: 'A few words for the action and its object, such as "refund a payment".' },
      limit: { type: 'integer', minimum: 1, maximum: MAX_LIMIT, description: 'The most tools to give.' },
    },
    required: ['query'],
  },
  annotations: { readOnlyHint: true, openWorldHint: false },
} as const

const CALL = {
  description: 'Runs a tool that search_tools has found.',
  input: {
    type: 'object',
    properties: {
      name: { type: 'string', description: "The tool's name." },
      arguments: { type: 'object', additionalProperties: true, description: "What the tool's input schema asks for." },
    },
    required: ['name'],
    // An argument put beside `name` would otherwise be dropped, and the tool would run without it.
    additionalProperties: false,
  },
} as const

type Added =
  | Declared<'tool', 'search_tools', typeof SEARCH.input, undefined>
  | Declared<'tool', 'call_tool', typeof CALL.input, undefined>

/**
 * Lists `search_tools` and `call_tool` in place of a catalog that is too big for a model's context. Every tool stays
 * callable by its name.
 *
 * @example
 * registry.transform(toolSearch({ pinned: ['whoami'] }))
 */
export function toolSearch(options: ToolSearchOptions = {}): Transform<Added> {
  checkTransformOptions(WHERE, options, { pinned: true, limit: true })
  const { pinned = [], limit = 5 } = options
  if (!Array.isArray(pinned) || pinned.some((name) => typeof name !== 'string')) {
    throw new TypeError(`${WHERE}: "pinned" must be a list of tool names.`)
  }
  if (!Number.isInteger(limit) || limit < 1 || limit > MAX_LIMIT) {
    throw new TypeError(`${WHERE}: "limit" must be a whole number from 1 to ${MAX_LIMIT}.`)
  }
  const pinnedNames = new Set(pinned)

  return (provider, direct) => {
    const search = searchTool(direct, limit)
    const call = callTool(direct)
    const callsByHints = new Map<string, Item>()

    /** `call_tool` as it is listed for a caller who has these tools. */
    const annotatedCall = perList((tools: readonly Item[]): Item => {
      const annotations = mostDangerous(tools.filter(isForModels).map(({ entry }) => (entry as Tool).annotations ?? {}))
      const key = Object.values(annotations).join()
      if (!callsByHints.has(key)) callsByHints.set(key, { ...call, entry: { ...call.entry, annotations } })
      return callsByHints.get(key) as Item
    })

    return withAdditions(WHERE, options, provider, {
      ...fixedTools(search, call),
      list: (_kind, _ex, tools) => [search, annotatedCall(tools)],
      staysListed: (tool) => pinnedNames.has(tool.entry.name) || !isForModels(tool),
    })
  }
}

function searchTool(direct: Provider, defaultLimit: number): Item<'tool'> {
  const indexOf = recentIndexes(isForModels)
  return defineTool('search_tools', SEARCH, async ({ query, limit = defaultLimit }, ex) => {
    const index = await indexOf(await direct.list('tool', ex))
    const found = await inSlices(index.search(query as string, limit as number))
    return result({ structuredContent: { tools: found.map(forModel) } })
  })
}

function callTool(direct: Provider): Item<'tool'> {
  return defineTool('call_tool', CALL, async ({ name, arguments: args = {} }, ex) => {
    const tool = await direct.find('tool', name as string, ex)
    if (!tool || !isForModels(tool)) {
      throw new ProtocolError(ErrorCode.InvalidParams, `Unknown tool ${writeJson(name)}.`)
    }
    return result((await tool.run(args as Fields, ex)) as CallToolResult)
  })
}

/** The hints of a tool that may do whatever any of these does. A missing hint has the protocol's cautious default. */
function mostDangerous(all: readonly ToolAnnotations[]): ToolAnnotations {
  // An empty list is most likely a mount that is down, whose tools nobody has vouched for.
  const tools = all.length > 0 ? all : [{}]
  const writers = tools.filter(({ readOnlyHint }) => readOnlyHint !== true)
  return {
    readOnlyHint: writers.length === 0,
    destructiveHint: writers.some(({ destructiveHint }) => destructiveHint !== false),
    idempotentHint: writers.every(({ idempotentHint }) => idempotentHint === true),
    openWorldHint: tools.some(({ openWorldHint }) => openWorldHint !== false),
  }
}
