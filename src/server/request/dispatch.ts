// The way of every request: method, observers, limits, request state, context, middleware, handler, outcome.
import { ErrorCode, ProtocolError, quote } from '../../protocol/errors.ts'
import type { JsonRpcRequest } from '../../protocol/messages.ts'
import { type Awaitable, andThen } from '../../runtime/awaitable.ts'
import type { Item, Viewer } from '../catalog/provider.ts'
import { shuttingDown } from '../errors.ts'
import type { Operation } from '../hooks.ts'
import { type Scope, throughMiddleware, throughObservers } from '../scope.ts'
import type { ClientContext } from './client-context.ts'
import { outcomeName, type RequestLog } from './log.ts'
import type { Method } from './method.ts'
import type { Outcome } from './outcome.ts'
import { type RequestServices, ServerRequest } from './request.ts'
import { RequestExchange } from './request-exchange.ts'
import type { Responder } from './responder.ts'

/** Where a dispatcher finds methods, and whom it tells. */
export interface DispatcherOptions {
  readonly services: RequestServices
  /** The scope of the registry that is being served. */
  readonly scope: Scope
  readonly methods: ReadonlyMap<string, Method>
  /** An extension's method, if the viewer may see it. */
  extensionMethod(name: string, viewer: Viewer): Method | undefined
  /** The tool or prompt that a request names, if the server is known to have it. */
  knownItem(operation: Operation): string | undefined
  readonly log: RequestLog | undefined
}

export class Dispatcher {
  readonly #options: DispatcherOptions

  constructor(options: DispatcherOptions) {
    this.#options = options
  }

  find({ revision, origin }: ClientContext, name: string): Method | undefined {
    const { methods, extensionMethod, services } = this.#options
    const method = methods.get(name) ?? extensionMethod(name, { principal: origin.principal, report: services.report })
    if (method?.era === (revision.modern ? 'legacy' : 'modern')) return undefined
    return method?.isOffered?.() === false ? undefined : method
  }

  /** Answers a request through `responder`. It never throws, and is done on return unless some step gave a promise. */
  dispatch(client: ClientContext, message: JsonRpcRequest, responder: Responder): void {
    const { services, scope, log, knownItem } = this.#options
    const method = this.find(client, message.method)
    const request = new ServerRequest(services, client, message, method, responder)
    const ex = new RequestExchange(request, services.callers, scope)
    if (log) logWhenAnswered(request, method !== undefined, knownItem(request), log)
    if (scope.hooks.observers.length === 0) this.#start(method, request, ex)
    else {
      const observed = { ...ex.describe(request, knownItem(request)), isKnown: method !== undefined }
      throughObservers(observed, ex, () => this.#start(method, request, ex))
    }
  }

  #start(method: Method | undefined, request: ServerRequest, ex: RequestExchange): void {
    let outcome: Awaitable<Outcome>
    try {
      outcome = perform(this.#admit(method, request), request, ex)
    } catch (error) {
      outcome = request.fail(error)
    }
    request.finish(outcome)
  }

  #admit(method: Method | undefined, request: ServerRequest): Method {
    const { calls } = this.#options.services
    if (request.responder?.closing) throw shuttingDown()
    if (!method) {
      const message = `This server has no method ${quote(request.method)} in revision ${request.client.revision.version}.`
      throw new ProtocolError(ErrorCode.MethodNotFound, message)
    }
    if (calls.isContended && method.runsAuthorCode?.() !== false && !calls.admits(request.rateKey)) {
      const message = `Your share of limits.calls (${calls.limit}) is running already. This call was not started.`
      throw new ProtocolError(ErrorCode.RateLimited, message, { status: 429 })
    }
    return method
  }
}

function perform(method: Method, request: ServerRequest, ex: RequestExchange): Awaitable<Outcome> {
  const { params, client } = request
  const isRetry = method.asks && client.revision.modern && (params.requestState ?? params.inputResponses) !== undefined
  const { hooks } = ex.scope
  const needsContext = hooks.context && (method.runsAuthorCode?.() !== false || hooks.middleware.length > 0)
  if (!isRetry)
    return needsContext ? andThen(ex.makeContext(), () => operate(method, request, ex)) : operate(method, request, ex)

  // A provider may need the context to find the item, and the handler then gets the same one.
  let context: { made: Awaitable<void> } | undefined
  const withContext = <T>(step: () => Awaitable<T>): Awaitable<T> => {
    context ??= { made: needsContext ? ex.makeContext() : undefined }
    return andThen(context.made, step)
  }
  const target = (named: typeof params): Awaitable<Item | undefined> => withContext(() => method.target?.(named, ex))
  return request.conversation.resume(target).then(
    (earlier) => earlier ?? withContext(() => operate(method, request, ex)),
    async (error) => {
      // A made-up state is not free: middleware, and so any rate limit, sees it as it would see invalid arguments.
      if (error.code === ErrorCode.InvalidParams && hooks.middleware.length > 0) {
        request.conversation.refuseAll(error)
        await withContext(() => throughMiddleware(request.method, params, ex, () => Promise.reject(error)))
      }
      throw error
    },
  )
}

function operate(method: Method, request: ServerRequest, ex: RequestExchange): Awaitable<Outcome> {
  const result =
    method.runWithMiddleware && ex.scope.hooks.middleware.length > 0
      ? method.runWithMiddleware(request.params, ex, request)
      : throughMiddleware(request.method, request.params, ex, (params) => method.run(params, ex, request))
  return result instanceof Promise ? result.then((value) => request.succeed(value)) : request.succeed(result)
}

function logWhenAnswered(request: ServerRequest, isKnown: boolean, named: string | undefined, log: RequestLog): void {
  const { origin, revision } = request.client
  const start = performance.now()
  request.onAnswer((outcome) =>
    log({
      origin,
      revision: revision.version,
      method: isKnown ? request.method : undefined,
      item: request.item ?? named,
      outcome: outcomeName(outcome),
      error: outcome?.error,
      durationMs: Math.round((performance.now() - start) * 1000) / 1000,
    }),
  )
}
