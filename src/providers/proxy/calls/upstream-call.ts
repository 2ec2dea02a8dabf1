import { openTask, TaskCancelled } from '../../../extensions/tasks/index.ts'
import {
  type AskContext,
  type ClientCapabilities,
  ClientError,
  ErrorCode,
  type Fields,
  type ForwardOptions,
  type InputRequest,
  type LogLevel,
  type LogMessage,
  ProtocolError,
  type ServerRequest,
} from '../../../index.ts'
import type { RunningCall } from '../upstream/strays.ts'
import type { Upstream } from '../upstream/upstream.ts'
import type { Answers } from './held-call.ts'
import { answerOwn, ownHandler } from './own-answers.ts'
import type { Party, Turn } from './party.ts'
import { failedTurn } from './results.ts'

/** What is asked of the upstream. */
export interface Request {
  readonly method: string
  /** With the caller's `_meta`. */
  readonly params: Fields
  /** A tool's schema, which says what is repeated in headers. */
  readonly inputSchema: Fields | undefined
}

/** What the upstream learns of the caller. */
export interface CallerDetails {
  readonly token: string | undefined
  readonly logLevel: LogLevel | undefined
  readonly capabilities: ClientCapabilities
  /** Whether asking for the caller's roots costs nothing unless they have changed. */
  readonly refreshesRoots: boolean
}

/** An upstream that asks nothing, and only wants to be called again, is not called more often than this. */
const EMPTY_TURN_MS = 50

/** The upstream's side of a call: the requests that it is sent, in the manner of its revision. */
export class UpstreamCall {
  readonly #upstream: Upstream
  readonly #request: Request
  readonly #caller: CallerDetails
  #questions = 0
  #hasGivenRoots = false

  constructor(upstream: Upstream, request: Request, caller: CallerDetails) {
    this.#upstream = upstream
    this.#request = request
    this.#caller = caller
  }

  begin(party: Party): Promise<Turn> {
    return this.#upstream.isModern ? this.#sendModern(undefined, party) : this.#sendLegacy(party)
  }

  /** Sends a modern upstream the answers to a turn's questions, with its own `requestState`. */
  async answer({ reply, answered }: Turn & { error?: undefined }, answers: Answers, party: Party): Promise<Turn> {
    const inputResponses = { ...answered, ...answers.responses }
    if (Object.keys(inputResponses).length === 0) await new Promise((wake) => setTimeout(wake, EMPTY_TURN_MS))
    return this.#sendModern({ inputResponses, requestState: reply.requestState }, party)
  }

  /** Follows a task of the upstream's to its result. Aborting the party's signal cancels it. */
  follow({ taskId }: Fields, party: Party): Promise<Fields> {
    const upstream = this.#upstream
    const following = (): Promise<object> =>
      openTask(upstream.client, String(taskId)).result({
        signal: party.signal,
        onProgress: (progress) => party.progress(progress),
        onRequest: (question, context) => this.#ask(question, context, party),
      })
    return upstream.usage.during(following).catch((error) => {
      if (error instanceof TaskCancelled) throw new ProtocolError(ErrorCode.InternalError, error.message)
      throw upstream.explain(error)
    }) as Promise<Fields>
  }

  async #sendModern(retry: Fields | undefined, party: Party): Promise<Turn> {
    const options = this.#options(party)
    options.capabilities = this.#caller.capabilities
    const { method, params } = this.#request
    try {
      const reply = await this.#upstream.send(method, retry ? { ...params, ...retry } : params, options)
      return reply.resultType === 'input_required' ? await this.#questionsIn(reply, party) : this.#result(reply)
    } catch (error) {
      return failedTurn(this.#upstream.explain(error))
    }
  }

  async #questionsIn({ inputRequests, requestState }: Fields, party: Party): Promise<Turn> {
    const own = this.#upstream.settings.client
    const { answered, open } = await answerOwn(own, Object(inputRequests), { signal: party.signal })
    return { reply: { resultType: 'input_required', inputRequests: open, requestState }, answered }
  }

  /** Any other kind of result would leave the caller with something that it cannot follow up. */
  #result(reply: Fields): Turn {
    const type = reply.resultType ?? 'complete'
    const isTask = type === 'task' && this.#request.method === 'tools/call' && typeof reply.taskId === 'string'
    if (type === 'complete' || (isTask && this.#upstream.isModern)) return { reply }
    throw new ClientError('invalid-response', `The result of ${this.#request.method} has an unknown "resultType".`)
  }

  /** A legacy upstream asks while its request is open, so the whole call is one turn. */
  async #sendLegacy(party: Party): Promise<Turn> {
    const upstream = this.#upstream
    const { strays, settings } = upstream
    const { method, params } = this.#request
    const adopted: Promise<unknown>[] = []
    const running: RunningCall = {
      log: (message) => party.log(message),
      adopt: (question, context) => {
        const answer = this.#ask(question, context, party)
        const withdrawn = new Promise((resolve) => context.signal.addEventListener('abort', resolve, { once: true }))
        adopted.push(Promise.race([answer, withdrawn]).catch(() => undefined))
        return answer
      },
    }
    const options = this.#options(party)
    options.onRequest = (question, context) => this.#ask(question, context, party)
    try {
      if (strays.wantsRoots) await this.#giveRoots(party)
      if (!settings.share) strays.calls.add(running)
      return this.#result(await upstream.send(method, params, options))
    } catch (error) {
      return failedTurn(upstream.explain(error))
    } finally {
      strays.calls.delete(running)
      // Ending the request would withdraw a question that another call is waiting on.
      if (adopted.length > 0) await Promise.all(adopted)
      if (this.#hasGivenRoots) await strays.expireRoots(upstream.client)
    }
  }

  async #giveRoots(party: Party): Promise<void> {
    const { strays, client } = this.#upstream
    if (!this.#caller.capabilities.roots || (strays.hasRoots && !this.#caller.refreshesRoots)) return
    const { roots } = await party.ask({ roots: { method: 'roots/list' } })
    await strays.giveRoots(client, roots as Fields)
  }

  async #ask(question: ServerRequest, context: AskContext, party: Party): Promise<object> {
    const own = ownHandler(this.#upstream.settings.client, question)
    if (own) return own(context)
    const key = `question ${++this.#questions}`
    const { [key]: answer } = await party.ask({ [key]: question as InputRequest })
    this.#hasGivenRoots ||= question.method === 'roots/list'
    const { content } = answer as Fields
    // Before 2025-11-25, a model's reply is one block and never a list.
    const isOneBlock = question.method === 'sampling/createMessage' && Array.isArray(content) && content.length === 1
    return isOneBlock ? { ...(answer as Fields), content: content[0] } : (answer as Fields)
  }

  #options(party: Party): ForwardOptions {
    const { token, logLevel } = this.#caller
    const { onLog } = this.#upstream.settings.client
    const log = (message: LogMessage): void => {
      onLog?.(message)
      party.log(message)
    }
    return {
      onAbort: party.onAbort,
      inputSchema: this.#request.inputSchema,
      onProgress: (progress) => party.progress(progress),
      onLog: logLevel && log,
      logLevel,
      token,
      onRequest: undefined,
      capabilities: undefined,
    }
  }
}
