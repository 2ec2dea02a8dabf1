import type { JSONWebKeySet, JWTPayload } from 'jose'
import * as errors from 'jose/errors'
import { createLocalJWKSet } from 'jose/jwks/local'
import { decodeJwt } from 'jose/jwt/decode'
import { type JWTVerifyGetKey, type JWTVerifyOptions, jwtVerify } from 'jose/jwt/verify'
import type { AuthPolicy, Verdict } from '../../http/auth-policy.ts'
import type { Principal } from '../../protocol/principal.ts'
import type { Awaitable } from '../../runtime/awaitable.ts'
import { parseScopes } from '../scopes.ts'
import { issuerKeys, type KeyOptions } from './issuer-keys.ts'
import { type TokenOptions, verdictOf, withCredentials } from './policies.ts'

export interface JwtOptions extends KeyOptions, TokenOptions {
  /** What `aud` must include: normally this server's public URL. Of a list, any one will do. */
  audience: string | readonly string[]
  /** The issuer's public keys, in place of fetching them. */
  keys?: JSONWebKeySet
}

/** How long a token is taken on trust once verified, so that withdrawing a key takes effect. */
const RECHECK_AFTER = 60_000
const CACHE_CHARS = 8 << 20
/** Hashing a whole token costs more than the rest of a cached check. Its signature's end tells it from others. */
const KEY_CHARS = 24
/** Seconds by which the issuer's clock may run ahead of ours. Expiry gets no such allowance. */
const CLOCK_SKEW = 30
/** Left open, a token could name an encryption algorithm, and the failure to use its key would pass for an outage. */
const ALGORITHMS = 'RS256 RS384 RS512 PS256 PS384 PS512 ES256 ES384 ES512 EdDSA Ed25519'.split(' ')

/** Accepts JWT access tokens (RFC 9068) from one issuer. Signature, issuer, audience and expiry are always checked. */
export function jwt(options: JwtOptions): AuthPolicy {
  const { issuer, scopesSupported } = options
  const audience = [options.audience].flat()
  if (audience.length === 0 || ![issuer, ...audience].every((value) => typeof value === 'string' && value !== '')) {
    throw new TypeError("jwt() needs `issuer` (the tokens' `iss`) and `audience` (their `aud`), as non-empty strings.")
  }
  const keys = options.keys ? createLocalJWKSet(options.keys) : issuerKeys(options)
  const checks = { issuer, audience, algorithms: ALGORITHMS, requiredClaims: ['exp'], clockTolerance: CLOCK_SKEW }
  const cache = new Map<string, { token: string; principal: Principal; until: number }>()
  let cachedChars = 0

  async function verify(token: string): Promise<Verdict> {
    const claims = await verifiedClaims(token, keys, checks)
    // A token with `cnf` is good only with proof of its key, which a bearer does not give.
    if (!claims?.sub || typeof claims.sub !== 'string' || claims.cnf !== undefined) return 'invalid'
    const expiresAt = (claims.exp as number) * 1000
    if (expiresAt <= Date.now()) return 'invalid'
    const scopes = parseScopes(claims.scope ?? claims.scp)
    const principal = deepFreeze(verdictOf({ subject: claims.sub, scopes, expiresAt, claims }, options) as Principal)
    cachedChars += token.length
    if (cachedChars > CACHE_CHARS) {
      cache.clear()
      cachedChars = token.length
    }
    cache.set(token.slice(-KEY_CHARS), { token, principal, until: Math.min(expiresAt, Date.now() + RECHECK_AFTER) })
    return principal
  }

  function check(token: string): Awaitable<Verdict> {
    const known = cache.get(token.slice(-KEY_CHARS))
    return known?.token === token && Date.now() < known.until ? known.principal : verify(token)
  }

  return {
    challenge: 'Bearer',
    authorizationServers: [issuer],
    scopesSupported,
    authenticate: (request) => withCredentials(request, 'bearer', check),
  }
}

async function verifiedClaims(
  token: string,
  keys: JWTVerifyGetKey,
  checks: JWTVerifyOptions,
): Promise<JWTPayload | undefined> {
  try {
    // Another issuer's token is no reason to fetch this one's keys, nor to fail when they are out of reach.
    if (decodeJwt(token).iss !== checks.issuer) return undefined
    return (await jwtVerify(token, keys, checks)).payload
  } catch (error) {
    if (!(error instanceof errors.JOSEError)) throw error
    if (error instanceof errors.JWKSMultipleMatchingKeys) {
      for await (const key of error) {
        const claims = await verifiedClaims(token, () => key, checks)
        if (claims) return claims
      }
    }
    return undefined
  }
}

/** One principal serves many requests, so none of them may change it. */
function deepFreeze<T>(value: T): T {
  if (typeof value === 'object' && value !== null) for (const inner of Object.values(value)) deepFreeze(inner)
  return Object.freeze(value)
}
