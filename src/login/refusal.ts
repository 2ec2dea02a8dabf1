/** A request that is turned down. Its message is for the client, or for the person at the browser. */
export class Refusal extends Error {
  /** An OAuth error code, such as `invalid_grant`. */
  readonly code: string
  readonly status: number

  constructor(code: string, message: string, status = 400) {
    super(message)
    this.code = code
    this.status = status
  }

  /** The message in the characters that RFC 6749 allows in `error_description`. */
  get description(): string {
    return this.message.replace(/["\\]/g, "'").replace(/[^ -~]/g, '?')
  }
}
