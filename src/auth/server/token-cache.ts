import type { Principal } from '../../protocol/principal.ts'

const MAX_CHARS = 8 << 20
/** Hashing a whole token costs more than the rest of a cached check. Its end, which is random, tells it from others. */
const KEY_CHARS = 24

interface Entry {
  token: string
  principal: Principal
  chars: number
  /** By the wall clock, which decides expiry. */
  until: number
  /** By the steady clock, so that setting the time back does not prolong the trust. */
  steadyUntil: number
}

/** Remembers whose a token is, so that a repeated one is admitted at once. */
export class TokenCache {
  readonly #entries = new Map<string, Entry>()
  #chars = 0
  #clearedAt = performance.now()

  get(token: string): Principal | undefined {
    const known = this.#entries.get(token.slice(-KEY_CHARS))
    if (known?.token !== token) return undefined
    return Date.now() < known.until && performance.now() < known.steadyUntil ? known.principal : undefined
  }

  /** Keeps the principal for `ms`, but never past its expiry, if there is room. `chars` is roughly its size as text. */
  set(token: string, principal: Principal, ms: number, chars = token.length): void {
    deepFreeze(principal)
    const key = token.slice(-KEY_CHARS)
    if (this.#chars + chars > MAX_CHARS) {
      // Making room for each newcomer would push every token out just before its next use.
      if (performance.now() - this.#clearedAt < ms) return
      this.#entries.clear()
      this.#chars = 0
      this.#clearedAt = performance.now()
    }
    this.#chars += chars - (this.#entries.get(key)?.chars ?? 0)
    const until = Math.min(principal.expiresAt ?? Number.POSITIVE_INFINITY, Date.now() + ms)
    this.#entries.set(key, {
      token,
      principal,
      chars,
      until,
      steadyUntil: performance.now() + ms,
    })
  }
}

/** One principal serves many requests, so none of them may change it. */
function deepFreeze<T>(value: T): T {
  if (typeof value === 'object' && value !== null) for (const inner of Object.values(value)) deepFreeze(inner)
  return Object.freeze(value)
}
