// The protocol's data, as the newest revision defines it. Older revisions get a translation.

/** A JSON object whose fields are not known in advance. */
export type Fields = Record<string, unknown>

/** An image that a host may show beside a server or an item. */
export interface Icon {
  src: string
  mimeType?: string | undefined
  sizes?: string[] | undefined
  theme?: 'light' | 'dark' | undefined
}

/** What every listed item may say about itself. */
export interface Described {
  title?: string | undefined
  description?: string | undefined
  icons?: Icon[] | undefined
  _meta?: Fields | undefined
}

/** Names a client or a server. */
export interface Implementation extends Omit<Described, '_meta'> {
  name: string
  version: string
  websiteUrl?: string | undefined
}

/** What a client says that it can do. */
export interface ClientCapabilities {
  roots?: Fields
  sampling?: { context?: Fields; tools?: Fields }
  elicitation?: { form?: Fields; url?: Fields }
  extensions?: Record<string, Fields>
  experimental?: Record<string, Fields>
}

/** What a server says that it offers. */
export interface ServerCapabilities {
  tools?: { listChanged?: boolean }
  prompts?: { listChanged?: boolean }
  resources?: { listChanged?: boolean; subscribe?: boolean }
  completions?: Fields
  logging?: Fields
  extensions?: Record<string, Fields>
  experimental?: Record<string, Fields>
}

/** Who speaks a message, or whom content is meant for. */
export type Role = 'user' | 'assistant'

/** Hints on who should see a piece of content, and on how much it matters. */
export interface Annotations {
  audience?: Role[] | undefined
  priority?: number | undefined
  lastModified?: string | undefined
}

/** Hints on what a tool does, by which a host decides whether to ask before it runs. Nothing enforces them. */
export interface ToolAnnotations {
  title?: string | undefined
  readOnlyHint?: boolean | undefined
  destructiveHint?: boolean | undefined
  idempotentHint?: boolean | undefined
  openWorldHint?: boolean | undefined
}

/** A tool as it is listed. */
export interface Tool extends Described {
  name: string
  inputSchema: Fields
  outputSchema?: Fields
  annotations?: ToolAnnotations
}

/** An argument of a prompt as it is listed. Its value always travels as a string. */
export interface PromptArgument {
  name: string
  title?: string
  description?: string
  required?: boolean
}

/** A prompt as it is listed. */
export interface Prompt extends Described {
  name: string
  arguments?: PromptArgument[]
}

/** A resource as it is listed. */
export interface Resource extends Described {
  uri: string
  name: string
  mimeType?: string | undefined
  size?: number | undefined
  annotations?: Annotations | undefined
}

/** A family of resources as it is listed, with an RFC 6570 template for their URIs. */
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
  annotations?: Annotations | undefined
  _meta?: Fields | undefined
}

/** A block of text. */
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

/** A block that points to a resource, which the client may then read. */
export interface ResourceLink extends Resource {
  type: 'resource_link'
  text?: undefined
}

/** A block that holds a resource's body. */
export interface EmbeddedResource extends Annotated {
  type: 'resource'
  resource: ResourceContents
  text?: undefined
}

/** One piece of a result. `text` can be read on any of them, and is a string only on text. */
export type ContentBlock = TextContent | MediaContent | ResourceLink | EmbeddedResource

/** One message of a prompt. */
export interface PromptMessage {
  role: Role
  content: ContentBlock
}

/** What every result may carry. On the modern revision, `resultType` tells a final result from a question or a task. */
export interface Result {
  resultType?: string
  _meta?: Fields
}

/** How long a result stays fresh, and whether it may be shown to other callers. */
export interface CacheHints {
  ttlMs?: number
  cacheScope?: 'public' | 'private'
}

/** What a tool gave. With `isError`, the content tells the model what went wrong. */
export interface CallToolResult<Structured = unknown> extends Result {
  content: ContentBlock[]
  structuredContent?: Structured
  isError?: boolean
}

/** The messages that a prompt gave. */
export interface GetPromptResult extends Result {
  description?: string
  messages: PromptMessage[]
}

/** The bodies that reading a resource gave. */
export interface ReadResourceResult extends Result, CacheHints {
  contents: ResourceContents[]
}

/** How a server describes itself on the modern revision. */
export interface DiscoverResult extends Result, CacheHints {
  supportedVersions: string[]
  capabilities: ServerCapabilities
  instructions?: string
}

/** How a server describes itself in a legacy handshake. */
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

/** A request for suggestions for one argument. */
export interface CompleteParams<Ref = CompletionRef> {
  ref: Ref
  /** The argument's name, and what has been typed so far. */
  argument: { name: string; value: string }
  /** The other arguments, as far as they are filled in. */
  context: { arguments: Record<string, string> }
}

/** The answer to a request for suggestions. */
export interface CompleteResult extends Result {
  completion: Completion
}

/** From least to most severe. */
export const LOG_LEVELS = ['debug', 'info', 'notice', 'warning', 'error', 'critical', 'alert', 'emergency'] as const
/** How severe a log message is, from `debug` to `emergency`. */
export type LogLevel = (typeof LOG_LEVELS)[number]

/** A log message that a server sent. */
export interface LogMessage {
  level: LogLevel
  data: unknown
  logger?: string
}

/** How far a call has come. `progress` only ever rises. */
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
