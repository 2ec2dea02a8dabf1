import {
  type ContentBlock,
  type Declared,
  defineTool,
  type Exchange,
  NotFound,
  type Provider,
  type ReadResourceResult,
  type ResourceContents,
  result,
  type Transform,
  writeJson,
} from '../../index.ts'
import { checkTransformOptions, fixedTools, type TransformOptions, withAdditions } from './additions.ts'
import { asToolError, PAGE_INPUT, pageOf } from './for-models.ts'

const WHERE = 'resourcesAsTools()'

const LIST = {
  description: 'Lists the resources that can be read, and the URI templates of further ones.',
  input: PAGE_INPUT,
  annotations: { readOnlyHint: true },
}

const READ = {
  description: 'Reads a resource.',
  input: {
    type: 'object',
    properties: {
      uri: { type: 'string', description: 'A listed URI, or a URI template with its {variables} filled in.' },
    },
    required: ['uri'],
  },
  annotations: { readOnlyHint: true },
} as const

type Added =
  | Declared<'tool', 'list_resources', typeof LIST.input, undefined>
  | Declared<'tool', 'read_resource', typeof READ.input, undefined>

/**
 * Adds the tools `list_resources` and `read_resource`, for hosts that know only tools.
 *
 * @example
 * registry.transform(resourcesAsTools({ when: (ex) => ex.query.get('resources') === 'tool' }))
 */
export function resourcesAsTools(options: TransformOptions = {}): Transform<Added> {
  checkTransformOptions(WHERE, options)
  return (provider, direct) => {
    const list = defineTool('list_resources', LIST, async ({ cursor }, ex) => {
      const page = await pageOf(direct, { template: 'resourceTemplates', resource: 'resources' }, cursor, ex)
      return result({ structuredContent: page })
    })
    const read = defineTool('read_resource', READ, async ({ uri }, ex) => {
      const { contents } = await readResource(direct, uri as string, ex)
      return result({ content: contents.map(toBlock) })
    })
    return withAdditions(WHERE, options, provider, fixedTools(list, read))
  }
}

async function readResource(direct: Provider, uri: string, ex: Exchange): Promise<ReadResourceResult> {
  try {
    const resource = await direct.find('resource', uri, ex)
    if (!resource) throw new NotFound()
    return (await resource.run({}, ex)) as ReadResourceResult
  } catch (error) {
    // As in a direct read, a resource that is missing reads the same as one that is unknown or hidden.
    const isUnexplained = error instanceof NotFound && error.message === new NotFound().message
    throw isUnexplained ? new NotFound(`Unknown resource ${writeJson(uri)}.`) : asToolError(error)
  }
}

/** A host with no resources may not show an embedded one either, so that is only for what has no block of its own. */
function toBlock(resource: ResourceContents): ContentBlock {
  const { text, blob, mimeType = '' } = resource
  if (text !== undefined) return { type: 'text', text }
  const [type] = mimeType.split('/')
  return type === 'image' || type === 'audio' ? { type, data: blob, mimeType } : { type: 'resource', resource }
}
