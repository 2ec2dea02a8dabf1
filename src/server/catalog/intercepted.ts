// A provider whose lists and calls pass through a registry's hooks, as a request that was sent to that registry would.
// It is how a mounted registry keeps its middleware, and how a transform's tool acts as its caller.
import { objectParam } from '../../protocol/params.ts'
import type { CompleteResult, Fields } from '../../protocol/types.ts'
import { type Awaitable, andThen } from '../../runtime/awaitable.ts'
import type { Exchange } from '../exchange.ts'
import type { Operation } from '../hooks.ts'
import { type Scope, type ScopedExchange, scoped, throughMiddleware, throughObservers } from '../scope.ts'
import { sees } from './access.ts'
import { withinFilters } from './filters.ts'
import { completeThroughMiddleware, useThroughMiddleware } from './guarded-use.ts'
import { entriesOf, perItem, perList, perObject } from './lists.ts'
import { completedItem, noSuggestions, readCompleteParams, usableItem } from './operations.ts'
import { byKind, type Item, KINDS, type Kind, keyOf, type Provider } from './provider.ts'

/** The way into a registry. */
export interface Entrance {
  /** Whether anything would see an operation. If not, items are run without making one. */
  hasHooks(): boolean
  /** The exchange that the registry's code gets. `needsContext` is false where none of that code will run. */
  exchange(outer: ScopedExchange, needsContext: boolean): Awaitable<ScopedExchange>
  /** Runs an operation's `step` inside the registry's observers and context. `item` names its tool or prompt. */
  enter(operation: Operation, outer: ScopedExchange, step: Step, item?: string): Awaitable<object>
}

type Step = (ex: ScopedExchange) => Awaitable<object>

/** Serves an operation inside all of a registry's hooks, with the parameters that its middleware passes on. */
export function serveInside(
  entrance: Entrance,
  { method, params }: Operation,
  outer: ScopedExchange,
  serve: (params: Fields, ex: ScopedExchange) => Awaitable<object>,
): Awaitable<object> {
  return entrance.enter({ method, params }, outer, (ex) =>
    throughMiddleware(method, params, ex, (changed) => serve(changed, ex)),
  )
}

/** The way into a mounted registry: its observers, its own context, and its middleware. */
export function mountEntrance(scope: Scope): Entrance {
  const { hooks } = scope
  // Finding an item and running it are one request, which gets one context.
  const withContext = perObject((outer: ScopedExchange) => {
    const ex = outer.fork(scope)
    return andThen(ex.makeContext(), () => ex)
  })
  const exchange: Entrance['exchange'] = (outer, needsContext) =>
    needsContext && hooks.context ? withContext(outer) : outer.fork(scope)
  return {
    hasHooks: () => hooks.middleware.length > 0 || hooks.observers.length > 0 || hooks.exposes !== undefined,
    exchange,
    enter: (operation, outer, step, item) =>
      throughObservers(outer.describe(operation, item), outer.fork(scope), () => andThen(exchange(outer, true), step)),
  }
}

/** The way into the registry that a request is in already: only its middleware runs again. */
export function directEntrance({ hooks }: Scope): Entrance {
  return {
    hasHooks: () => hooks.middleware.length > 0,
    exchange: (outer) => outer,
    enter: (_operation, outer, step) => step(outer.fork()),
  }
}

/** `isDynamic` says whether the provider's `list` and `find` can run the author's code, which then needs its context. */
export function intercepted(
  provider: Provider,
  entrance: Entrance,
  isDynamic: () => boolean,
): Pick<Provider, 'list' | 'find'> {
  const reachable = withinFilters(provider)
  const wrap = byKind((kind) => perItem((item: Item) => interceptedItem(reachable, entrance, kind, item)))
  const wrapAll = byKind((kind) => perList((items: readonly Item[]) => Object.freeze(items.map(wrap[kind]))))

  /** Middleware sees a list of entries, and may drop, edit or add some. The items then follow what it returned. */
  function listThroughHooks(kind: Kind, outer: ScopedExchange): Awaitable<readonly Item[]> {
    const { list: method, field } = KINDS[kind]
    let items: readonly Item[] = []
    let entries: readonly object[] | undefined
    const result = serveInside(entrance, { method, params: {} }, outer, (_params, ex) =>
      andThen(provider.list(kind, ex), (all) => {
        items = all.some(({ visible }) => visible) ? all.filter((item) => sees(item, ex)) : all
        entries = entriesOf(items)
        return { [field]: entries }
      }),
    )
    return andThen(result, (result) => {
      const returned = (result as Fields)[field] as Item['entry'][]
      if (returned === entries) return wrapAll[kind](items)
      const byKey = new Map(items.map((item) => [keyOf(kind, item.entry), item]))
      return returned.map((entry) => {
        const item = byKey.get(keyOf(kind, entry))
        if (item?.entry === entry) return wrap[kind](item)
        const run: Item['run'] = (args, ex) =>
          andThen(usableItem(provider, kind, entry as never, ex), (found) => found.run(args, ex))
        return wrap[kind]({ run, ...item, entry })
      })
    })
  }

  return {
    list(kind, outer) {
      if (entrance.hasHooks()) return listThroughHooks(kind, scoped(outer))
      return andThen(entrance.exchange(scoped(outer), isDynamic()), (ex) =>
        andThen(provider.list(kind, ex), wrapAll[kind]),
      )
    },
    find(kind, key, outer) {
      const found = isDynamic()
        ? andThen(entrance.exchange(scoped(outer), true), (ex) => provider.find(kind, key, ex))
        : provider.find(kind, key, outer)
      return andThen(found, (item) => item && wrap[kind](item))
    },
  }
}

function interceptedItem(provider: Provider, entrance: Entrance, kind: Kind, item: Item): Item {
  const key = keyOf(kind, item.entry)
  const { use: method, key: keyParam } = KINDS[kind]
  const name = keyParam === 'name' ? key : undefined
  const inside = <T>(outer: Exchange, step: (ex: Exchange) => Awaitable<T>): Awaitable<T> =>
    andThen(entrance.exchange(scoped(outer), true), step)
  const withMeta = (params: Fields, { rawMeta }: ScopedExchange): Fields =>
    rawMeta ? { ...params, _meta: rawMeta } : params

  function run(args: Fields, outer: Exchange): ReturnType<Item['run']> {
    if (entrance.hasHooks()) return runThroughHooks(args, outer)
    const ex = entrance.exchange(scoped(outer), true)
    return ex instanceof Promise ? ex.then((made) => item.run(args, made)) : item.run(args, ex)
  }

  function runThroughHooks(args: Fields, outer: Exchange): ReturnType<Item['run']> {
    const params = withMeta(name === undefined ? { uri: key } : { name, arguments: args }, scoped(outer))
    const use: Step = (ex) =>
      useThroughMiddleware(params, ex, {
        kind,
        expected: () => item,
        find: (changed) => (changed[keyParam] === key ? item : usableItem(provider, kind, changed, ex)),
        run: (found, changed) => found.run(objectParam(changed, 'arguments'), ex),
      })
    return entrance.enter({ method, params }, scoped(outer), use, name) as ReturnType<Item['run']>
  }

  const complete: Item['complete'] = (given, outer) => {
    if (!entrance.hasHooks()) return inside(outer, (ex) => item.complete?.(given, ex) ?? noSuggestions())
    const ref = name === undefined ? { type: 'ref/resource', uri: key } : { type: `ref/${kind}`, name }
    const operation = { method: 'completion/complete', params: withMeta({ ...given, ref }, scoped(outer)) }
    const suggest: Step = (ex) =>
      completeThroughMiddleware(operation.params, ex, (changed) => {
        const params = readCompleteParams(changed)
        const named = changed.ref === ref ? item : completedItem(provider, params.ref, ex)
        return andThen(named, (found) => found.complete?.(params, ex) ?? noSuggestions())
      })
    return entrance.enter(operation, scoped(outer), suggest) as Awaitable<CompleteResult>
  }

  const subscribe: Item['subscribe'] = (outer) => {
    if (!entrance.hasHooks()) return item.subscribe && inside(outer, (ex) => item.subscribe?.(ex))
    const operation = { method: 'resources/subscribe', params: { uri: key } }
    const served = serveInside(entrance, operation, scoped(outer), (_params, ex) =>
      andThen(item.subscribe?.(ex), () => ({})),
    )
    return andThen(served, () => undefined)
  }

  const { resolveArguments, resolveUri } = item
  return {
    ...item,
    run,
    complete: item.complete && complete,
    subscribe: kind === 'resource' ? subscribe : undefined,
    resolveArguments: resolveArguments && ((args, outer) => inside(outer, (ex) => resolveArguments(args, ex))),
    resolveUri: resolveUri && ((outer) => inside(outer, resolveUri)),
  }
}
