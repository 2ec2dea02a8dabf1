// The protocol has a server refuse a session that it does not know with 404. Many use 400, or an error of their own.
// A ping tells such a refusal from one that concerns only the request, since it runs no handler and has no arguments.
import { ErrorCode } from '../../protocol/errors.ts'
import { hasCode, ServerError, statusOf } from '../errors.ts'

const SESSION_WORDS = /session|not initiali[sz]ed/i
const SESSION_STATUSES: unknown[] = [400, 410, 422]

function namesSession(error: unknown): boolean {
  const status = statusOf(error)
  const isRefusal = status === undefined ? error instanceof ServerError : status <= 500 && status !== 429
  return isRefusal && SESSION_WORDS.test((error as Error).message)
}

/** Whether the error is worth a ping. */
export function mayRefuseSession(error: unknown): boolean {
  return !hasCode(error, 'session-lost') && (SESSION_STATUSES.includes(statusOf(error)) || namesSession(error))
}

/** Whether the ping's error shows that the session is gone. */
export function refusesSession(pingError: unknown): boolean {
  return mayRefuseSession(pingError) && !hasCode(pingError, ErrorCode.MethodNotFound)
}

/** A request that was refused in the same words as a ping, ids and times apart, reached no handler. */
export function isSameRefusal(error: unknown, pingError: unknown): boolean {
  const words = (refusal: unknown): string => (refusal as Error).message.replace(/\d+/g, '')
  return statusOf(error) === statusOf(pingError) && statusOf(error) !== 500 && words(error) === words(pingError)
}
