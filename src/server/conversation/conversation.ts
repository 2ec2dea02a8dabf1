import { invalidParams, type ProtocolError, quote } from '../../protocol/errors.ts'
import type { InputRequest } from '../../protocol/input.ts'
import { isObject } from '../../protocol/messages.ts'
import type { Fields } from '../../protocol/types.ts'
import type { Call } from '../call.ts'
import type { Item } from '../catalog/item.ts'
import { InputPending, missingCapability } from '../errors.ts'
import { downgradeQuestion } from '../legacy/translate.ts'
import type { Outcome } from '../outcome.ts'
import type { Question } from './questions.ts'
import { Round } from './request-state.ts'
import { Steps } from './steps.ts'

export function conversationOf(call: Call): Conversation {
  if (!call.definition?.target) throw new TypeError(`Only tools, prompts and resources can ask, not ${call.method}.`)
  call.conversation ??= new Conversation(call, new Round(call))
  return call.conversation
}

/** Takes up the conversation that a retry continues. Gives the earlier reply, if this retry has been made before. */
export function resume(call: Call, item: Item): Promise<Outcome | undefined> {
  const round = new Round(call)
  call.conversation = new Conversation(call, round)
  return round.resume(item)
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
  readonly #call: Call
  readonly #round: Round
  readonly #steps: Steps
  readonly #uses = new Map<string, number>()
  /** A pushed question ended with no answer, so no step may start as if that had been answered. */
  #abandoned: Error | undefined

  constructor(call: Call, round: Round) {
    this.#call = call
    this.#round = round
    this.#steps = new Steps(round.steps)
  }

  ask<T>(key: string, question: Question): Promise<T> {
    return handled(this.#ask(this.#unique(key), question) as Promise<T>)
  }

  once<T>(key: string, step: () => T | PromiseLike<T>): Promise<T> {
    if (typeof key !== 'string' || typeof step !== 'function')
      throw new TypeError('ex.once takes a key, then a function.')
    const obstacle = this.interruption ?? this.#abandoned ?? this.#ended()
    return handled(obstacle ? Promise.reject(obstacle) : this.#steps.once(key, step))
  }

  /** Waits for running steps, and gives what the client is to get in place of the handler's outcome. */
  async conclude(outcome: Outcome): Promise<Outcome> {
    await this.#steps.settled()
    this.#call.finished = true
    const { interruption } = this
    if (interruption instanceof InputPending) return this.#round.suspend()
    // An error that came before the handler, or from a bad answer, leaves the person free to try again.
    if (interruption || (this.#call.failed && !this.#call.handled)) await this.#round.release()
    else await this.keep(outcome)
    return interruption ?? outcome
  }

  /** Records the reply, for a client that repeats its request. */
  keep(outcome: Outcome): Promise<void> {
    return this.#round.keep(outcome)
  }

  /** Asking twice under one key is two questions, as it is where each is pushed to the client. */
  #unique(key: string): string {
    if (typeof key !== 'string' || key === '') throw new TypeError('A question takes a key first, such as "confirm".')
    const use = (this.#uses.get(key) ?? 0) + 1
    this.#uses.set(key, use)
    return use === 1 ? key : `${key}#${use}`
  }

  #ended(): Error | undefined {
    return this.#call.finished
      ? new Error('The request has ended. Await questions and steps in the handler.')
      : undefined
  }

  async #ask(key: string, question: Question): Promise<object> {
    const obstacle = this.interruption instanceof InputPending ? undefined : (this.interruption ?? this.#ended())
    if (obstacle) throw obstacle
    const request = this.#deliverable(question)
    if (!request) {
      if (question.fallback) return { ...question.fallback, asked: false }
      throw missingCapability(this.#call.peer.revision, question.needs)
    }
    const answer = await this.#obtain(key, request)
    const checked = isObject(answer) ? await question.check(answer) : { problem: 'it must be an object.' }
    if (checked.problem === undefined) return { ...(checked.value as Fields), asked: true }
    this.#round.forget(key)
    throw this.#refuse(`The answer to "${key}" is invalid: ${checked.problem}`)
  }

  #deliverable(question: Question): InputRequest | undefined {
    const { peer, reply } = this.#call
    if (!question.suits(peer)) return undefined
    if (peer.revision.modern) return question.request
    return reply?.streams === false ? undefined : downgradeQuestion(question.request, peer.revision)
  }

  #obtain(key: string, request: InputRequest): unknown {
    const { core, peer, delegate } = this.#call
    if (delegate) return delegate.ask(key, request)
    if (peer.session) {
      return core.relay.questions.ask(peer.session, request, this.#call).then(
        ({ result, error }) => {
          if (!error) return result
          throw this.#refuse(`The question "${key}" got no answer: ${quote(error.message ?? 'no reason given')}`)
        },
        (reason) => {
          this.#abandoned = reason
          throw reason
        },
      )
    }
    const answer = this.#round.answerTo(key, request)
    if (answer !== undefined) return answer
    this.interruption ??= new InputPending()
    throw this.interruption
  }

  #refuse(message: string): ProtocolError {
    const error = invalidParams(message)
    this.interruption = error
    return error
  }
}
