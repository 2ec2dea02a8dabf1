/** A run this long counts as a quotation, which catches a secret that was cut short or partly escaped. */
const RUN = 6
/** An error's message or stack is cut to this length. */
const MAX_ERROR_TEXT = 8192

/** The text without any of the secrets, whole or in part. */
export function redact(text: string, secrets: readonly string[]): string {
  const runsByLength = new Map<number, Set<string>>()
  for (const secret of secrets.filter(Boolean)) {
    const length = Math.min(RUN, secret.length)
    const runs = runsByLength.get(length) ?? new Set()
    for (let at = 0; at + length <= secret.length; at++) runs.add(secret.slice(at, at + length))
    runsByLength.set(length, runs)
  }
  const hidden = new Uint8Array(text.length)
  for (const [length, runs] of runsByLength) {
    for (let at = 0; at + length <= text.length; at++) {
      if (runs.has(text.slice(at, at + length))) hidden.fill(1, at, at + length)
    }
  }
  let redacted = ''
  for (let from = 0; from >= 0; ) {
    const start = hidden.indexOf(1, from)
    if (start < 0) return redacted + text.slice(from)
    redacted += `${text.slice(from, start)}[redacted]`
    from = hidden.indexOf(0, start)
  }
  return redacted
}

/** A copy that is safe to log. Other fields are left behind, since HTTP and database errors keep their request there. */
export function redactError(error: unknown, secrets: readonly string[], causes = 3): Error {
  const clean = (text: unknown): string => redact(String(text).slice(0, MAX_ERROR_TEXT), secrets)
  if (!(error instanceof Error)) {
    return new Error(typeof error === 'string' ? clean(error) : `A value of type ${typeof error} was thrown.`)
  }
  const copy = new Error(clean(error.message))
  copy.stack = clean(error.stack)
  if (error.cause !== undefined && causes > 0) copy.cause = redactError(error.cause, secrets, causes - 1)
  return copy
}
