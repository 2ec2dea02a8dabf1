// The contract between a registry and whatever supplies its items.

import type { Declares } from '../../protocol/declared.ts'
import type { Principal } from '../../protocol/principal.ts'
import type {
  CallToolResult,
  CompleteParams,
  CompleteResult,
  Fields,
  GetPromptResult,
  Prompt,
  ReadResourceResult,
  Resource,
  ResourceTemplate,
  Tool,
} from '../../protocol/types.ts'
import type { Awaitable } from '../../runtime/awaitable.ts'
import type { Exchange } from '../exchange.ts'
import type { Audience } from '../notifications/notifier.ts'
import type { Access } from './declarations.ts'

/** How an item of each kind is listed, in the shape of the newest revision. */
export interface Entries {
  tool: Tool
  prompt: Prompt
  resource: Resource
  template: ResourceTemplate
}

/** The kinds of item. */
export type Kind = keyof Entries

/** What a server can advertise about its items. */
export type Capability = 'tools' | 'prompts' | 'resources' | 'completions'

/** What running an item of each kind gives. A template is never run: the resource that is found for a URI is. */
export interface Results {
  tool: CallToolResult
  prompt: GetPromptResult
  resource: ReadResourceResult
  template: ReadResourceResult
}

/**
 * A tool, prompt, resource or template, whole: its entry in a list, who may use it, and what it does. `defineTool`,
 * `definePrompt` and `defineResource` make one from a handler. An item is a plain object that never changes, so
 * `{ ...item, run }` wraps it.
 */
export interface Item<K extends Kind = Kind> extends Access {
  /** It is frozen when it is first listed. A resource that a template matched has that template's `uriTemplate` too. */
  readonly entry: Entries[K]
  /** Takes the arguments as the client sent them (none for a resource), and gives the protocol's result. */
  run(args: Fields, ex: Exchange): Awaitable<Results[K]>
  /** Suggests values for one argument or variable. Without it, there are no suggestions. */
  complete?: ((params: Omit<CompleteParams, 'ref'>, ex: Exchange) => Awaitable<CompleteResult>) | undefined
  /** For middleware: the arguments as `run` will read them, or the same object if it will read them as they stand. */
  resolveArguments?: ((args: Fields, ex: Exchange) => Awaitable<Fields>) | undefined
  /** The same for the URI of a resource. Without it, that is the URI of the entry. */
  resolveUri?: ((ex: Exchange) => Awaitable<string>) | undefined
  /** Told when a client subscribes to this resource. It can refuse by throwing. */
  subscribe?: ((ex: Exchange) => Awaitable<void>) | undefined
  /** Accepts answers that come with no request state. */
  readonly statelessAnswers?: boolean | undefined
  /** For a resource that the provider does not know, but can try to read. Any other at that URI wins, and no `filter` keeps it. */
  readonly isPresumed?: boolean | undefined
}

/** A list has changed. `visible` narrows who is told, where only some callers could see the difference. */
export interface ListChange extends Audience, Pick<Access, 'visible'> {
  readonly kind: Kind
  /** The item that has joined the provider's `declared` ones. */
  readonly added?: Item | undefined
  /** The item that has left them. */
  readonly removed?: Item | undefined
  /** With `visible` and no item: a name for that rule which is the same on every worker. */
  readonly subject?: string | undefined
}

/** The contents of a resource have changed. */
export interface ResourceChange extends Audience {
  readonly uri: string
}

/** A notification that an extension declares. `key` is what listeners subscribe to, if they do so one by one. */
export interface ExtensionChange extends Audience {
  readonly method: string
  readonly params: Fields
  readonly key?: string | undefined
}

/** What a provider tells its watchers: `{ kind: 'tool' }`, say, or `{ uri }`. */
export type Change = ListChange | ResourceChange | ExtensionChange

/**
 * Lists and finds items, at once or by a promise, and possibly differently for each caller. It need not apply an item's
 * `visible` or `scopes`: the registry does.
 *
 * @example
 * const greet = defineTool('greet', {}, () => 'Hello.')
 * registry.mount({
 *   list: (kind) => (kind === 'tool' ? [greet] : []),
 *   find: (kind, name) => (kind === 'tool' && name === 'greet' ? greet : undefined),
 * })
 */
export interface Provider {
  /** All items of a kind. Returning the same frozen array again lets the registry reuse the list's JSON. */
  list(kind: Kind, ex: Exchange): Awaitable<readonly Item[]>
  /** The item with this name, URI or template text. For a resource, that is any URI which the provider can read. */
  find(kind: Kind, key: string, ex: Exchange): Awaitable<Item | undefined>
  /** Calls `changed` after each change, until the returned function is called. */
  watch?(changed: (change: Change) => Awaitable<void>): () => void
  /** Whether the server should advertise this because of the provider. Without the method, it advertises all four. */
  offers?(capability: Capability): boolean
  /** The items that are known at once and the same for everybody. A clash with one of them throws when it is mounted. */
  declared?(kind: Kind): readonly Item[]
  /** Releases what the provider holds. `registry.close()` calls it. */
  close?(): Awaitable<void>
}

/** A provider of ours, which knows at once who may go on hearing of a resource. */
export interface KnownProvider extends Provider {
  watch(changed: (change: Change) => Awaitable<void>): () => void
  offers(capability: Capability): boolean
  declared(kind: Kind): readonly Item[]
  /** `undefined` means that the resource is not among the declared ones, and was checked when it was subscribed to. */
  mayRead(uri: string, viewer: Viewer): boolean | undefined
  /** Whether `find` gives every caller the same item for this key, until the watchers are told of a change. */
  isSettled(kind: Kind, key: string): boolean
}

/** Whose access is being judged, and where a failure of `visible` goes. An `Exchange` is one. */
export interface Viewer {
  readonly principal: Principal | undefined
  report(error: unknown): unknown
}

/**
 * Makes a provider from a provider, for `registry.transform`. Both arguments show only what the caller may see, and
 * refuse what the caller may not use. `direct` also passes each list and call through the registry's middleware, so an
 * item that acts for its caller, such as a tool that calls other tools, uses that one.
 *
 * @example
 * const readOnly: Transform = (provider) => ({
 *   list: async (kind, ex) => (await provider.list(kind, ex)).filter(isHarmless),
 *   find: async (kind, key, ex) => [await provider.find(kind, key, ex)].find((item) => item && isHarmless(item)),
 * })
 */
export type Transform<Added = never> = ((provider: Provider, direct: Provider) => Provider) & Declares<Added>

/** What the protocol calls each kind: the field that holds its key, its capability, and its methods. */
export const KINDS = {
  tool: { key: 'name', capability: 'tools', list: 'tools/list', field: 'tools', use: 'tools/call', gives: 'content' },
  prompt: {
    key: 'name',
    capability: 'prompts',
    list: 'prompts/list',
    field: 'prompts',
    use: 'prompts/get',
    gives: 'messages',
  },
  resource: {
    key: 'uri',
    capability: 'resources',
    list: 'resources/list',
    field: 'resources',
    use: 'resources/read',
    gives: 'contents',
  },
  template: {
    key: 'uriTemplate',
    capability: 'resources',
    list: 'resources/templates/list',
    field: 'resourceTemplates',
    use: 'resources/read',
    gives: 'contents',
  },
} as const

export const EVERY_KIND = Object.keys(KINDS) as readonly Kind[]

/** An entry's name, URI or template text. */
export function keyOf(kind: Kind, entry: object): string {
  return (entry as Fields)[KINDS[kind].key] as string
}

/** One of something for each kind. */
export function byKind<T>(make: (kind: Kind) => T): Record<Kind, T> {
  return { tool: make('tool'), prompt: make('prompt'), resource: make('resource'), template: make('template') }
}
