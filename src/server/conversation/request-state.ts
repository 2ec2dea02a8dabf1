// The modern revision's questions: each `input_required` result names a single-use record of the conversation so far.
import { ErrorCode, invalidParams, ProtocolError } from '../../protocol/errors.ts'
import type { InputRequest } from '../../protocol/input.ts'
import type { JsonRpcError } from '../../protocol/messages.ts'
import type { Stored } from '../../state/session-store.ts'
import type { Call } from '../call.ts'
import type { Item } from '../catalog/item.ts'
import { objectParam } from '../methods/method.ts'
import { type Outcome, succeed, toProtocolError } from '../outcome.ts'
import { isIssuedId, recordKey } from '../records.ts'
import { JsonText, membersOf } from '../serialized.ts'
import { throughJson } from '../session.ts'
import { bindingOf } from './binding.ts'
import type { StepRecord } from './steps.ts'

/** A question as the client was shown it, and its answer once there is one. No `shown` fits any question. */
interface Asked {
  readonly shown?: string
  readonly answer?: unknown
}

type StateRecord = { readonly binding: string } & (
  | { readonly status: 'open'; readonly questions: [string, Asked][]; readonly steps: [string, StepRecord][] }
  | { readonly status: 'running' }
  | { readonly status: 'done'; readonly reply: string | (JsonRpcError & { status?: number }) }
)

/** One run's share of a conversation: what earlier runs left, and what this one leaves for the next. */
export class Round {
  readonly steps = new Map<string, StepRecord>()
  readonly #call: Call
  readonly #questions = new Map<string, Asked>()
  /** The questions that go out with this run's result, as members of a JSON object. */
  readonly #pending: string[] = []
  #binding: string | undefined
  /** The record that this run has claimed and not yet settled. */
  #claim: { key: string; version: number } | undefined

  constructor(call: Call) {
    this.#call = call
  }

  /** Takes up what a retry brings. Gives the reply to send instead of running the handler, if it has run before. */
  async resume({ options }: Item): Promise<Outcome | undefined> {
    const { params } = this.#call
    const responses = objectParam(params, 'inputResponses')
    if (params.requestState === undefined || params.requestState === null) {
      if (options.statelessAnswers) {
        for (const [key, answer] of Object.entries(responses)) this.#questions.set(key, { answer })
      }
      return undefined
    }
    const record = await this.#claimRecord(params.requestState)
    if (record.status === 'done') {
      const { reply } = record
      return typeof reply === 'string' ? reply : new ProtocolError(reply.code, reply.message, reply)
    }
    if (record.status === 'running') {
      throw new ProtocolError(
        ErrorCode.InProgress,
        'This request is already in progress. Repeat it later for its reply.',
      )
    }
    for (const [key, step] of record.steps) this.steps.set(key, step)
    for (const [key, asked] of record.questions) {
      const isNew = asked.answer === undefined && Object.hasOwn(responses, key)
      this.#questions.set(key, isNew ? { shown: asked.shown, answer: responses[key] } : asked)
    }
    return undefined
  }

  /** The answer to exactly this question. With none, the question goes out with this run's result. */
  answerTo(key: string, { method, params = {} }: InputRequest): unknown {
    const shown = `{"method":"${method}","params":{${membersOf(params)}}}`
    const asked = this.#questions.get(key)
    if (asked?.answer !== undefined && (asked.shown ?? shown) === shown) return throughJson(asked.answer)
    this.#questions.set(key, { shown })
    this.#pending.push(`${JSON.stringify(key)}:${shown}`)
    return undefined
  }

  /** Drops an invalid answer, so that a better one can take its place. */
  forget(key: string): void {
    this.#questions.set(key, { shown: this.#questions.get(key)?.shown })
  }

  /** Stores the conversation under a new id, and gives the `input_required` result that names it. */
  async suspend(): Promise<Outcome> {
    const call = this.#call
    const { store, ttlMs } = call.core.storage
    let outcome: Outcome
    try {
      const requestState = crypto.randomUUID()
      // The handler may have changed the parsed request, so it is read again as it came.
      this.#binding ??= await bindingOf(call.method, JSON.parse(call.peer.source as string).params)
      await store.create(recordKey('state', requestState, call.caller), this.#openRecord(), ttlMs)
      const inputRequests = new JsonText(`{${this.#pending.join()}}`)
      outcome = succeed({ resultType: 'input_required', inputRequests, requestState }, call)
    } catch (error) {
      // Keeping this as the reply would make a passing failure the answer to every retry.
      await this.release()
      return toProtocolError(error, call.core)
    }
    await this.keep(outcome)
    return outcome
  }

  keep(outcome: Outcome): Promise<void> {
    const reply = typeof outcome === 'string' ? outcome : { ...outcome.toJSON(), status: outcome.status }
    return this.#settle({ binding: this.#binding as string, status: 'done', reply })
  }

  /** Opens the claimed record for another try. Steps that ran stay done. */
  release(): Promise<void> {
    return this.#settle(this.#openRecord())
  }

  #openRecord(): StateRecord {
    return { binding: this.#binding as string, status: 'open', questions: [...this.#questions], steps: [...this.steps] }
  }

  /** Gives the record as it stood; an open one is this run's from then on. */
  async #claimRecord(id: unknown): Promise<StateRecord> {
    const call = this.#call
    const { store, ttlMs } = call.core.storage
    const key = isIssuedId(id) && recordKey('state', id, call.caller)
    const binding = await bindingOf(call.method, call.params)
    this.#binding = binding
    for (;;) {
      const stored = key && ((await store.get(key)) as Stored<StateRecord> | undefined)
      if (!stored)
        throw invalidParams('The requestState is unknown or has expired. Start the request again without it.')
      if (stored.value.binding !== binding) {
        throw invalidParams('The requestState belongs to another request: the operation or its arguments have changed.')
      }
      if (stored.value.status !== 'open') return stored.value
      if (await store.compareAndSet(key, stored.version, { binding, status: 'running' }, ttlMs)) {
        this.#claim = { key, version: stored.version + 1 }
        return stored.value
      }
    }
  }

  /** If the store fails here the record stays claimed, which is safe, and the client still gets this run's reply. */
  async #settle(record: StateRecord): Promise<void> {
    const claim = this.#claim
    this.#claim = undefined
    const { store, ttlMs } = this.#call.core.storage
    try {
      if (claim) await store.compareAndSet(claim.key, claim.version, record, ttlMs)
    } catch {}
  }
}
