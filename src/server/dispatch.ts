// The way of every request: method, request state, context, middleware, handler, outcome.

import { ErrorCode, ProtocolError, quote } from '../protocol/errors.ts'
import type { JsonRpcRequest } from '../protocol/messages.ts'
import type { Fields } from '../protocol/types.ts'
import { type Awaitable, adopt, andThen } from '../runtime/awaitable.ts'
import { Call } from './call.ts'
import { isMarked } from './content.ts'
import { resume } from './conversation/conversation.ts'
import type { Core } from './core.ts'
import type { Exchange } from './exchange.ts'
import type { Method } from './methods/method.ts'
import { fail, type Outcome, succeed } from './outcome.ts'
import type { Peer } from './peer.ts'
import { type Reply, shuttingDown } from './reply.ts'

/** Answers a request through `reply`. It never throws, and is done on return unless some step gave a promise. */
export function dispatch(core: Core, peer: Peer, request: JsonRpcRequest, reply: Reply): void {
  const call = new Call(core, peer, request, findMethod(core, peer, request.method), reply)
  if (core.extensions.observers.length === 0) start(call)
  else {
    core.extensions.observe(call, (answered) => {
      call.onAnswer = answered
      start(call)
    })
  }
}

function start(call: Call): void {
  let outcome: Awaitable<Outcome>
  try {
    outcome = perform(call)
  } catch (error) {
    outcome = fail(error, call)
  }
  call.finish(outcome instanceof Promise ? outcome.catch((error) => fail(error, call)) : outcome)
}

export function findMethod({ methods, catalog }: Core, peer: Peer, name: string): Method | undefined {
  const method = methods.get(name)
  if (!method || method.era === (peer.revision.modern ? 'legacy' : 'modern')) return undefined
  if (method.capability && !catalog.capabilities.has(method.capability)) return undefined
  return !method.access || catalog.sees(method.access, peer.sender.principal) ? method : undefined
}

function perform(call: Call): Awaitable<Outcome> {
  const { definition: method, params, peer } = call
  if (call.reply?.closing) throw shuttingDown()
  if (!method) {
    throw new ProtocolError(
      ErrorCode.MethodNotFound,
      `This server has no method ${quote(call.method)} in revision ${peer.revision.version}.`,
    )
  }
  const isRetry = peer.revision.modern && (params.requestState ?? params.inputResponses) !== undefined
  if (!method.target || !isRetry) return operate(call, method)
  return resume(call).then((earlier) => earlier ?? operate(call, method))
}

function operate(call: Call, method: Method): Awaitable<Outcome> {
  const { options, middleware } = call.core
  const result =
    options.context && (!method.builtIn || middleware.length > 0)
      ? andThen(adopt(options.context(call.exchange as Exchange<undefined>)), (context) => {
          call.context = context
          return through(call, method, 0, call.params)
        })
      : through(call, method, 0, call.params)
  return result instanceof Promise ? result.then((value) => succeed(value, call)) : succeed(result, call)
}

function through(call: Call, method: Method, depth: number, params: Fields): Awaitable<object> {
  const middleware = call.core.middleware[depth]
  if (!middleware) {
    call.served = params
    return method.run(params, call)
  }
  const returned = middleware(
    { method: call.method, params },
    call.exchange,
    (changed) => through(call, method, depth + 1, changed?.params ?? params) as Awaitable<Fields>,
  )
  return andThen(returned, unmarked)
}

function unmarked(returned: object): object {
  return isMarked(returned, 'result') ? returned.value : returned
}
