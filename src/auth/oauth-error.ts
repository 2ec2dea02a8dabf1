/** A failed sign-in, or a failed exchange with an authorization server. It never holds a token or a secret. */
export class OAuthError extends Error {
  override readonly name: string = 'OAuthError'
  /**
   * The authorization server's own error code, such as `access_denied` or `invalid_grant`; or one of `unreachable`,
   * `unsafe_url`, `bad_metadata`, `bad_response`, `issuer_mismatch`, `no_client` and `timeout`.
   */
  readonly code: string
  /** The HTTP status with which a token or registration endpoint refused. */
  readonly status: number | undefined

  constructor(code: string, message: string, options?: ErrorOptions & { status?: number | undefined }) {
    super(message, options)
    this.code = code
    this.status = options?.status
  }
}
