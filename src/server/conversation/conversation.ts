import { invalidParams, type ProtocolError, quote } from '../../protocol/errors.ts'
import { isObject } from '../../protocol/messages.ts'
import type { Fields } from '../../protocol/types.ts'
import type { Call } from '../call.ts'
import { InputPending, missingCapability } from '../errors.ts'
import type { LegacySession } from '../legacy/session.ts'
import { downgradeQuestion } from '../legacy/translate.ts'
import type { Outcome } from '../outcome.ts'
import { membersOf } from '../serialized.ts'
import type { Question } from './questions.ts'
import { Round } from './request-state.ts'
import { Steps } from './steps.ts'

const CANNOT_ASK = Symbol('cannot ask')

export function conversationOf(call: Call): Conversation {
  if (!call.definition?.target) throw new TypeError(`Only tools, prompts and resources can ask, not ${call.method}.`)
  call.conversation ??= new Conversation(call, new Round(call))
  return call.conversation
}

/** Takes up the conversation that a retry continues. Gives the earlier reply, if this retry has been made before. */
export function resume(call: Call): Promise<Outcome | undefined> {
  const round = new Round(call)
  call.conversation = new Conversation(call, round)
  return round.resume()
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
    return handled(this.#ask(key, this.#nameFor(key), question) as Promise<T>)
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
  #nameFor(key: string): string {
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

  async #ask(key: string, name: string, question: Question): Promise<object> {
    const obstacle = this.interruption instanceof InputPending ? undefined : (this.interruption ?? this.#ended())
    if (obstacle) throw obstacle
    const { peer, delegate } = this.#call
    const obtained = delegate || peer.session ? this.#push(name, question) : this.#lookUp(key, name, question)
    if (obtained === CANNOT_ASK) {
      if (question.fallback) return { ...question.fallback, asked: false }
      throw missingCapability(peer.revision, question.needs)
    }
    const answer = await obtained
    const checked = isObject(answer) ? await question.check(answer) : { problem: 'it must be an object.' }
    if (checked.problem === undefined) return { ...(checked.value as Fields), asked: true }
    this.#round.answers.forget(name)
    throw this.#refuse(`The answer to "${name}" is invalid: ${checked.problem}`)
  }

  /** Sends the question while the handler waits: on a legacy call's stream, or to its delegate. */
  #push(name: string, question: Question): unknown {
    const { core, peer, reply, delegate } = this.#call
    if (!question.suits(peer) || (!delegate && reply?.streams === false)) return CANNOT_ASK
    const request = peer.revision.modern ? question.request : downgradeQuestion(question.request, peer.revision)
    if (!request) return CANNOT_ASK
    if (delegate) return delegate.ask(name, request)
    return core.relay.questions.ask(peer.session as LegacySession, request, this.#call).then(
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
    const shown = `{"method":"${method}","params":{${membersOf(params)}}}`
    const answer = answers.find(key, name, shown)
    if (answer !== undefined) return answer
    if (!question.suits(this.#call.peer)) return CANNOT_ASK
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
