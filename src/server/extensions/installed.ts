import type { Revision } from '../../protocol/revisions.ts'
import { FILTERED_NOTIFICATIONS, type Fields } from '../../protocol/types.ts'
import { type Awaitable, andThen } from '../../runtime/awaitable.ts'
import { bothOf, mayUse, requireScopes, sees } from '../catalog/access.ts'
import type { Access } from '../catalog/declarations.ts'
import { type Entrance, serveInside } from '../catalog/intercepted.ts'
import type { Viewer } from '../catalog/provider.ts'
import { validOutput } from '../catalog/tool.ts'
import type { Hooks } from '../hooks.ts'
import type { Announcement } from '../notifications/notifier.ts'
import type { Method } from '../request/method.ts'
import type { ScopedExchange } from '../scope.ts'
import { type AnyExtension, admit, type CompiledExtension, compileExtension } from './compiled.ts'
import type { Declaring } from './extension.ts'
import { type MethodPart, mergedMethod } from './merged.ts'

/** What one field of a `listen` filter asks for. With `grant` the field is a list of keys; without, a boolean. */
export interface FilterField {
  readonly method: string
  grant?(keys: string[]): string[] | PromiseLike<string[]>
}

/** An extension, with the mounts that it lies behind. */
interface Installed extends CompiledExtension {
  /** The rules of the mounts that it lies behind, and the way into each, outermost first. */
  readonly access: Access
  readonly entrances: readonly Entrance[]
}

/** Names that the protocol uses, or may come to. */
const RESERVED = new RegExp(
  `^(rpc\\.|notifications/(tools|prompts|resources|roots|elicitation|subscriptions)/)|^(${[
    'initialize|ping|server/discover|subscriptions/listen|completion/complete|logging/setLevel',
    'tools/(call|list)|prompts/(get|list)|resources/(read|list|templates/list|subscribe|unsubscribe)',
    'elicitation/create|sampling/createMessage|roots/list|notifications/(cancelled|initialized|message|progress)',
  ].join('|')})$`,
)

export class InstalledExtensions {
  readonly #hooks: Hooks
  readonly #own: Installed[] = []
  readonly #mounts: { extensions: InstalledExtensions; access: Access; entrance: Entrance }[] = []
  readonly #outers: InstalledExtensions[] = []
  /** Its own and those of its mounts, made again after any of them changes. */
  #all: Installed[] | undefined

  constructor(hooks: Hooks) {
    this.#hooks = hooks
  }

  /** Checks and compiles an extension, and gives the function that installs it. Until that is called, nothing has changed. */
  prepare(extension: AnyExtension): () => void {
    const installed: Installed = { ...compileExtension(extension), access: {}, entrances: [] }
    const { id, options } = extension
    if (this.#own.some((other) => other.extension.id === id)) throw clash(id, 'its id')
    this.#checkClashes(extension)
    const toolOptions = Object.entries(options.toolOptions ?? {})
    for (const [name] of toolOptions)
      if (this.#hooks.toolOptions.has(name)) throw clash(id, `the tool option "${name}"`)
    return () => {
      const sharedAs = options.sharedAcrossMounts ? id : undefined
      for (const [name, check] of toolOptions) this.#hooks.toolOptions.set(name, check)
      this.#hooks.aroundTools.push(...extension.aroundTools.map((around) => ({ around, sharedAs })))
      this.#hooks.observers.push(...extension.observers)
      this.#hooks.middleware.push(...extension.middleware)
      this.#own.push(installed)
      this.#changed()
    }
  }

  /** The same for the extensions of a registry that is being mounted. */
  prepareMount(extensions: InstalledExtensions, access: Access, entrance: Entrance): () => void {
    for (const { extension } of extensions.#installed) this.#checkClashes(extension)
    return () => {
      this.#mounts.push({ extensions, access, entrance })
      extensions.#outers.push(this)
      this.#changed()
    }
  }

  /** The method of this name, if the viewer may see it. */
  method(name: string, viewer: Viewer): Method | undefined {
    const parts: MethodPart[] = []
    for (const installed of this.#installed) {
      const declared = installed.methods.get(name)
      if (!declared || !sees(bothOf(installed.access, declared.options), viewer)) continue
      const { listField } = declared.options
      const { itemNames } = installed.extension.options
      // A mount's scopes guard the use of its items, which stay listed.
      const access = listField === undefined ? installed.access : { visible: installed.access.visible }
      const method = throughMounts(name, declared.method, access, installed.entrances)
      if (!itemNames) return method
      parts.push({ method, listField, itemNames })
    }
    return parts[0] && (parts.length === 1 ? parts[0].method : mergedMethod(parts[0], parts))
  }

  /** Throws if the same extension has an item of this name in another registry that is served along with this one. */
  assertFree(extension: AnyExtension, name: string): void {
    for (const { extension: other } of this.#installed) {
      if (other !== extension && other.id === extension.id && other.options.itemNames?.().includes(name)) {
        throw new TypeError(`extension "${extension.id}": another mounted registry has "${name}" already. Rename one.`)
      }
    }
    for (const outer of this.#outers) outer.assertFree(extension, name)
  }

  advertised(revision: Revision): Record<string, Fields> | undefined {
    const offered = this.#installed
      .map(({ extension }) => extension)
      .filter(({ options }) => options.advertised !== false && (revision.modern || !options.modernOnly))
    return offered.length > 0
      ? Object.fromEntries(offered.map(({ id, options }) => [id, options.settings ?? {}]))
      : undefined
  }

  filterField(filter: string, ex: ScopedExchange): FilterField | undefined {
    for (const { extension, notifications, access, entrances } of this.#installed) {
      const declared = notifications.find((notification) => notification.filter === filter)
      if (!declared || !sees(bothOf(access, declared.options), ex)) continue
      const { name: method, options } = declared
      admit(extension, { ...options, ...bothOf(access, options) }, ex)
      if (options.keyParam === undefined) return { method }
      const inner = entrances.reduce<Awaitable<ScopedExchange>>(
        (outer, entrance) => andThen(outer, (ex) => entrance.exchange(ex, true)),
        ex,
      )
      return { method, grant: async (keys) => options.grant?.(keys, await inner) ?? keys }
    }
    return undefined
  }

  /** Whether a viewer may hear a notification. One that no extension declares is the protocol's own. */
  mayHear(method: string, viewer: Viewer): boolean {
    const rules = this.#installed.flatMap(({ notifications, access }) =>
      notifications.filter(({ name }) => name === method).map(({ options }) => bothOf(access, options)),
    )
    return rules.length === 0 || rules.some((rule) => mayUse(rule, viewer))
  }

  /** The notifications that need no key, of the extensions that a client declared. */
  unkeyedNotifications(client: Declaring): string[] {
    return this.#installed
      .filter(({ extension }) => extension.isNegotiated(client))
      .flatMap(({ notifications }) => notifications.filter(({ options }) => !options.keyParam).map(({ name }) => name))
  }

  /** Checks a notification that is about to be sent against its declaration. */
  announcement(method: string, params: Fields): Awaitable<Announcement> {
    const declared = this.#installed.flatMap(({ notifications }) => notifications).find(({ name }) => name === method)
    if (!declared) throw new TypeError(`No extension declares the notification "${method}".`)
    const { keyParam } = declared.options
    const valid = declared.params ? validOutput(declared.params, params, `notification "${method}"`) : params
    return andThen(valid, (sent) => ({ method, params: sent as Fields, key: keyParam && String(params[keyParam]) }))
  }

  get #installed(): Installed[] {
    this.#all ??= [
      ...this.#own,
      ...this.#mounts.flatMap(({ extensions, access, entrance }) =>
        extensions.#installed.map((inner) =>
          inner.extension.options.sharedAcrossMounts
            ? inner
            : { ...inner, access: bothOf(access, inner.access), entrances: [entrance, ...inner.entrances] },
        ),
      ),
    ]
    return this.#all
  }

  #changed(): void {
    this.#all = undefined
    for (const outer of this.#outers) outer.#changed()
  }

  /** Methods and notifications take no prefix, so their names must be free here and in every registry around this one. */
  #checkClashes(extension: AnyExtension): void {
    const { id, options, methods, notifications } = extension
    for (const name of options.itemNames?.() ?? []) this.assertFree(extension, name)
    const mayRepeat = options.sharedAcrossMounts || options.itemNames
    const others = this.#installed.filter(
      (other) => other.extension !== extension && !(mayRepeat && other.extension.id === id),
    )
    const declared = others.flatMap((other) => other.notifications)
    const names = new Set([
      ...others.flatMap((other) => [...other.methods.keys()]),
      ...declared.map(({ name }) => name),
    ])
    for (const [name] of [...methods, ...notifications]) {
      if (names.has(name) || RESERVED.test(name)) throw clash(id, `the name "${name}"`)
      names.add(name)
    }
    const filters = new Set([...Object.keys(FILTERED_NOTIFICATIONS), ...declared.map(({ filter }) => filter)])
    for (const [name, { filter = name }] of notifications) {
      if (filters.has(filter)) throw clash(id, `the filter "${filter}"`)
      filters.add(filter)
    }
    for (const outer of this.#outers) outer.#checkClashes(extension)
  }
}

function clash(id: string, what: string): TypeError {
  return new TypeError(`extension "${id}": ${what} is taken by the protocol or by an extension. Choose another.`)
}

/** A mounted registry's method, behind the scopes of its mounts and inside each registry's hooks. */
function throughMounts(name: string, method: Method, access: Access, entrances: readonly Entrance[]): Method {
  if (entrances.length === 0) return method
  const run = entrances.reduceRight<Method['run']>(
    (inner, entrance) => (params, outer, request) =>
      serveInside(entrance, { method: name, params }, outer, (changed, ex) => inner(changed, ex, request)),
    method.run,
  )
  return {
    ...method,
    run(params, ex, request) {
      if (access.visible) request.limitCaching('personal')
      requireScopes(access, ex)
      return run(params, ex, request)
    },
  }
}
