import { invalidParams } from '../../protocol/errors.ts'
import { andThen } from '../../runtime/awaitable.ts'
import { completeThroughMiddleware } from '../catalog/guarded-use.ts'
import { completedItem, noSuggestions, readCompleteParams } from '../catalog/operations.ts'
import type { KnownProvider } from '../catalog/provider.ts'
import type { Limits } from '../limits.ts'
import { RateLimiter } from '../rate-limit.ts'
import type { Method } from '../request/method.ts'
import { nameOf } from './items.ts'

export function completeMethod(provider: KnownProvider, { completionChars, completionsPerSecond }: Limits): Method {
  const rate = new RateLimiter(completionsPerSecond, 1000, 'limits.completionsPerSecond')
  const run: Method['run'] = (given, ex, request) => {
    const params = readCompleteParams(given)
    // A tool's enums complete by themselves. Only a client that knows the extension asks for them.
    if (params.ref.type !== 'ref/tool' && !provider.offers('completions')) return noSuggestions()
    rate.take(request.rateKey)
    if (params.argument.value.length > completionChars) {
      throw invalidParams(`The text to complete is longer than limits.completionChars (${completionChars}).`)
    }
    return andThen(completedItem(provider, params.ref, ex), (item) => {
      request.found(nameOf(item), given)
      return item.complete?.(params, ex) ?? noSuggestions()
    })
  }
  return {
    run,
    runWithMiddleware: (sent, ex, request) => completeThroughMiddleware(sent, ex, (params) => run(params, ex, request)),
  }
}
