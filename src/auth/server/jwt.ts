import type { AuthPolicy, Verdict } from '../../http/auth-policy.ts'
import { quote } from '../../protocol/errors.ts'
import type { Principal } from '../../protocol/principal.ts'
import { checkOptions, type OptionNames } from '../../runtime/options.ts'
import { isMultiTenant, isTenantId, withoutPlaceholder } from '../entra.ts'
import { sameIssuer } from '../issuer-metadata.ts'
import { parseScopes } from '../scopes.ts'
import { wrongAudience, wrongKind } from './access-token.ts'
import { type IssuerKeys, issuerKeys, type KeyOptions } from './issuer-keys.ts'
import { type TokenOptions, verdictOf, withCredentials } from './policies.ts'
import { type SignedToken, type TokenRefusal, verifySigned } from './signed-token.ts'
import { TokenCache } from './token-cache.ts'

/** The options of `jwt`. */
export interface JwtOptions extends KeyOptions, TokenOptions {
  /** What `aud` must include: normally this server's public URL. Of a list, any one will do. */
  audience: string | readonly string[]
  /** The ids of the Entra ID tenants to admit, where `issuer` is one for all tenants, such as `organizations`. */
  tenants?: readonly string[] | 'any' | undefined
  /** The claims that hold the caller's scopes, such as `roles` or `realm_access.roles`. Default: `scope`, else `scp`. */
  scopeClaims?: readonly string[] | undefined
  /** Is told why a token got a 401. The caller is not. */
  onRefused?: ((refusal: TokenRefusal) => unknown) | undefined
}

const OPTIONS: OptionNames<JwtOptions> = {
  issuer: true,
  audience: true,
  tenants: true,
  scopeClaims: true,
  scopesSupported: true,
  scopeHierarchy: true,
  jwksUri: true,
  keys: true,
  fetch: true,
  onRefused: true,
}

/** How long a token is taken on trust once verified, so that withdrawing a key takes effect. */
const RECHECK_AFTER = 60_000

/**
 * Accepts JWT access tokens (RFC 9068) from one issuer. Signature, issuer, audience and expiry are always checked.
 *
 * @example
 * const auth = jwt({ issuer: 'https://login.example.com', audience: publicUrl })
 * await serve(registry, { publicUrl, auth })
 */
export function jwt(options: JwtOptions): AuthPolicy {
  checkJwtOptions(options)
  const { issuer, scopesSupported, scopeClaims, onRefused } = options
  const audience = [options.audience].flat()
  const keys = issuerKeys(options)
  const cache = new TokenCache()

  async function refuse(refusal: TokenRefusal): Promise<Verdict> {
    await onRefused?.(refusal)
    return 'invalid'
  }

  async function verify(token: string): Promise<Verdict> {
    const signed = await verifySigned(token, issuer, keys)
    if ('reason' in signed) return refuse(signed)
    const refusal = wrongKind(signed) ?? wrongAudience(signed, audience) ?? wrongTenant(signed, options)
    if (refusal) return refuse(refusal)
    const { claims } = signed
    const scopes =
      scopeClaims?.flatMap((name) => parseScopes(claimAt(claims, name))) ?? parseScopes(claims.scope ?? claims.scp)
    // Two tenants may have the same subject, so a caller's issuer is their own tenant's.
    const caller = { subject: claims.sub, issuer: isMultiTenant(issuer) ? claims.iss : issuer }
    const principal = verdictOf({ ...caller, scopes, expiresAt: claims.exp * 1000, claims }, options) as Principal
    cache.set(token, principal, RECHECK_AFTER)
    return principal
  }

  const check = (token: string): Verdict | Promise<Verdict> => cache.get(token) ?? verify(token)
  return {
    challenge: 'Bearer',
    authorizationServers: async () => [await advertisedIssuer(issuer, keys)],
    scopesSupported,
    authenticate: (request) => withCredentials(request, 'bearer', check),
  }
}

/** Clients compare issuers as text, so they are given the issuer's own spelling, with or without its final slash. */
async function advertisedIssuer(issuer: string, keys: IssuerKeys): Promise<string> {
  // An issuer that is out of reach is reported when a token cannot be checked.
  const published = await keys.publishedIssuer().catch(() => undefined)
  return published && sameIssuer(published, issuer) && !isMultiTenant(issuer) ? published : withoutPlaceholder(issuer)
}

function checkJwtOptions(options: JwtOptions): void {
  checkOptions('jwt()', options, OPTIONS)
  const { issuer, tenants, scopeClaims } = options
  const audience = [options.audience].flat()
  if (audience.length === 0 || ![issuer, ...audience].every((value) => typeof value === 'string' && value !== '')) {
    throw new TypeError("jwt() needs `issuer` (the tokens' `iss`) and `audience` (their `aud`), as non-empty strings.")
  }
  if (scopeClaims !== undefined && !Array.isArray(scopeClaims))
    throw new TypeError('jwt(): `scopeClaims` is a list of names.')
  if (!isMultiTenant(issuer)) {
    if (tenants !== undefined)
      throw new TypeError('jwt(): `tenants` needs an `issuer` that ends in /organizations/v2.0 or /common/v2.0.')
  } else if (tenants !== 'any' && !(Array.isArray(tenants) && tenants.every(isTenantId))) {
    throw new TypeError(
      `jwt(): ${issuer} signs for every tenant. Set \`tenants\` to the ids of those to admit, or to 'any'.`,
    )
  }
}

function wrongTenant({ claims }: SignedToken, { tenants = 'any' }: JwtOptions): TokenRefusal | undefined {
  if (tenants === 'any' || tenants.some((id) => id.toLowerCase() === claims.tid)) return undefined
  return { reason: 'issuer', message: `Its tenant, ${quote(claims.tid)}, is not among \`tenants\`.` }
}

/** A name is taken whole if there is such a claim, since many are URLs. Otherwise its dots lead into objects. */
function claimAt(claims: Record<string, unknown>, name: string): unknown {
  if (Object.hasOwn(claims, name)) return claims[name]
  return name.split('.').reduce<unknown>((value, step) => Object(value)[step], claims)
}
