import { invalidParams, type ProtocolError, quote } from '../../protocol/errors.ts'
import { JsonText, objectJson } from '../../protocol/json-text.ts'
import { isObject } from '../../protocol/messages.ts'
import type { Fields } from '../../protocol/types.ts'
import { InputPending, missingCapability } from '../errors.ts'
import type { Asker } from '../request/client-context.ts'
import type { Delegate } from '../request/delegate.ts'
import type { Outcome } from '../request/outcome.ts'
import type { Question } from './questions.ts'
import { type FindTarget, Round, type StatefulRequest } from './request-state.ts'
import { Steps } from './steps.ts'

const CANNOT_ASK = Symbol('cannot ask')

/** What a conversation needs of its request. */
export interface AskingRequest extends StatefulRequest, Asker {
  readonly delegate: Delegate | undefined
  /** Waits for the answer to a pushed question. Meanwhile the request does not count as running. */
  waitFor<T>(answer: Promise<T>): Promise<T>
}

/** A handler may start several questions and await them one by one; the later rejections must not end the process. */
function handled<T>(promise: Promise<T>): Promise<T> {
  promise.catch(() => undefined)
  return promise
}

/** The questions and `once` steps of one run of a handler. */
export class Conversation {
  /** Why this run cannot go on. From then on no step starts, and whatever the handler returns is discarded. */
  interruption: InputPending | ProtocolError | undefined
  readonly #request: AskingRequest
  readonly #round: Round
  readonly #steps: Steps
  readonly #uses = new Map<string, number>()
  /** A pushed question ended with no answer, so no step may start as if that had been answered. */
  #abandoned: Error | undefined
  #isOver: boolean

  constructor(request: AskingRequest, isOver: boolean) {
    this.#request = request
    this.#isOver = isOver
    this.#round = new Round(request)
    this.#steps = new Steps(this.#round.steps)
  }

  /** Takes up the conversation that a retry continues. Gives the earlier reply, if this retry has been made before. */
  resume(findTarget: FindTarget): Promise<Outcome | undefined> {
    return this.#round.resume(findTarget)
  }

  ask<T>(key: string, question: Question): Promise<T> {
    return handled(this.#ask(key, this.#nameFor(key), question) as Promise<T>)
  }

  once<T>(key: string, step: () => T | PromiseLike<T>): Promise<T> {
    if (typeof key !== 'string' || typeof step !== 'function')
      throw new TypeError('ex.once takes a key, then a function.')
    const obstacle = this.interruption ?? this.#abandoned ?? this.#ended()
    return handled(obstacle ? Promise.reject(obstacle) : this.#steps.once(key, step))
  }

  /** Waits for running steps, and gives what the client is to get in place of the handler's outcome. */
  async conclude(outcome: Outcome, wasRefused: boolean): Promise<Outcome> {
    await this.#steps.settled()
    this.#isOver = true
    const { interruption } = this
    if (interruption instanceof InputPending) return this.#round.suspend()
    // An error that came before the handler, or from a bad answer, leaves the person free to try again.
    if (interruption || wasRefused) await this.#round.release()
    else await this.keep(outcome)
    return interruption ? { error: interruption } : outcome
  }

  /** Records the reply, for a client that repeats its request. */
  keep(outcome: Outcome): Promise<void> {
    return this.#round.keep(outcome)
  }

  /** Asking twice under one key is two questions, as it is where each is pushed to the client. */
  #nameFor(key: string): string {
    if (typeof key !== 'string' || key === '') throw new TypeError('A question takes a key first, such as "confirm".')
    const use = (this.#uses.get(key) ?? 0) + 1
    this.#uses.set(key, use)
    return use === 1 ? key : `${key}#${use}`
  }

  #ended(): Error | undefined {
    return this.#isOver ? new Error('The request has ended. Await questions and steps in the handler.') : undefined
  }

  async #ask(key: string, name: string, question: Question): Promise<object> {
    const obstacle = this.interruption instanceof InputPending ? undefined : (this.interruption ?? this.#ended())
    if (obstacle) throw obstacle
    const { client, delegate } = this.#request
    const obtained = delegate || client.legacy ? this.#push(name, question) : this.#lookUp(key, name, question)
    if (obtained === CANNOT_ASK) {
      if (question.fallback) return { ...question.fallback, asked: false }
      throw missingCapability(client.revision, question.needs)
    }
    const answer = await obtained
    const checked = isObject(answer) ? await question.check(answer) : { problem: 'it must be an object.' }
    if (checked.problem === undefined) return { ...(checked.value as Fields), asked: true }
    this.#round.answers.forget(name)
    throw this.#refuse(`The answer to "${name}" is invalid: ${checked.problem}`)
  }

  /** Sends the question while the handler waits: on a legacy call's stream, or to its delegate. */
  #push(name: string, question: Question): unknown {
    const request = this.#request
    const { client, responder, delegate } = request
    if (!question.suits(client)) return CANNOT_ASK
    if (delegate) return request.waitFor(delegate.ask(name, question.request))
    const response = responder?.streams === false ? undefined : client.legacy?.ask(question.request, request)
    if (!response) return CANNOT_ASK
    return request.waitFor(response).then(
      ({ result, error }) => {
        if (!error) return result
        throw this.#refuse(`The question "${name}" got no answer: ${quote(error.message ?? 'no reason given')}`)
      },
      (reason) => {
        this.#abandoned = reason
        throw reason
      },
    )
  }

  /** Gives the answer that a retry has brought. With none, the question goes out as this run's result. */
  #lookUp(key: string, name: string, question: Question): unknown {
    const { answers } = this.#round
    const { method, params = {} } = question.request
    const shown = objectJson({ method, params: new JsonText(objectJson(params)) })
    const answer = answers.find(key, name, shown)
    if (answer !== undefined) return answer
    if (!question.suits(this.#request.client)) return CANNOT_ASK
    answers.pending.push({ key, name, shown })
    this.interruption ??= new InputPending()
    throw this.interruption
  }

  #refuse(message: string): ProtocolError {
    const error = invalidParams(message)
    this.interruption = error
    return error
  }
}
