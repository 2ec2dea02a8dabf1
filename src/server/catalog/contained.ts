// Somebody else's provider may throw, hang or return nonsense. Wrapped here, it costs only its own items.
import { ProtocolError, quote } from '../../protocol/errors.ts'
import { freezeJson } from '../../protocol/json-text.ts'
import { isObject } from '../../protocol/messages.ts'
import { type Awaitable, adopt, andThen, attempt } from '../../runtime/awaitable.ts'
import { ToolError } from '../errors.ts'
import { scoped } from '../scope.ts'
import { inBackground } from '../sessions/backends.ts'
import { checkedItem } from './checked-item.ts'
import { NO_ITEMS, perItem, perList } from './lists.ts'
import { byKind, type Change, EVERY_KIND, type Item, type Kind, type KnownProvider, type Provider } from './provider.ts'
import { Watchers } from './watchers.ts'

export interface Containment {
  /** Names the provider in reports. */
  readonly label: string
  timeoutMs(): number
  report(error: unknown): unknown
}

/** A list that fails is empty and reported. A `find` that fails throws, so that nobody is told that an item is gone. */
export function contained(provider: Provider, { label, timeoutMs, report }: Containment): KnownProvider {
  const watchers = new Watchers()
  const stops = new Set<() => void>()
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
        `${label} listed faulty ${kind}s, which are left out (${problems.length} in all). ${first.message}`,
        first,
      )
    else failures[kind] = undefined
    return items
  }

  function inTime<T>(answer: T | PromiseLike<T>, onLate?: () => void): Awaitable<T> {
    const promised = adopt(answer)
    if (!(promised instanceof Promise)) return promised
    const limit = timeoutMs()
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => {
        reject(new Error(`${label} did not answer within its timeoutMs (${limit}).`))
        promised.then(onLate).catch(() => undefined)
      }, limit)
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
    offers(capability) {
      try {
        return provider.offers?.(capability) ?? true
      } catch (cause) {
        report(new Error(`${label} could not say whether it offers ${capability}.`, { cause }))
        return true
      }
    },
    isSettled: (kind, key) => (provider as Partial<KnownProvider>).isSettled?.(kind, key) ?? false,
    mayRead: (uri, viewer) => (provider as Partial<KnownProvider>).mayRead?.(uri, viewer),
    close() {
      for (const stop of stops) stop()
      return provider.close?.()
    },
    watch(changed) {
      const ifSound = (change: Change): Awaitable<void> => {
        if (isChange(change)) return changed(change)
        report(new TypeError(`${label} told of a change that is neither { kind } nor { uri }.`))
      }
      const [stopOurs, stopTheirs] = [watchers.add(changed), provider.watch?.(unfailing(ifSound))]
      const stop = (): void => {
        stopOurs()
        if (stops.delete(stop)) stopTheirs?.()
      }
      stops.add(stop)
      return stop
    },
  }
}

function isChange(change: unknown): boolean {
  if (!isObject(change)) return false
  if ('uri' in change) return typeof change.uri === 'string'
  if (!('kind' in change)) return typeof change.method === 'string'
  const item = change.added ?? change.removed
  return EVERY_KIND.includes(change.kind as Kind) && (item === undefined || (isObject(item) && isObject(item.entry)))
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
