import {
  ClientError,
  type ClientErrorCode,
  ErrorCode,
  ProtocolError,
  type ProtocolVersion,
  ServerError,
} from '../../../index.ts'

/** How a caller's connection to an upstream is doing. */
export interface UpstreamState {
  name: string
  /** `idle`: it has not been needed yet, or has been ended after disuse. */
  state: 'idle' | 'connecting' | 'connected' | 'failed'
  revision?: ProtocolVersion | undefined
  /** What the upstream says it is. */
  server?: { name: string; version: string } | undefined
  /** What went wrong, with the id under which `onError` has the details. */
  problem?: string | undefined
}

export type ConnectionState = Omit<UpstreamState, 'name'>

/** What a caller is told. The error's own message may hold a URL, a command or a credential. */
const PROBLEMS: Record<ClientErrorCode, string> = {
  timeout: 'did not answer in time',
  closed: 'ended the connection before it had answered',
  unreachable: 'could not be reached or started',
  unauthorized: "refused the proxy's credentials",
  http: 'failed',
  'session-lost': 'lost the session',
  'unsupported-version': 'speaks no revision that the proxy may use',
  'invalid-response': 'gave an answer that breaks the protocol',
  'invalid-output': 'gave an answer that breaks the protocol',
  'too-large': 'gave an answer that is too large',
  'cannot-answer': 'asked something that cannot be answered',
}

/** These describe the way from the proxy to its upstream, and would mislead the caller about their own request. */
const ABOUT_THE_HOP: readonly number[] = [ErrorCode.HeaderMismatch, ErrorCode.UnsupportedVersion]
/** The same failure is reported again only after this long. */
const QUIET_MS = 60_000
/** How many different failures are reported in that time. An upstream that writes garbage could fill any log. */
const MOST_REPORTS = 20

/** Reports the failures of one connection, and words them for its caller. */
export class Health {
  /** Why the connection cannot start or list, until it can again. */
  problem: ProtocolError | undefined
  readonly #name: string
  readonly #report: (error: unknown) => string
  readonly #ids = new Map<string, string>()
  #quietUntil = 0

  constructor(name: string, report: (error: unknown) => string) {
    this.#name = name
    this.#report = report
  }

  /** The error for the caller of a request that failed. The upstream's own answer crosses with its code and data. */
  explain(error: unknown): unknown {
    if (error instanceof ServerError && isForCaller(error)) {
      return new ProtocolError(error.code, error.message, { data: error.data })
    }
    return error instanceof ServerError || error instanceof ClientError ? this.#masked(error) : error
  }

  /** Notes a failure to start or to list, and gives the error for whoever waits for that. */
  failed(error: unknown): ProtocolError {
    this.problem = error instanceof ProtocolError ? error : this.#masked(error)
    return this.problem
  }

  /** Gives the id under which the failure was reported, now or a moment ago. */
  report(cause: unknown): string {
    const message = `The upstream "${this.#name}": ${cause instanceof Error ? cause.message : cause}`
    if (performance.now() > this.#quietUntil) {
      this.#ids.clear()
      this.#quietUntil = performance.now() + QUIET_MS
    }
    if (!this.#ids.has(message) && this.#ids.size < MOST_REPORTS) {
      this.#ids.set(message, this.#report(new Error(message, { cause })))
    }
    return this.#ids.get(message) ?? ([...this.#ids.values()].at(-1) as string)
  }

  #masked(error: unknown): ProtocolError {
    const code = error instanceof ClientError ? error.code : isRefusedSignIn(error) ? 'unauthorized' : 'http'
    const message = `The server "${this.#name}" ${PROBLEMS[code]} (error ${this.report(error)}).`
    return new ProtocolError(ErrorCode.InternalError, message)
  }
}

function isRefusedSignIn(error: unknown): boolean {
  return error instanceof ServerError && error.status === 401
}

function isForCaller(error: ServerError): boolean {
  return !isRefusedSignIn(error) && !ABOUT_THE_HOP.includes(error.code)
}
