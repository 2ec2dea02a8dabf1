// A legacy upstream sends questions and logs on a stream that all calls share, and seldom says which call they are for.
import {
  type AskContext,
  type Client,
  ErrorCode,
  type Fields,
  type LogMessage,
  ProtocolError,
  type ServerRequest,
  writeJson,
} from '../../../index.ts'

/** A call that is waiting for the upstream's result. */
export interface RunningCall {
  /** Puts a question that may belong to another call of the same caller. */
  adopt(question: ServerRequest, context: AskContext): Promise<object>
  log(message: LogMessage): void
}

const ROOTS_CHANGED = 'notifications/roots/list_changed'
/** How long an upstream has to ask for roots that have changed, and then to apply them. */
const ASK_AGAIN_MS = 1000
const APPLY_MS = 100

/** Takes what an upstream sends for no known call. */
export class Strays {
  /** Empty on a shared connection, where a guess could show one caller's question to another. */
  readonly calls = new Set<RunningCall>()
  readonly #followsRoots: boolean
  #wantsRoots = false
  #roots: Fields | undefined
  #onAskedForRoots: (() => void) | undefined

  /** A server takes the roots that it asks for at start-up as the folders that it may touch, so only a local caller's are given. */
  constructor(followsRoots: boolean) {
    this.#followsRoots = followsRoots
  }

  /** Whether the upstream has asked for roots between calls, when nobody could be asked. */
  get wantsRoots(): boolean {
    return this.#wantsRoots
  }

  get hasRoots(): boolean {
    return this.#roots !== undefined
  }

  answer(question: ServerRequest, context: AskContext): Promise<object> | object {
    const [call] = this.calls
    if (call) return call.adopt(question, context)
    if (question.method === 'roots/list' && this.#followsRoots) {
      this.#wantsRoots = true
      this.#onAskedForRoots?.()
      if (this.#roots) return this.#roots
    }
    throw new ProtocolError(ErrorCode.InternalError, 'The proxy cannot tell which of its callers this is for.')
  }

  log(message: LogMessage): void {
    const [call] = this.calls
    call?.log(message)
  }

  /** An upstream that may keep the roots that it got during a call is told not to, since the next call's may differ. */
  async expireRoots(client: Client): Promise<void> {
    if (this.#followsRoots && client.isConnected) await client.notify(ROOTS_CHANGED).catch(() => undefined)
  }

  /** Has the upstream take up a caller's roots, if they are new to it. */
  async giveRoots(client: Client, roots: Fields): Promise<void> {
    if (writeJson(roots) === writeJson(this.#roots)) return
    this.#roots = roots
    await new Promise<void>((resolve, reject) => {
      const timer = setTimeout(resolve, ASK_AGAIN_MS)
      this.#onAskedForRoots = () => {
        clearTimeout(timer)
        setTimeout(resolve, APPLY_MS)
      }
      client.notify(ROOTS_CHANGED).catch(reject)
    })
    this.#onAskedForRoots = undefined
  }
}
