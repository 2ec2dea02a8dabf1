// The three ways to wrap a request (observers, middleware and `aroundTool`), and the one mechanism that runs them.
import type { JsonRpcError, RequestId } from '../protocol/messages.ts'
import type { Principal } from '../protocol/principal.ts'
import type { ProtocolVersion } from '../protocol/revisions.ts'
import type { Fields, Result } from '../protocol/types.ts'
import type { Awaitable } from '../runtime/awaitable.ts'
import type { CompletionHandler, ToolOptions } from './catalog/declarations.ts'
import type { Exchange } from './exchange.ts'

/** A request as middleware sees it. */
export interface Operation {
  readonly method: string
  readonly params: Fields
}

/**
 * Runs around every operation. `next` takes changed `params` if given any, and throws what the handler throws.
 *
 * @example
 * registry.use(async (request, ex, next) => {
 *   if (request.method === 'tools/call') await audit(ex.caller, request.params.name)
 *   return next()
 * })
 */
export type Middleware<Context = unknown> = (
  request: Operation,
  ex: Exchange<Context>,
  next: (request?: Pick<Operation, 'params'>) => Awaitable<Result & Fields>,
) => object | PromiseLike<object>

/** Runs around a tool's handler, once the caller is known to be allowed and the arguments to be valid. */
export type AroundTool<Context = unknown> = (
  tool: { readonly name: string; readonly options: ToolOptions },
  ex: Exchange<Context>,
  run: () => unknown,
) => unknown

/** A request as an observer sees it, before any check of its parameters. */
export interface Observed extends Operation {
  readonly id: RequestId
  /** Whether the server has this method. If not, `method` is any text that the caller chose. */
  readonly isKnown: boolean
  /** The name of the tool or prompt that it is for, if the server is known to have that. */
  readonly item: string | undefined
  readonly revision: ProtocolVersion
  readonly principal: Principal | undefined
  readonly sessionId: string | undefined
  /** False for stdio, and for whatever else comes through `registry.connect`. */
  readonly isHttp: boolean
}

/** What the client was sent. A request that it cancelled has neither `json` nor `error`. */
export interface Answered {
  /** The result, as JSON text. */
  readonly json?: string
  /** The result is a tool's failure. */
  readonly isError?: boolean
  readonly error?: JsonRpcError
}

/** Sees a request and its answer. It calls `proceed` at once, in whatever asynchronous context the handler is to have. */
export type Observer = (request: Observed, proceed: (onAnswer?: (answer: Answered) => void) => void) => void

/** Throws for a bad value of an option that an extension adds to tools. `where` names the tool. */
export type OptionCheck = (value: unknown, where: string) => void

/** All the code that one registry runs around its items. */
export interface Hooks {
  readonly context: ((ex: Exchange<undefined>) => unknown) | undefined
  /** Says whether an exception's message is meant for the caller. */
  readonly exposes: ((error: Error) => boolean) | undefined
  readonly observers: Observer[]
  readonly middleware: Middleware[]
  /** `sharedAs` is the id of an extension that is `sharedAcrossMounts`. */
  readonly aroundTools: { readonly around: AroundTool; readonly sharedAs: string | undefined }[]
  readonly toolOptions: Map<string, OptionCheck>
  completionHandler: CompletionHandler | undefined
}

/** Runs `last` inside all the hooks, the first outermost. `enter` calls one hook, and gives it the way inwards. */
export function nest<Hook, Input, Output>(
  hooks: readonly Hook[],
  input: Input,
  enter: (hook: Hook, input: Input, next: (input: Input) => Output) => Output,
  last: (input: Input) => Output,
  depth = 0,
): Output {
  const hook = hooks[depth]
  return hook ? enter(hook, input, (changed) => nest(hooks, changed, enter, last, depth + 1)) : last(input)
}
