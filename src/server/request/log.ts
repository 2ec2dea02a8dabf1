// One record for each request, for the registry's `log` option. Nothing in it comes from arguments or credentials.
import type { ProtocolError } from '../../protocol/errors.ts'
import type { ProtocolVersion } from '../../protocol/revisions.ts'
import { adopt, attempt } from '../../runtime/awaitable.ts'
import type { Report } from '../errors.ts'
import type { MessageOrigin } from './client-context.ts'
import type { Outcome } from './outcome.ts'

/** What the `log` option is told of one request. */
export interface RequestRecord {
  /** When the request ended, in ISO 8601. */
  readonly time: string
  /** How long it took. A request that was refused before dispatch has 0. */
  readonly durationMs: number
  /** Absent if the request was refused before its body was read, or if the server has no such method. */
  readonly method: string | undefined
  /** The name of the tool or prompt that was found, the URI of a fixed resource, or the text of a template. */
  readonly item: string | undefined
  /** The principal's subject. Absent for an anonymous caller. */
  readonly caller: string | undefined
  /** The client's address, over HTTP. */
  readonly remoteAddress: string | undefined
  readonly revision: ProtocolVersion | undefined
  /** `refused` never reached dispatch, `tool-error` is an `isError` result, and `asked` waits for the client's answer. */
  readonly outcome: 'ok' | 'asked' | 'tool-error' | 'error' | 'cancelled' | 'refused'
  /** The JSON-RPC code of an error. */
  readonly code: number | undefined
  /** The HTTP status of a refusal, or of an error that has its own. */
  readonly status: number | undefined
}

/** What is known of a request when it ends. */
export interface Ending extends Partial<Pick<RequestRecord, 'method' | 'item' | 'revision' | 'durationMs'>> {
  readonly origin: Pick<MessageOrigin, 'principal' | 'remoteAddress' | 'isHttp'>
  readonly outcome: RequestRecord['outcome']
  readonly error?: Partial<Pick<ProtocolError, 'code' | 'status'>> | undefined
}

export type RequestLog = (ending: Ending) => void

export function requestLog(log: (record: RequestRecord) => unknown, report: Report): RequestLog {
  return ({ origin, outcome, error, method, item, revision, durationMs = 0 }) => {
    const record: RequestRecord = {
      time: new Date().toISOString(),
      durationMs,
      method,
      item,
      caller: origin.principal?.subject,
      remoteAddress: origin.isHttp ? origin.remoteAddress : undefined,
      revision,
      outcome,
      code: error?.code,
      status: error?.status,
    }
    attempt(() => adopt(log(record)), report)
  }
}

export function outcomeName(outcome: Outcome | undefined): RequestRecord['outcome'] {
  if (!outcome) return 'cancelled'
  if (outcome.error) return 'error'
  if (outcome.result.resultType === 'input_required') return 'asked'
  return outcome.result.isError === true ? 'tool-error' : 'ok'
}
