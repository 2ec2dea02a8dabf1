import type { Awaitable } from '../../runtime/awaitable.ts'
import { toBase64 } from '../../runtime/bytes.ts'

/** A text's SHA-256, in Base64. The package condition `#sha256` picks this, or Node's. */
export function sha256(text: string): Awaitable<string> {
  return crypto.subtle.digest('SHA-256', new TextEncoder().encode(text)).then((hash) => toBase64(new Uint8Array(hash)))
}
