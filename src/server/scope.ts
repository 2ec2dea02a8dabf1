// A request passes through one registry, or through several where they are mounted in each other. In each it has an
// exchange of its own, which carries that registry's context, hooks and notifier.
import { ProtocolError } from '../protocol/errors.ts'
import type { Fields } from '../protocol/types.ts'
import { type Awaitable, adopt, andThen, attempt } from '../runtime/awaitable.ts'
import { isMarked } from './content.ts'
import { InputPending, ToolError } from './errors.ts'
import type { Exchange } from './exchange.ts'
import { type Answered, type Hooks, nest, type Observed, type Operation } from './hooks.ts'
import type { Announcer } from './notifications/notifier.ts'

/** What an exchange takes from the registry that it is in. */
export interface Scope {
  readonly hooks: Hooks
  readonly announcer: Announcer
}

/** An exchange as the catalog sees it. Every `Exchange` is one, and only this part is hidden from authors. */
export interface ScopedExchange extends Exchange {
  readonly scope: Scope
  /** The exchange of the registry that this one's is mounted in. */
  readonly outer: ScopedExchange | undefined
  /** Whether `operation` must carry a `_meta`, and which. Unlike `meta`, reading it does not make the result personal. */
  readonly rawMeta: unknown
  /** A new exchange for the same request, in a mounted registry's scope or, without one, in this scope again. */
  fork(scope?: Scope): ScopedExchange
  /** Runs the scope's `context` option. */
  makeContext(): Awaitable<void>
  /** This exchange, or a fork if it has a URI already, with `uri` set. */
  reading(uri: string): ScopedExchange
  /** Enters a handler, unless the request was given up while middleware, its context or a schema was at work. */
  callHandler(handler: (args: never, ex: never) => unknown, args: Fields, timeoutMs?: number): Awaitable<unknown>
  /** Keeps a result out of every cache, because a part of it is missing. */
  preventCaching(): void
  /** Every scope that the request has needed on its way here: the item's own, and those of mounts and transforms. */
  readonly neededScopes: readonly string[] | undefined
  noteScopes(scopes: readonly string[]): void
  /** Passes a rate limit. `count` is called once for a whole call, with its questions and the tools that it calls. */
  passLimit(limit: object, count: () => void): void
  describe(operation: Operation, item: string | undefined): Observed
  onAnswer(listener: (answer: Answered) => void): void
}

export function scoped(ex: Exchange): ScopedExchange {
  return ex as ScopedExchange
}

/** Runs `serve` inside the scope's observers. One that throws, or forgets to proceed, does not hold up the request. */
export function throughObservers<T>(request: Observed, ex: ScopedExchange, serve: () => Awaitable<T>): Awaitable<T> {
  return nest(
    ex.scope.hooks.observers,
    request,
    (observer, _request, next): Awaitable<T> => {
      let served: { value: Awaitable<T> } | undefined
      const proceed = (onAnswer?: (answer: Answered) => void): Awaitable<T> => {
        if (!served && onAnswer) ex.onAnswer(onAnswer)
        served ??= { value: attempt(() => next(request), Promise.reject.bind(Promise)<T>) }
        return served.value
      }
      attempt(() => adopt<unknown>(observer(request, (onAnswer) => void proceed(onAnswer))), ex.report)
      return proceed()
    },
    serve,
  )
}

/** Runs `serve` inside the scope's middleware, with the parameters that the middleware passes on. */
export function throughMiddleware(
  method: string,
  params: Fields,
  ex: ScopedExchange,
  serve: (params: Fields) => Awaitable<object>,
): Awaitable<object> {
  const { middleware, exposes } = ex.scope.hooks
  if (middleware.length === 0 && !exposes) return serve(params)
  const run = (): Awaitable<object> =>
    nest(
      middleware,
      params,
      (hook, params, next) =>
        andThen(
          adopt(hook({ method, params }, ex, (changed) => next(changed?.params ?? params) as Awaitable<Fields>)),
          (returned) => (isMarked(returned, 'result') ? returned.value : returned),
        ),
      serve,
    )
  if (!exposes) return run()
  return attempt(run, (error) => {
    const hasMeaning = error instanceof ToolError || error instanceof ProtocolError || error instanceof InputPending
    throw !hasMeaning && error instanceof Error && exposes(error) ? new ToolError(error.message) : error
  })
}
