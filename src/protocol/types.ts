// The protocol's data, as the newest revision defines it. Older revisions get a translation.

/** A JSON object whose fields are not known in advance. */
export type Fields = Record<string, unknown>

export interface Icon {
  src: string
  mimeType?: string
  sizes?: string[]
  theme?: 'light' | 'dark'
}

/** What every listed item may say about itself. */
export interface Described {
  title?: string
  description?: string
  icons?: Icon[]
  _meta?: Fields
}

/** Names a client or a server. */
export interface Implementation extends Omit<Described, '_meta'> {
  name: string
  version: string
  websiteUrl?: string
}

export interface ClientCapabilities {
  roots?: Fields
  sampling?: { context?: Fields; tools?: Fields }
  elicitation?: { form?: Fields; url?: Fields }
  extensions?: Record<string, Fields>
  experimental?: Record<string, Fields>
}

export interface ServerCapabilities {
  tools?: { listChanged?: boolean }
  prompts?: { listChanged?: boolean }
  resources?: { listChanged?: boolean; subscribe?: boolean }
  completions?: Fields
  logging?: Fields
  extensions?: Record<string, Fields>
  experimental?: Record<string, Fields>
}

export type Role = 'user' | 'assistant'

export interface Annotations {
  audience?: Role[]
  priority?: number
  lastModified?: string
}

export interface ToolAnnotations {
  title?: string
  readOnlyHint?: boolean
  destructiveHint?: boolean
  idempotentHint?: boolean
  openWorldHint?: boolean
}

export interface Tool extends Described {
  name: string
  inputSchema: Fields
  outputSchema?: Fields
  annotations?: ToolAnnotations
}

export interface PromptArgument {
  name: string
  title?: string
  description?: string
  required?: boolean
}

export interface Prompt extends Described {
  name: string
  arguments?: PromptArgument[]
}

export interface Resource extends Described {
  uri: string
  name: string
  mimeType?: string
  size?: number
  annotations?: Annotations
}

export interface ResourceTemplate extends Omit<Resource, 'uri' | 'size'> {
  uriTemplate: string
}

/** A resource's body: `text`, or a Base64 `blob`. */
export type ResourceContents = { uri: string; mimeType?: string; _meta?: Fields } & (
  | { text: string; blob?: undefined }
  | { blob: string; text?: undefined }
)

/** What any content block may carry beside its body. */
export interface Annotated {
  annotations?: Annotations
  _meta?: Fields
}

export interface TextContent extends Annotated {
  type: 'text'
  text: string
}

/** An image or a sound; `data` is Base64. */
export interface MediaContent extends Annotated {
  type: 'image' | 'audio'
  data: string
  mimeType: string
  text?: undefined
}

export interface ResourceLink extends Resource {
  type: 'resource_link'
  text?: undefined
}

export interface EmbeddedResource extends Annotated {
  type: 'resource'
  resource: ResourceContents
  text?: undefined
}

/** One piece of a result. `text` can be read on any of them, and is a string only on text. */
export type ContentBlock = TextContent | MediaContent | ResourceLink | EmbeddedResource

export interface PromptMessage {
  role: Role
  content: ContentBlock
}

export interface Result {
  resultType?: string
  _meta?: Fields
}

/** How long a result stays fresh, and whether it may be shown to other callers. */
export interface CacheHints {
  ttlMs?: number
  cacheScope?: 'public' | 'private'
}

export interface CallToolResult<Structured = unknown> extends Result {
  content: ContentBlock[]
  structuredContent?: Structured
  isError?: boolean
}

export interface GetPromptResult extends Result {
  description?: string
  messages: PromptMessage[]
}

export interface ReadResourceResult extends Result, CacheHints {
  contents: ResourceContents[]
}

export interface DiscoverResult extends Result, CacheHints {
  supportedVersions: string[]
  capabilities: ServerCapabilities
  instructions?: string
}

export interface InitializeResult extends Result {
  protocolVersion: string
  capabilities: ServerCapabilities
  serverInfo: Implementation
  instructions?: string
}

/** The most values that one completion may carry. */
export const MAX_COMPLETION_VALUES = 100

/** A value with words for people to know it by. */
export interface TitledValue {
  readonly value: string
  /** Shown with the value, and searched ahead of it: a customer's name for an id. */
  readonly title?: string | undefined
  /** Shown with the value, and not searched. */
  readonly description?: string | undefined
}

/** Suggestions for one argument. `total` counts all matches, sent or not. */
export interface Completion {
  values: string[]
  total?: number
  hasMore?: boolean
  /** The parts of each of `values`, if any has a title or a description. Pipit's client reads them from `_meta`. */
  suggestions?: TitledValue[]
}

/** Whose argument is being completed: a prompt by name, or a resource template by URI. */
export type CompletionRef = { type: 'ref/prompt'; name: string } | { type: 'ref/resource'; uri: string }

/** A tool whose argument is being completed, by the extension `TOOL_COMPLETION`. */
export type ToolRef = { type: 'ref/tool'; name: string }

export interface CompleteParams<Ref = CompletionRef> {
  ref: Ref
  /** The argument's name, and what has been typed so far. */
  argument: { name: string; value: string }
  /** The other arguments, as far as they are filled in. */
  context: { arguments: Record<string, string> }
}

export interface CompleteResult extends Result {
  completion: Completion
}

/** From least to most severe. */
export const LOG_LEVELS = ['debug', 'info', 'notice', 'warning', 'error', 'critical', 'alert', 'emergency'] as const
export type LogLevel = (typeof LOG_LEVELS)[number]

export interface LogMessage {
  level: LogLevel
  data: unknown
  logger?: string
}

export interface Progress {
  progress: number
  total?: number
  message?: string
}

/** The notifications that a listener asks for. Extensions add fields of their own. */
export interface SubscriptionFilter {
  toolsListChanged?: boolean
  promptsListChanged?: boolean
  resourcesListChanged?: boolean
  resourceSubscriptions?: string[]
  [field: string]: boolean | string[] | undefined
}

/** The notification that each field of a filter asks for. */
export const FILTERED_NOTIFICATIONS = {
  toolsListChanged: 'notifications/tools/list_changed',
  promptsListChanged: 'notifications/prompts/list_changed',
  resourcesListChanged: 'notifications/resources/list_changed',
  resourceSubscriptions: 'notifications/resources/updated',
} as const

/** The keys that the protocol reserves in `_meta`. */
export const META = {
  protocolVersion: 'io.modelcontextprotocol/protocolVersion',
  clientCapabilities: 'io.modelcontextprotocol/clientCapabilities',
  clientInfo: 'io.modelcontextprotocol/clientInfo',
  logLevel: 'io.modelcontextprotocol/logLevel',
  serverInfo: 'io.modelcontextprotocol/serverInfo',
  subscriptionId: 'io.modelcontextprotocol/subscriptionId',
} as const

/** Pipit's own `_meta` key. On a line that many requests share, it names the one that a question or log belongs to. */
export const RELATED_REQUEST = 'pipit-mcp/relatedRequest'

/** Pipit's own `_meta` key. On a tool whose input is a union, which is listed as one object, it holds that union. */
export const INPUT_UNION = 'pipit-mcp/inputUnion'

/** Pipit's extension by which `completion/complete` takes a `ToolRef`. */
export const TOOL_COMPLETION = 'pipit-mcp/toolCompletion'

/** Pipit's own `_meta` key. On a tool, it lists the arguments that have a completion source. */
export const COMPLETES = 'pipit-mcp/completes'

/** Pipit's own `_meta` key. On a completion, it holds a `TitledValue` for each of the values. */
export const SUGGESTIONS = 'pipit-mcp/suggestions'
