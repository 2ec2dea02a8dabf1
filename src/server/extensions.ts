// The extensions that one registry has taken, compiled into its tables.
import { adopt, andThen } from '../protocol/awaitable.ts'
import { invalidParams } from '../protocol/errors.ts'
import { isObject } from '../protocol/messages.ts'
import type { Revision } from '../protocol/revisions.ts'
import { type ClientCapabilities, FILTERED_NOTIFICATIONS, type Fields } from '../protocol/types.ts'
import { type Compiled, compileInput, compileOutput } from '../schema/schema.ts'
import type { Call } from './call.ts'
import { requireScopes } from './catalog/catalog.ts'
import type { Handler } from './catalog/declarations.ts'
import { checkCache, checkDeclaration, type ToolItem } from './catalog/item.ts'
import type { Core } from './core.ts'
import { missingCapability } from './errors.ts'
import type { AroundTool, Extension, MethodOptions, NotificationOptions } from './extension.ts'
import type { Method } from './methods/method.ts'
import { validOutput } from './methods/tools.ts'
import type { FilterField } from './notifications/listen.ts'
import { Notifier } from './notifications/notifier.ts'

type AnyExtension = Extension<unknown, unknown>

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
  readonly #core: Core
  readonly #all: AnyExtension[] = []
  readonly #aroundTools: AroundTool[] = []
  /** Notifications by the filter field that asks for them. */
  readonly #filters = new Map<string, string>()

  constructor(core: Core) {
    this.#core = core
  }

  /** Takes all of an extension, or throws and takes none of it. */
  add(extension: AnyExtension): void {
    const core = this.#core
    this.#checkClashes(extension)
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
    })
    for (const [name, method] of methods) core.methods.set(name, method)
    for (const [name, notification] of notifications) {
      this.notifications.set(name, notification)
      this.#filters.set(notification.options.filter ?? name, name)
    }
    this.#aroundTools.push(...extension.aroundTools)
    core.middleware.push(...extension.middleware)
    this.#all.push(extension)
  }

  advertised(revision: Revision): Record<string, Fields> | undefined {
    const offered = this.#all.filter(({ options }) => revision.modern || !options.modernOnly)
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
  legacyInterests(capabilities: ClientCapabilities): string[] {
    return [...this.notifications]
      .filter(
        ([, { extension, options }]) =>
          !extension.options.modernOnly && !options.keyParam && declares(capabilities, extension),
      )
      .map(([method]) => method)
  }

  runTool(tool: ToolItem, args: Fields, call: Call, depth = 0): unknown {
    const around = this.#aroundTools[depth]
    if (!around) return call.handle(tool, args)
    return around({ name: tool.key, options: tool.options }, call.exchange, () =>
      this.runTool(tool, args, call, depth + 1),
    )
  }

  #checkClashes({ id, methods, notifications }: AnyExtension): void {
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
  }
}

function declares({ extensions }: ClientCapabilities, { id }: AnyExtension): boolean {
  return isObject(extensions) && isObject(extensions[id])
}

function admit(extension: AnyExtension, options: MethodOptions | NotificationOptions, { peer, principal }: Call): void {
  if (options.negotiated && !declares(peer.capabilities, extension)) {
    throw missingCapability(peer.revision, { extensions: { [extension.id]: {} } })
  }
  requireScopes(options, principal)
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
        return adopt(handler(valid.value as Fields, call.exchange))
      })
      const checked = output ? andThen(value, (value) => validOutput(output, value, where)) : value
      return andThen(checked, (result = {}) => {
        if (isObject(result)) return result
        throw new TypeError(`${where} must return an object, or nothing.`)
      })
    },
  }
}
