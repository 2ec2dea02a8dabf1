import type { Principal } from '../../protocol/principal.ts'

/** Tells callers apart, by the registry's `namespace` option and their own identity. */
export interface Callers {
  /** Whether the registry has a `namespace` option. */
  readonly hasTenants: boolean
  tenantOf(principal: Principal | undefined): string | undefined
  /** The key under which a principal's records are stored. It outlasts their tokens, and is empty for the anonymous. */
  keyOf(principal: Principal | undefined): string
  /** Whose share of a limit a message counts against. A session costs nothing to open, so it is the last resort. */
  holderOf(origin: { principal: Principal | undefined; remoteAddress: string | undefined }, sessionId?: string): string
}

export function createCallers(namespace: ((principal: Principal) => unknown) | undefined): Callers {
  function tenantOf(principal: Principal | undefined): string | undefined {
    const tenant = principal && namespace?.(principal)
    if (tenant === undefined || typeof tenant === 'string') return tenant
    throw new TypeError('The namespace option must return a string or undefined.')
  }
  // Policies that remember tokens give the same frozen principal for each of a caller's requests.
  const keys = new WeakMap<Principal, string>()
  function keyOf(principal: Principal | undefined): string {
    if (!principal) return ''
    const known = keys.get(principal)
    if (known !== undefined) return known
    const key = JSON.stringify([tenantOf(principal), principal.issuer, principal.subject])
    if (!namespace && Object.isFrozen(principal)) keys.set(principal, key)
    return key
  }
  return {
    hasTenants: namespace !== undefined,
    tenantOf,
    keyOf,
    holderOf: (origin, sessionId) =>
      origin.principal ? keyOf(origin.principal) : (origin.remoteAddress ?? sessionId ?? ''),
  }
}
