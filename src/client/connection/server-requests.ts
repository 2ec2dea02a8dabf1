import { ErrorCode, ProtocolError } from '../../protocol/errors.ts'
import type { JsonRpcMessage, JsonRpcRequest } from '../../protocol/messages.ts'
import { NEWEST_LEGACY, type Revision } from '../../protocol/revisions.ts'
import { type Fields, RELATED_REQUEST } from '../../protocol/types.ts'
import { pause } from '../../runtime/timers.ts'
import { answer, handlersFor } from '../answers.ts'
import { ClientError, hasCode, isTransient, report } from '../errors.ts'
import { mayConverse } from '../methods.ts'
import { backoffMs } from '../operations/backoff.ts'
import { BACKGROUND, type Operation, type OperationOptions } from '../operations/operation.ts'
import type { Settings } from '../options.ts'
import { paramsWithout } from './messages.ts'
import { sharedOption } from './pending-requests.ts'

/** Open questions, beyond one for each request in flight. More are refused. */
const MAX_QUESTIONS = 100
/** Pongs and refusals that wait to be sent. Further requests get no reply. */
const MAX_QUEUED = 256
const REPLY_GAP_MS = 10
const REPLY: OperationOptions = { ...BACKGROUND, timeoutMs: 5000 }
/** Together these outlast an outage of some twenty seconds. */
const MAX_RESENDS = 30
const LONGEST_RESEND_GAP_MS = 1000

/** The connection on which the answers go back. */
interface ReturnPath {
  readonly revision: Revision | undefined
  readonly isLive: boolean
  readonly requestsInFlight: number
  postAlone(message: JsonRpcMessage, options?: OperationOptions): Promise<void>
}

/** Answers the requests that a legacy server sends to the client: pings and questions. */
export class ServerRequests {
  readonly #connection: ReturnPath
  readonly #settings: Settings
  /** The questions that a handler is working on, by the server's id. */
  readonly #open = new Map<unknown, AbortController>()
  /** Questions that have arrived, and whose answers have not yet been delivered. */
  #answering = 0
  #queue = Promise.resolve()
  #queued = 0

  constructor(connection: ReturnPath, settings: Settings) {
    this.#connection = connection
    this.#settings = settings
  }

  /** `candidates` are the operations that may have caused the request; `isCertain` if the server said which. */
  take(request: JsonRpcRequest, candidates: Operation[], isCertain: boolean): void {
    if (request.method === 'ping') this.#reply(request, { result: {} })
    else if (this.#answering >= MAX_QUESTIONS + this.#connection.requestsInFlight) {
      this.#reply(request, {
        error: { code: ErrorCode.InternalError, message: 'The client has too many open questions.' },
      })
    } else {
      this.#answering++
      void this.#answer(request, candidates, isCertain).finally(() => this.#answering--)
    }
  }

  withdraw(id: unknown): void {
    this.#open.get(id)?.abort(new ClientError('closed', 'The server withdrew its question.'))
  }

  withdrawAll(reason: Error): void {
    for (const controller of this.#open.values()) controller.abort(reason)
  }

  /** Pongs and refusals go out one at a time and at a steady pace, so that a flood of requests costs one socket. */
  #reply({ id }: JsonRpcRequest, outcome: Fields): void {
    if (this.#queued >= MAX_QUEUED) return
    this.#queued++
    this.#queue = this.#queue.then(async () => {
      await this.#connection.postAlone({ jsonrpc: '2.0', id, ...outcome }, REPLY).catch(() => {})
      if (--this.#queued > 0 && this.#connection.isLive) await pause(REPLY_GAP_MS)
    })
  }

  /** A server takes an answer only once, so it is safe to send again after a passing failure, such as a restart. */
  async #deliver(response: JsonRpcMessage, background: boolean, isWanted: () => boolean): Promise<void> {
    for (let failures = 0; ; failures++) {
      try {
        return await this.#connection.postAlone(response, { background })
      } catch (error) {
        if (!isTransient(error) || failures === MAX_RESENDS || !this.#connection.isLive) throw error
      }
      await pause(Math.min(backoffMs(failures), LONGEST_RESEND_GAP_MS))
      if (!isWanted()) return
    }
  }

  async #answer(request: JsonRpcRequest, candidates: Operation[], isCertain: boolean): Promise<void> {
    const connection = this.#connection
    const settings = this.#settings
    const { id, method } = request
    const refuse = (code: number, message: string, data?: unknown): void =>
      this.#reply(request, { error: { code, message, data } })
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
      unwatchOwner?.()
      for (const candidate of candidates.splice(0)) candidate.release()
    }
    const failed = (error: unknown): void => (owner?.isOver === false ? owner.fail(error) : report(settings, error))
    this.#open.set(id, controller)
    const unwatchOwner = owner?.onEnd(ownerEnded)
    signal.addEventListener('abort', release)
    for (const candidate of candidates) candidate.hold()

    const question = { method, params: paramsWithout(request, RELATED_REQUEST) }
    try {
      const result = await answer(question, handlers, connection.revision ?? NEWEST_LEGACY, signal).finally(release)
      if (signal.aborted) return
      const isWanted = (): boolean => connection.isLive && !(isCertain && owner?.isOver)
      await this.#deliver({ jsonrpc: '2.0', id, result: result as Fields }, background, isWanted).catch(
        (error) => connection.isLive && failed(error),
      )
    } catch (error) {
      if (signal.aborted) return
      if (handlers.onRequest && error instanceof ProtocolError) return refuse(error.code, error.message, error.data)
      if (hasCode(error, 'cannot-answer')) {
        report(settings, error)
        return refuse(ErrorCode.MethodNotFound, `The client does not answer ${method}.`)
      }
      failed(error)
      // The server is not told what the handler threw, which may be private.
      refuse(ErrorCode.InternalError, 'The client failed to answer.')
    }
  }
}
