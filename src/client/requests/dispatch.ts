import { ErrorCode, quote } from '../../protocol/errors.ts'
import { readJson } from '../../protocol/json.ts'
import { isObject } from '../../protocol/messages.ts'
import type { Revision } from '../../protocol/revisions.ts'
import type { Fields } from '../../protocol/types.ts'
import { answerAll } from '../answers.ts'
import type { Connector } from '../connection/connector.ts'
import { hasCode, invalidResponse, ServerError, statusOf } from '../errors.ts'
import { backoffMs } from '../operations/backoff.ts'
import type { Operation } from '../operations/operation.ts'
import type { Operations } from '../operations/operations.ts'
import type { CallOptions, Settings } from '../options.ts'
import type { ResultCache } from './cache.ts'
import type { SendRequest } from './send.ts'

/** Rounds of questions in one call, past which a server is taken to be going in circles. */
const MAX_ROUNDS = 100
const MAX_QUESTIONS = 1000

export type Dispatch = (method: string, params: Fields, options?: CallOptions) => Promise<Fields>

interface Parts {
  operations: Operations
  connector: Connector
  send: SendRequest
  cache: ResultCache
}

/** Carries a request to its final result: from the cache, or through the server's rounds of questions. */
export function createDispatch(settings: Settings, { operations, connector, send, cache }: Parts): Dispatch {
  const resultTypes: unknown[] = ['complete', ...(settings.extensions ?? []).flatMap((each) => each.resultTypes ?? [])]
  return request

  async function request(method: string, params: Fields, options: CallOptions = {}): Promise<Fields> {
    const operation = operations.start(method, options)
    try {
      if (!connector.live) await connector.connect(operation)
      // What the caller adds to `_meta` may change the result.
      const usesCache = !options.meta && (options.cache || settings.cache !== false)
      const key = usesCache ? cache.keyOf(method, params) : undefined
      const cached = key && options.cache !== false && (await fromCache(key, operation))
      if (cached) return cached
      const { epoch } = cache
      const first = await deliver(operation, params)
      // Before the modern revision, a field of this name is the server's own.
      const isModern = connector.connection?.revision?.modern
      const result =
        isModern && first.resultType === 'input_required' ? await converse(operation, params, first) : first
      if (isModern && !resultTypes.includes(result.resultType ?? 'complete')) {
        const type = quote(result.resultType)
        throw invalidResponse(
          `The result of ${method} has the resultType ${type}, which no extension of the client takes.`,
        )
      }
      if (key && result === first && epoch === cache.epoch) {
        cache.set(key, method, params, result, connector.endpoint?.sentBy(operation))
      }
      return result
    } finally {
      operation.end()
    }
  }

  /** Sends on the live connection, and once more on a new one where the server shows that the request did not run. */
  async function deliver(operation: Operation, params: Fields, isRetry = false): Promise<Fields> {
    const connection = connector.live ?? (await connector.connect(operation))
    try {
      if (operation.options.onLog) await connector.enableLogs(connection, operation)
      return await send(connection, operation, params)
    } catch (error) {
      if (isRetry) throw error
      if (hasCode(error, 'session-lost')) return deliver(operation, params, true)
      if (settings.protocolVersion || !connection.revision?.modern || !refusesEra(error)) throw error
      connection.retire(error as Error)
      if ((await connector.connect(operation)).revision === connection.revision) throw error
      return deliver(operation, params, true)
    }
  }

  /** Answers each `input_required` and repeats the request, until it has another result. */
  async function converse(operation: Operation, params: Fields, first: Fields): Promise<Fields> {
    const { method } = operation
    let result = first
    for (let rounds = 0, polls = 0; result.resultType === 'input_required'; ) {
      const { inputRequests, requestState } = result
      const asks = isObject(inputRequests) && Object.keys(inputRequests).length > 0
      if (!asks && typeof requestState !== 'string') {
        throw invalidResponse(`${method} requires input, but has neither "inputRequests" nor "requestState".`)
      }
      if (asks && ++rounds > MAX_ROUNDS) throw invalidResponse(`${method} still asks after ${MAX_ROUNDS} rounds.`)
      if (asks && Object.keys(inputRequests).length > MAX_QUESTIONS)
        throw invalidResponse(`${method} asks more than ${MAX_QUESTIONS} questions at once.`)
      if (!asks && polls++ > 0) await operation.sleep(backoffMs(Math.min(polls - 2, 3)))
      const revision = connector.connection?.revision as Revision
      const inputResponses = asks ? await answerAll(inputRequests, operation, settings, revision) : undefined
      operation.touch()
      result = await deliverAnswers(operation, { ...params, inputResponses, requestState: requestState ?? undefined })
    }
    return result
  }

  /** A new call would repeat the steps before the question, so this one waits for as long as its time-out allows. */
  async function deliverAnswers(operation: Operation, params: Fields): Promise<Fields> {
    for (let failures = 0; ; failures++) {
      const pauseMs = backoffMs(Math.min(failures, 4))
      try {
        return await deliver(operation, params)
      } catch (error) {
        const hasTime = performance.now() + pauseMs < operation.deadline
        if (params.requestState === undefined || !invitesRepeat(error) || !hasTime) throw error
      }
      await operation.sleep(pauseMs)
    }
  }

  async function fromCache(key: string, operation: Operation): Promise<Fields | undefined> {
    const entry = cache.get(key)
    const { endpoint } = connector
    if (entry?.owner !== undefined && endpoint) {
      const credentials = await operation.wait(endpoint.credentials(operation))
      if (JSON.stringify(credentials) !== entry.owner || cache.get(key) !== entry) return undefined
    }
    return entry && (readJson(entry.json) as Fields)
  }
}

/** How a Pipit server says that the same answers may be sent again: it is still at work, or its store is down. */
function invitesRepeat(error: unknown): boolean {
  if (!(error instanceof ServerError)) return false
  return error.code === ErrorCode.InProgress || (isObject(error.data) && error.data.repeatable === true)
}

/** Whether this is how a server that was rolled back to an older revision refuses a modern request. */
function refusesEra(error: unknown): boolean {
  const { HeaderMismatch, MissingCapability, InvalidParams, ParseError } = ErrorCode
  const modernCodes = [HeaderMismatch, MissingCapability, InvalidParams, ParseError]
  return statusOf(error) === 400 && !modernCodes.some((code) => hasCode(error, code))
}
