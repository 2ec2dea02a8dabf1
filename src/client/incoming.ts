// The requests and notifications that a server sends of its own accord.
import { ErrorCode } from '../protocol/errors.ts'
import { isObject, isRequest, type JsonRpcNotification, type JsonRpcRequest } from '../protocol/messages.ts'
import { NAME_PARAMS } from '../protocol/mirrored-headers.ts'
import { NEWEST_LEGACY } from '../protocol/revisions.ts'
import { type Fields, type LogMessage, META, type Progress, RELATED_REQUEST } from '../protocol/types.ts'
import { answer } from './answers.ts'
import type { Call } from './call.ts'
import { ClientError, hasCode } from './client-errors.ts'
import type { Link } from './link.ts'
import { report, tell } from './options.ts'
import type { Outgoing } from './transports/transport.ts'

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
    const { _meta, ...params } = message.params ?? {}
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
    const known = origin ?? pending.get(metaOf(message)[RELATED_REQUEST])
    if (known) return [known.call]
    const all = [...pending.values()].filter(({ subscriber }) => !subscriber)
    const handled = all.filter(({ method }) => NAME_PARAMS.has(method))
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
    const respond = (outcome: Fields): Promise<void> => link.post({ jsonrpc: '2.0', id, ...outcome })
    if (method === 'ping') return respond({ result: {} }).catch(() => {})

    const calls = this.#suspects(request, origin)
    const owner = calls.length === 1 ? calls[0] : undefined
    const controller = new AbortController()
    const { signal } = controller
    const callEnded = (): void => controller.abort(owner?.signal.reason)
    const release = (): void => {
      for (const call of calls.splice(0)) call.release()
    }
    const handlers = { ...options, onAsk: this.#shared(calls, 'onAsk') }
    this.#open.set(id, controller)
    owner?.signal.addEventListener('abort', callEnded)
    for (const call of calls) call.hold()
    signal.addEventListener('abort', release)
    let isAnswered = false
    try {
      const result = await answer(request, handlers, link.revision ?? NEWEST_LEGACY, signal)
      isAnswered = true
      if (!signal.aborted) await respond({ result })
    } catch (error) {
      if (signal.aborted) return
      const isUnknown = hasCode(error, 'cannot-answer')
      // What a handler threw is the client's own business.
      const refusal = isUnknown
        ? { code: ErrorCode.MethodNotFound, message: `The client does not answer ${method}.` }
        : { code: ErrorCode.InternalError, message: 'The client failed to answer.' }
      if (!isAnswered) respond({ error: refusal }).catch(() => {})
      if (owner && !isUnknown) owner.fail(error)
      else report(options, error)
    } finally {
      if (this.#open.get(id) === controller) this.#open.delete(id)
      owner?.signal.removeEventListener('abort', callEnded)
      release()
    }
  }
}

function metaOf({ params }: JsonRpcNotification): Fields {
  return isObject(params?._meta) ? params._meta : {}
}
