// The modern revision's questions: each `input_required` result names a single-use record of the conversation so far.
import { ProtocolError } from '../../protocol/errors.ts'
import { readJson } from '../../protocol/json.ts'
import { JsonText, objectJson } from '../../protocol/json-text.ts'
import { objectParam } from '../../protocol/params.ts'
import type { Fields } from '../../protocol/types.ts'
import type { Awaitable } from '../../runtime/awaitable.ts'
import { toProtocolError } from '../errors.ts'
import type { ClientContext } from '../request/client-context.ts'
import type { Outcome } from '../request/outcome.ts'
import { isIssuedId, type RecordStorage, recordKey } from '../sessions/records.ts'
import { bindingOf } from './binding.ts'
import { Replay } from './replay.ts'
import { asRepeatable } from './retry-advice.ts'
import { type Claim, type DoneRecord, type OpenRecord, StateRecords, unknownState } from './state-records.ts'

/** What a round needs of its request. */
export interface StatefulRequest {
  readonly method: string
  readonly params: Fields
  /** The parameters that named the item which ran, as middleware left them. */
  readonly served: Fields | undefined
  readonly client: ClientContext
  readonly caller: string
  readonly rateKey: string
  /** How many rate limits the request has passed. */
  readonly limitsPassed: number
  readonly storage: RecordStorage
  succeed(result: object): Outcome
  report(error: unknown): string
  /** Has a server that is closing wait for work that outlasts the response. */
  delayShutdown(work: Promise<void>): void
}

/** Finds the item that some parameters name. Throws if the caller may not use it. */
export type FindTarget = (params: Fields) => Awaitable<{ readonly statelessAnswers?: boolean | undefined } | undefined>

/** One run's share of a conversation: what earlier runs left, and what this one leaves for the next. */
export class Round {
  readonly replay = new Replay()
  readonly #request: StatefulRequest
  readonly #records: StateRecords
  #binding: string | undefined
  #number = 0
  #limitsPaid = 0
  /** The record that this retry has claimed and not yet settled. */
  #claimed: { claim: Claim; record: OpenRecord } | undefined
  /** The record that a run with no claim makes before its first step, and its id. */
  #reserved: Promise<{ claim: Claim; id: string }> | undefined

  constructor(request: StatefulRequest) {
    const { store, ttlMs } = request.storage
    this.#request = request
    this.#records = new StateRecords(store, ttlMs, (written) => request.delayShutdown(written))
  }

  get number(): number {
    return this.#number
  }

  /** How many rate limits counted the call in earlier runs. It is none unless this request brings a new answer. */
  get limitsPaid(): number {
    return this.#limitsPaid
  }

  /** Whether the client can send this same request again, and have it go on from where it stopped. */
  get isRepeatable(): boolean {
    return this.#claimed !== undefined
  }

  /** Takes up what a retry brings. Gives the reply to send instead of running the handler, if it has run before. */
  async resume(findTarget: FindTarget): Promise<Outcome | undefined> {
    const { method, params, caller } = this.#request
    const { journal } = this.replay
    const { requestState } = params
    const responses = objectParam(params, 'inputResponses')
    if (requestState === undefined || requestState === null) {
      const names = (await takesStatelessAnswers(params, findTarget)) ? Object.keys(responses) : []
      journal.open(
        names.map((name) => ({ name })),
        [],
        responses,
      )
      return undefined
    }
    if (!isIssuedId(requestState)) throw unknownState()
    this.#binding = await bindingOf(method, params)
    let found: Awaited<ReturnType<StateRecords['claim']>>
    try {
      found = await this.#records.claim(recordKey('state', requestState, caller), this.#binding)
    } catch (error) {
      throw asRepeatable(error)
    }
    if (!found.claim) return earlierReply(found.record, findTarget)
    const { questions, steps, runMs = 0, limitsPaid = 0 } = found.record
    this.#claimed = found
    this.replay.took(runMs)
    journal.open(questions, steps, responses)
    // Release 0.1 stored neither the number of a run nor the limits that had counted it.
    this.#number = Math.max(journal.round, 1)
    if (journal.hasNewAnswer) this.#limitsPaid = journal.round > 0 ? limitsPaid : Number.MAX_SAFE_INTEGER
    return undefined
  }

  /** Resolves once there is a record that steps can be written to. Rejects if the store is down or full. */
  async reserve(): Promise<void> {
    if (this.#claimed) return
    const { caller, rateKey } = this.#request
    const id = crypto.randomUUID()
    this.#reserved ??= this.#records.reserve(recordKey('state', id, caller), rateKey).then((claim) => ({ claim, id }))
    await this.#reserved
  }

  /** Stores the conversation under a new id, and gives the `input_required` result that names it. */
  async suspend(): Promise<Outcome> {
    const request = this.#request
    const { journal, runMs } = this.replay
    // Branches of the handler may still be asking, so what is sent and what is stored are taken at one moment.
    const { questions, steps } = journal.forNextRun()
    const requests = journal.pending.map(({ name, shown }) => [name, new JsonText(shown as string)])
    // The handler may have changed the parsed request, so it is read again as it came.
    const source = request.client.source as string
    this.#binding ??= await bindingOf(request.method, (readJson(source) as { params: Fields }).params)
    const record: OpenRecord = {
      binding: this.#binding,
      status: 'open',
      questions,
      steps,
      limitsPaid: Math.max(request.limitsPassed, this.#limitsPaid) || undefined,
      runMs: runMs || undefined,
    }
    const reserved = this.#reserved && (await this.#reserved)
    const requestState = reserved?.id ?? crypto.randomUUID()
    try {
      if (reserved) await this.#records.settle(reserved.claim, record)
      else await this.#records.create(recordKey('state', requestState, request.caller), record, request.rateKey)
    } catch (error) {
      return this.#notSuspended(
        toProtocolError(error, (error) => request.report(error)),
        record,
      )
    }
    const inputRequests = new JsonText(objectJson(Object.fromEntries(requests)))
    const outcome = request.succeed({ resultType: 'input_required', inputRequests, requestState })
    if (this.#claimed) await this.keep(outcome)
    return outcome
  }

  /** Records the reply, for a client that repeats its request. */
  keep(outcome: Outcome): Promise<void> {
    if (!this.#claimed) return this.#discardReserved()
    const reply = outcome.error ? { ...outcome.error.toJSON(), status: outcome.error.status } : outcome.json
    const params = this.#request.served
    const served = params && { name: params.name, uri: params.uri }
    return this.#settle({ binding: this.#binding as string, status: 'done', reply, served })
  }

  /** Opens the claimed record for another try, which rate limits count. Steps that ran stay done. */
  release(): Promise<void> {
    if (!this.#claimed) return this.#discardReserved()
    const again = this.replay.journal.forAnotherTry(this.#hasActed())
    return this.#settle({ ...this.#claimed.record, ...again, limitsPaid: undefined })
  }

  /** Keeping the failure as the reply would make it the answer to every retry. Another try goes on from here instead. */
  async #notSuspended(error: ProtocolError, next: OpenRecord): Promise<Outcome> {
    if (!this.#claimed) return { error }
    const questions = next.questions.map((showing) =>
      showing.answer === undefined ? { ...showing, name: '' } : showing,
    )
    await this.#settle(this.#hasActed() ? { ...next, questions } : this.#claimed.record)
    return { error: asRepeatable(error) }
  }

  #hasActed(): boolean {
    return this.replay.journal.steps.size > (this.#claimed?.record.steps.length ?? 0)
  }

  #settle(record: OpenRecord | DoneRecord): Promise<void> {
    const claim = this.#claimed?.claim as Claim
    this.#claimed = undefined
    return this.#records.settle(claim, record)
  }

  /** The reply does not wait for the store. */
  async #discardReserved(): Promise<void> {
    this.#reserved?.then(
      ({ claim }) => this.#records.discard(claim),
      () => undefined,
    )
    this.#reserved = undefined
  }
}

async function earlierReply({ reply, served }: DoneRecord, findTarget: FindTarget): Promise<Outcome> {
  // Throws if the caller may no longer use it.
  if (served) await findTarget(served)
  if (typeof reply === 'string') return { json: reply, result: readJson(reply) as Fields }
  return { error: new ProtocolError(reply.code, reply.message, reply) }
}

async function takesStatelessAnswers(params: Fields, findTarget: FindTarget): Promise<boolean> {
  try {
    return (await findTarget(params))?.statelessAnswers === true
  } catch {
    // Middleware may yet name another item. If not, the method gives this error itself.
    return false
  }
}
