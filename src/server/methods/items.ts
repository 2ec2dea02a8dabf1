// `tools/call`, `prompts/get` and `resources/read`: find the item, check the caller's access, and run it.
import { NAME_PARAMS } from '../../protocol/mirrored-headers.ts'
import { objectParam, stringParam } from '../../protocol/params.ts'
import type { Fields, Tool } from '../../protocol/types.ts'
import type { Awaitable } from '../../runtime/awaitable.ts'
import { withAppToolNames } from '../catalog/app-tools.ts'
import type { CacheOptions } from '../catalog/declarations.ts'
import { useThroughMiddleware } from '../catalog/guarded-use.ts'
import { usableItem } from '../catalog/operations.ts'
import type { Pipeline } from '../catalog/pipeline.ts'
import { type Item, KINDS } from '../catalog/provider.ts'
import type { Exchange } from '../exchange.ts'
import type { Method } from '../request/method.ts'
import type { ServerRequest } from '../request/request.ts'

export function itemMethod(provider: Pipeline, kind: 'tool' | 'prompt' | 'resource', cache?: CacheOptions): Method {
  const { capability, use, key } = KINDS[kind]
  const items = kind === 'tool' ? withAppToolNames(provider) : provider

  function run(item: Item, params: Fields, ex: Exchange, request: ServerRequest): Awaitable<object> {
    request.found(nameOf(item), params)
    // The headers repeat the request as it was sent, so they say nothing of a tool that middleware chose instead.
    if (kind === 'tool' && params.name === request.params.name) {
      request.client.origin.checkMirroredArguments?.((item.entry as Tool).inputSchema, request.params.arguments)
    }
    return item.run(kind === 'resource' ? {} : objectParam(params, 'arguments'), ex)
  }

  return {
    asks: true,
    cache,
    nameParam: NAME_PARAMS.get(use),
    isOffered: () => provider.offers(capability),
    target: (params, ex) => usableItem(items, kind, params, ex),
    runWithMiddleware: (sent, ex, request) =>
      useThroughMiddleware(sent, ex, {
        kind,
        expected: () => provider.findResolving(kind, stringParam(sent, key), ex),
        find: (params) => usableItem(items, kind, params, ex),
        run: (item, params) => run(item, params, ex, request),
      }),
    run(params, ex, request) {
      const item = usableItem(items, kind, params, ex)
      return item instanceof Promise
        ? item.then((found) => run(found, params, ex, request))
        : run(item, params, ex, request)
    },
  }
}

/** What the log calls an item. A template's text stands for its URIs, whose variables are the caller's arguments. */
export function nameOf({ entry }: Item): string {
  const { uriTemplate, uri, name } = entry as { uriTemplate?: string; uri?: string; name: string }
  return uriTemplate ?? uri ?? name
}
