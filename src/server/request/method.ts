import type { Fields } from '../../protocol/types.ts'
import type { Awaitable } from '../../runtime/awaitable.ts'
import type { Item } from '../catalog/provider.ts'
import type { ScopedExchange } from '../scope.ts'
import type { MethodTraits, ServerRequest } from './request.ts'

/** One row of the dispatch table. `run` works in the modern model, whatever the revision. */
export interface Method extends MethodTraits {
  /** Left out: both eras have it. */
  readonly era?: 'modern' | 'legacy' | undefined
  /** Says whether the server has the method at present. Left out: always. */
  readonly isOffered?: () => boolean
  /** Says whether it runs any of the author's code. If not, it needs no `context` and is not limited as a call. Left out: it does. */
  readonly runsAuthorCode?: () => boolean
  /** The parameter that the `Mcp-Name` header repeats. */
  readonly nameParam?: string | undefined
  /** The item that a request is for, if its caller may use it. A method that `asks` has one. */
  target?(params: Fields, ex: ScopedExchange): Awaitable<Item>
  /** Takes the place of `run` where there is middleware, for a method that decides what the middleware sees. */
  runWithMiddleware?(params: Fields, ex: ScopedExchange, request: ServerRequest): Awaitable<object>
  run(params: Fields, ex: ScopedExchange, request: ServerRequest): Awaitable<object>
}

export const never = (): boolean => false
