// The checks that any JWT from an issuer must pass: signature, issuer and times.
import type { JWTHeaderParameters, JWTPayload, JWTVerifyGetKey, JWTVerifyResult } from 'jose'
import * as base64url from 'jose/base64url'
import * as errors from 'jose/errors'
import { decodeJwt } from 'jose/jwt/decode'
import { jwtVerify } from 'jose/jwt/verify'
import { quote } from '../../protocol/errors.ts'
import { isIssuedBy, isMultiTenant, mayStandFor, tenantOf } from '../entra.ts'
import { sameIssuer } from '../issuer-metadata.ts'
import { parseObject } from '../network.ts'
import type { IssuerKeys } from './issuer-keys.ts'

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
const CHECKS = { algorithms: ALGORITHMS, requiredClaims: ['exp'], clockTolerance: CLOCK_SKEW }

/** Rejects only if the issuer's keys are out of reach. */
export async function verifySigned(
  token: string,
  issuer: string,
  keys: IssuerKeys,
): Promise<SignedToken | TokenRefusal> {
  try {
    const { iss } = decodeJwt(token)
    if (typeof iss !== 'string' || !(await isFrom(issuer, iss, keys))) return wrongIssuer(iss, issuer)
    const { protectedHeader: header } = await verifyWithAny(token, keys.find)
    // Read again, so that a 64-bit id in a claim keeps its digits.
    const claims = parseObject(new TextDecoder().decode(base64url.decode(token.split('.')[1] as string))) ?? {}
    if (isMultiTenant(issuer) && (claims.tid !== tenantOf(iss) || !maySignFor(iss, header, keys))) {
      return { reason: 'issuer', message: `Its \`tid\`, or its key, belongs to another tenant than ${quote(iss)}.` }
    }
    if (!claims.sub || typeof claims.sub !== 'string') return { reason: 'subject', message: 'It has no `sub`.' }
    if (typeof claims.exp !== 'number' || claims.exp * 1000 <= Date.now())
      return { reason: 'time', message: 'It has expired.' }
    return { header, claims: claims as SignedToken['claims'] }
  } catch (error) {
    if (error instanceof errors.JOSEError) return refusalFor(error)
    throw error
  }
}

async function isFrom(issuer: string, iss: string, keys: IssuerKeys): Promise<boolean> {
  if (isIssuedBy(issuer, iss)) return true
  // Another issuer's token is no reason to fetch this one's metadata, nor to fail when that is out of reach.
  if (!sameIssuer(issuer, iss) && !mayStandFor(issuer, iss)) return false
  const published = await keys.publishedIssuer()
  if (published) return isIssuedBy(published, iss)
  if (isMultiTenant(issuer)) return isIssuedBy(issuer.replace(/[^/]+(\/v2\.0)\/?$/, '{tenantid}$1'), iss)
  // That forgives a slash after a bare origin, but not after a path.
  return URL.canParse(iss) && new URL(iss).href === new URL(issuer).href
}

/** Among the keys for all of Entra ID's tenants, some are for one tenant alone. */
function maySignFor(iss: string, { kid }: JWTHeaderParameters, keys: IssuerKeys): boolean {
  const candidates: { kid?: string; issuer?: unknown }[] = keys.known().filter((key) => !kid || key.kid === kid)
  return candidates.every(({ issuer }) => typeof issuer !== 'string' || isIssuedBy(issuer, iss))
}

/** A token without a key id may fit several keys. */
async function verifyWithAny(token: string, find: JWTVerifyGetKey): Promise<JWTVerifyResult> {
  try {
    return await jwtVerify(token, find, CHECKS)
  } catch (error) {
    if (!(error instanceof errors.JWKSMultipleMatchingKeys)) throw error
    for await (const key of error) {
      try {
        return await jwtVerify(token, key, CHECKS)
      } catch (failure) {
        if (!(failure instanceof errors.JWSSignatureVerificationFailed)) throw failure
      }
    }
    throw new errors.JWSSignatureVerificationFailed()
  }
}

function wrongIssuer(iss: unknown, issuer: string): TokenRefusal {
  const isVersion1 = typeof iss === 'string' && iss.startsWith('https://sts.windows.net/')
  const advice = isVersion1 ? " For v2.0 tokens, set `requestedAccessTokenVersion` to 2 in the API's manifest." : ''
  return { reason: 'issuer', message: `Its \`iss\` is ${quote(iss)}, not ${quote(issuer)}.${advice}` }
}

function refusalFor(error: errors.JOSEError): TokenRefusal {
  if (error instanceof errors.JWTExpired) return { reason: 'time', message: 'It has expired.' }
  if (error instanceof errors.JWTClaimValidationFailed) {
    const problem = error.reason === 'check_failed' ? 'is in the future' : 'is missing, or is not a number'
    return { reason: 'time', message: `Its \`${error.claim}\` ${problem}.` }
  }
  if (error instanceof errors.JWTInvalid || error instanceof errors.JWSInvalid) {
    const message = 'It is not a signed JWT. Some issuers give opaque tokens unless the client names an audience.'
    return { reason: 'malformed', message }
  }
  if (error instanceof errors.JOSEAlgNotAllowed) {
    return { reason: 'signature', message: `Its algorithm is none of ${ALGORITHMS.join(', ')}.` }
  }
  return { reason: 'signature', message: "None of the issuer's keys signed it." }
}
