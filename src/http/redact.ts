/** A run this long counts as a quotation, which catches a secret that was cut short or partly escaped. */
const RUN = 6
const MAX_TEXT = 8192

/** The text without any of the secrets, whole or in part. */
export function redact(whole: string, secrets: readonly string[]): string {
  const text = whole.slice(0, MAX_TEXT)
  const hidden = new Uint8Array(text.length)
  for (const secret of secrets) {
    const length = Math.min(RUN, secret.length)
    const runs = new Set<string>()
    for (let at = 0; at + length <= secret.length; at++) runs.add(secret.slice(at, at + length))
    for (let at = 0; at + length <= text.length; at++) {
      if (runs.has(text.slice(at, at + length))) hidden.fill(1, at, at + length)
    }
  }
  return text.replace(/./gs, (char, at: number) => (hidden[at] ? (hidden[at - 1] ? '' : '[redacted]') : char))
}

/** A copy that is safe to log. Other fields are left behind, since HTTP and database errors keep their request there. */
export function redactError(error: unknown, secrets: readonly string[], causes = 3): Error {
  if (!(error instanceof Error)) {
    return new Error(typeof error === 'string' ? redact(error, secrets) : `A value of type ${typeof error} was thrown.`)
  }
  const copy = new Error(redact(String(error.message), secrets))
  copy.stack = redact(String(error.stack), secrets)
  if (error.cause !== undefined && causes > 0) copy.cause = redactError(error.cause, secrets, causes - 1)
  return copy
}
