// Somebody else's provider may throw, hang or return nonsense. Wrapped here, it costs only its own items.
import { ProtocolError, quote } from '../../protocol/errors.ts'
import { freezeJson } from '../../protocol/json-text.ts'
import { isObject } from '../../protocol/messages.ts'
import type { Fields } from '../../protocol/types.ts'
import { type Awaitable, adopt, andThen, attempt } from '../../runtime/awaitable.ts'
import { ToolError } from '../errors.ts'
import { scoped } from '../scope.ts'
import { inBackground } from '../sessions/backends.ts'
import { checkAccess, checkToolName } from './checks.ts'
import { NO_ITEMS, perItem, perList } from './lists.ts'
import {
  byKind,
  type Change,
  type Item,
  KINDS,
  type Kind,
  type KnownProvider,
  keyOf,
  type Provider,
} from './provider.ts'
import { Watchers } from './watchers.ts'

export interface Containment {
  /** Names the provider in reports. */
  readonly label: string
  readonly timeoutMs: number
  report(error: unknown): unknown
}

/** A list that fails is empty and reported. A `find` that fails throws, so that nobody is told that an item is gone. */
export function contained(provider: Provider, { label, timeoutMs, report }: Containment): KnownProvider {
  const watchers = new Watchers()
  /** For each kind, the failure that was reported last, so that an outage is one report and not one for each request. */
  const failures = byKind<string | undefined>(() => undefined)
  const checked = byKind((kind) => perItem((item: Item) => checkedItem(kind, item, label)))

  const checkedList = byKind((kind) =>
    perList((items: readonly Item[]) => {
      if (!Array.isArray(items)) throw new TypeError(`It gave ${quote(items)} in place of an array of items.`)
      const problems: Error[] = []
      const sound = items.flatMap((item) => {
        try {
          const whole = checked[kind](item)
          freezeJson(whole.entry)
          return [whole]
        } catch (problem) {
          problems.push(problem as Error)
          return []
        }
      })
      return { items: Object.freeze(sound), problems }
    }),
  )

  function reportOnce(kind: Kind, message: string, cause: unknown): void {
    if (failures[kind] !== message) report(new Error(message, { cause }))
    failures[kind] = message
  }

  function accept(kind: Kind, given: readonly Item[]): readonly Item[] {
    const { items, problems } = checkedList[kind](given)
    const [first] = problems
    if (first)
      reportOnce(
        kind,
        `${label} listed ${problems.length} faulty ${kind}s, which are left out. ${first.message}`,
        first,
      )
    else failures[kind] = undefined
    return items
  }

  function inTime<T>(answer: T | PromiseLike<T>, onLate?: () => void): Awaitable<T> {
    const promised = adopt(answer)
    if (!(promised instanceof Promise)) return promised
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => {
        reject(new Error(`${label} did not answer within its timeoutMs (${timeoutMs}).`))
        promised.then(onLate).catch(() => undefined)
      }, timeoutMs)
      promised.then(resolve, reject).finally(() => clearTimeout(timer))
    })
  }

  return {
    list(kind, ex) {
      // Clients are told to list again when a late answer comes, but only once, or a slow provider would keep them at it.
      const onLate = failures[kind] ? undefined : () => watchers.tell({ kind })
      return attempt(
        () => andThen(inTime(provider.list(kind, ex), onLate), (items) => accept(kind, items)),
        (error) => {
          scoped(ex).preventCaching()
          if (!isRefusal(error))
            reportOnce(kind, `${label} could not list its ${kind}s: ${(error as Error)?.message}`, error)
          return NO_ITEMS
        },
      )
    },
    find: (kind, key, ex) =>
      andThen(inTime(provider.find(kind, key, ex)), (item) => (item ? checked[kind](item) : undefined)),
    declared: (kind) => (provider.declared ? accept(kind, provider.declared(kind)) : NO_ITEMS),
    offers: (capability) => provider.offers?.(capability) ?? true,
    mayRead: (uri, viewer) => (provider as Partial<KnownProvider>).mayRead?.(uri, viewer),
    close: () => provider.close?.(),
    watch(changed) {
      const stops = [watchers.add(changed), provider.watch?.(unfailing(changed))]
      return () => {
        for (const stop of stops) stop?.()
      }
    },
  }
}

/** Few providers await what they tell. A failure of the hub has been reported already, and must not end the process. */
function unfailing(changed: (change: Change) => Awaitable<void>): typeof changed {
  return (change) => {
    const told = (async () => changed(change))()
    inBackground(() => told)
    return told
  }
}

/** An error that is meant for this caller, such as a refusal by a mounted registry's middleware, is no fault. */
function isRefusal(error: unknown): boolean {
  return error instanceof ToolError || (error instanceof ProtocolError && (error.status ?? 500) < 500)
}

/** Items that a registry has checked already, and that mounting it again need not wrap. */
const trusted = new WeakSet<Item>()

export function trust(item: Item): Item {
  trusted.add(item)
  return item
}

/** The item as a plain object whose results are checked too. Throws if it is not an item of this kind. */
function checkedItem(kind: Kind, item: Item, label: string): Item {
  if (trusted.has(item)) return item
  const { entry, visible, scopes, statelessAnswers, complete, subscribe } = item
  const key = isObject(entry) ? keyOf(kind, entry) : undefined
  if (typeof key !== 'string' || typeof entry.name !== 'string' || typeof item.run !== 'function') {
    throw new TypeError(`${label}: a ${kind} needs "run", and an "entry" with its "${KINDS[kind].key}" and "name".`)
  }
  const where = `${label}: ${kind} ${quote(key)}`
  checkAccess(item, where)
  if (kind === 'tool') {
    checkToolName(key)
    if (!isObject((entry as unknown as Fields).inputSchema)) throw new TypeError(`${where} has no "inputSchema".`)
  }
  const expect = <T>(answer: T | PromiseLike<T>, field: string, isSound: (value: unknown) => boolean): Awaitable<T> =>
    andThen(adopt(answer), (result) => {
      const isInterim = isObject(result) && (result.resultType ?? 'complete') !== 'complete'
      if (isInterim || isSound((result as Fields | undefined)?.[field])) return result
      throw new TypeError(`${where} gave a result with no proper "${field}".`)
    })
  return {
    entry,
    visible,
    scopes,
    statelessAnswers,
    subscribe: subscribe && ((ex) => adopt(subscribe.call(item, ex))),
    run: (args, ex) =>
      expect(item.run(args, ex), KINDS[kind].gives, (parts) => Array.isArray(parts) && parts.every(isObject)),
    complete:
      complete &&
      ((params, ex) =>
        expect(
          complete.call(item, params, ex),
          'completion',
          (found) => isObject(found) && Array.isArray(found.values),
        )),
  }
}
