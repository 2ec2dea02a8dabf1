// Middleware may guard by an argument's value, so it must see the value that the handler will get: with no title, and
// as a strict source spells it.
import { isObject } from '../../protocol/messages.ts'
import { bareValue, titledText } from '../../protocol/titled-text.ts'
import type { Fields } from '../../protocol/types.ts'
import { type Awaitable, andThen, attempt } from '../../runtime/awaitable.ts'
import type { Exchange } from '../exchange.ts'
import { type ScopedExchange, throughMiddleware } from '../scope.ts'
import { mayUse } from './access.ts'
import { type Item, KINDS, type Kind, keyOf } from './provider.ts'

const COMPLETE = 'completion/complete'

/** A call of a tool, a get of a prompt or a read of a resource. */
export interface Use {
  readonly kind: Kind
  /** The item that the request names, if that is known without asking a provider on behalf of an unchecked caller. */
  expected(): Awaitable<Item | undefined>
  /** The item for the parameters that middleware has passed on. It throws if there is none. */
  find(params: Fields): Awaitable<Item>
  run(item: Item, params: Fields): Awaitable<object>
}

/**
 * Runs an item inside the middleware of the exchange's registry. The expected item resolves the request first. If the
 * item that is then found reads it in yet another way, the middleware runs once more, and sees that reading.
 */
export function useThroughMiddleware(sent: Fields, ex: ScopedExchange, use: Use): Awaitable<object> {
  const { kind } = use

  /** `uri` is the resource's as it was asked for. The contents repeat it, so it is served in place of the one shown. */
  const pass = (shown: Fields, uri: unknown, isFirst: boolean): Awaitable<object> =>
    throughMiddleware(KINDS[kind].use, shown, ex, (passed) => {
      const isRedirected = kind === 'resource' && passed.uri !== shown.uri
      const params = kind === 'resource' && !isRedirected ? { ...passed, uri } : passed
      return andThen(use.find(params), (item) =>
        andThen(isFirst && !isRedirected ? resolvedBy(item, kind, passed, ex) : passed, (resolved) =>
          resolved === passed ? use.run(item, params) : pass(resolved, uri, false),
        ),
      )
    })

  if (ex.scope.hooks.middleware.length === 0) return pass(sent, sent.uri, false)
  const resolving = attempt(
    () => andThen(use.expected(), (item) => (item && mayUse(item, ex) ? resolvedBy(item, kind, sent, ex) : sent)),
    // The same failure will come again inside the middleware, which is where it belongs.
    () => sent,
  )
  return andThen(resolving, (shown) => pass(shown, sent.uri, true))
}

/** Serves `completion/complete` inside the middleware, which sees no titles in the other arguments. */
export function completeThroughMiddleware(
  sent: Fields,
  ex: ScopedExchange,
  complete: (params: Fields) => Awaitable<object>,
): Awaitable<object> {
  const { context } = sent
  const given = isObject(context) && isObject(context.arguments) ? Object.entries(context.arguments) : []
  if (!given.some(([, text]) => typeof text === 'string' && text.includes('⟦')))
    return throughMiddleware(COMPLETE, sent, ex, complete)
  const filled = given.map(([name, text]) => [
    name,
    // A value that looks like a titled suggestion stays wrapped, since its item is yet to unwrap it.
    typeof text === 'string' ? titledText(bareValue(text)) : text,
  ])
  const shown = { ...sent, context: { ...(context as Fields), arguments: Object.fromEntries(filled) } }
  return throughMiddleware(COMPLETE, shown, ex, complete)
}

/** The parameters as the item reads them. They are the same object if it reads them as they stand. */
function resolvedBy(item: Item, kind: Kind, params: Fields, ex: ScopedExchange): Awaitable<Fields> {
  if (kind === 'resource') {
    return andThen(resolvedUriOf(item, ex), (uri) => (uri === params.uri ? params : { ...params, uri }))
  }
  const given = params.arguments
  if (!item.resolveArguments || !isObject(given)) return params
  return andThen(item.resolveArguments(given, ex), (args) => (args === given ? params : { ...params, arguments: args }))
}

export function resolvedUriOf(resource: Item, ex: Exchange): Awaitable<string> {
  return resource.resolveUri?.(ex) ?? keyOf('resource', resource.entry)
}
