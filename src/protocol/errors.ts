import { brand } from '../runtime/brand.ts'
import { writeJson } from './exact-json.ts'

/** The JSON-RPC error codes in use. The positive ones are Pipit's own, named after their HTTP status. */
export const ErrorCode = {
  ParseError: -32700,
  InvalidRequest: -32600,
  MethodNotFound: -32601,
  InvalidParams: -32602,
  InternalError: -32603,
  /** Legacy revisions only; the modern one uses `InvalidParams`. */
  ResourceNotFound: -32002,
  HeaderMismatch: -32020,
  MissingCapability: -32021,
  UnsupportedVersion: -32022,
  InsufficientScope: 403,
  InProgress: 409,
  RateLimited: 429,
} as const

/** A JSON-RPC error, sent to the other side as it is. `status` overrides the HTTP status that its code implies. */
export class ProtocolError extends Error {
  static {
    brand(ProtocolError, 'ProtocolError')
  }

  override readonly name: string = 'ProtocolError'
  readonly code: number
  readonly data: unknown
  readonly status: number | undefined

  constructor(code: number, message: string, options: { data?: unknown; status?: number } = {}) {
    super(message)
    this.code = code
    this.data = options.data
    this.status = options.status
  }

  /** The error as it goes on the wire. */
  toJSON(): { code: number; message: string; data?: unknown } {
    return { code: this.code, message: this.message, data: this.data }
  }
}

export function invalidRequest(message: string, status = 400): ProtocolError {
  return new ProtocolError(ErrorCode.InvalidRequest, message, { status })
}

export function invalidParams(message: string): ProtocolError {
  return new ProtocolError(ErrorCode.InvalidParams, message)
}

/** A refusal that says nothing against the request: the same one may succeed later, or at another worker. */
export function unavailable(message: string): ProtocolError {
  return new ProtocolError(ErrorCode.InternalError, message, { status: 503 })
}

/** The other side's text, made fit for an error message: quoted, escaped and short. */
export function quote(value: unknown): string {
  // String() throws for an object with a field named toString, which JSON can have.
  const text = typeof value === 'object' ? writeJson(value) : String(value)
  return writeJson(text.length > 200 ? `${text.slice(0, 200)}…` : text)
}
