import { becomeTask } from '../../../extensions/tasks/index.ts'
import {
  defineTool,
  type Exchange,
  type Fields,
  type InputRequest,
  type JsonRpcError,
  type LogMessage,
  type Progress,
} from '../../../index.ts'
import { MODERN } from '../upstream/capabilities.ts'

/** What one request to the upstream came to. It is plain JSON, so that it can be stored and sent between workers. */
export type Turn =
  | {
      readonly reply: Fields
      /** The id of the held call that waits for the answers. */
      readonly heldAs?: string | undefined
      /** The answers that the proxy's own handlers gave to questions which are not in `reply` any more. */
      readonly answered?: Fields | undefined
      readonly error?: undefined
    }
  | { readonly error: JsonRpcError }

/** Who takes the progress and logs of a call, and can cancel it. */
export interface Listener extends Pick<Exchange, 'onAbort'> {
  progress(progress: Progress): void
  log(message: LogMessage): void
}

/** The caller's side of a call. */
export interface Party extends Listener {
  readonly signal: AbortSignal
  /** Gives the answers by the questions' keys. Rejects with a `ProtocolError` if they cannot be had. */
  ask(questions: Record<string, InputRequest>): Promise<Fields>
  /** Takes the turn with this number, unless an earlier run of the call has. */
  take(number: number, turn: () => Promise<Turn>): Promise<Turn>
  /** Answers the caller with a task, whose result is what `work` gives. */
  asTask(ttlMs: unknown, work: () => Promise<Fields>): Promise<Fields>
}

/** A request's own client. */
export class Caller implements Party {
  readonly #ex: Exchange
  /** Whether a question ends the request, so that its answer runs the call again from the top. */
  #runsAgain: boolean

  constructor(ex: Exchange) {
    this.#ex = ex
    this.#runsAgain = ex.revision === MODERN
  }

  get signal(): AbortSignal {
    return this.#ex.signal
  }

  get onAbort(): Exchange['onAbort'] {
    return this.#ex.onAbort
  }

  get runsAgain(): boolean {
    return this.#runsAgain
  }

  progress({ progress, total, message }: Progress): void {
    void this.#ex.progress(progress, total ?? undefined, typeof message === 'string' ? message : undefined)
  }

  log({ level, data, logger }: LogMessage): void {
    void this.#ex.log(level, data, typeof logger === 'string' ? logger : undefined)
  }

  async ask(questions: Record<string, InputRequest>): Promise<Fields> {
    const answers = Object.entries(questions).map(async ([key, question]) => [
      key,
      await this.#ex.forward(key, question),
    ])
    return Object.fromEntries(await Promise.all(answers))
  }

  take(number: number, turn: () => Promise<Turn>): Promise<Turn> {
    if (!this.#runsAgain) return turn()
    if (number > 0 || this.#ex.round > 0) return this.#once(number, turn)
    // Most calls ask nothing, and never touch the store: the first turn is recorded only if there will be another.
    return turn().then((first) =>
      !first.error && first.reply.resultType === 'input_required' ? this.#once(0, () => first) : first,
    )
  }

  async asTask(ttlMs: unknown, work: () => Promise<Fields>): Promise<Fields> {
    const task = { deferred: true, ttlMs: Number.isSafeInteger(ttlMs) && Number(ttlMs) > 0 ? Number(ttlMs) : undefined }
    let outcome: Fields = {}
    // Only a tool's handler can become a task.
    const follower = defineTool('proxied', { task }, async (_args, ex) => {
      if (await becomeTask(ex)) this.#runsAgain = false
      outcome = await work()
    })
    await follower.run({}, this.#ex)
    return outcome
  }

  #once(number: number, turn: () => Turn | Promise<Turn>): Promise<Turn> {
    return this.#ex.once(`upstream ${number}`, turn) as Promise<Turn>
  }
}
