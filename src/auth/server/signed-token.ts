// The checks that any JWT from an issuer must pass: signature, issuer and times.
import type { JWTHeaderParameters, JWTPayload } from 'jose'
import * as base64url from 'jose/base64url'
import { parseUrl } from '../../network/addresses.ts'
import { quote } from '../../protocol/errors.ts'
import { isIssuedBy, isMultiTenant, mayStandFor, tenantOf } from '../entra.ts'
import { sameIssuer } from '../issuer-metadata.ts'
import { parseObject } from '../network.ts'
import type { IssuerKeys } from './issuer-keys.ts'
import { isSigned } from './signature.ts'

/** Why a token was refused. It holds no part of the token that could be used to sign in. */
export interface TokenRefusal {
  reason: 'malformed' | 'issuer' | 'signature' | 'time' | 'audience' | 'kind' | 'subject'
  /** A sentence that says what was found and what was expected. */
  message: string
}

export interface SignedToken {
  header: JWTHeaderParameters
  claims: JWTPayload & { iss: string; sub: string; exp: number }
}

/** Seconds by which the issuer's clock may run ahead of ours. Expiry gets no such allowance. */
const CLOCK_SKEW = 30
/** Left open, a token could name an encryption algorithm, and the failure to use its key would pass for an outage. */
const ALGORITHMS = 'RS256 RS384 RS512 PS256 PS384 PS512 ES256 ES384 ES512 EdDSA Ed25519'.split(' ')
const COMPACT_JWS = /^([\w-]+={0,2})\.([\w-]+={0,2})\.[\w-]*={0,2}$/
const decoder = new TextDecoder('utf-8', { fatal: true })

/** Rejects only if the issuer's keys are out of reach. */
export async function verifySigned(
  token: string,
  issuer: string,
  keys: IssuerKeys,
): Promise<SignedToken | TokenRefusal> {
  const decoded = decode(token)
  if (!decoded) {
    const message = 'It is not a signed JWT. Some issuers give opaque tokens unless the client names an audience.'
    return { reason: 'malformed', message }
  }
  const { header, claims } = decoded
  const { iss } = claims
  if (typeof iss !== 'string' || !(await isFrom(issuer, iss, keys))) return wrongIssuer(iss, issuer)
  if (!ALGORITHMS.includes(header.alg)) {
    return { reason: 'signature', message: `Its algorithm is none of ${ALGORITHMS.join(', ')}.` }
  }
  if (!(await isSigned(token, header, keys))) {
    return { reason: 'signature', message: "None of the issuer's keys signed it." }
  }
  if (isMultiTenant(issuer) && (claims.tid !== tenantOf(iss) || !maySignFor(iss, header, keys))) {
    return { reason: 'issuer', message: `Its \`tid\`, or its key, belongs to another tenant than ${quote(iss)}.` }
  }
  const untimely = whyUntimely(claims)
  if (untimely) return { reason: 'time', message: untimely }
  if (!claims.sub || typeof claims.sub !== 'string') return { reason: 'subject', message: 'It has no `sub`.' }
  return decoded as SignedToken
}

/** Not jose's decoder, which would round a 64-bit id in a claim. We know none of the extensions that `crit` could demand. */
function decode(token: string): { header: JWTHeaderParameters; claims: JWTPayload } | undefined {
  try {
    const parts = COMPACT_JWS.exec(token)?.slice(1) ?? []
    const [header, claims] = parts.map((part) => parseObject(decoder.decode(base64url.decode(part))))
    const isUsable = typeof header?.alg === 'string' && header.crit === undefined && claims !== undefined
    return isUsable ? { header: header as JWTHeaderParameters, claims } : undefined
  } catch {
    return undefined
  }
}

function whyUntimely({ exp, nbf = 0, iat = 0 }: JWTPayload): string | undefined {
  for (const [claim, time] of Object.entries({ exp, nbf, iat })) {
    if (typeof time !== 'number') return `Its \`${claim}\` is missing, or is not a number.`
  }
  const now = Date.now() / 1000
  if (nbf > now + CLOCK_SKEW) return 'Its `nbf` is in the future.'
  return (exp as number) <= now ? 'It has expired.' : undefined
}

async function isFrom(issuer: string, iss: string, keys: IssuerKeys): Promise<boolean> {
  if (isIssuedBy(issuer, iss)) return true
  // Another issuer's token is no reason to fetch this one's metadata, nor to fail when that is out of reach.
  if (!sameIssuer(issuer, iss) && !mayStandFor(issuer, iss)) return false
  const published = await keys.publishedIssuer()
  if (published) return isIssuedBy(published, iss)
  if (isMultiTenant(issuer)) return isIssuedBy(issuer.replace(/[^/]+(\/v2\.0)\/?$/, '{tenantid}$1'), iss)
  // That forgives a slash after a bare origin, but not after a path.
  return parseUrl(iss)?.href === new URL(issuer).href
}

/** Among the keys for all of Entra ID's tenants, some are for one tenant alone. */
function maySignFor(iss: string, { kid }: JWTHeaderParameters, keys: IssuerKeys): boolean {
  const candidates: { kid?: string; issuer?: unknown }[] = keys.known().filter((key) => !kid || key.kid === kid)
  return candidates.every(({ issuer }) => typeof issuer !== 'string' || isIssuedBy(issuer, iss))
}

function wrongIssuer(iss: unknown, issuer: string): TokenRefusal {
  const isVersion1 = typeof iss === 'string' && iss.startsWith('https://sts.windows.net/')
  const advice = isVersion1 ? " For v2.0 tokens, set `requestedAccessTokenVersion` to 2 in the API's manifest." : ''
  return { reason: 'issuer', message: `Its \`iss\` is ${quote(iss)}, not ${quote(issuer)}.${advice}` }
}
