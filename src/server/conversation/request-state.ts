// The modern revision's questions: each `input_required` result names a single-use record of the conversation so far.
import { ErrorCode, invalidParams, ProtocolError } from '../../protocol/errors.ts'
import { readJson } from '../../protocol/json.ts'
import { JsonText, objectJson } from '../../protocol/json-text.ts'
import type { JsonRpcError } from '../../protocol/messages.ts'
import { objectParam } from '../../protocol/params.ts'
import type { Fields } from '../../protocol/types.ts'
import type { Awaitable } from '../../runtime/awaitable.ts'
import type { Stored } from '../../state/session-store.ts'
import { toProtocolError } from '../errors.ts'
import type { ClientContext } from '../request/client-context.ts'
import type { Outcome } from '../request/outcome.ts'
import { isIssuedId, type RecordStorage, recordKey } from '../sessions/records.ts'
import { Answers, type Asked } from './answers.ts'
import { bindingOf } from './binding.ts'
import type { StepRecord } from './steps.ts'

type StateRecord = { readonly binding: string } & (
  | { readonly status: 'open'; readonly questions: readonly Asked[]; readonly steps: [string, StepRecord][] }
  | { readonly status: 'running' }
  /** `served` names the item that gave the reply, which middleware may have chosen. */
  | { readonly status: 'done'; readonly reply: string | (JsonRpcError & { status?: number }); readonly served?: Fields }
)

/** What a round needs of its request. */
export interface StatefulRequest {
  readonly method: string
  readonly params: Fields
  /** The parameters that named the item which ran, as middleware left them. */
  readonly served: Fields | undefined
  readonly client: ClientContext
  readonly caller: string
  readonly storage: RecordStorage
  succeed(result: object): Outcome
  report(error: unknown): string
}

/** Finds the item that some parameters name. Throws if the caller may not use it. */
export type FindTarget = (params: Fields) => Awaitable<{ readonly statelessAnswers?: boolean | undefined } | undefined>

/** One run's share of a conversation: what earlier runs left, and what this one leaves for the next. */
export class Round {
  readonly steps = new Map<string, StepRecord>()
  readonly answers = new Answers()
  readonly #request: StatefulRequest
  #binding: string | undefined
  /** The record that this run has claimed and not yet settled, and how many steps it had. */
  #claim: { key: string; version: number; steps: number } | undefined

  constructor(request: StatefulRequest) {
    this.#request = request
  }

  /** Takes up what a retry brings. Gives the reply to send instead of running the handler, if it has run before. */
  async resume(findTarget: FindTarget): Promise<Outcome | undefined> {
    const request = this.#request
    const { requestState } = request.params
    const responses = objectParam(request.params, 'inputResponses')
    if (requestState === undefined || requestState === null) {
      const questions = (await takesStatelessAnswers(request.params, findTarget))
        ? Object.keys(responses).map((name) => ({ name }))
        : []
      this.answers.take(questions, responses)
      return undefined
    }
    const record = await this.#claimRecord(requestState)
    if (record.status === 'done') {
      const { reply, served } = record
      // Throws if the caller may no longer use it.
      if (served) await findTarget(served)
      if (typeof reply === 'string') return { json: reply, result: readJson(reply) as Fields }
      return { error: new ProtocolError(reply.code, reply.message, reply) }
    }
    if (record.status === 'running') {
      throw new ProtocolError(
        ErrorCode.InProgress,
        'This request is already in progress. Repeat it later for its reply.',
      )
    }
    for (const [key, step] of record.steps) this.steps.set(key, step)
    this.answers.take(record.questions, responses)
    return undefined
  }

  /** Stores the conversation under a new id, and gives the `input_required` result that names it. */
  async suspend(): Promise<Outcome> {
    const request = this.#request
    const { store, ttlMs } = request.storage
    let outcome: Outcome
    try {
      const requestState = crypto.randomUUID()
      const key = recordKey('state', requestState, request.caller)
      // The handler may have changed the parsed request, so it is read again as it came.
      this.#binding ??= await bindingOf(
        request.method,
        (readJson(request.client.source as string) as { params: Fields }).params,
      )
      await store.create(key, this.#openRecord(this.answers.forNextRun()), ttlMs)
      // Starting again would repeat its steps, so it must not be evicted as never used.
      if (this.steps.size > 0) await store.touch(key, ttlMs)
      const requests = this.answers.pending.map(({ name, shown }) => [name, new JsonText(shown as string)])
      const inputRequests = new JsonText(objectJson(Object.fromEntries(requests)))
      outcome = request.succeed({ resultType: 'input_required', inputRequests, requestState })
    } catch (error) {
      // Keeping this as the reply would make a passing failure the answer to every retry.
      await this.release()
      return { error: toProtocolError(error, (error) => request.report(error)) }
    }
    await this.keep(outcome)
    return outcome
  }

  keep(outcome: Outcome): Promise<void> {
    const reply = outcome.error ? { ...outcome.error.toJSON(), status: outcome.error.status } : outcome.json
    const params = this.#request.served
    const served = params && { name: params.name, uri: params.uri }
    return this.#settle({ binding: this.#binding as string, status: 'done', reply, served })
  }

  /** Opens the claimed record for another try. Steps that ran stay done. */
  release(): Promise<void> {
    return this.#settle(this.#openRecord(this.answers.forAnotherTry(this.steps.size !== this.#claim?.steps)))
  }

  #openRecord(questions: readonly Asked[]): StateRecord {
    return { binding: this.#binding as string, status: 'open', questions, steps: [...this.steps] }
  }

  /** Gives the record as it stood; an open one is this run's from then on. */
  async #claimRecord(id: unknown): Promise<StateRecord> {
    const request = this.#request
    const { store, ttlMs } = request.storage
    const key = isIssuedId(id) && recordKey('state', id, request.caller)
    const binding = await bindingOf(request.method, request.params)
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
        this.#claim = { key, version: stored.version + 1, steps: stored.value.steps.length }
        return stored.value
      }
    }
  }

  /** If the store fails here the record stays claimed, which is safe, and the client still gets this run's reply. */
  async #settle(record: StateRecord): Promise<void> {
    const claim = this.#claim
    this.#claim = undefined
    const { store, ttlMs } = this.#request.storage
    try {
      if (claim) await store.compareAndSet(claim.key, claim.version, record, ttlMs, record.status === 'done')
    } catch {}
  }
}

async function takesStatelessAnswers(params: Fields, findTarget: FindTarget): Promise<boolean> {
  try {
    return (await findTarget(params))?.statelessAnswers === true
  } catch {
    // Middleware may yet name another item. If not, the method gives this error itself.
    return false
  }
}
