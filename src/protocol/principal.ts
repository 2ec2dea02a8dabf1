/** An authenticated caller. */
export interface Principal {
  /** Who they are. With `issuer`, it decides whose sessions, request states and streams are theirs. */
  readonly subject: string
  readonly scopes: readonly string[]
  readonly issuer?: string | undefined
  /** When their credential runs out, in milliseconds since 1970. Their open streams end then. */
  readonly expiresAt?: number | undefined
  /** Whatever else is known of them, such as a token's claims. */
  readonly claims?: Readonly<Record<string, unknown>> | undefined
}
