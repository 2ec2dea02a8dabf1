import { ErrorCode, invalidParams, ProtocolError } from '../../protocol/errors.ts'
import type { Principal } from '../../protocol/principal.ts'
import type { Revision } from '../../protocol/revisions.ts'
import type { Fields } from '../../protocol/types.ts'
import { TemplateRouter } from '../../uri-template/router.ts'
import type { Report } from '../shared-state.ts'
import type { Access, CompletionHandler } from './declarations.ts'
import type { Item, Kind, PromptItem, ResourceItem, ToolItem } from './item.ts'

/** The capability that each kind of item belongs to. */
export const CAPABILITY = { tool: 'tools', prompt: 'prompts', resource: 'resources', template: 'resources' } as const
export type ItemCapability = (typeof CAPABILITY)[Kind]

/** The items of one kind, in the order of their declaration. */
export class Shelf<T extends Item = Item> {
  readonly items = new Map<string, T>()
  /** Whole lists by revision, kept while no item's visibility varies. */
  readonly lists = new Map<Revision, readonly Fields[]>()
  /** The items as a list, and each key's place in it, so that a page starts without a search. */
  order: { items: T[]; places: Map<unknown, number> } | undefined
  /** How many items have `visible`. */
  selective = 0
}

export interface FoundResource {
  readonly item: ResourceItem
  readonly variables: Fields
}

/** Everything declared, and the one place that decides who may see it. */
export class Catalog {
  readonly tool = new Shelf<ToolItem>()
  readonly prompt = new Shelf<PromptItem>()
  readonly resource = new Shelf<ResourceItem>()
  readonly template = new Shelf<ResourceItem>()
  /** A capability stays once advertised, since clients that were told of it will go on asking. */
  readonly capabilities = new Set<ItemCapability | 'completions'>()
  completionHandler: CompletionHandler | undefined
  readonly #router = new TemplateRouter<ResourceItem>()
  readonly #report: Report
  readonly #onChange: (item: Item) => void

  constructor(report: Report, onChange: (item: Item) => void) {
    this.#report = report
    this.#onChange = onChange
  }

  add(item: ToolItem | PromptItem | ResourceItem): void {
    const { kind, key } = item
    const shelf: Shelf = this[kind]
    if (shelf.items.has(key))
      throw new TypeError(`${kind} "${key}" is declared already. Remove it first to replace it.`)
    shelf.items.set(key, item)
    if ('template' in item && item.template) this.#router.add(item.template, item)
    this.capabilities.add(CAPABILITY[kind])
    if ('arguments' in item && [...item.arguments.values()].some(({ source }) => source)) {
      this.capabilities.add('completions')
    }
    this.#changed(item, 1)
  }

  remove(kind: Kind, key: string): boolean {
    const item = this[kind].items.get(key)
    if (!item) return false
    this[kind].items.delete(key)
    if (kind === 'template') this.#router.remove(key)
    this.#changed(item, -1)
    return true
  }

  #changed(item: Item, count: 1 | -1): void {
    const shelf = this[item.kind]
    if (item.options.visible) shelf.selective += count
    shelf.lists.clear()
    shelf.order = undefined
    this.#onChange(item)
  }

  /** A `visible` that fails hides its item. */
  sees({ visible }: Access, principal: Principal | undefined): boolean {
    if (!visible) return true
    try {
      const verdict = visible(principal)
      if (!(verdict instanceof Promise)) return Boolean(verdict)
      verdict.catch(this.#report)
      throw new TypeError('"visible" must answer at once, not with a promise. Put what it needs on the principal.')
    } catch (error) {
      this.#report(error)
      return false
    }
  }

  find<T extends Item>(shelf: Shelf<T>, key: string, principal: Principal | undefined): T | undefined {
    const item = shelf.items.get(key)
    return item && this.sees(item.options, principal) ? item : undefined
  }

  /** The resource with this URI, else the template that matches it. */
  findResource(uri: string, principal: Principal | undefined): FoundResource | undefined {
    const item = this.find(this.resource, uri, principal)
    if (item) return { item, variables: {} }
    try {
      const match = this.#router.match(uri, ({ options }) => this.sees(options, principal))
      return match && { item: match.value, variables: match.variables }
    } catch (error) {
      throw error instanceof URIError ? invalidParams(error.message) : error
    }
  }
}

export function hasScopes({ scopes }: Access, principal: Principal | undefined): boolean {
  if (!scopes) return true
  const held = principal?.scopes
  return Array.isArray(held) && scopes.every((scope) => held.includes(scope))
}

export function requireScopes(access: Access, principal: Principal | undefined): void {
  if (hasScopes(access, principal)) return
  throw new ProtocolError(
    ErrorCode.InsufficientScope,
    `insufficient_scope: this needs "${access.scopes?.join(' ')}".`,
    {
      data: { error: 'insufficient_scope', scopes: access.scopes },
      status: 403,
    },
  )
}
