// The requests and notifications that a server sends of its own accord.
import { ErrorCode } from '../../protocol/errors.ts'
import { isObject, isRequest, type JsonRpcNotification, type JsonRpcRequest } from '../../protocol/messages.ts'
import { NEWEST_LEGACY } from '../../protocol/revisions.ts'
import { type Fields, type LogMessage, META, type Progress, RELATED_REQUEST } from '../../protocol/types.ts'
import { answer } from '../answers.ts'
import { ClientError, hasCode } from '../errors.ts'
import { mayConverse } from '../methods.ts'
import type { Call, OwnOptions } from '../operations/operation.ts'
import { type CallOptions, report, tell } from '../options.ts'
import type { Outgoing } from '../transports/transport.ts'
import type { Link } from './connection.ts'

export class Incoming {
  readonly #link: Link
  /** Questions that a handler is working on, by the server's id. */
  readonly #open = new Map<unknown, AbortController>()

  constructor(link: Link) {
    this.#link = link
  }

  take(message: JsonRpcNotification, origin: Outgoing | undefined): void {
    if (isRequest(message)) return void this.#reply(message, origin)
    const { context, pending, watchers, revision } = this.#link
    const { options } = context
    const params = paramsWithout(message, RELATED_REQUEST)
    switch (message.method) {
      case 'notifications/progress': {
        const { progressToken, ...progress } = params
        const call = pending.get(progressToken)?.call
        call?.touch()
        tell(options, call?.options.onProgress, progress as unknown as Progress)
        return
      }
      case 'notifications/message':
        tell(options, this.#shared(this.#suspects(message, origin), 'onLog'), params as unknown as LogMessage)
        return
      case 'notifications/cancelled': {
        this.#open.get(params.requestId)?.abort(new ClientError('closed', 'The server withdrew its question.'))
        const subscription = pending.get(params.requestId)
        if (subscription?.subscriber) {
          subscription.succeed({})
          subscription.call.hangUp?.()
        }
        return
      }
    }
    context.notified(message)
    if (revision?.modern) pending.get(origin?.id ?? metaOf(message)[META.subscriptionId])?.subscriber?.(message)
    else for (const watcher of watchers) watcher.notified(message)
  }

  abortAll(reason: Error): void {
    for (const controller of this.#open.values()) controller.abort(reason)
  }

  /** The calls that a message may belong to. On a shared line only a Pipit server says which. */
  #suspects(message: JsonRpcNotification, origin: Outgoing | undefined): Call[] {
    const { pending } = this.#link
    const related = metaOf(message)[RELATED_REQUEST]
    const known = origin ?? pending.get(related)
    if (known || related !== undefined) return known ? [known.call] : []
    const all = pending.values().filter(({ subscriber }) => !subscriber)
    const handled = all.filter(({ method }) => mayConverse(method))
    return (handled.length > 0 ? handled : all).map(({ call }) => call)
  }

  /** A call's own handler is used only where no other could be meant: a yes must not go to another call's question. */
  #shared<Name extends 'onAsk' | 'onLog'>(calls: Call[], name: Name): Call['options'][Name] {
    const fallback = this.#link.context.options[name]
    const own = calls[0]?.options[name]
    return own && calls.every(({ options }) => options[name] === own) ? own : fallback
  }

  async #reply(request: JsonRpcRequest, origin: Outgoing | undefined): Promise<void> {
    const link = this.#link
    const { options } = link.context
    const { id, method } = request
    const respond = (outcome: Fields, using?: CallOptions): Promise<void> =>
      link.postAlone({ jsonrpc: '2.0', id, ...outcome }, using)
    const refuse = (code: number, message: string): void => void respond({ error: { code, message } }).catch(() => {})
    if (method === 'ping') return respond({ result: {} }).catch(() => {})

    const calls = this.#suspects(request, origin)
    const isCertain = origin !== undefined || RELATED_REQUEST in metaOf(request)
    const owner =
      calls.length === 1 && (isCertain || calls.every(({ method }) => mayConverse(method))) ? calls[0] : undefined
    // An answer that a call may be waiting for is worth a sign-in.
    const answering: OwnOptions = { background: calls.length === 0 }
    const handlers = { ...options, onAsk: this.#shared(calls, 'onAsk') }
    const controller = new AbortController()
    const { signal } = controller
    const ownerEnded = (): void => {
      // A question that only came during a call may be the server's own, and outlive it.
      if (signal.aborted || !(isCertain || owner?.failed)) return
      controller.abort(owner?.signal.reason)
      if (!isCertain) refuse(ErrorCode.InternalError, 'The client gave up the call.')
    }
    const release = (): void => {
      if (this.#open.get(id) === controller) this.#open.delete(id)
      owner?.signal.removeEventListener('abort', ownerEnded)
      for (const call of calls.splice(0)) call.release()
    }
    const failed = (error: unknown): void => (owner?.isOver === false ? owner.fail(error) : report(options, error))
    this.#open.set(id, controller)
    owner?.signal.addEventListener('abort', ownerEnded)
    signal.addEventListener('abort', release)
    for (const call of calls) call.hold()

    const question = { method, params: paramsWithout(request, RELATED_REQUEST) }
    try {
      const result = await answer(question, handlers, link.revision ?? NEWEST_LEGACY, signal).finally(release)
      if (!signal.aborted) await respond({ result }, answering).catch((error) => link.isLive && failed(error))
    } catch (error) {
      if (signal.aborted) return
      if (hasCode(error, 'cannot-answer')) {
        report(options, error)
        return refuse(ErrorCode.MethodNotFound, `The client does not answer ${method}.`)
      }
      failed(error)
      // What a handler threw is the client's own business.
      refuse(ErrorCode.InternalError, 'The client failed to answer.')
    }
  }
}

function metaOf({ params }: JsonRpcNotification): Fields {
  return isObject(params?._meta) ? params._meta : {}
}

/** A message's params without one key of `_meta`, which only routes it and which other revisions lack. */
export function paramsWithout(message: JsonRpcNotification, key: string): Fields {
  const { _meta, ...params } = message.params ?? {}
  const { [key]: _, ...meta } = metaOf(message)
  return Object.keys(meta).length > 0 ? { ...params, _meta: meta } : params
}
