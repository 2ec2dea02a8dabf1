import { ErrorCode } from '../../protocol/errors.ts'
import type { JsonRpcMessage, JsonRpcRequest } from '../../protocol/messages.ts'
import { NEWEST_LEGACY, type Revision } from '../../protocol/revisions.ts'
import { type Fields, RELATED_REQUEST } from '../../protocol/types.ts'
import { answer, handlersFor } from '../answers.ts'
import { hasCode, report } from '../errors.ts'
import { mayConverse } from '../methods.ts'
import type { Operation, OperationOptions } from '../operations/operation.ts'
import type { Settings } from '../options.ts'
import { paramsWithout } from './messages.ts'
import { sharedOption } from './pending-requests.ts'

/** The connection on which the answers go back. */
interface ReturnPath {
  readonly revision: Revision | undefined
  readonly isLive: boolean
  postAlone(message: JsonRpcMessage, options?: OperationOptions): Promise<void>
}

/** Answers the requests that a legacy server sends to the client: pings and questions. */
export class ServerRequests {
  readonly #connection: ReturnPath
  readonly #settings: Settings
  /** The questions that a handler is working on, by the server's id. */
  readonly #open = new Map<unknown, AbortController>()

  constructor(connection: ReturnPath, settings: Settings) {
    this.#connection = connection
    this.#settings = settings
  }

  /** `candidates` are the operations that may have caused the request; `isCertain` if the server said which. */
  async take(request: JsonRpcRequest, candidates: Operation[], isCertain: boolean): Promise<void> {
    const connection = this.#connection
    const settings = this.#settings
    const { id, method } = request
    const respond = (outcome: Fields, options?: OperationOptions): Promise<void> =>
      connection.postAlone({ jsonrpc: '2.0', id, ...outcome }, options)
    const refuse = (code: number, message: string): void => void respond({ error: { code, message } }).catch(() => {})
    if (method === 'ping') return respond({ result: {} }).catch(() => {})

    const owner = candidates.find(({ method }) => candidates.length === 1 && (isCertain || mayConverse(method)))
    // An answer that a call may be waiting for is worth a sign-in.
    const background = candidates.length === 0
    const handlers = handlersFor(
      { onAsk: sharedOption(candidates, 'onAsk'), onRequest: sharedOption(candidates, 'onRequest') },
      settings,
    )
    const controller = new AbortController()
    const { signal } = controller
    const ownerEnded = (): void => {
      // A question that merely arrived during a call may be the server's own, and so outlive the call.
      if (signal.aborted || !(isCertain || owner?.failed)) return
      controller.abort(owner?.signal.reason)
      if (!isCertain) refuse(ErrorCode.InternalError, 'The client gave up the call.')
    }
    const release = (): void => {
      if (this.#open.get(id) === controller) this.#open.delete(id)
      owner?.signal.removeEventListener('abort', ownerEnded)
      for (const candidate of candidates.splice(0)) candidate.release()
    }
    const failed = (error: unknown): void => (owner?.isOver === false ? owner.fail(error) : report(settings, error))
    this.#open.set(id, controller)
    owner?.signal.addEventListener('abort', ownerEnded)
    signal.addEventListener('abort', release)
    for (const candidate of candidates) candidate.hold()

    const question = { method, params: paramsWithout(request, RELATED_REQUEST) }
    try {
      const result = await answer(question, handlers, connection.revision ?? NEWEST_LEGACY, signal).finally(release)
      if (!signal.aborted)
        await respond({ result }, { background }).catch((error) => connection.isLive && failed(error))
    } catch (error) {
      if (signal.aborted) return
      if (hasCode(error, 'cannot-answer')) {
        report(settings, error)
        return refuse(ErrorCode.MethodNotFound, `The client does not answer ${method}.`)
      }
      failed(error)
      // The server is not told what the handler threw, which may be private.
      refuse(ErrorCode.InternalError, 'The client failed to answer.')
    }
  }

  withdraw(id: unknown, reason: Error): void {
    this.#open.get(id)?.abort(reason)
  }

  withdrawAll(reason: Error): void {
    for (const controller of this.#open.values()) controller.abort(reason)
  }
}
