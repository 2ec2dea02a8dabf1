import { ErrorCode, ProtocolError, quote, unavailable } from '../protocol/errors.ts'
import type { Revision } from '../protocol/revisions.ts'
import type { ClientCapabilities } from '../protocol/types.ts'
import { brand } from '../runtime/brand.ts'

/** Hands an unexpected error to `onError`, and gives the id that a caller may be told. */
export type Report = (error: unknown, method?: string) => string

/** A failure whose message is meant for the caller. Any other exception reaches them only as an id. */
export class ToolError extends Error {
  static {
    brand(ToolError, 'ToolError')
  }

  override readonly name: string = 'ToolError'
}

const NOT_FOUND = 'Not found.'

/** What was asked for does not exist. From a resource it becomes the revision's unknown-resource error. */
export class NotFound extends ToolError {
  static {
    brand(NotFound, 'NotFound')
  }

  override readonly name: string = 'NotFound'

  constructor(message = NOT_FOUND) {
    super(message)
  }
}

/** A question has gone to the client. This run of the handler is over; the next one gets the answer. */
export class InputPending extends Error {
  static {
    brand(InputPending, 'InputPending')
  }

  override readonly name: string = 'InputPending'

  constructor() {
    // This is control flow, and a stack trace would take a tenth of the time of a question.
    const { stackTraceLimit } = Error
    Reflect.set(Error, 'stackTraceLimit', 0)
    super('A question is waiting for its answer. The handler will run again when it comes.')
    Reflect.set(Error, 'stackTraceLimit', stackTraceLimit)
  }
}

/** With no words of the author's, a resource that is missing reads the same as one that is unknown or hidden. */
export function unknownResource(revision: Revision, uri: unknown, message = NOT_FOUND): ProtocolError {
  const code = revision.modern ? ErrorCode.InvalidParams : ErrorCode.ResourceNotFound
  return new ProtocolError(code, message === NOT_FOUND ? `Unknown resource ${quote(uri)}.` : message, { data: { uri } })
}

/** The error for a request that needs something which its client did not declare. */
export function missingCapability(revision: Revision, requiredCapabilities: ClientCapabilities): ProtocolError {
  return new ProtocolError(
    revision.modern ? ErrorCode.MissingCapability : ErrorCode.InvalidRequest,
    `Missing client capability: this request needs ${JSON.stringify(requiredCapabilities)}.`,
    { data: { requiredCapabilities } },
  )
}

export function shuttingDown(): ProtocolError {
  return unavailable('The server is shutting down.')
}

/** What a caller is told of an exception: only the id under which it was reported. */
export function maskedMessage(id: string): string {
  return `Internal error ${id}.`
}

/** The error to send for something that was thrown outside any handler. */
export function toProtocolError(error: unknown, report: Report): ProtocolError {
  if (error instanceof ProtocolError) return error
  return new ProtocolError(ErrorCode.InternalError, maskedMessage(report(error)), { status: 500 })
}
