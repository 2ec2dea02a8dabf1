import { invalidParams, ProtocolError, quote } from '../../protocol/errors.ts'
import { JsonText, objectJson } from '../../protocol/json-text.ts'
import { isObject } from '../../protocol/messages.ts'
import type { Fields } from '../../protocol/types.ts'
import { InputPending, missingCapability, ToolError, toProtocolError } from '../errors.ts'
import type { Asker } from '../request/client-context.ts'
import type { Delegate } from '../request/delegate.ts'
import type { Outcome } from '../request/outcome.ts'
import { throughJson } from '../sessions/session.ts'
import { handled, rejection } from './handled.ts'
import type { Showing } from './journal.ts'
import type { Question } from './questions.ts'
import { type FindTarget, Round, type StatefulRequest } from './request-state.ts'
import { asFinal, asRepeatable } from './retry-advice.ts'
import { type RunningStep, Steps } from './steps.ts'

const CANNOT_ASK = Symbol('cannot ask')
const ASKED = { 'elicitation/create': 'the user', 'sampling/createMessage': 'the model', 'roots/list': 'for roots' }

/** What a conversation needs of its request. */
export interface AskingRequest extends StatefulRequest, Asker {
  readonly delegate: Delegate | undefined
  /** Waits for the answer to a pushed question. Meanwhile the request does not count as running. */
  waitFor<T>(answer: Promise<T>): Promise<T>
  fail(error: unknown): Outcome
}

/** The questions and `once` steps of one run of a handler. `journal.ts` states the rule that ties them together. */
export class Conversation {
  /**
   * Why this run cannot go on. From then on no step starts, and whatever the handler returns is discarded.
   * After a `ProtocolError` the client may try again. A `ToolError` is the handler's own fault, and final.
   */
  interruption: InputPending | ProtocolError | ToolError | undefined
  readonly #request: AskingRequest
  readonly #round: Round
  readonly #steps: Steps
  readonly #uses = new Map<string, number>()
  /** A pushed question ended with no answer, so no step may start as if that had been answered. */
  #abandoned: Error | undefined
  /** Why this request may ask and start nothing at all: its state is not valid. */
  #refusal: Error | undefined
  /** The last error for a question that the client cannot be asked. */
  #unaskable: { error: ProtocolError; method: keyof typeof ASKED } | undefined
  #isOver: boolean

  constructor(request: AskingRequest, isOver: boolean) {
    this.#request = request
    this.#isOver = isOver
    this.#round = new Round(request)
    this.#steps = new Steps(this.#round.replay.journal)
  }

  /** How many rate limits have counted this call already. */
  get limitsPaid(): number {
    return this.#round.limitsPaid
  }

  /** 0 in a call's first run, and above that in a run that resumes a stored conversation. */
  get round(): number {
    return this.#round.number
  }

  /** Takes up the conversation that a retry continues. Gives the earlier reply, if this retry has been made before. */
  resume(findTarget: FindTarget): Promise<Outcome | undefined> {
    return this.#round.resume(findTarget)
  }

  /** Has every question and step reject with the error. */
  refuseAll(error: Error): void {
    this.#refusal = error
  }

  ask<T>(key: string, question: Question): Promise<T> {
    const name = this.#nameFor(key)
    const askUnlessInside = (step: RunningStep | undefined): Promise<T> =>
      step ? this.#refuseInside(step, key) : (this.#ask(key, name, question) as Promise<T>)
    const doubt = this.#steps.inDoubt()
    return doubt ? handled(doubt.then(askUnlessInside)) : askUnlessInside(this.#steps.enclosing)
  }

  once<T>(key: string, step: () => T | PromiseLike<T>): Promise<T> {
    if (typeof key !== 'string' || typeof step !== 'function')
      throw new TypeError('ex.once takes a key, then a function.')
    // A step inside another is part of what has been admitted already.
    if (!this.#steps.enclosing) {
      const { replay } = this.#round
      // A pending question stops new steps only: another branch may need an earlier one to come to its own answers.
      const interruption = replay.journal.steps.has(key) ? this.#failure() : this.interruption
      const obstacle = interruption ?? this.#abandoned ?? this.#closed()
      if (obstacle) return rejection(obstacle)
      replay.reachStep(key)
    }
    return handled(this.#steps.once(key, step, () => this.#admitStep()))
  }

  /** Waits for running steps, and gives what the client is to get in place of the handler's outcome. */
  async conclude(outcome: Outcome, wasRefused: boolean): Promise<Outcome> {
    const round = this.#round
    if (this.#steps.haveBegun) await this.#steps.settled()
    if (this.interruption instanceof InputPending && round.isRepeatable) {
      const difference = await round.replay.beforeQuestion()
      if (difference) this.#notRepeatable(difference)
    }
    this.#isOver = true
    const { interruption } = this
    if (interruption instanceof InputPending) return round.suspend()
    // An error that came before the handler, or from a bad answer, leaves the person free to try again.
    const isOpen = interruption ? interruption instanceof ProtocolError : wasRefused
    let reply = interruption ? this.#request.fail(interruption) : this.#explained(outcome)
    if (reply.error)
      reply = { error: isOpen && round.isRepeatable ? asRepeatable(reply.error) : this.final(reply.error) }
    await (isOpen ? round.release() : round.keep(reply))
    return reply
  }

  /** Records the reply, for a client that repeats its request. */
  keep(outcome: Outcome): Promise<void> {
    return this.#round.keep(outcome)
  }

  /** An error that ends the call. Once a step has run, it does not ask for a retry that would run it again. */
  final(error: ProtocolError): ProtocolError {
    return this.#steps.haveRun ? asFinal(error) : error
  }

  /** Legacy revisions have no code for a missing capability, and agent frameworks answer an error by trying again. */
  #explained(outcome: Outcome): Outcome {
    const request = this.#request
    const unaskable = this.#unaskable
    if (!unaskable || outcome.error !== unaskable.error) return outcome
    if (!request.client.legacy || request.method !== 'tools/call') return outcome
    const why = `This tool has to ask ${ASKED[unaskable.method]}, which this client cannot do, so trying again will not help.`
    return request.fail(new ToolError(`${why} ${unaskable.error.message}`))
  }

  /** Asking twice under one key is two questions, as it is where each is pushed to the client. */
  #nameFor(key: string): string {
    if (typeof key !== 'string' || key === '') throw new TypeError('A question takes a key first, such as "confirm".')
    const use = (this.#uses.get(key) ?? 0) + 1
    this.#uses.set(key, use)
    // The numbered name is taken as a key too, since a handler may have one like it.
    return use === 1 ? key : this.#nameFor(`${key}#${use}`)
  }

  #failure(): Error | undefined {
    return this.interruption instanceof InputPending ? undefined : this.interruption
  }

  #closed(): Error | undefined {
    return this.#isOver ? new Error('The request has ended. Await questions and steps in the handler.') : this.#refusal
  }

  /** Whether the handler waits for its answers, and so never runs again. */
  #isPushed(): boolean {
    return Boolean(this.#request.delegate ?? this.#request.client.legacy)
  }

  #ask(key: string, name: string, question: Question): Promise<object> {
    const obstacle = this.interruption instanceof InputPending ? undefined : (this.interruption ?? this.#closed())
    if (obstacle) return rejection(obstacle)
    if (this.#isPushed())
      return handled(this.#push(name, question).then((answer) => this.#accept(name, question, answer)))
    const { replay } = this.#round
    const { method, params = {} } = question.request
    const shown = objectJson({ method, params: new JsonText(objectJson(params)) })
    const goOn = (showing: Showing | undefined): Promise<object> => {
      if (showing?.answer !== undefined)
        return handled(this.#accept(name, question, throughJson(showing.answer), showing))
      if (!question.suits(this.#request.client)) return handled(this.#accept(name, question, CANNOT_ASK))
      replay.show(key, name, shown)
      this.interruption ??= new InputPending()
      return rejection(this.interruption)
    }
    const found = replay.recall(key, name, shown)
    return found instanceof Promise ? handled(found.then(goOn)) : goOn(found)
  }

  /** Makes of the client's answer what the handler gets. An invalid one interrupts the run. */
  async #accept(name: string, question: Question, answer: unknown, showing?: Showing): Promise<object> {
    if (answer === CANNOT_ASK) {
      if (question.fallback) return { ...question.fallback, asked: false }
      const error = missingCapability(this.#request.client.revision, question.needs)
      this.#unaskable = { error, method: question.request.method }
      throw error
    }
    const checked = isObject(answer) ? await question.check(answer) : { problem: 'it must be an object.' }
    if (checked.problem === undefined) {
      const value = checked.value as Fields
      return question.isForwarded ? value : { ...value, asked: true }
    }
    if (showing) this.#round.replay.journal.forget(showing)
    throw this.#interrupt(invalidParams(`The answer to "${name}" is invalid: ${checked.problem}`))
  }

  /** Sends the question while the handler waits: on a legacy call's stream, or to its delegate. */
  async #push(name: string, question: Question): Promise<unknown> {
    const request = this.#request
    const { client, responder, delegate } = request
    if (!question.suits(client)) return CANNOT_ASK
    const abandon = (reason: Error): never => {
      this.#abandoned = reason
      throw reason
    }
    if (delegate) return request.waitFor(delegate.ask(name, question.request)).catch(abandon)
    const response = responder?.streams === false ? undefined : client.legacy?.ask(question.request, request)
    if (!response) return CANNOT_ASK
    return request.waitFor(response).then(({ result, error }) => {
      if (!error) return result
      const reason = quote(error.message ?? 'no reason given')
      throw this.#interrupt(invalidParams(`The question "${name}" got no answer: ${reason}`))
    }, abandon)
  }

  /** A new step starts only where the run has repeated the last one, and where the store can be told of it. */
  async #admitStep(): Promise<void> {
    if (!this.#isPushed()) {
      const difference = await this.#round.replay.beforeStep()
      if (difference) throw this.interruption ?? this.#notRepeatable(difference)
      await this.#round.reserve().catch((error) => {
        this.#interrupt(toProtocolError(error, (error) => this.#request.report(error)))
      })
    }
    const failure = this.#failure()
    if (failure) throw failure
  }

  /** The question's promise never settles: a step that caught its rejection would go on with no answer. */
  #refuseInside(step: RunningStep, key: string): Promise<never> {
    const fault = `The step "${step.key}" was cut short by a question, "${key}", and cannot run twice. Ask outside ex.once.`
    step.abandon(this.#failForGood(fault, 'The server asked a question where it must not.'))
    return new Promise(() => {})
  }

  #notRepeatable(difference: string): Error {
    const advice = 'Read whatever it loops over or branches on in ex.once, so that every run takes the same way.'
    return this.#failForGood(
      `The handler is not repeatable: when it ran again, it ${difference}. ${advice}`,
      'The request is not repeatable: what it works on changed between two questions.',
    )
  }

  /** Tells the author of a fault in the handler, and the caller what it means for them. */
  #failForGood(fault: string, summary: string): Error {
    const id = this.#request.report(new Error(fault))
    return this.#interrupt(new ToolError(`${summary} It was stopped, and may be partly done (error ${id}).`))
  }

  /** A failure replaces a pending question, but nothing replaces a failure that is final. */
  #interrupt(error: ProtocolError | ToolError): Error {
    if (!(this.interruption instanceof ToolError)) this.interruption = error
    return this.interruption
  }
}
