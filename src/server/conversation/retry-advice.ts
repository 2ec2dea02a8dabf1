// A caller takes "try again" to mean a new call, which would repeat the steps that this one has taken.
import { ErrorCode, ProtocolError } from '../../protocol/errors.ts'
import { StoreFullError } from '../../state/session-store.ts'

/** For a request whose state is still good: the same failure, with the advice to send that very request again. */
export function asRepeatable<T>(error: T): T | ProtocolError {
  if (!invitesRetry(error)) return error
  const advice = 'Send this same request later, with its requestState. A new call would repeat what this one has done.'
  const data = { repeatable: true }
  return new ProtocolError(error.code, `${causeOf(error)} ${advice}`, { status: error.status, data })
}

/** For a request that has taken a step and cannot go on: the same failure, as one that is final. */
export function asFinal(error: ProtocolError): ProtocolError {
  if (!invitesRetry(error)) return error
  const advice = 'The request is partly done, and a new one would do that part twice.'
  return new ProtocolError(ErrorCode.InternalError, `${causeOf(error)} ${advice}`)
}

/** Whether an error is the server's own "not now": its store or hub is down or full, or it is closing. */
function invitesRetry(error: unknown): error is ProtocolError & { readonly status: number } {
  return error instanceof StoreFullError || (error instanceof ProtocolError && error.status === 503)
}

/** An error's first sentence, without the advice that follows. */
function causeOf({ message }: Error): string {
  return message.split(/(?<=\.) /, 1)[0] as string
}
