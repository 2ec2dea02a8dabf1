// The extensions that one registry has taken, compiled into its tables.

import { invalidParams } from '../protocol/errors.ts'
import { isObject } from '../protocol/messages.ts'
import { NEWEST_LEGACY, type Revision } from '../protocol/revisions.ts'
import { type ClientCapabilities, FILTERED_NOTIFICATIONS, type Fields } from '../protocol/types.ts'
import { adopt, andThen } from '../runtime/awaitable.ts'
import { type Compiled, compileInput, compileOutput } from '../schema/schema.ts'
import type { Call } from './call.ts'
import { requireScopes } from './catalog/catalog.ts'
import type { Handler } from './catalog/declarations.ts'
import { checkCache, checkDeclaration, resourceItem, type ToolItem } from './catalog/item.ts'
import type { Core } from './core.ts'
import type { AroundTool, Extension, MethodOptions, NotificationOptions } from './extension.ts'
import type { Method } from './methods/method.ts'
import { validOutput } from './methods/tools.ts'
import type { FilterField } from './notifications/listen.ts'
import { Notifier } from './notifications/notifier.ts'
import { type Observer, observe } from './observer.ts'
import type { Outcome } from './outcome.ts'

type AnyExtension = Extension<unknown, unknown>
type OptionCheck = (value: unknown, where: string) => void

/** Names that the protocol uses besides the methods that a server answers. */
const RESERVED =
  /^(rpc\.|elicitation\/create$|sampling\/createMessage$|roots\/list$|notifications\/(cancelled|initialized|message|progress)$|notifications\/(tools|prompts|resources|roots|elicitation|subscriptions)\/)/

interface DeclaredNotification {
  readonly extension: AnyExtension
  readonly options: NotificationOptions
  readonly params: Compiled | undefined
}

export class Extensions {
  readonly notifications = new Map<string, DeclaredNotification>()
  readonly observers: Observer[] = []
  readonly #core: Core
  readonly #all: AnyExtension[] = []
  readonly #aroundTools: AroundTool[] = []
  readonly #toolOptions = new Map<string, OptionCheck>()
  /** Notifications by the filter field that asks for them. */
  readonly #filters = new Map<string, string>()

  constructor(core: Core) {
    this.#core = core
  }

  /** Takes all of an extension, or throws and takes none of it. */
  add(extension: AnyExtension): void {
    const core = this.#core
    if (!Array.isArray(extension?.methods)) {
      throw new TypeError('extension() takes an Extension. If a function makes it, call that, and await its promise.')
    }
    this.#checkClashes(extension)
    const toolOptions = Object.entries(extension.options.toolOptions ?? {})
    for (const tool of core.catalog.tool.items.values()) checkOptions(tool, toolOptions)
    const resources = extension.resources.map((declaration) => resourceItem(...declaration))
    const methods = extension.methods.map(
      ([name, options, handler]) => [name, toMethod(extension, name, options, handler as Handler<Fields>)] as const,
    )
    const notifications = extension.notifications.map(([name, options]) => {
      const where = checkDeclaration('notification', name, options, () => undefined)
      return [name, { extension, options, params: options.params && compileInput(options.params, where) }] as const
    })
    extension.options.setup?.({
      sessionStore: core.storage.store,
      hub: core.hub,
      notify: new Notifier(core),
      limits: core.limits,
      report: (error) => core.report(error),
      requireScopes: (scopes, ex) => requireScopes({ scopes }, ex.principal),
    })
    for (const resource of resources) core.catalog.add(resource)
    for (const [name, check] of toolOptions) this.#toolOptions.set(name, check)
    for (const [name, method] of methods) core.methods.set(name, method)
    for (const [name, notification] of notifications) {
      this.notifications.set(name, notification)
      this.#filters.set(notification.options.filter ?? name, name)
    }
    this.#aroundTools.push(...extension.aroundTools)
    this.observers.push(...extension.observers)
    core.middleware.push(...extension.middleware)
    this.#all.push(extension)
    extension.isTaken = true
  }

  /** Throws if a tool has a bad value for an extension's option. */
  checkTool(tool: ToolItem): void {
    checkOptions(tool, this.#toolOptions)
  }

  /** Runs `start` inside every observer, and hands it the function that tells them how the request ended. */
  observe(call: Call, start: (answered: (outcome: Outcome | undefined) => void) => void): void {
    observe(this.observers, call, start)
  }

  advertised(revision: Revision): Record<string, Fields> | undefined {
    const offered = this.#all.filter(
      ({ options }) => options.advertised !== false && (revision.modern || !options.modernOnly),
    )
    return offered.length > 0
      ? Object.fromEntries(offered.map(({ id, options }) => [id, options.settings ?? {}]))
      : undefined
  }

  filterField(name: string, call: Call): FilterField | undefined {
    const method = this.#filters.get(name)
    if (method === undefined) return undefined
    const { extension, options } = this.notifications.get(method) as DeclaredNotification
    if (!this.#core.catalog.sees(options, call.principal)) return undefined
    admit(extension, options, call)
    if (options.keyParam === undefined) return { method }
    return { method, grant: (keys) => options.grant?.(keys, call.exchange) ?? keys }
  }

  /** A legacy client has no filter, and hears what needs no key from the extensions that it declared. */
  legacyInterests(clientCapabilities: ClientCapabilities): string[] {
    const client = { revision: NEWEST_LEGACY.version, clientCapabilities }
    return [...this.notifications]
      .filter(([, { extension, options }]) => !options.keyParam && extension.isNegotiated(client))
      .map(([method]) => method)
  }

  runTool(tool: ToolItem, args: Fields, call: Call, depth = 0): unknown {
    // Importing pipit-mcp/tasks anywhere makes the option compile, so a registry that lacks the extension must object.
    if ((tool.options as Fields).task && !this.#toolOptions.has('task')) {
      throw new TypeError(`tool "${tool.key}" has the option "task". Add registry.extension(tasks()) to serve it.`)
    }
    const around = this.#aroundTools[depth]
    if (!around) return call.handle(tool, args)
    return around({ name: tool.key, options: tool.options }, call.exchange, () =>
      this.runTool(tool, args, call, depth + 1),
    )
  }

  #checkClashes({ id, options, methods, notifications, resources }: AnyExtension): void {
    const clash = (what: string): TypeError =>
      new TypeError(`extension "${id}": ${what} is taken by the protocol or by an extension. Choose another.`)
    if (this.#all.some((other) => other.id === id)) throw clash('its id')
    const names = new Set([...this.#core.methods.keys(), ...this.notifications.keys()])
    for (const [name] of [...methods, ...notifications]) {
      if (names.has(name) || RESERVED.test(name)) throw clash(`the name "${name}"`)
      names.add(name)
    }
    const filters = new Set([...Object.keys(FILTERED_NOTIFICATIONS), ...this.#filters.keys()])
    for (const [name, { filter = name }] of notifications) {
      if (filters.has(filter)) throw clash(`the filter "${filter}"`)
      filters.add(filter)
    }
    const { resource, template } = this.#core.catalog
    const uris = new Set([...resource.items.keys(), ...template.items.keys()])
    for (const [uri] of resources) {
      if (uris.has(uri)) throw new TypeError(`extension "${id}": resource "${uri}" is declared already.`)
      uris.add(uri)
    }
    for (const name of Object.keys(options.toolOptions ?? {})) {
      if (this.#toolOptions.has(name)) throw clash(`the tool option "${name}"`)
    }
  }
}

function checkOptions({ key, options }: ToolItem, checks: Iterable<[string, OptionCheck]>): void {
  for (const [name, check] of checks) {
    const value = (options as Fields)[name]
    if (value !== undefined) check(value, `tool "${key}"`)
  }
}

function admit(extension: AnyExtension, options: MethodOptions | NotificationOptions, call: Call): void {
  if (options.negotiated) extension.requireNegotiated(call.exchange)
  requireScopes(options, call.principal)
}

function toMethod(extension: AnyExtension, name: string, options: MethodOptions, handler: Handler<Fields>): Method {
  const where = checkDeclaration('method', name, options, handler)
  checkCache(options.cache, where)
  const input = compileInput(options.params, where)
  const output = options.result && compileOutput(options.result, where)
  return {
    era: extension.options.modernOnly ? 'modern' : undefined,
    access: options,
    nameParam: options.nameParam,
    cacheable: options.cache !== undefined,
    run({ _meta, ...params }, call) {
      admit(extension, options, call)
      call.cache = options.cache
      if (options.visible || options.scopes) call.personal = true
      const value = andThen(input.validate(params), (valid) => {
        if (valid.problem !== undefined) throw invalidParams(`Invalid params for ${where}: ${valid.problem}`)
        return adopt(call.handle({ handler }, valid.value as Fields))
      })
      const checked = output ? andThen(value, (value) => validOutput(output, value, where)) : value
      return andThen(checked, (result = {}) => {
        if (isObject(result)) return result
        throw new TypeError(`${where} must return an object, or nothing.`)
      })
    },
  }
}
