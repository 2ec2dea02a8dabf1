import type { Connectable } from '../protocol/connection.ts'
import type { JsonRpcNotification } from '../protocol/messages.ts'
import type { ProtocolVersion } from '../protocol/revisions.ts'
import {
  type CacheHints,
  type CallToolResult,
  type CompleteResult,
  type CompletionRef,
  FILTERED_NOTIFICATIONS,
  type Fields,
  type GetPromptResult,
  type Implementation,
  type Prompt,
  type ReadResourceResult,
  type Resource,
  type ResourceTemplate,
  type Result,
  type ServerCapabilities,
  type SubscriptionFilter,
  type Tool,
  type ToolRef,
} from '../protocol/types.ts'
import { checkOptions } from '../runtime/options.ts'
import { type Completer, type CompleterOptions, createCompleter } from './completer.ts'
import { readCompletion } from './completion.ts'
import { Connector } from './connection/connector.ts'
import { callListener, report } from './errors.ts'
import { type Around, type CallContext, withExtensions } from './extension.ts'
import { NO_TIMEOUTS } from './operations/operation.ts'
import { Operations } from './operations/operations.ts'
import {
  CALL_OPTIONS,
  type CallOptions,
  CLIENT_OPTIONS,
  type CompleteOptions,
  type ExtensionDeclaration,
  FORWARD_OPTIONS,
  type ForwardOptions,
  type Settings,
  SIGNAL_OPTION,
} from './options.ts'
import { ResultCache } from './requests/cache.ts'
import { type CallTool, createCallTool } from './requests/call-tool.ts'
import { createDispatch, type Dispatch } from './requests/dispatch.ts'
import { listIn, wholeList } from './requests/pages.ts'
import { asStrings, checkedParams, forwardedParams } from './requests/params.ts'
import { createSend, type SendRequest } from './requests/send.ts'
import { ToolIndex } from './requests/tool-index.ts'
import { Subscription } from './subscriptions/subscription.ts'
import type { AnySignature, MethodOf, Methods, NotificationOf, Prompts, Tools } from './typed.ts'

/** The options of `new Client`. */
export interface ClientOptions extends Settings {
  extensions?: readonly ClientExtension[] | undefined
}

/** Adds a protocol extension, or any behaviour around requests, to a client. */
export interface ClientExtension extends ExtensionDeclaration, Around<ExtensionContext> {
  /** Called when the client closes, to end whatever the extension keeps going for it. */
  close?: ((client: Client) => void) | undefined
}

/** What a client lends an extension's `around` for one request. */
export interface ExtensionContext extends CallContext {
  /** For requests of the extension's own, which pass through every `around` in their turn. */
  client: Client
}

/** A whole list, from all its pages. */
export type Listing<Field extends string, Item> = Result & CacheHints & Record<Field, Item[]>

/**
 * Talks to one MCP server of any revision: at a URL, over stdio, or in this process. It connects on first use, and
 * again after a lost connection. `Client<typeof registry>` checks names and arguments against that registry.
 *
 * @example
 * const client = new Client('http://127.0.0.1:3000/mcp')
 * const { content } = await client.callTool('add', { a: 20, b: 22 })
 * await client.close()
 */
export class Client<Server = unknown> implements AsyncDisposable {
  readonly #settings: Settings
  readonly #tools = new ToolIndex()
  readonly #cache = new ResultCache()
  readonly #operations: Operations
  readonly #connector: Connector
  readonly #send: SendRequest
  readonly #request: Dispatch
  readonly #callTool: CallTool
  /** The names of a call's options, with those that the extensions add. */
  readonly #callOptions: Record<string, true>
  #closing: Promise<void> | undefined

  constructor(url: string | URL, options?: ClientOptions)
  constructor(target: string | URL | (Server & Connectable) | Connectable, options?: ClientOptions)
  constructor(target: string | URL | Connectable, options: ClientOptions = {}) {
    checkOptions('Client', options, CLIENT_OPTIONS)
    const added = options.extensions?.flatMap(({ callOptions = [] }) => callOptions.map((name) => [name, true]))
    this.#callOptions = { ...CALL_OPTIONS, ...Object.fromEntries(added ?? []) }
    this.#settings = options
    this.#operations = new Operations(options)
    this.#connector = new Connector(target, options, this.#operations, {
      notified: this.#notified,
      connected: () => {
        this.#cache.clear()
        this.#tools.markOutdated()
      },
    })
    this.#send = createSend(options, this.#tools)
    const parts = { operations: this.#operations, connector: this.#connector, send: this.#send, cache: this.#cache }
    const extended = { ...parts, settings: options, client: this as Client }
    this.#request = withExtensions(createDispatch(options, parts), options.extensions ?? [], extended)
    this.#callTool = createCallTool(
      {
        request: this.#request,
        listTools: (using) => this.listTools(using),
        isModern: () => this.#connector.connection?.revision?.modern === true,
        optionNames: this.#callOptions,
      },
      this.#tools,
    )
  }

  /** The revision in use, once connected. */
  get revision(): ProtocolVersion | undefined {
    return this.#connector.connection?.revision?.version
  }

  get serverInfo(): Implementation | undefined {
    return this.#connector.connection?.server.info
  }

  /** What the server offers; empty until connected. */
  get capabilities(): ServerCapabilities {
    return this.#connector.connection?.server.capabilities ?? {}
  }

  get instructions(): string | undefined {
    return this.#connector.connection?.server.instructions
  }

  /** False before the first use, and from the end of a connection until the next use. */
  get isConnected(): boolean {
    return this.#connector.live !== undefined
  }

  /** Connects now, instead of on first use. */
  async initialize(options: Pick<CallOptions, 'signal'> = {}): Promise<void> {
    checkOptions('initialize', options, SIGNAL_OPTION)
    // The handshake has time-outs of its own.
    await this.#connector.connected({ ...NO_TIMEOUTS, signal: options.signal })
  }

  async listTools(options?: CallOptions): Promise<Listing<'tools', Tool>> {
    const listing = await this.#list<'tools', Tool>('tools/list', 'tools', options)
    const mirrors = this.#connector.connection?.isModernHttp === true
    return { ...listing, tools: this.#tools.learn(listing.tools, mirrors, (error) => report(this.#settings, error)) }
  }

  listPrompts(options?: CallOptions): Promise<Listing<'prompts', Prompt>> {
    return this.#list('prompts/list', 'prompts', options)
  }

  listResources(options?: CallOptions): Promise<Listing<'resources', Resource>> {
    return this.#list('resources/list', 'resources', options)
  }

  listResourceTemplates(options?: CallOptions): Promise<Listing<'resourceTemplates', ResourceTemplate>> {
    return this.#list('resources/templates/list', 'resourceTemplates', options)
  }

  /** A tool's own failure is a result with `isError`. After `listTools`, output is checked against the tool's schema. */
  callTool<Name extends keyof Tools<Server> & string, Found extends AnySignature = Tools<Server>[Name]>(
    name: Name,
    ...rest: Found['rest']
  ): Promise<CallToolResult<Found['output']>>
  callTool(name: string, args: unknown = {}, options?: CallOptions): Promise<CallToolResult> {
    return this.#callTool(name, args, options)
  }

  /** Numbers and booleans go out as strings, which is all that the protocol has for a prompt's arguments. */
  getPrompt<Name extends keyof Prompts<Server> & string, Found extends AnySignature = Prompts<Server>[Name]>(
    name: Name,
    ...rest: Found['rest']
  ): Promise<GetPromptResult>
  async getPrompt(name: string, args: unknown = {}, options?: CallOptions): Promise<GetPromptResult> {
    checkOptions('getPrompt', options, this.#callOptions)
    const result = await this.#request('prompts/get', { name, arguments: asStrings(args as Fields) }, options)
    listIn(result, 'messages', 'prompts/get')
    return result as unknown as GetPromptResult
  }

  async readResource(uri: string | URL, options?: CallOptions): Promise<ReadResourceResult> {
    checkOptions('readResource', options, this.#callOptions)
    const result = await this.#request('resources/read', { uri: String(uri) }, options)
    listIn(result, 'contents', 'resources/read')
    return result as unknown as ReadResourceResult
  }

  /** Suggestions for one argument of a prompt, template or tool, given what has been typed of it. */
  async complete(
    ref: CompletionRef | ToolRef,
    argument: { name: string; value: string },
    options?: CompleteOptions,
  ): Promise<CompleteResult> {
    if (options) checkOptions('complete', options, { ...this.#callOptions, arguments: true })
    const { arguments: filled, ...rest } = options ?? {}
    const params: Fields = { ref, argument }
    if (filled && (await this.#connector.connected(rest)).revision?.completionContext) {
      params.context = { arguments: asStrings(filled) }
    }
    return readCompletion(await this.#request('completion/complete', params, rest))
  }

  /** Completion for an input box: it debounces, cancels the stale request, and never delivers an overtaken answer. */
  completer(ref: CompletionRef | ToolRef, name: string, options?: CompleterOptions): Completer {
    return createCompleter(
      async (value, filled, signal) =>
        (await this.complete(ref, { name, value }, { arguments: filled, signal })).completion,
      options,
    )
  }

  /** The notifications that `filter` asks for. It reconnects, and after a gap yields each change that it covers. */
  listen(filter: SubscriptionFilter, options: Pick<CallOptions, 'signal'> = {}): Subscription<NotificationOf<Server>> {
    checkOptions('listen', options, SIGNAL_OPTION)
    const source = { operations: this.#operations, connector: this.#connector, send: this.#send }
    return new Subscription({ ...source, notified: this.#notified }, filter, options.signal)
  }

  /** Sends any request. A method that the registry declares is typed. */
  request<Method extends (keyof Methods<Server> & string) | (string & {})>(
    method: Method,
    ...rest: MethodOf<Server, Method>['rest']
  ): Promise<Result & MethodOf<Server, Method>['output']>
  async request(method: string, params: unknown = {}, options?: CallOptions): Promise<unknown> {
    const needs = options?.needs
    checkOptions('The needs option', needs, { id: true, name: true })
    if (needs && !this.#settings.extensions?.some(({ id }) => id === needs.id)) {
      throw new TypeError(`${method} needs ${needs.name}. Add it to the client's extensions option.`)
    }
    checkOptions('request', options, this.#callOptions)
    return this.#request(method, { ...checkedParams(method, params) }, options)
  }

  /**
   * Sends a request once, and resolves to its result as the server gave it, even one that asks for input or is a task.
   * Nothing is checked, cached or repeated, and no extension's `around` runs. It is what a proxy is built on.
   *
   * @example
   * const asked = await client.forward('tools/call', { name: 'book' }, { capabilities: { elicitation: {} } })
   * const { requestState } = asked
   * await client.forward('tools/call', { name: 'book', inputResponses, requestState })
   */
  async forward(method: string, params: object = {}, options?: ForwardOptions): Promise<Result & Fields> {
    checkOptions('forward', options, FORWARD_OPTIONS)
    const sent = forwardedParams(checkedParams(method, params))
    const operation = this.#operations.start(method, options)
    try {
      options?.onAbort?.((reason) => operation.fail(reason))
      const connection = this.#connector.live ?? (await this.#connector.connect(operation))
      if (options?.onLog) await this.#connector.enableLogs(connection, operation)
      return await this.#send(connection, operation, sent)
    } finally {
      operation.end()
    }
  }

  /** Sends a notification, such as `notifications/roots/list_changed`. */
  async notify(method: string, params?: object): Promise<void> {
    const message = { jsonrpc: '2.0', method, params: params && checkedParams(method, params) } as const
    await (await this.#connector.connected()).postAlone(message)
  }

  /** Ends the connection, or the server's process, and rejects its calls with `reason`. The next request connects anew. */
  async disconnect(reason?: Error): Promise<void> {
    await this.#connector.connection?.close(reason)
  }

  /** Rejects the calls in flight, and ends the session or the server's process. */
  close(): Promise<void> {
    if (this.#closing) return this.#closing
    this.#closing = this.#connector.close()
    const extensions: readonly ClientExtension[] = this.#settings.extensions ?? []
    for (const { close } of extensions) callListener(this.#settings, close, this as Client)
    return this.#closing
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close()
  }

  /** Forgets whatever a change makes stale. */
  readonly #notified = (notification: JsonRpcNotification): void => {
    this.#cache.invalidate(notification)
    if (notification.method === FILTERED_NOTIFICATIONS.toolsListChanged) this.#tools.markOutdated()
  }

  async #list<Field extends string, Item>(
    method: string,
    field: Field,
    options: CallOptions | undefined,
  ): Promise<Listing<Field, Item>> {
    checkOptions(method, options, this.#callOptions)
    const listing = await wholeList(method, field, (params, using) => this.#request(method, params, using), options)
    return listing as Listing<Field, Item>
  }
}
