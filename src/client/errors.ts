import { isObject, type JsonRpcError } from '../protocol/messages.ts'
import { checkOptions } from '../runtime/options.ts'

/** A JSON-RPC error that the server sent. `status` is the HTTP status it came with, where that was no success. */
export class ServerError extends Error {
  override readonly name: string = 'ServerError'
  readonly code: number
  readonly data: unknown
  readonly status: number | undefined

  constructor({ code, message, data }: JsonRpcError, status?: number) {
    super(message)
    this.code = code
    this.data = data
    this.status = status
  }
}

/** Why a request got no usable answer. These codes are stable, and the messages are not. */
export type ClientErrorCode =
  /** The idle or the total time-out ran out. */
  | 'timeout'
  /** The client was closed, or the connection ended before the answer. The request may have run. */
  | 'closed'
  /** The server could not be reached or started. */
  | 'unreachable'
  /** HTTP 401 or 403, with no JSON-RPC error. */
  | 'unauthorized'
  /** Any other HTTP failure with no JSON-RPC error, or a redirect that is not followed. */
  | 'http'
  /** The server does not know the session, so the request did not run. */
  | 'session-lost'
  | 'unsupported-version'
  /** The server sent something that the protocol does not allow. */
  | 'invalid-response'
  /** A tool's result breaks its `outputSchema`, or that schema cannot be used. */
  | 'invalid-output'
  | 'too-large'
  /** The server asked for something that no handler gives. */
  | 'cannot-answer'

/** A failure on the client's side of a request. `code` is stable; the message is for people. */
export class ClientError extends Error {
  override readonly name: string = 'ClientError'
  readonly code: ClientErrorCode
  readonly status: number | undefined

  constructor(code: ClientErrorCode, message: string, options: { cause?: unknown; status?: number | undefined } = {}) {
    checkOptions('ClientError', options, { cause: true, status: true })
    super(message, options)
    this.code = code
    this.status = options.status
  }
}

export function isRpcError(error: unknown): error is JsonRpcError {
  return isObject(error) && typeof error.code === 'number' && typeof error.message === 'string'
}

export function hasCode(error: unknown, code: ClientErrorCode | number): error is ClientError | ServerError {
  return (error instanceof ClientError || error instanceof ServerError) && error.code === code
}

export function statusOf(error: unknown): number | undefined {
  return error instanceof ClientError || error instanceof ServerError ? error.status : undefined
}

/** Whether the same request may well succeed a little later. */
export function isTransient(error: unknown): boolean {
  const status = statusOf(error) ?? 0
  if (status >= 500 || status === 429 || status === 408) return true
  return error instanceof ClientError && ['timeout', 'closed', 'unreachable', 'session-lost'].includes(error.code)
}

export function invalidResponse(message: string): ClientError {
  return new ClientError('invalid-response', message)
}

export function tooLarge(bytes: number): ClientError {
  return new ClientError('too-large', `The server sent a message larger than the messageBytes option (${bytes}).`)
}

/** `refusal` is how the server showed it. */
export function sessionLost(refusal: unknown): ClientError {
  return new ClientError('session-lost', 'The server no longer knows the session.', {
    cause: refusal,
    status: statusOf(refusal),
  })
}

export function clientClosed(): ClientError {
  return new ClientError('closed', 'The client is closed. Make a new Client to connect again.')
}

interface FaultHandler {
  onError?: ((error: Error) => void) | undefined
}

/** Hands a fault that belongs to no call to `onError`. */
export function report({ onError }: FaultHandler, fault: unknown): void {
  const error = fault instanceof Error ? fault : new Error(String(fault))
  try {
    if (onError) onError(error)
    else console.error(`MCP client: ${error.message}`)
  } catch (thrown) {
    console.error(thrown)
  }
}

/** Calls a user's listener, whose failure must not break the reading of a stream. */
export function callListener<T>(options: FaultHandler, listener: ((value: T) => unknown) | undefined, value: T): void {
  try {
    const outcome = listener?.(value)
    if (outcome instanceof Promise) outcome.catch((error) => report(options, error))
  } catch (error) {
    report(options, error)
  }
}
