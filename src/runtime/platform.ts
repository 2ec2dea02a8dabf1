// What Node has a quicker way to do. The package condition `#platform` picks this file, or `node/platform.ts`.

/** Runs the step that handles a request whose body has arrived. On workerd one request must never wait for another's timer. */
export function handleSoon(step: () => void): void {
  step()
}

const BASE64_DIGITS = new TextEncoder().encode('ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/')

/** Not every browser has `Uint8Array.toBase64` yet, and `btoa` needs a costly string first. */
export function encodeBase64(bytes: Uint8Array): string {
  const digits = new Uint8Array(Math.ceil(bytes.length / 3) * 4)
  for (let from = 0, to = 0; from < bytes.length; from += 3) {
    const group = ((bytes[from] as number) << 16) | ((bytes[from + 1] ?? 0) << 8) | (bytes[from + 2] ?? 0)
    for (let shift = 18; shift >= 0; shift -= 6) digits[to++] = BASE64_DIGITS[(group >> shift) & 63] as number
  }
  return new TextDecoder().decode(digits.fill('='.charCodeAt(0), Math.ceil((bytes.length * 4) / 3)))
}
