// From a request's parameters to an item and its result. A request takes this way into the registry that serves it, and
// again into each mounted registry whose middleware may have changed it.
import { invalidParams, quote } from '../../protocol/errors.ts'
import { objectParam, stringParam } from '../../protocol/params.ts'
import { mayHoldTitles } from '../../protocol/titled-text.ts'
import type { CompleteParams, CompleteResult, CompletionRef, Fields, ToolRef } from '../../protocol/types.ts'
import { type Awaitable, andThen } from '../../runtime/awaitable.ts'
import { NotFound } from '../errors.ts'
import type { Exchange } from '../exchange.ts'
import { requireScopes, sees } from './access.ts'
import { type Item, KINDS, type Kind, keyOf, type Provider } from './provider.ts'

/** The item that `params` name, if the caller may use it. A hidden one is as unknown as an absent one. */
export function usableItem(provider: Provider, kind: Kind, params: Fields, ex: Exchange): Awaitable<Item> {
  const key = stringParam(params, KINDS[kind].key)
  const found = provider.find(kind, key, ex)
  return found instanceof Promise ? found.then((item) => usable(item, kind, key, ex)) : usable(found, kind, key, ex)
}

function usable(item: Item | undefined, kind: Kind, key: string, ex: Exchange): Item {
  if (!item || !sees(item, ex)) {
    if (kind === 'resource') throw new NotFound()
    throw invalidParams(`Unknown ${kind === 'template' ? 'resource template' : kind} ${quote(key)}.`)
  }
  requireScopes(item, ex)
  return item
}

/** Tells the resource at a URI that a client wants its updates. Throws `NotFound` unless the caller may read it. */
export function subscribeTo(provider: Provider, uri: string, ex: Exchange): Awaitable<void> {
  return andThen(usableItem(provider, 'resource', { uri }, ex), (item) => {
    const bare = keyOf('resource', item.entry)
    // Updates carry the bare URI, so a subscription under a title would never hear one.
    if (bare !== uri && mayHoldTitles(uri)) throw new NotFound(`Subscribe to ${quote(bare)}, with no title in it.`)
    return item.subscribe?.(ex)
  })
}

export function readCompleteParams(params: Fields): CompleteParams<CompletionRef | ToolRef> {
  const argument = objectParam(params, 'argument')
  const filled = objectParam(objectParam(params, 'context'), 'arguments', 'context.arguments')
  for (const name in filled) {
    if (typeof filled[name] !== 'string') throw invalidParams(`The context argument ${quote(name)} must be a string.`)
  }
  return {
    ref: readRef(objectParam(params, 'ref')),
    argument: {
      name: stringParam(argument, 'name', 'argument.name'),
      value: stringParam(argument, 'value', 'argument.value'),
    },
    context: { arguments: filled as Record<string, string> },
  }
}

function readRef(ref: Fields): CompletionRef | ToolRef {
  if (ref.type === 'ref/prompt' || ref.type === 'ref/tool')
    return { type: ref.type, name: stringParam(ref, 'name', 'ref.name') }
  if (ref.type === 'ref/resource') return { type: ref.type, uri: stringParam(ref, 'uri', 'ref.uri') }
  throw invalidParams('params.ref.type must be "ref/prompt", "ref/resource" or "ref/tool".')
}

/** The item whose argument is being completed. Hosts name a template by its text, or by a URI made from it. */
export function completedItem(provider: Provider, ref: CompletionRef | ToolRef, ex: Exchange): Awaitable<Item> {
  if (ref.type !== 'ref/resource') return usableItem(provider, ref.type === 'ref/tool' ? 'tool' : 'prompt', ref, ex)
  const found = andThen(provider.find('template', ref.uri, ex), (template) =>
    template && sees(template, ex) ? template : provider.find('resource', ref.uri, ex),
  )
  return andThen(found, (item) => usable(item, 'template', ref.uri, ex))
}

export function noSuggestions(): CompleteResult {
  return { completion: { values: [], total: 0, hasMore: false } }
}
