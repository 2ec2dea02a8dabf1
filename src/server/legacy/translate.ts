// From the modern model to what an older revision defines.
import type { ElicitParams, FormParams, InputRequest, SampleParams, SamplingContent } from '../../protocol/input.ts'
import { freezeJson, freezeJsonList, isFrozenJson } from '../../protocol/json-text.ts'
import { isObject } from '../../protocol/messages.ts'
import { REVISIONS, type Revision } from '../../protocol/revisions.ts'
import type {
  Annotations,
  CallToolResult,
  ContentBlock,
  Described,
  Fields,
  GetPromptResult,
  Implementation,
  PromptArgument,
  ReadResourceResult,
} from '../../protocol/types.ts'

import { perObject } from '../catalog/lists.ts'
import { KINDS } from '../catalog/provider.ts'

// A field is dropped by setting it to undefined, which JSON leaves out.

/** Drops the display fields that came later, from an item, a prompt's argument or a piece of content. */
function plain<T extends object>(value: T, revision: Revision): T {
  const { title, icons, _meta, annotations } = value as Described & { annotations?: Annotations }
  if (revision.icons || (title ?? icons ?? _meta ?? annotations) === undefined) return value
  if (revision.titles) return { ...value, icons: undefined }
  return {
    ...value,
    title: undefined,
    icons: undefined,
    _meta: undefined,
    annotations: annotations && { ...annotations, lastModified: undefined },
  }
}

export function downgradeInfo(info: Implementation, revision: Revision): Implementation {
  if (revision.icons || (info.title ?? info.icons ?? info.description ?? info.websiteUrl) === undefined) return info
  return { ...plain(info, revision), description: undefined, websiteUrl: undefined }
}

/** A tool, prompt, resource or template as it is listed. */
function downgradeEntry(entry: Fields, revision: Revision): Fields {
  const older = { ...plain(entry, revision) }
  if (entry.arguments) older.arguments = (entry.arguments as PromptArgument[]).map((one) => plain(one, revision))
  if (entry.inputSchema) {
    if (!revision.toolAnnotations) older.annotations = undefined
    const isObjectSchema = (entry.outputSchema as Fields | undefined)?.type === 'object'
    if (revision.structuredOutput === 'none' || !isObjectSchema) older.outputSchema = undefined
  }
  return older
}

function downgradeBlock(block: ContentBlock, revision: Revision): ContentBlock {
  const older = plain(block, revision)
  const { annotations } = older
  if (block.type === 'resource_link' && !revision.resourceLinks) {
    return { type: 'text', text: block.name === block.uri ? block.uri : `${block.name}: ${block.uri}`, annotations }
  }
  if (block.type === 'audio' && !revision.audio) {
    const resource = { uri: 'urn:pipit:audio', mimeType: block.mimeType, blob: block.data }
    return { type: 'resource', resource, annotations }
  }
  return older.type === 'resource' ? { ...older, resource: plain(older.resource, revision) } : older
}

function downgradeToolResult(result: CallToolResult, revision: Revision): CallToolResult {
  const { content, structuredContent, isError, _meta } = result
  const structured = revision.structuredOutput !== 'none' && isObject(structuredContent)
  return {
    content: content.map((block) => downgradeBlock(block, revision)),
    structuredContent: structured ? structuredContent : undefined,
    isError,
    _meta,
  }
}

function downgradePromptResult({ description, messages, _meta }: GetPromptResult, revision: Revision): GetPromptResult {
  return {
    description,
    messages: messages.map(({ role, content }) => ({ role, content: downgradeBlock(content, revision) })),
    _meta,
  }
}

function downgradeReadResult({ contents, _meta }: ReadResourceResult, revision: Revision): ReadResourceResult {
  return { contents: contents.map((one) => plain(one, revision)), _meta }
}

/** A frozen entry, and a frozen list of them, is translated and serialized once for each revision. */
const FROZEN_LISTS = new Map(
  REVISIONS.map((revision) => {
    const olderEntry = perObject((entry: Fields) => downgradeEntry(entry, revision))
    return [revision, perObject((entries: Fields[]) => freezeJsonList(entries.map(olderEntry)))]
  }),
)

function listDowngrade(field: string): (result: Fields, revision: Revision) => object {
  return ({ [field]: list, nextCursor, _meta }, revision) => {
    const entries = list as Fields[]
    const older = isFrozenJson(entries)
      ? FROZEN_LISTS.get(revision)?.(entries)
      : entries.map((entry) => downgradeEntry(entry, revision))
    return { [field]: older, nextCursor, _meta }
  }
}

const DOWNGRADES = new Map<string, (result: never, revision: Revision) => object>([
  ['tools/call', downgradeToolResult],
  ['prompts/get', downgradePromptResult],
  ['resources/read', downgradeReadResult],
  ...Object.values(KINDS).map(({ list, field }) => [list, listDowngrade(field)] as const),
])

/** A method's result with only what this revision defines. */
export function downgradeResult(method: string, result: Fields, revision: Revision): object {
  return DOWNGRADES.get(method)?.(result as never, revision) ?? result
}

/** The question as this revision can put it, or nothing if it cannot. */
export function downgradeQuestion(request: InputRequest, revision: Revision): InputRequest | undefined {
  if (request.method === 'roots/list') return request
  const params =
    request.method === 'elicitation/create'
      ? downgradeElicitation(request.params, revision)
      : downgradeSampling(request.params, revision)
  return params && ({ method: request.method, params } as InputRequest)
}

function downgradeElicitation(params: ElicitParams, revision: Revision): ElicitParams | undefined {
  if (params.mode === 'url') return { ...params, elicitationId: crypto.randomUUID() }
  if (revision.elicitation === 'rich') return params
  const form = params.requestedSchema
  const requestedSchema = isFrozenJson(form) ? downgradeFrozenForm(form).older : downgradeForm(form)
  return requestedSchema && { message: params.message, requestedSchema }
}

type Form = FormParams['requestedSchema']

/** A declared form is frozen, so it is translated and serialized once. */
const downgradeFrozenForm = perObject((form: Form) => {
  const older = downgradeForm(form)
  return { older: older && freezeJson(older) }
})

function downgradeForm({ properties, required }: Form): Form | undefined {
  if (required?.some((name) => properties[name]?.type === 'array')) return undefined
  const fields = Object.entries(properties)
    .filter(([, field]) => field.type !== 'array')
    .map(([name, field]) => [name, downgradeField(field)])
  return { type: 'object', properties: Object.fromEntries(fields), required }
}

function downgradeField(field: Fields): Fields {
  if (field.type === 'boolean') return field
  const { oneOf, default: _default, ...rest } = field
  if (!Array.isArray(oneOf)) return rest
  return { ...rest, enum: oneOf.map((option) => option.const), enumNames: oneOf.map((option) => option.title) }
}

function downgradeSampling(params: SampleParams, revision: Revision): SampleParams | undefined {
  if (revision.samplingTools) return params
  const messages = params.messages.flatMap(({ role, content }) =>
    [content].flat().map((block) => ({ role, content: plain(block, revision) })),
  )
  const isDefined = ({ type }: SamplingContent): boolean =>
    type === 'text' || type === 'image' || (type === 'audio' && revision.audio)
  return messages.every(({ content }) => isDefined(content)) ? { ...params, messages } : undefined
}
